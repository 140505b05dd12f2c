package cell

import (
	"bytes"
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

// Remedies that several messages name.
const (
	EncodingHint   = "if the file is not UTF-8, say what it is, as in encoding = 'windows-1252' or 'utf-16'"
	timeFormatHint = "say how the times are written, as in time_format = '%d/%m/%Y %H:%M:%S'"
	orderHint      = "say which number comes first, with time_format = 'day_first', 'month_first' or 'year_first', or a pattern such as '%d/%m/%Y %H:%M:%S'"
	marksHint      = "say which mark is the decimal one, with decimal = ',' or decimal = '.'; the other then stands between thousands"
)

func markerHint(value string) string {
	return "if it marks a missing value, set null = " + literal.SQL(batch.BytesOf(batch.Text, strings.TrimSpace(value)))
}

// class is what a cell looks like, with no declared type to go by.
type class uint8

const (
	intClass class = iota
	doubleClass
	timeClass
	boolClass
	arrayClass
	nestedClass
	codeClass // digits that would not survive as a number: 007, or more than 64 bits
	textClass
	classes
)

func (c class) fits(t batch.Type) bool {
	switch t {
	case batch.Int:
		return c == intClass
	case batch.Double:
		return c == intClass || c == doubleClass
	case batch.Timestamp:
		return c == timeClass
	case batch.Bool:
		return c == boolClass
	case batch.Array:
		return c == arrayClass
	case batch.JSON:
		return c == arrayClass || c == nestedClass
	}
	return true
}

func digitsOf(text []byte) []byte {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		text = text[1:]
	}
	for _, c := range text {
		if c-'0' > 9 {
			return nil
		}
	}
	return text
}

func isPadded(text []byte) bool {
	return len(text) > 1 && text[0] <= '0' && bytes.HasPrefix(digitsOf(text), []byte{'0'}) && len(digitsOf(text)) > 1
}

func isCode(text []byte) bool {
	if len(text) < 19 || digitsOf(text) == nil {
		return isPadded(text)
	}
	_, ok := literal.ParseInt(text)
	return !ok || isPadded(text)
}

// classify leaves a number's marks in p.marks.
func (p *Parser) classify(text []byte, kind Kind) class {
	text, p.marks = literal.Trim(text), marks{}
	if kind == Nested {
		return classifyNested(text)
	}
	// A pattern goes first because it may match digits alone, as %Y%m%d does.
	hasPattern := p.times.Patterned()
	if hasPattern && p.isTime(text) {
		return timeClass
	}
	if isCode(text) {
		return codeClass
	}
	if _, ok := literal.ParseInt(text); ok {
		return intClass
	}
	if !hasPattern && !p.times.Epoch() && p.isTime(text) {
		return timeClass
	}
	number, m := p.plain(text)
	if kind == String && bytes.IndexByte(text, ',') >= 0 {
		return textClass
	}
	if _, ok := literal.ParseInt(number); ok {
		p.marks = m
		return intClass
	}
	if _, ok := literal.ParseFloat(number); ok || m.doubtful {
		p.marks = m
		return doubleClass
	}
	if bytes.EqualFold(text, []byte("true")) || bytes.EqualFold(text, []byte("false")) {
		return boolClass
	}
	return textClass
}

func (p *Parser) isTime(text []byte) bool {
	_, err := p.times.Parse(text)
	return err == nil || errors.Is(err, literal.ErrSkippedTime) || errors.Is(err, literal.ErrAmbiguousDate)
}

// classifyNested finds arrays whose every element a DOUBLE holds.
func classifyNested(text []byte) class {
	if text[0] != '[' {
		return nestedClass
	}
	for element := range bytes.SplitSeq(text[1:len(text)-1], []byte{','}) {
		element = literal.Trim(element)
		_, isNumber := literal.ParseFloat(element)
		switch string(element) {
		case "", "null", `"inf"`, `"-inf"`:
		default:
			if !isNumber || len(digitsOf(element)) > 15 {
				return nestedClass
			}
		}
	}
	return arrayClass
}

var datePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(\d{1,4}[-/ ](\d{1,2}|[A-Za-z]{3})[-/ ]\d{2,4}|\d{1,2}\. ?(\d{1,2}\.|\pL{3,9}\.?) ?\d{4})(\s|T|$)`)
})

// Look is what a cell seems to be, to one who seeks a file's header.
type Look uint8

// The looks. Names are seldom anything but words.
const (
	Absent Look = iota
	Word
	Number
	Instant
)

// LookOf takes the cell for one of a column of numbers.
func (p *Parser) LookOf(text []byte) Look {
	switch {
	case p.isNull(batch.Double, text, Bare):
		return Absent
	case !bytes.ContainsAny(text, "0123456789"):
		return Word
	}
	switch p.classify(text, Bare) {
	case textClass:
		return Word
	case timeClass:
		return Instant
	}
	return Number
}
