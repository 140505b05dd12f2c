package csv

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/adapters/internal/input"
	"github.com/moteql/moteql/adapters/internal/lines"
	"github.com/moteql/moteql/adapters/internal/scan"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

// layout is how one file is written.
type layout struct {
	dialect
	place algebra.Place // of the first record
	names []string      // nil without a header
	width int
	// spaced files have a space after each delimiter, which is no part of the field.
	spaced bool
}

// Delimiter returns the byte that the delimiter option stands for.
func Delimiter(option string) (byte, bool) {
	if option == `\t` || strings.EqualFold(option, "tab") {
		return '\t', true
	}
	if len(option) != 1 || option[0] >= utf8.RuneSelf || strings.Contains("\"\r\n\x00", option) {
		return 0, false
	}
	return option[0], true
}

// dialectOf returns what the options and a file's name say.
func dialectOf(options algebra.Options, path string) dialect {
	d := dialect{comment: []byte(options.Get("comment"))}
	d.delimiter, _ = Delimiter(options.Get("delimiter"))
	if extension, _ := input.Extensions(path); d.delimiter == 0 && extension == ".tsv" {
		d.delimiter = '\t'
	}
	return d
}

// Cutter returns the lines.Cutter of a file whose delimiter may not be known.
func Cutter(options algebra.Options, path string) lines.Cutter { return dialectOf(options, path).Cut }

// head is the first records of a file, with what it takes to judge them.
type head struct {
	dialect
	text   []byte
	source *algebra.Source
	cells  *cell.Parser
}

// Layout is the lines.Format of CSV.
func Layout(t *lines.Text, s *algebra.Source, rules *cell.Rules) (lines.Layout, error) {
	h := &head{dialect: dialectOf(s.Options, t.Path), source: s, cells: rules.NewParser(batch.Text)}
	lead, err := h.findFirst(t)
	if err != nil {
		return nil, err
	}
	l := &layout{place: t.Place()}
	l.place.Line += int64(bytes.Count(h.text[:lead], []byte{'\n'}))
	h.text = h.text[lead:]
	if h.delimiter == 0 {
		h.delimiter = h.pickDelimiter()
	}
	l.dialect = h.dialect
	rows, firstLength := h.rows(h.dialect)
	if cause, hint := h.refusal(rows); cause != "" {
		return nil, &scan.Stop{Place: l.place, Cause: cause, Hint: hint}
	}
	if !h.hasHeader(rows) {
		l.width = usualWidth(rows)
		return l, nil
	}
	l.names, l.width, l.spaced = rows[0], len(rows[0]), h.isSpacedHeader()
	t.Discard(lead + firstLength)
	if err := t.Skip(s.Options.Get("skip_after_header")); err != nil && err != io.EOF {
		return nil, err
	}
	return l, nil
}

// findFirst peeks until the first record is in h.text, and returns its offset.
// Blank lines just before it stay unread: they are rows if there is one column.
func (h *head) findFirst(t *lines.Text) (lead int, err error) {
	for {
		if h.text, err = t.Peek(h.Cut); err != nil {
			return 0, err
		}
		for lead = 0; lead < len(h.text); lead = lineEnd(h.text, lead) {
			if line := h.text[lead:lineEnd(h.text, lead)]; !h.isComment(line) && !h.isBlank(line) {
				return lead, nil
			}
		}
		t.Discard(lead)
	}
}

// rows returns the trimmed fields of the first few records, and the first one's length.
func (h *head) rows(d dialect) (rows [][]string, firstLength int) {
	const wanted = 5
	r := record{text: slices.Clip(h.text)}
	for at := 0; at < len(h.text) && len(rows) < wanted; {
		if line := h.text[at:lineEnd(h.text, at)]; at > 0 && (d.isComment(line) || d.isBlank(line)) {
			at += len(line)
			continue
		}
		if at = d.scan(&r, at, len(h.text)); rows == nil {
			firstLength = at
		}
		row := make([]string, min(max(r.width, 1), scan.MaxColumns+1))
		for i, f := range r.fields {
			row[i] = string(literal.Trim(r.text[f.From:f.To]))
		}
		rows = append(rows, row)
	}
	return rows, firstLength
}

// pickDelimiter takes a candidate that splits the first two records alike, or
// else the one that splits the first most often.
func (h *head) pickDelimiter() byte {
	best, widest := byte(','), 1
	for _, c := range []byte(candidates) {
		rows, _ := h.rows(dialect{c, h.comment})
		width := len(rows[0])
		if c == ',' && h.source.Options.Get("decimal") == "," && (width == 1 || h.cells.IsValue(h.text[:lineEnd(h.text, 0)])) && widest == 1 {
			return ';' // one column, whose commas are decimal ones
		}
		if width > 1 && len(rows) > 1 && len(rows[1]) == width {
			return c
		}
		if width > widest {
			best, widest = c, width
		}
	}
	return best
}

func (h *head) isValue(field string) bool { return h.cells.IsValue([]byte(field)) }

// refusal names a layout that would be misread as it stands, and the options that read it.
func (h *head) refusal(rows [][]string) (cause, hint string) {
	first := record{text: slices.Clip(h.text)}
	h.scan(&first, 0, len(h.text))
	line := bytes.TrimRight(h.text[:lineEnd(h.text, 0)], "\r\n")
	options := h.source.Options
	switch {
	case bytes.IndexByte(line, 0) >= 0:
		return "this is not UTF-8 text", cell.EncodingHint + "; if it is not CSV, set format"
	case bytes.IndexByte(line, '\r') >= 0 && first.breaks == 0:
		return "lines end with a bare CR", "save the file with LF or CRLF line ends"
	case first.width > scan.MaxColumns:
		return fmt.Sprintf("there are %d columns, and the limit is %d", first.width, scan.MaxColumns), ""
	case first.flaw != "" && !options.Has("header") || first.flaw != "" && h.hasHeader(rows):
		return "the first record " + first.flaw, "skip = 1 passes over a title line, and delimiter sets what stands between fields"
	case rows[0][0] == "TOA5":
		return "this is the title line of a TOA5 file", "set skip = 1, skip_after_header = 2"
	case first.width == 1 && !options.Has("delimiter") && h.isSpacedOut():
		return "the fields seem to be separated by blanks", "set delimiter = ' ', or delimiter = ',' to read one column"
	}
	return "", ""
}

func (h *head) isSpacedOut() bool {
	rows, _ := h.rows(dialect{blanks, h.comment})
	last := rows[len(rows)-1]
	return len(rows[0]) > 1 && len(last) > 1 && slices.ContainsFunc(last, h.isValue) && !h.isValue(strings.Join(last, " "))
}

// isSpacedHeader reports whether each delimiter of the first record has a space after it.
func (h *head) isSpacedHeader() bool {
	first := record{text: slices.Clip(h.text)}
	h.scan(&first, 0, len(h.text))
	spaced := false
	for i, f := range first.fields {
		if i > 0 && f.Kind == cell.Bare && f.To > f.From {
			if spaced = first.text[f.From] == ' '; !spaced {
				break
			}
		}
	}
	return spaced
}

// hasHeader takes the first record for a header unless it looks like data: it
// holds a number or time, and no name that stands above one.
func (h *head) hasHeader(rows [][]string) bool {
	s := h.source
	if given, ok := literal.ParseBool([]byte(s.Options.Get("header"))); ok || s.Options.Has("skip_after_header") {
		return given || !ok
	}
	if s.Inferred && len(s.Columns) > 0 {
		return s.Columns[0].Position == 0
	}
	for i, field := range rows[0] {
		if len(rows) > 1 && i < len(rows[1]) && h.isValue(rows[1][i]) && !h.isValue(field) && !h.cells.IsMissing([]byte(field)) {
			return true
		}
	}
	return !slices.ContainsFunc(rows[0], h.isValue) || slices.ContainsFunc(s.Columns, func(c algebra.SourceColumn) bool {
		return c.From != "" || c.Position == 0 && slices.ContainsFunc(rows[0], func(field string) bool { return strings.EqualFold(field, c.Name) })
	})
}

// usualWidth goes by the majority, since a log may begin in the middle of a line.
func usualWidth(rows [][]string) int {
	best, counts := len(rows[0]), map[int]int{}
	for _, row := range rows {
		if counts[len(row)]++; counts[len(row)] > counts[best] {
			best = len(row)
		}
	}
	return min(best, scan.MaxColumns)
}

func (l *layout) Discover(_ []byte, known []algebra.SourceColumn) ([]algebra.SourceColumn, error) {
	if len(known) > 0 {
		return known, nil
	}
	names := make([]string, l.width)
	copy(names, l.names)
	for i, name := range scan.UniqueNames(names) {
		if !utf8.ValidString(name) {
			return nil, &scan.Stop{Place: l.place, Cause: fmt.Sprintf("the name %q is not valid UTF-8", name), Hint: cell.EncodingHint}
		}
		if known = append(known, algebra.SourceColumn{Name: name}); l.names == nil {
			known[i].Position = i + 1
		}
	}
	return known, nil
}

func (l *layout) Bind(plan *scan.Plan) (func() lines.Splitter, error) {
	fields, width, err := l.fields(plan.Source)
	if err != nil {
		return nil, err
	}
	wanted := make([]int, len(plan.Columns))
	for i, column := range plan.Columns {
		wanted[i] = fields[column]
	}
	return func() lines.Splitter {
		s := newSplitter(l.dialect, width, wanted, plan.BatchRows)
		s.spaced, s.keepsBlanks = l.spaced, width == 1
		return s
	}, nil
}

// fields returns the field of each column, and how many fields a row must have.
func (l *layout) fields(s *algebra.Source) (fields []int, width int, err error) {
	if l.names != nil {
		fields, err = scan.Match(s, l.place.File, l.names)
		return fields, l.width, err
	}
	width = l.width
	if s.Inferred {
		width = len(s.Columns)
	}
	fields, width = positions(s.Columns, width)
	return fields, width, nil
}

// positions returns the field of each column where there is no header, and a width that has them all.
func positions(columns []algebra.SourceColumn, leastWidth int) (fields []int, width int) {
	width = leastWidth
	for i, c := range columns {
		if c.Position > 0 {
			i = c.Position - 1
		}
		fields, width = append(fields, i), max(width, i+1)
	}
	return fields, width
}
