package borealis

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/moteql/moteql/internal/batch"
)

// A value is two of Borealis's expressions: null says whether it is NULL, and text what it is otherwise.
type value struct {
	typ        batch.Type
	text, null string
	// stored says that it is read from a field.
	stored bool
}

const (
	always = "true"
	never  = "false"
)

func (v value) holds() string { return and(not(v.null), v.text) }

func binary(a, op, b string) string { return "(" + a + " " + op + " " + b + ")" }

func not(a string) string {
	switch a {
	case always:
		return never
	case never:
		return always
	}
	return "!" + a
}

func and(terms ...string) string { return chain("and", always, never, terms) }

func or(terms ...string) string { return chain("or", never, always, terms) }

func chain(op, neutral, decisive string, terms []string) string {
	var kept []string
	for _, term := range terms {
		if term == decisive {
			return decisive
		} else if term != neutral && !slices.Contains(kept, term) {
			kept = append(kept, term)
		}
	}
	switch len(kept) {
	case 0:
		return neutral
	case 1:
		return kept[0]
	}
	return "(" + strings.Join(kept, " "+op+" ") + ")"
}

// choose needs two branches of just the same type.
func choose(test, a, b string) string {
	switch {
	case test == always, a == b:
		return a
	case test == never:
		return b
	}
	return "(if " + test + " then " + a + " else " + b + ")"
}

func zero(t batch.Type) string {
	switch t {
	case batch.Bool:
		return never
	case batch.Double:
		return double(0)
	case batch.Text:
		return "''"
	}
	return long(0)
}

// long goes by way of larger literals where it must, since one without a point has 32 bits.
func long(x int64) string {
	switch {
	case x > math.MinInt32 && x <= math.MaxInt32:
		return fmt.Sprintf("long(%d)", x)
	case x >= -1<<53 && x <= 1<<53:
		return "long(" + double(float64(x)) + ")"
	}
	return binary(binary(long(x>>32), "*", long(1<<32)), "+", long(x&(1<<32-1)))
}

// double has the suffix d, without which a literal has single precision. There are no exponents.
func double(x float64) string {
	text := strconv.FormatFloat(math.Abs(x), 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	if text += "d"; math.IsInf(x, 0) {
		text = "exp(1000.0d)"
	}
	if math.Signbit(x) {
		return "(-" + text + ")"
	}
	return text
}

// text joins pieces where a string has both kinds of quote, since a literal has no escapes.
func (d *diagram) text(s string) string {
	if !utf8.ValidString(s) || strings.ContainsFunc(s, func(c rune) bool { return c < ' ' && !strings.ContainsRune("\t\n\r", c) || c == 0xFFFE || c == 0xFFFF }) {
		d.Refuse("a way to write control characters in XML")
	} else if len(s) > textSize {
		d.Refuse(fmt.Sprint("strings of more than ", textSize, " bytes"))
	}
	switch {
	case !strings.Contains(s, "'"):
		return "'" + s + "'"
	case !strings.Contains(s, `"`):
		return `"` + s + `"`
	}
	return "('" + strings.ReplaceAll(s, "'", `' + "'" + '`) + "')"
}

func (d *diagram) constant(c batch.Value) value {
	v := value{typ: c.Type, null: never}
	switch {
	case !c.Valid:
		v.text, v.null = zero(c.Type), always
	case c.Type == batch.Bool:
		v.text = strconv.FormatBool(c.Int != 0)
	case c.Type == batch.Double:
		v.text = double(c.Float)
	case c.Type == batch.Text:
		v.text = d.text(c.Bytes)
	default:
		v.text = long(c.Int)
	}
	return v
}
