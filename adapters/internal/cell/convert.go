package cell

import (
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

// Converts reports whether values that a file stores in some type must go through Convert.
func (p *Parser) Converts(stored batch.Type) bool {
	return stored != p.one.Type || stored == batch.JSON || p.HasMarkers() && (stored.Numeric() || stored == batch.Text)
}

// Convert fills the empty vector v with typed values, which it reads as it would their text.
func (p *Parser) Convert(v, stored *batch.Vector, notes *Notes) {
	p.text, p.cells = p.text[:0], p.cells[:0]
	for i := range stored.Len() {
		from, kind := len(p.text), String
		switch {
		case stored.IsNull(i):
			kind = Missing
		case stored.Type == batch.Blob && v.Type == batch.Text:
			p.text = append(p.text, stored.Bytes(i)...)
		default:
			p.text = literal.AppendText(p.text, stored, i, p.zone)
		}
		p.cells = append(p.cells, Cell{From: int32(from), To: int32(len(p.text)), Kind: kind})
	}
	if v.Type != stored.Type {
		notes.Repeats = notes.Repeats[:0]
	}
	p.Parse(v, p.text, p.cells, notes)
}
