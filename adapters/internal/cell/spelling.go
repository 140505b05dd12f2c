package cell

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

// evidence is what a column's cells show of how they are written.
type evidence struct {
	points, commas int
	// quotedCommas counts those of the commas that may as well part a list.
	quotedCommas int
	grouped      bool
	// threes counts the numbers such as 1.200, and smalls the whole ones that would have no mark for thousands.
	threes, smalls int

	// orders has those that fit every date so far. It is 0 before the first.
	orders literal.Order
	last   literal.Date
	// lastMoves says that only the last number has changed from one date to the next, as a year seldom does.
	lastMoves bool
	lastText  []byte
	twoWays   *algebra.BadRow // the first date whose meaning depends on the order

	epochs map[string]int
}

func (t *Tally) seeNumber(text []byte, kind Kind) {
	switch m := t.parser.marks; {
	case t.declared == batch.Timestamp:
		if !literal.IsCompactHour(text) {
			t.epochs[literal.EpochFormat(text)]++
		}
	case kind == String: // such a format has its own numbers, with points
	case m.point == '.':
		t.points++
	case m.point == ',' && kind == Quoted && !m.grouped:
		t.commas, t.quotedCommas = t.commas+1, t.quotedCommas+1
	case m.point == ',':
		t.commas++
	case bytes.IndexByte(text, '.') >= 0:
		t.threes++
	case len(text) <= 3:
		t.smalls++
	}
	t.grouped = t.grouped || t.parser.marks.grouped
}

// SeeDate takes from a cell only what it shows of the order of day and month.
func (t *Tally) SeeDate(text []byte, place algebra.Place) {
	const dateLength = len("03/04/2025")
	if t.orders != 0 && bytes.HasPrefix(text, t.lastText) && len(t.lastText) == dateLength {
		return
	}
	d := literal.NumericDate(text)
	if d.Orders == 0 {
		return
	}
	if t.twoWays == nil {
		if _, err := t.parser.times.Parse(text); errors.Is(err, literal.ErrAmbiguousDate) {
			t.twoWays = &algebra.BadRow{Place: place, Value: string(text), Cause: err.Error() + ", and no other in its column decides it"}
		}
	}
	if was, now := t.last.Numbers, d.Numbers; d.Dotted && t.orders&d.Orders&literal.YearFirst != 0 && was[0] == now[0] && was[1] == now[1] && was[2] != now[2] {
		t.lastMoves, t.twoWays = true, cmp.Or(t.twoWays, &algebra.BadRow{Place: place, Value: string(text), Cause: literal.ErrAmbiguousDate.Error()})
	}
	// In a log, the year is not the only number to change from one row to the next.
	if was, now := t.last.Numbers, d.Numbers; t.orders != 0 && was[0] != now[0] && was[1] == now[1] && was[2] == now[2] {
		d.Orders &^= literal.YearFirst
	}
	// A date that contradicts those before it is a bad cell.
	t.orders = cmp.Or(cmp.Or(t.orders, literal.AnyOrder)&d.Orders, t.orders)
	t.last, t.lastText = d, append(t.lastText[:0], text[:min(len(text), dateLength)]...)
}

// Undecided reports whether more rows might tell the order of the column's dates.
func (t *Tally) Undecided() bool {
	return t.orders != 0 && t.orders.Format() == "" && !t.last.Dotted && (t.declared == batch.Timestamp || 2*t.counts[timeClass] >= t.values)
}

// Spell gives each column of numbers or times the spelling that the tallies show. One that shows none goes by the others.
// A file with semicolons between its fields is likely to be from where 1.200 is twelve hundred.
func (r *Rules) Spell(columns []algebra.SourceColumn, tallies []*Tally, semicolons bool) {
	var points, commas, grouped, dotted bool
	for i, t := range tallies {
		dotted = dotted || t.last.Dotted
		if columns[i].Type.Numeric() {
			points, commas, grouped = points || t.points > t.commas, commas || t.commas > t.points, grouped || t.grouped
		}
	}
	for i, t := range tallies {
		switch c := &columns[i]; {
		case c.Type == batch.Timestamp && !r.source.Options.Has("time_format"):
			t.spellTimes(c)
		case !c.Type.Numeric() || r.pointGiven:
		case r.source.Inferred && points && t.points == 0 && t.commas > 0 && t.quotedCommas == t.commas:
			first := *t.firsts[doubleClass]
			first.Column, first.Cause = c.Name, "has a comma where other columns have decimal points: "+declareHint
			c.Type, c.Why = batch.Text, first.Fault()
		default:
			hinted := commas || semicolons && t.threes > 0 && (dotted || t.smalls > 0)
			c.Spelling = algebra.Spelling{Comma: t.commas > t.points || t.commas == t.points && hinted && !points, Thousands: t.grouped || grouped && points != commas}
		}
	}
}

func (t *Tally) spellTimes(c *algebra.SourceColumn) {
	for format, n := range t.epochs {
		if 2*n > t.values && t.counts[timeClass] == 0 {
			c.Spelling.TimeFormat = format
		}
	}
	if t.last.Dotted && t.orders&literal.DayFirst != 0 && (!t.lastMoves || t.orders&literal.YearFirst == 0) {
		t.orders = literal.DayFirst
	}
	if c.Spelling.TimeFormat = cmp.Or(t.orders.Format(), c.Spelling.TimeFormat); c.Spelling.TimeFormat == "" && t.twoWays != nil {
		t.twoWays.Column = c.Name
		c.Why = t.twoWays.Fault() + ": " + orderHint
	}
}

// SpellingOptions returns those that say what all columns' spellings have in common.
func SpellingOptions(columns []algebra.SourceColumn) algebra.Options {
	var formats []string
	var points, commas bool
	for _, c := range columns {
		switch c.Type {
		case batch.Timestamp:
			formats = append(formats, c.Spelling.TimeFormat)
		case batch.Double:
			points, commas = points || !c.Spelling.Comma, commas || c.Spelling.Comma
		}
	}
	options := algebra.Options{}
	if formats = slices.Compact(formats); len(formats) == 1 && formats[0] != "" {
		options["time_format"] = formats
	}
	if commas && !points {
		options["decimal"] = []string{","}
	}
	return options
}
