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
	decimalHint    = "for decimal commas, set decimal = ','"
	thousandsHint  = "commas between thousands must be removed"
	timeFormatHint = "say how the times are written, as in time_format = '%d/%m/%Y %H:%M:%S'"
)

func markerHint(value string) string {
	return "if it marks a missing value, set null = " + literal.SQL(batch.BytesOf(batch.Text, strings.TrimSpace(value)))
}

// commaHint allows for 1,200, which the decimal option would turn into 1.2.
func commaHint(value string) string {
	if _, fraction, _ := strings.Cut(strings.TrimSpace(value), ","); len(fraction) == 3 {
		return thousandsHint + "; " + decimalHint
	}
	return decimalHint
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
	codeClass  // digits that would not survive as a number: 007, or more than 64 bits
	commaClass // a number only if its comma is a decimal one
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

func (p *Parser) classify(text []byte, kind Kind) class {
	text = literal.Trim(text)
	if kind == Nested {
		return classifyNested(text)
	}
	// A pattern goes first because it may match digits alone, as %Y%m%d does.
	hasPattern := p.source.Options.Has("time_format") && !p.times.Epoch()
	if hasPattern && p.isTime(text) {
		return timeClass
	}
	if isCode(text) {
		return codeClass
	}
	if _, ok := literal.ParseInt(text); ok {
		return intClass
	}
	if _, ok := literal.ParseFloat(p.withPoint(text)); ok {
		return doubleClass
	}
	if !hasPattern && p.isTime(text) {
		return timeClass
	}
	if bytes.EqualFold(text, []byte("true")) || bytes.EqualFold(text, []byte("false")) {
		return boolClass
	}
	if kind != String && bytes.IndexByte(text, ',') >= 0 && !p.source.Options.Has("decimal") {
		if _, ok := literal.ParseFloat(p.swapMarks(text)); ok {
			return commaClass
		}
	}
	return textClass
}

func (p *Parser) isTime(text []byte) bool {
	_, err := p.times.Parse(text)
	return err == nil || errors.Is(err, literal.ErrSkippedTime)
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

// IsValue reports whether text is a number or a time, which names seldom are.
func (p *Parser) IsValue(text []byte) bool {
	return bytes.ContainsAny(text, "0123456789") && p.classify(text, Bare) != textClass
}

var datePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*\d{1,4}[-/. ](\d{1,2}|[A-Za-z]{3})[-/. ]\d{2,4}(\s|T|$)`)
})

// IsMissing reports whether text would be NULL in a column of numbers.
func (p *Parser) IsMissing(text []byte) bool { return p.isNull(batch.Double, text, Bare) }
