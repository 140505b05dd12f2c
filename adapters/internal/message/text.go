package message

import (
	"bytes"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/adapters/internal/lines"
	"github.com/moteql/moteql/adapters/internal/scan"
	"github.com/moteql/moteql/internal/literal"
)

// textLines is the Framer and Splitter of the format text, in which each line is a cell.
type textLines struct {
	batchRows int
	chunk     []byte
	at        int
}

func (*textLines) Restart() {}

func (t *textLines) Frame(text []byte, out lines.Records) { out.Add(t, text) }

func (t *textLines) Begin(chunk []byte) { t.chunk, t.at = chunk, 0 }

func (t *textLines) Split(cells [][]cell.Cell, e *scan.Extent) ([]byte, bool) {
	for ; t.at < len(t.chunk) && int(e.Span) < t.batchRows; e.Span++ {
		from := t.at
		t.at += bytes.IndexByte(t.chunk[from:], '\n') + 1
		line := bytes.TrimSuffix(t.chunk[from:t.at-1], []byte{'\r'})
		if len(literal.Trim(line)) == 0 {
			continue
		}
		for _, column := range cells {
			column[len(e.Lines)] = cell.Cell{From: int32(from), To: int32(from + len(line)), Kind: cell.Bare}
		}
		e.Lines = append(e.Lines, e.Span)
	}
	return t.chunk, t.at < len(t.chunk)
}
