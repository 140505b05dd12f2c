package cell

import (
	"errors"
	"math"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

// Fault is a cell that does not fit its column. The vector has a NULL there.
type Fault struct {
	Row                int
	Value, Cause, Hint string
	// Wider, unless Null, is the type that an inferred column should have had.
	Wider batch.Type
}

// Repeat is a row whose local time also occurred By nanoseconds before its value.
type Repeat struct {
	Row int
	By  int64
}

// Notes are what there is to say about a column's cells besides their values.
type Notes struct {
	Faults  []Fault
	Repeats []Repeat
}

// Parser reads the cells of one column, on one goroutine.
type Parser struct {
	*Rules
	times     literal.TimeParser
	point     byte
	thousands bool
	one       *batch.Vector
	respelled []byte
	marks     marks // of the last cell that was classified
	// These are for Convert.
	text  []byte
	cells []Cell
}

// NewParser returns a parser for a column.
func (r *Rules) NewParser(c algebra.SourceColumn) *Parser {
	p := &Parser{Rules: r, times: r.times, point: r.point, thousands: r.pointGiven || c.Spelling.Thousands, one: batch.NewVector(c.Type)}
	if c.Spelling.Comma && !r.pointGiven {
		p.point = ','
	}
	if found, err := literal.NewTimeParser(c.Spelling.TimeFormat, r.zone); err == nil && !r.source.Options.Has("time_format") {
		p.times = *found
	}
	p.times.Loosen(c.Type == batch.Timestamp && !r.source.Inferred)
	return p
}

// slack is how far past a cell's end the fast paths may load.
const slack = 16

// Parse fills the empty vector v with the cells of text. Each type has a loop
// for its usual spellings, and leaves all others to parseCell.
func (p *Parser) Parse(v *batch.Vector, text []byte, cells []Cell, notes *Notes) {
	text = slices.Grow(text, slack)[:len(text)+slack]
	switch {
	case v.Type == batch.Double:
		p.parseFloats(v, text, cells, notes)
	case v.Type == batch.Int:
		p.parseInts(v, text, cells, notes)
	case v.Type == batch.Timestamp:
		p.parseTimes(v, text, cells, notes)
	case v.Type == batch.Text && p.copyTexts(v, text, cells):
	default:
		v.Reset()
		for i, c := range cells {
			p.parseCell(i, text[c.From:c.To], c.Kind, notes)
			v.AppendRow(p.one, 0)
		}
	}
}

func (p *Parser) parseFloats(v *batch.Vector, text []byte, cells []Cell, notes *Notes) {
	v.Resize(len(cells))
	out := v.Floats
	for i := 0; ; i++ {
		if i += shortFloats(out[i:], text, cells[i:], p.point); i == len(cells) {
			break
		}
		b := text[cells[i].From:cells[i].To]
		if x, ok := literal.ParseFloat(p.withPoint(b)); ok && !math.IsNaN(x) && !isCode(literal.Trim(b)) {
			out[i] = x
		} else {
			p.setCell(v, i, b, cells[i].Kind, notes)
		}
	}
	nullMarked(v, out, p.floats)
}

func (p *Parser) parseInts(v *batch.Vector, text []byte, cells []Cell, notes *Notes) {
	v.Resize(len(cells))
	out := v.Ints
	for i := 0; ; i++ {
		if i += shortInts(out[i:], text, cells[i:]); i == len(cells) {
			break
		}
		b := text[cells[i].From:cells[i].To]
		if x, ok := literal.ParseInt(b); ok && !isPadded(literal.Trim(b)) {
			out[i] = x
		} else {
			p.setCell(v, i, b, cells[i].Kind, notes)
		}
	}
	nullMarked(v, out, p.ints)
}

func nullMarked[T int64 | float64](v *batch.Vector, values, markers []T) {
	for _, marker := range markers {
		for i, x := range values {
			if x == marker {
				v.SetNull(i)
			}
		}
	}
}

func (p *Parser) parseTimes(v *batch.Vector, text []byte, cells []Cell, notes *Notes) {
	v.Resize(len(cells))
	out, marked := v.Ints[:len(cells)], p.HasMarkers()
	for i, c := range cells {
		b := text[c.From:c.To]
		ns, err := p.times.Parse(b)
		out[i] = ns
		if err != nil || marked && p.isNull(batch.Timestamp, b, c.Kind) {
			p.setCell(v, i, b, c.Kind, notes)
		} else if by := p.times.Repeat(); by != 0 {
			notes.Repeats = append(notes.Repeats, Repeat{i, by})
		}
	}
}

// Localize turns a column of wall-clock readings into instants of the source's zone.
func (p *Parser) Localize(v *batch.Vector, notes *Notes) {
	for i, wall := range v.Ints {
		if v.IsNull(i) {
			continue
		}
		ns, err := p.times.Local(wall)
		if err != nil {
			value := literal.AppendTime(nil, wall, time.UTC)
			notes.Faults = append(notes.Faults, p.fault(i, value[:len(value)-1], Bare, err))
			v.SetNull(i)
		} else if by := p.times.Repeat(); by != 0 {
			notes.Repeats = append(notes.Repeats, Repeat{i, by})
		}
		v.Ints[i] = ns
	}
}

// copyTexts reports false if some cell is not UTF-8.
func (p *Parser) copyTexts(v *batch.Vector, text []byte, cells []Cell) bool {
	data, offsets := v.Data[:cap(v.Data)], batch.Sized(v.Offsets, len(cells)+1)
	at, marked := int32(0), p.HasMarkers()
	for i := 0; ; i++ {
		if !marked {
			var copied int
			copied, at = shortTexts(data, offsets[i+1:], at, text, cells[i:])
			i += copied
		}
		if i == len(cells) {
			break
		}
		if b := text[cells[i].From:cells[i].To]; (len(b) == 0 || marked) && p.isNull(batch.Text, b, cells[i].Kind) {
			v.SetNull(i)
		} else {
			data = slices.Grow(append(data[:at], b...), slack)
			data, at = data[:cap(data)], int32(len(data))
		}
		offsets[i+1] = at
	}
	offsets[0] = 0
	v.Data, v.Offsets = data[:at], offsets
	return IsUTF8(v)
}

// IsUTF8 reports whether every row of v is valid UTF-8.
func IsUTF8(v *batch.Vector) bool {
	if isASCII(v.Data) {
		return true
	}
	for _, at := range v.Offsets {
		if int(at) < len(v.Data) && !utf8.RuneStart(v.Data[at]) {
			return false
		}
	}
	return utf8.Valid(v.Data)
}

func (p *Parser) setCell(v *batch.Vector, row int, text []byte, kind Kind, notes *Notes) {
	switch p.parseCell(row, text, kind, notes); {
	case p.one.IsNull(0):
		v.SetNull(row)
	case v.Type == batch.Double:
		v.Floats[row] = p.one.Floats[0]
	default:
		v.Ints[row] = p.one.Ints[0]
	}
}

// parseCell leaves a cell's value in p.one.
func (p *Parser) parseCell(row int, text []byte, kind Kind, notes *Notes) {
	t := p.one.Type
	p.one.Reset()
	if p.isNull(t, text, kind) {
		p.one.AppendNull()
		return
	}
	spelled := text
	switch {
	case t == batch.Bool && !p.source.Inferred:
		spelled = switchAsDigit(text)
	case t.Numeric(), t == batch.Timestamp && p.times.Epoch():
		if spelled, _ = p.plain(text); t == batch.Int && !p.source.Inferred {
			spelled = wholePart(spelled)
		}
	}
	err := literal.AppendParsed(p.one, spelled, &p.times)
	if err == nil && p.source.Inferred && (t.Numeric() || t == batch.Bool || t == batch.Array) && !p.classify(text, kind).fits(t) {
		err = errors.New("is not like the other values of this " + t.String() + " column")
	}
	if err != nil {
		notes.Faults = append(notes.Faults, p.fault(row, text, kind, err))
		p.one.Reset()
		p.one.AppendNull()
	}
}

func (p *Parser) fault(row int, text []byte, kind Kind, err error) Fault {
	const kept = 1024
	f := Fault{Row: row, Value: string(text[:min(len(text), kept)]), Cause: err.Error()}
	t, c := p.one.Type, p.classify(text, kind)
	_, m := p.plain(text)
	switch {
	case errors.Is(err, literal.ErrAmbiguousDate):
		f.Hint = orderHint
	case errors.Is(err, literal.ErrSkippedTime):
		f.Hint = "if the clock ignores daylight saving, give its offset, as in timezone = '+01:00'"
	case !utf8.Valid(text):
		f.Hint = EncodingHint
	case t.Numeric() && m.doubtful:
		f.Cause, f.Hint = "is a number that reads in two ways", marksHint
	case t.Numeric() && p.pointGiven && m.point == otherMark(p.point):
		f.Hint = "its decimal mark is not that of the option decimal"
	case t == batch.Timestamp && literal.NumericDate(text).Orders != 0:
		f.Hint = orderHint
	case p.source.Inferred && t == batch.Int && c.fits(batch.Double):
		f.Wider = batch.Double
	case p.source.Inferred && p.source.OnError() == algebra.FailOnError && t == batch.Array:
		f.Wider = batch.JSON
	case p.source.Inferred && p.source.OnError() == algebra.FailOnError && t != batch.JSON:
		f.Wider = batch.Text
	case t == batch.Int && c.fits(batch.Double):
		f.Hint = "declare the column as DOUBLE"
	case t == batch.Timestamp && isNumber(text):
		f.Hint = "for a count since 1970, set time_format to epoch_s, epoch_ms, epoch_us or epoch_ns; for digits such as 20260131, to a pattern such as '%Y%m%d'"
	case t == batch.Timestamp:
		f.Hint = timeFormatHint
	case c == textClass && len(text) < 20:
		f.Hint = markerHint(string(text))
	}
	return f
}

func isNumber(text []byte) bool {
	_, ok := literal.ParseFloat(text)
	return ok
}
