package csv

import (
	"bytes"
	"regexp"
	"slices"
	"sync"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/adapters/internal/scan"
	"github.com/moteql/moteql/internal/literal"
)

const (
	// A file is judged by its first records, of which the last are taken for its body, and by their first fields.
	sampleRecords = 256
	bodyRecords   = 24
	judgedFields  = 64
)

// row is a record of a file's head that is neither blank nor a comment.
type row struct {
	from, to int
	fields   [][]byte // trimmed
	width    int      // as in record
	// filled counts the fields up to the last that is not empty.
	filled int
	// quoted is of the first field, and afterGap says that the line before is blank.
	quoted, afterGap bool
	flaw             string
	looks            []cell.Look
}

// A sample is a file's head, as one dialect splits it.
type sample struct {
	dialect
	text  []byte
	cells *cell.Parser
	rows  []row
	body  []row
	// width is that of most of the body, and used counts its columns up to the last that has a value.
	width, used int
	// usual has the look of most cells in each column.
	usual []cell.Look
}

func split(d dialect, text []byte, most int) (rows []row) {
	r, gap := record{text: slices.Clip(text)}, false
	for at := 0; at < len(text) && len(rows) < most; {
		if line := text[at:lineEnd(text, at)]; len(rows) > 0 && (d.isComment(line) || d.isBlank(line)) {
			at, gap = at+len(line), !d.isComment(line)
			continue
		}
		next := row{from: at, afterGap: gap}
		at, gap = d.scan(&r, at, len(text)), false
		next.to, next.width, next.flaw, next.fields = at, r.width, r.flaw, make([][]byte, max(1, len(r.fields)))
		for i, f := range r.fields {
			if next.fields[i] = literal.Trim(r.text[f.From:f.To]); len(next.fields[i]) > 0 {
				next.filled = i + 1
			}
		}
		next.quoted = len(r.fields) > 0 && r.fields[0].Kind == cell.Quoted
		rows = append(rows, next)
	}
	return rows
}

// newSample takes text that begins with a record.
func newSample(d dialect, text []byte, cells *cell.Parser) *sample {
	s := &sample{dialect: d, text: text, cells: cells, rows: split(d, text, sampleRecords)}
	s.body = s.rows[max(len(s.rows)/2, len(s.rows)-bodyRecords):]
	counts := map[int]int{}
	for _, r := range s.body {
		n := len(r.fields)
		if counts[n]++; counts[n] > counts[s.width] || counts[n] == counts[s.width] && n > s.width {
			s.width = n
		}
	}
	votes := make([][cell.Instant + 1]int, min(s.width, judgedFields))
	for i := range s.body {
		if r := &s.body[i]; len(r.fields) == s.width {
			s.used = max(s.used, r.filled)
			for column, look := range s.looks(r) {
				votes[column][look]++
			}
		}
	}
	for _, v := range votes {
		look := cell.Absent
		v[cell.Absent] = 0
		for _, other := range [...]cell.Look{cell.Instant, cell.Number, cell.Word} {
			if v[other] > v[look] {
				look = other
			}
		}
		s.usual = append(s.usual, look)
	}
	return s
}

func isValue(look cell.Look) bool { return look >= cell.Number }

func (s *sample) looks(r *row) []cell.Look {
	if r.looks == nil {
		for _, field := range r.fields[:min(len(r.fields), judgedFields)] {
			r.looks = append(r.looks, s.cells.LookOf(field))
		}
	}
	return r.looks
}

func (s *sample) hasValues(r *row) bool { return slices.ContainsFunc(s.looks(r), isValue) }

func (s *sample) line(r *row) []byte { return literal.Trim(s.text[r.from:r.to]) }

func (s *sample) valuesInBody() (n int) {
	for i := range s.body {
		for _, look := range s.looks(&s.body[i]) {
			if isValue(look) && len(s.body[i].fields) == s.width {
				n++
			}
		}
	}
	return n
}

// pickDelimiter samples a head by the delimiter that gives it a header, else the most values, else the most rows of one width.
func (h *head) pickDelimiter() *sample {
	under := func(delimiter byte) *sample { return newSample(dialect{delimiter, h.comment}, h.text, h.cells) }
	var best *sample
	var bestScore []int
	for _, c := range []byte("\t;|, ") {
		if bytes.IndexByte(h.text, c) < 0 || c == blanks && best != nil && best.delimiter != ',' {
			continue
		}
		s := under(c)
		if c == ',' && best == nil && h.isOneColumnOfCommas(s) {
			return under(';')
		}
		headed, regular := 0, 0
		if first := h.titleRows(s); s.fits(&s.rows[first]) && !s.isReading(&s.rows[first]) {
			headed = 1
		}
		if s.width == 1 || c == blanks && !s.isSpacedOut(headed == 1) || c == '|' && headed+s.valuesInBody() == 0 {
			continue
		}
		for _, r := range s.rows {
			if len(r.fields) == s.width && r.flaw == "" {
				regular++
			}
		}
		if score := []int{headed, s.valuesInBody(), regular}; slices.Compare(score, bestScore) > 0 {
			best, bestScore = s, score
		}
	}
	if best != nil {
		return best
	}
	widest, most := byte(','), 1
	for _, c := range []byte(candidates) {
		if width := split(dialect{c, h.comment}, h.text, 1)[0].width; width > most {
			widest, most = c, width
		}
	}
	return under(widest)
}

var commaNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[-+]?\d+(,\d+)?$`) })

// isOneColumnOfCommas tells 21,5 under one name from two columns.
func (h *head) isOneColumnOfCommas(s *sample) bool {
	first := &s.rows[0]
	if decimal := h.source.Options.Get("decimal"); decimal == "." || decimal == "" && (len(first.fields) > 1 || s.hasValues(first)) {
		return false
	}
	for i := range s.rows {
		if r := &s.rows[i]; !commaNumber().Match(s.line(r)) && (len(r.fields) > 1 || i > 0 && s.looks(r)[0] != cell.Absent) {
			return false
		}
	}
	return true
}

// isSpacedOut tells fields between blanks from one column of words or times, and from blanks inside other fields.
func (s *sample) isSpacedOut(headed bool) bool {
	for i := range s.body {
		r := &s.body[i]
		if isValue(s.cells.LookOf(s.line(r))) {
			return false
		}
		for k, look := range s.looks(r) {
			if look == cell.Word && bytes.ContainsAny(r.fields[k], candidates) {
				return false
			}
		}
	}
	values := len(slices.DeleteFunc(slices.Clone(s.usual), func(look cell.Look) bool { return !isValue(look) }))
	return s.width <= scan.MaxColumns && (values > 1 && len(s.rows[0].fields) > 1 || values > 0 && headed)
}
