package cell

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// Tally counts what the sampled cells of one column look like.
type Tally struct {
	parser *Parser
	// declared is Null where the type is to be found.
	declared batch.Type
	evidence
	counts [classes]int
	firsts [classes]*algebra.BadRow // the first cell of each class
	values int
	// inStrings counts the numbers and booleans that were written as strings.
	inStrings    int
	missingWords bool
}

// NewTally returns an empty tally for a column of some type, or with Null of one that is to be inferred.
func (r *Rules) NewTally(declared batch.Type) *Tally {
	return &Tally{parser: r.NewParser(algebra.SourceColumn{Type: batch.Text}), declared: declared, evidence: evidence{epochs: map[string]int{}}}
}

// Empty reports whether no cell so far says anything about the type.
func (t *Tally) Empty() bool { return t.values == 0 && t.declared == batch.Null }

// Add counts a cell.
func (t *Tally) Add(text []byte, kind Kind, place algebra.Place) {
	if t.parser.isNull(batch.Double, text, kind) {
		t.missingWords = t.missingWords || isMissingWord(text) || len(text) > 0 && t.parser.isMarker(text)
		return
	}
	c := t.parser.classify(text, kind)
	if t.counts[c] == 0 {
		t.firsts[c] = &algebra.BadRow{Place: place, Value: string(text)}
	}
	t.counts[c]++
	if t.values++; c.fits(batch.Double) {
		t.seeNumber(text, kind)
	} else if c == timeClass && !t.parser.source.Options.Has("time_format") {
		t.SeeDate(text, place)
	}
	if kind == String && (c.fits(batch.Double) || c == boolClass) {
		t.inStrings++
	}
}

func (t *Tally) fitting(to batch.Type) (n int) {
	for c, count := range t.counts {
		if class(c).fits(to) {
			n += count
		}
	}
	return n
}

// misfit returns a cell that a type does not hold. There must be one.
func (t *Tally) misfit(to batch.Type) (class, algebra.BadRow) {
	for c := classes - 1; ; c-- {
		if t.counts[c] > 0 && !c.fits(to) {
			return c, *t.firsts[c]
		}
	}
}

// decide sets a column's type to the narrowest that holds every cell, or, where
// bad cells are passed over, most cells.
func (t *Tally) decide(column *algebra.SourceColumn) {
	column.Type = batch.Text
	if t.Empty() {
		if t.missingWords {
			column.Type = batch.Double
		} else {
			column.Why = "no sampled row has a value in column " + column.Name + ": declare its type"
		}
		return
	}
	best, most := batch.Text, 0
	for _, to := range [...]batch.Type{batch.Int, batch.Double, batch.Timestamp, batch.Bool, batch.Array, batch.JSON} {
		if n := t.fitting(to); n > most {
			best, most = to, n
		}
	}
	lenient := t.parser.source.OnError() != algebra.FailOnError
	switch {
	case most == 0:
		t.explainText(column)
	case t.inStrings == most && (best.Numeric() || best == batch.Bool):
	case most == t.values, lenient && 2*most >= t.values && t.counts[codeClass] == 0:
		column.Type = best
	case best == batch.Array, best == batch.JSON:
		column.Type = batch.JSON
	default:
		t.explainMisfit(column, best)
	}
}

func (t *Tally) explainText(column *algebra.SourceColumn) {
	if first := t.firsts[textClass]; first != nil && datePattern().MatchString(first.Value) {
		first.Column, first.Cause = column.Name, "is not a time in a known format: "+timeFormatHint
		column.Why = first.Fault()
	} else if t.counts[codeClass] == t.values {
		t.explainMisfit(column, batch.Int)
	}
}

func (t *Tally) explainMisfit(column *algebra.SourceColumn, to batch.Type) {
	c, first := t.misfit(to)
	first.Column, first.Cause = column.Name, "would lose digits as a number: to read it as one, declare the column's type"
	marker := markerHint(first.Value[:min(len(first.Value), 40)])
	switch {
	case c == codeClass:
	case 2*t.fitting(to) >= t.values:
		first.Cause = fmt.Sprintf("%s %s: %s; on_error = 'null' reads all such cells as NULL", rareMisfit, to, marker)
	default:
		first.Cause = fmt.Sprintf("is no %s, nor are most cells of its column: %s", to, marker)
	}
	column.Why = first.Fault()
}

// rareMisfit begins the cause of a cell that is the exception in its column.
const rareMisfit = "does not fit the type"

const declareHint = "if it is a decimal one, declare the column as DOUBLE"

// Doubt returns a warning for an inferred TEXT column that looks meant as something
// else, and otherwise "". Sorting and comparing it as text would raise no error.
func Doubt(column algebra.SourceColumn) string {
	if column.Type != batch.Text || !slices.ContainsFunc([]string{rareMisfit, timeFormatHint, declareHint}, func(part string) bool { return strings.Contains(column.Why, part) }) {
		return ""
	}
	return "column " + column.Name + " is read as TEXT: " + column.Why
}

// Decide gives each column the type that its tally calls for.
func (r *Rules) Decide(columns []algebra.SourceColumn, tallies []*Tally, semicolons bool) error {
	for i, t := range tallies {
		if t.declared == batch.Null {
			t.decide(&columns[i])
		}
	}
	r.Spell(columns, tallies, semicolons)
	return r.FindTime(columns)
}

// FindTime makes sure that time_format, if given, applies to some inferred
// column. Since an epoch looks like any number, it goes by names for one.
func (r *Rules) FindTime(columns []algebra.SourceColumn) error {
	format := r.source.Options.Get("time_format")
	if format == "" || slices.ContainsFunc(columns, func(c algebra.SourceColumn) bool { return c.Type == batch.Timestamp }) {
		return nil
	}
	names := []string{"ts", "timestamp", "time", "epoch", "t", columns[0].Name}
	if r.source.Options.Has("time") {
		names = r.source.Options["time"]
	}
	for _, name := range names {
		i := slices.IndexFunc(columns, func(c algebra.SourceColumn) bool { return strings.EqualFold(c.Name, name) })
		if i >= 0 && (r.source.Options.Has("time") || r.times.Epoch() && columns[i].Type.Numeric()) {
			columns[i].Type, columns[i].Why = batch.Timestamp, ""
			return nil
		}
	}
	return errors.New("no column fits time_format = '" + format + "'\nhint: name the column with the option time, to see which of its cells does not fit")
}
