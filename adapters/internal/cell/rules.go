// Package cell turns the text of cells into typed columns, and infers types
// from samples of it. It holds every rule that is the same in all formats: what
// counts as missing, how numbers and times are spelled, and how types widen.
package cell

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

// Kind is what a format's syntax says about a cell.
type Kind uint8

// The kinds of cell.
const (
	Missing Kind = iota // NULL, with no text
	Bare                // text that may spell any type; NULL if empty
	Quoted              // the same, but the empty string if empty
	String              // text in a format that has other spellings for numbers
	Nested              // a JSON object or array
)

// Cell is a stretch of a buffer, free of quotes and escapes.
type Cell struct {
	From, To int32
	Kind     Kind
}

// Rules are a source's options for reading cells.
type Rules struct {
	source *algebra.Source
	point  byte
	// pointGiven says that the option decimal is.
	pointGiven bool
	markers    []string
	floats     []float64 // the markers that are numbers
	ints       []int64   // those that are whole numbers
	zone       *time.Location
	times      literal.TimeParser // unused, to be copied
}

// NewRules reads the options null, decimal, time_format and timezone.
func NewRules(s *algebra.Source) (*Rules, error) {
	zone, err := literal.Zone(cmp.Or(s.Options.Get("timezone"), s.Zone))
	if err != nil {
		return nil, err
	}
	times, err := literal.NewTimeParser(s.Options.Get("time_format"), zone)
	if err != nil {
		return nil, err
	}
	r := &Rules{source: s, point: cmp.Or(s.Options.Get("decimal"), ".")[0], pointGiven: s.Options.Has("decimal"), zone: zone, times: *times}
	for _, marker := range s.Options["null"] {
		r.markers = append(r.markers, strings.TrimSpace(marker))
		number := []byte(strings.Replace(marker, string(r.point), ".", 1))
		if x, ok := literal.ParseFloat(number); ok {
			r.floats = append(r.floats, x)
		}
		if x, ok := literal.ParseInt(wholePart(number)); ok {
			r.ints = append(r.ints, x)
		}
	}
	return r, nil
}

// HasMarkers reports whether the null option is given.
func (r *Rules) HasMarkers() bool { return len(r.markers) > 0 }

// Zone is that of the timestamps which name none.
func (r *Rules) Zone() *time.Location { return r.zone }

// wholePart drops a fraction that is all zeros.
func wholePart(number []byte) []byte {
	if whole, fraction, _ := bytes.Cut(number, []byte{'.'}); len(bytes.Trim(fraction, "0")) == 0 {
		return whole
	}
	return number
}

func (r *Rules) isMarker(text []byte) bool {
	text = literal.Trim(text)
	for _, marker := range r.markers {
		if string(text) == marker {
			return true
		}
	}
	return false
}

// isMissingWord knows the words that R, pandas, Excel and loggers write for no reading.
func isMissingWord(text []byte) bool {
	for _, word := range [...]string{"nan", "na", "n/a", "null", "-nan", "#n/a"} {
		if len(text) == len(word) && strings.EqualFold(string(text), word) {
			return true
		}
	}
	return false
}

var digitOn, digitOff = []byte("1"), []byte("0")

// switchAsDigit respells ON and OFF.
func switchAsDigit(text []byte) []byte {
	if word := literal.Trim(text); bytes.EqualFold(word, []byte("on")) {
		return digitOn
	} else if bytes.EqualFold(word, []byte("off")) {
		return digitOff
	}
	return text
}

// isNull reports whether a cell is NULL in a column of type t.
func (p *Parser) isNull(t batch.Type, text []byte, kind Kind) bool {
	switch {
	case kind == Missing, kind == Bare && len(text) == 0, p.isMarker(text):
		return true
	case t == batch.Text, t == batch.Blob, t == batch.JSON:
		return false
	}
	if text = literal.Trim(text); len(text) == 0 || isMissingWord(text) {
		return true
	}
	if len(p.floats) == 0 {
		return false
	}
	number, _ := p.plain(text)
	if x, ok := literal.ParseInt(wholePart(number)); ok {
		return slices.Contains(p.ints, x)
	}
	x, ok := literal.ParseFloat(number)
	return ok && slices.Contains(p.floats, x)
}
