package csv

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/literal"
)

// What stands above a file's readings is told by the looks of its columns: a row that could be a reading is never passed over.

var (
	unitPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[CFKVAWmsg]$|(?i)^([\[(].*[\])]|[^#\d]*[°%/µμ²³][^!]*|(second|amp|watt|metre|meter)s?|[mkµu][vawmsgl]|[km]?wh|[hkm]?pa|m?bar|psi|cm|ft|in|sec|min|hr|k?hz|` +
			`lu?x|pp[mb]|deg\s?[cft]?|degrees?|celsius|volts?|rh|percent|dbm?|nm|rpm|utc)$`)
	})
	timeName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)time|date|datum|zeit|^ts$`) })
)

func (s *sample) timeColumn() int { return slices.Index(s.usual, cell.Instant) }

// isReading reports whether a row has the body's width and, where that has them, a time or mostly numbers.
func (s *sample) isReading(r *row) bool {
	if r.filled > s.width || len(r.fields) < s.used {
		return false
	}
	looks, balance := s.looks(r), 0
	if t := s.timeColumn(); t >= 0 && t < len(looks) && looks[t] != cell.Absent {
		return looks[t] == cell.Instant
	}
	for i, look := range looks[:min(len(looks), len(s.usual))] {
		if isValue(s.usual[i]) && isValue(look) {
			balance++
		} else if isValue(s.usual[i]) && look == cell.Word {
			balance--
		}
	}
	return balance > 0
}

// fits reports whether a row has a name for each column of the body.
func (s *sample) fits(r *row) bool {
	n := len(s.names(r))
	return r.flaw == "" && (n == s.width || r.filled >= s.used && r.filled <= s.width && s.used > 0 || s.hasRowNames(r))
}

// names returns a header's, without the mark that makes it a comment to other programs.
func (s *sample) names(r *row) []string {
	names := make([]string, len(r.fields))
	for i, field := range r.fields {
		names[i] = string(field)
	}
	if rest, marked := strings.CutPrefix(names[0], "#"); marked && !r.quoted && rest != "" {
		names[0] = strings.TrimSpace(rest)
	} else if marked && !r.quoted && s.delimiter == blanks && len(names) > s.width {
		names = names[1:]
	}
	return names
}

// hasRowNames reports whether each row under a header begins with a name of its own for which the header has none, as R writes them.
// Bare ones must count from 1, and are not taken for such where a decimal comma could as well have added the field.
func (s *sample) hasRowNames(header *row) bool {
	if len(header.fields) != s.width-1 || s.used != s.width || header.filled != s.width-1 {
		return false
	}
	seen, quoted, numbered, fractions := map[string]bool{}, true, true, s.delimiter == ','
	for _, r := range s.rows {
		if r.from <= header.from {
			continue
		} else if len(r.fields) != s.width || seen[string(r.fields[0])] {
			return false
		}
		seen[string(r.fields[0])] = true
		quoted, numbered = quoted && r.quoted, numbered && string(r.fields[0]) == strconv.Itoa(len(seen))
		fractions = fractions && slices.ContainsFunc(r.fields[1:], isWhole)
	}
	return len(seen) > 0 && (quoted && header.quoted || numbered && !fractions && header.filled > 1)
}

func isWhole(field []byte) bool {
	_, ok := literal.ParseInt(field)
	return ok
}

// hasRowNumbers reports whether the first column is R's, and only counts.
func (s *sample) hasRowNumbers(header *row) bool {
	var firsts [][]byte
	for _, r := range s.rows {
		if r.from > header.from {
			firsts = append(firsts, r.fields[0])
		}
	}
	return (s.hasRowNames(header) || header.quoted && len(header.fields[0]) == 0 && s.body[0].quoted && s.width > 1) && countsUp(firsts)
}

func countsUp(fields [][]byte) bool {
	for i, field := range fields {
		first, _ := literal.ParseInt(fields[0])
		if n, ok := literal.ParseInt(field); !ok || n != first+int64(i) {
			return false
		}
	}
	return true
}

// isMarked reports whether a row begins as #name does, with which a header and its units hide from other programs.
func (s *sample) isMarked(r *row) bool {
	return !r.quoted && len(r.fields[0]) > 1 && r.fields[0][0] == '#' && r.fields[0][1] != ' '
}

func (s *sample) isTOA5() bool { return string(s.rows[0].fields[0]) == "TOA5" && len(s.rows) > 1 }

// titleRows returns how many rows stand above the header, or above the readings if there is none.
func (h *head) titleRows(s *sample) int {
	if o := h.source.Options; o.Has("skip") || strings.EqualFold(o.Get("header"), "false") {
		return 0
	} else if s.isTOA5() {
		return 1
	}
	first := 0
	for first < len(s.rows) && !s.isReading(&s.rows[first]) {
		first++
	}
	if first < len(s.rows) && s.width > 1 {
		if best := h.likeliestHeader(s, first); best >= 0 && !slices.ContainsFunc(s.rows[:best], s.mayBeReading) {
			return best
		}
	}
	// Otherwise only lines that cannot be rows are titles.
	n := 0
	for ; n < min(first, len(s.rows)-1); n++ {
		r := &s.rows[n]
		isRemark := bytes.HasPrefix(s.line(r), []byte("# ")) && (!s.fits(r) || n+1 < first)
		if isLone := r.filled == 1 && !s.hasValues(r) && (s.used > 2 || !s.fits(r)); !isLone && !isRemark {
			break
		}
	}
	if rest := s.rows[n:]; first == len(s.rows) && (len(rest) < 3 || slices.ContainsFunc(rest, func(r row) bool { return len(r.fields) != s.width })) {
		return 0
	}
	return n
}

// mayBeReading is true of a row that is not like the body only because the file's columns have changed.
func (s *sample) mayBeReading(r row) bool {
	looks := s.looks(&r)
	t := s.timeColumn()
	return len(looks) > 1 && r.filled > 1 && (isValue(looks[0]) && slices.ContainsFunc(looks[1:], isValue) ||
		t >= 0 && t < len(looks) && looks[t] == cell.Instant && slices.Contains(looks, cell.Number))
}

// likeliestHeader picks among the rows just above the first reading that are as wide as it, or returns -1.
func (h *head) likeliestHeader(s *sample, first int) int {
	best, bestScore := -1, 0
	for i := first - 1; i >= 0; i-- {
		r := &s.rows[i]
		if s.fits(r) && (i == 0 || !s.isMarked(r) || !s.isMarked(&s.rows[i-1]) || !s.fits(&s.rows[i-1])) {
			// Lines of a key and a value stand above a header of two columns, and units below any.
			if score := h.headerScore(s, r); score > bestScore || score == bestScore && score > 0 && (s.used > 2 || s.timeColumn() < 0) {
				best, bestScore = i, score
			}
		}
		if best >= 0 && (r.afterGap || !s.fits(r)) {
			break
		}
	}
	return best
}

func (h *head) headerScore(s *sample, r *row) (score int) {
	names, seen := s.names(r), map[string]bool{"": true}
	for i, look := range s.looks(r)[:min(len(names), judgedFields)] {
		switch name := strings.ToLower(names[i]); {
		case seen[name]:
		case look == cell.Word && !unitPattern().MatchString(name):
			seen[name], score = true, score+4
		default:
			seen[name], score = true, score+2
		}
	}
	if 2*(len(seen)-1) < min(s.used, judgedFields) {
		return 0
	}
	if t := s.timeColumn() - (s.width - max(len(names), s.width-1)); t >= 0 && t < len(names) && timeName().MatchString(names[t]) {
		score += 5
	}
	if !r.quoted && bytes.HasPrefix(r.fields[0], []byte("# ")) || bytes.HasSuffix(r.fields[0], []byte(":")) {
		score--
	}
	return score + 100*h.declaredIn(names)
}

// declaredIn counts the columns that some names have.
func (h *head) declaredIn(names []string) (n int) {
	for _, c := range h.source.Columns[:min(len(h.source.Columns), judgedFields)] {
		if c.Position == 0 && slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, cmp.Or(c.From, c.Name)) }) {
			n++
		}
	}
	return n
}

// hasHeader takes a row for one unless it looks like data: it holds a number or time, and no name that stands above one.
func (h *head) hasHeader(s *sample, first int) bool {
	source, r := h.source, &s.rows[first]
	if given, ok := literal.ParseBool([]byte(source.Options.Get("header"))); ok || source.Options.Has("skip_after_header") {
		return given || !ok
	}
	if source.Inferred && len(source.Columns) > 0 {
		return source.Columns[0].Position == 0
	}
	if h.declaredIn(s.names(r)) > 0 || slices.ContainsFunc(source.Columns, func(c algebra.SourceColumn) bool { return c.From != "" }) || s.hasNumberedNames(r) {
		return true
	}
	likeData := s.hasValues(r)
	for i, look := range s.looks(r)[:min(len(s.looks(r)), len(s.usual))] {
		switch field, usual := r.fields[i], s.usual[i]; {
		case len(field) == 0 || r == &s.body[0]:
		case look == cell.Absent && isValue(usual), usual == cell.Instant && field[0]-'0' <= 9, usual == cell.Word && s.isShapedLikeBody(field, i):
			likeData = true
		case look == cell.Word && isValue(usual) && (s.timeColumn() < 0 || !s.isReading(r)):
			return true
		}
	}
	return !likeData
}

var digitRuns = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+([-.:]\d+)+`) })

// isShapedLikeBody is true of text such as 10:00:01 or temp:21.5 over more of its kind.
func (s *sample) isShapedLikeBody(field []byte, column int) bool {
	below, shape := s.body[0].fields, digitRuns().ReplaceAll(field, nil)
	return column < len(below) && len(shape) < len(field) && bytes.Equal(shape, digitRuns().ReplaceAll(below[column], nil))
}

// hasNumberedNames reports whether a row counts up, as years or channels do, over columns of fractions or after an empty corner.
func (s *sample) hasNumberedNames(r *row) bool {
	if len(r.fields) < 3 || isValue(s.looks(r)[0]) || !countsUp(r.fields[1:]) || r == &s.body[0] {
		return false
	}
	return len(r.fields[0]) == 0 && isValue(s.usual[0]) || !slices.ContainsFunc(s.body, func(below row) bool { return slices.ContainsFunc(below.fields[1:], isWhole) })
}

// unitRows returns how many rows under a header only describe its columns, and whether there can be no doubt of it.
func (s *sample) unitRows(header int) (n int, sure bool) {
	const toa5 = 2
	if s.isTOA5() && header == 1 {
		// Either may be blank, and so be no row.
		end := s.rows[header].to
		for range toa5 {
			if end < len(s.text) {
				end = lineEnd(s.text, end)
			}
		}
		for header+n+1 < len(s.rows) && s.rows[header+n+1].from < end {
			n++
		}
		return n, true
	}
	for sure = true; n < toa5 && header+n+1 < len(s.rows); n++ {
		r := &s.rows[header+n+1]
		units, others := s.unitsIn(r)
		switch t := s.timeColumn(); {
		case units+others == 0:
			return n, sure
		case s.isMarked(r) && s.isMarked(&s.rows[header]):
		case t >= 0 && t < len(r.fields) && (len(r.fields[t]) == 0 || s.looks(r)[t] == cell.Word && r.fields[t][0]-'0' > 9):
			sure = sure && units > 0
		case t < 0 && units > others:
			sure = false
		default:
			return n, sure
		}
	}
	return n, sure
}

// unitsIn counts a row's words over columns of numbers. A row with a value or a flaw has none.
func (s *sample) unitsIn(r *row) (units, others int) {
	looks := s.looks(r)
	for i, look := range looks[:min(len(looks), len(s.usual))] {
		switch {
		case isValue(s.usual[i]) && isValue(look) || r.flaw != "" || r.filled > s.width:
			return 0, 0
		case s.usual[i] != cell.Number || look == cell.Absent:
		case unitPattern().Match(r.fields[i]):
			units++
		default:
			others++
		}
	}
	return units, others
}
