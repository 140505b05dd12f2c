package csv

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/adapters/internal/scan"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

// splitter first indexes where a chunk's fields and lines end. A plain
// row is then only a run of width entries in the index, and its cells are cut
// out a column at a time. Any other line goes to dialect.scan.
type splitter struct {
	dialect
	// A plain row has width fields, of which those after needed are empty.
	width, needed int
	wanted        []int // the field of each column
	batchRows     int
	// These are as in layout.
	least    int
	spaced   bool
	repeated []byte
	// keepsBlanks makes a blank line a NULL, and openEnded lets a row have more fields than width.
	keepsBlanks, openEnded bool
	// wary marks the first bytes of the lines that may be comments, blank or the header again.
	wary [256]bool

	record
	at, end int
	index   index
}

func newSplitter(d dialect, width int, wanted []int, batchRows int) *splitter {
	s := &splitter{dialect: d, width: width, needed: width, least: width, wanted: wanted, batchRows: batchRows}
	for _, c := range append([]byte{' ', '\t', '\r', '\n', endOfFile, d.delimiter}, d.comment[:min(1, len(d.comment))]...) {
		s.wary[c] = true
	}
	return s
}

func (s *splitter) Begin(chunk []byte) {
	const mostIndexed = 2 << 20 // the index may take eight times the chunk's size
	s.text, s.at, s.end = chunk, 0, len(chunk)
	if s.delimiter == blanks || len(chunk) > mostIndexed {
		chunk = nil
	}
	s.index.build(chunk, s.delimiter)
}

func (s *splitter) Split(cells [][]cell.Cell, e *scan.Extent) ([]byte, bool) {
	s.text = s.text[:s.end]
	e.Lines = batch.Sized(e.Lines, s.batchRows)[:0]
	for s.at < s.end && int(e.Span) < s.batchRows {
		if n := s.countPlain(s.batchRows - int(e.Span)); n > 0 {
			s.cutPlain(n, cells, e)
			continue
		}
		s.scanLine(cells, e)
		s.index.skipTo(int32(s.at))
	}
	if s.spaced {
		s.dropLeadingSpaces(cells, len(e.Lines))
	}
	return s.text, s.at < s.end
}

func (s *splitter) dropLeadingSpaces(cells [][]cell.Cell, rows int) {
	for _, column := range cells {
		for i := range rows {
			for c := &column[i]; c.Kind == cell.Bare && c.From < c.To && s.text[c.From] == ' '; {
				c.From++
			}
		}
	}
}

// countPlain returns how many of the next lines have the right number of fields, and regular quotes if any.
func (s *splitter) countPlain(most int) int {
	text, stops, at, width, spare := s.text, s.index.stops, s.at, s.width, s.width-s.needed
	breaks := s.index.breaks[:min(most, len(s.index.breaks))]
	for n, end := range breaks {
		if last := n*width + width - 1; last >= len(stops) || stops[last] != end || s.wary[text[at]] && s.passesOver(text[at:end]) ||
			spare > 0 && end-stops[last-spare] != int32(spare) && (end-stops[last-spare] != int32(spare)+1 || text[end-1] != '\r') {
			return n
		}
		at = int(end) + 1
	}
	return len(breaks)
}

// byteOrderMark stands before a header that is repeated because files were put end to end.
const byteOrderMark = "\uFEFF"

func (s *splitter) passesOver(line []byte) bool {
	return s.isComment(line) || !s.keepsBlanks && s.isBlank(line) ||
		len(s.repeated) > 0 && bytes.Equal(literal.Trim(bytes.TrimPrefix(line, []byte(byteOrderMark))), s.repeated)
}

// hasEnough reports whether the record has the fields that are needed, and nothing in any others.
func (s *splitter) hasEnough() bool {
	if s.record.width < s.needed || s.openEnded {
		return s.record.width >= s.least
	}
	return s.record.width == len(s.fields) && !slices.ContainsFunc(s.fields[s.needed:], func(c cell.Cell) bool { return len(literal.Trim(s.text[c.From:c.To])) > 0 })
}

func (s *splitter) cutPlain(n int, cells [][]cell.Cell, e *scan.Extent) {
	text, width, row := s.text, s.width, len(e.Lines)
	stops := s.index.stops[:n*width]
	for i, field := range s.wanted {
		out := cells[i][row : row+n]
		before := int32(s.at - 1)
		for k, j := 0, field; k < len(out); k, j = k+1, j+width {
			if j > 0 {
				before = stops[j-1]
			}
			out[k] = cell.Cell{From: before + 1, To: stops[j], Kind: cell.Bare}
		}
		if field == width-1 {
			for k, c := range out {
				if c.To > c.From && text[c.To-1] == '\r' {
					out[k].To--
				}
			}
		}
		if s.index.quoted {
			s.unquote(out)
		}
	}
	e.AddLines(n)
	s.index.stops, s.index.breaks, s.at = s.index.stops[len(stops):], s.index.breaks[n:], int(stops[len(stops)-1])+1
}

func (s *splitter) unquote(cells []cell.Cell) {
	for k, c := range cells {
		if s.text[c.From] == '"' {
			from, to := int(c.From)+1, int(c.To)-1
			cells[k] = s.quoted(from, to, s.index.doubled && bytes.IndexByte(s.text[from:to], '"') >= 0)
		}
	}
}

func (s *splitter) scanLine(cells [][]cell.Cell, e *scan.Extent) {
	start, line := s.at, e.Span
	e.Span++
	if s.wary[s.text[start]] {
		if s.at = lineEnd(s.text, start); s.passesOver(s.text[start:s.at]) {
			return
		}
	}
	s.at = s.scan(&s.record, start, s.end)
	e.Span += s.breaks
	if s.flaw == "" && s.hasEnough() {
		for i, field := range s.wanted {
			if cells[i][len(e.Lines)] = (cell.Cell{}); field < len(s.fields) {
				cells[i][len(e.Lines)] = s.fields[field]
			}
		}
		e.Lines = append(e.Lines, line)
		return
	}
	cause, hint := s.flaw, ""
	if cause == "" {
		cause = fmt.Sprintf("has %s where %d %s expected", english.Plural(s.record.width, "field", ""), s.needed, english.PluralWord(s.needed, "is", "are"))
		hint = "if all rows do, check delimiter, and set skip to pass over title lines"
		if s.text[start] == '#' {
			hint = "comment = '#' passes over lines that begin so"
		}
	}
	if s.breaks > 0 {
		cause += fmt.Sprintf(", in a record whose quotes run over %d lines", s.breaks+1)
	}
	e.Break(line, bytes.TrimRight(s.text[start:s.at], "\r\n"), cause, hint)
}
