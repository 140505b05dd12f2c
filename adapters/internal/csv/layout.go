package csv

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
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
	// idle lists the fields that make no column: R's row numbers, and the empty ones at the end.
	idle []int
	// A row usually has width fields. It needs only the first needed, and any after those must be empty.
	width, needed int
	// least, unless 0, is fewer fields that will do all the same.
	least int
	// repeated is the header's line, where no row could be spelled so.
	repeated []byte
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

var (
	// separatorLine is how Excel is told a file's delimiter.
	separatorLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^"?sep=([^"\r\n\x00\x80-\x{10FFFF}])"?[,;]*\r?\n`) })
	zoneInName    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:GMT|UTC) ?([-+]\d\d:?\d\d)`) })
)

// Layout is the lines.Format of CSV.
func Layout(t *lines.Text, source *algebra.Source, rules *cell.Rules) (lines.Layout, error) {
	h := &head{dialect: dialectOf(source.Options, t.Path), source: source, cells: rules.NewParser(algebra.SourceColumn{Type: batch.Text})}
	if !source.Options.Has("header") {
		t.Await(h.showsLayout)
	}
	lead, err := h.findFirst(t)
	if err != nil {
		return nil, err
	}
	if told := separatorLine().FindSubmatch(h.text[lead:]); told != nil {
		h.delimiter = cmp.Or(h.delimiter, told[1][0])
		if t.Discard(lead + len(told[0])); !source.Options.Has("skip") {
			t.Found["skip"] = count(t.Line - 1)
		}
		if lead, err = h.findFirst(t); err != nil {
			return nil, err
		}
	}
	above := h.text[:lead]
	var s *sample
	// A spreadsheet may keep the name .tsv for a file that it saves with other delimiters.
	misnamed := !source.Options.Has("delimiter") && h.delimiter == '\t' && bytes.IndexByte(h.text, '\t') < 0 && bytes.ContainsAny(h.text[lead:lineEnd(h.text, lead)], ",;")
	if h.text = h.text[lead:]; h.delimiter == 0 || misnamed {
		s = h.pickDelimiter()
	} else {
		s = newSample(h.dialect, h.text, h.cells)
	}
	if s.delimiter != ',' && !source.Options.Has("delimiter") {
		t.Found["delimiter"] = []string{strings.Replace(string(s.delimiter), "\t", `\t`, 1)}
	}
	first := h.titleRows(s)
	r, l := &s.rows[first], &layout{dialect: s.dialect, place: t.Place(), width: s.width, needed: s.width}
	l.place.Line += lineCount(above) + lineCount(h.text[:r.from])
	if first > 0 {
		if t.Found["skip"] = count(l.place.Line - 1); s.timeColumn() < 0 && !s.isTOA5() {
			t.Warn(fmt.Sprintf("what stands above line %d is taken for a title; skip = %d says so, and skip = 0 reads it", l.place.Line, l.place.Line-1))
		}
	}
	isHeader := h.hasHeader(s, first)
	if cause, hint := refusal(s, r, isHeader || !source.Options.Has("header")); cause != "" {
		return nil, &scan.Stop{Place: l.place, Cause: cause, Hint: hint}
	}
	if !isHeader {
		if t.Found["header"] = []string{"false"}; first > 0 {
			t.Discard(lead + r.from)
		}
		return l, nil
	}
	l.name(s, r)
	h.warnOfZone(t, l.names)
	end := r.to
	if units, sure := s.unitRows(first); units > 0 && !source.Options.Has("skip_after_header") {
		end = s.rows[first+units].to
		if t.Found["skip_after_header"] = count(lineCount(h.text[r.to:end])); !sure {
			t.Warn(fmt.Sprintf("%.80q, under the header, is taken for units; skip_after_header = %s says so, and skip_after_header = 0 reads it",
				literal.Trim(h.text[r.to:end]), t.Found.Get("skip_after_header")))
		}
		first += units
	}
	if s.hasRowNames(r) && !r.quoted {
		t.Warn("the header has one name too few, so the first field is taken for the row's number; if it is not, set header = false and skip")
	}
	// Some loggers fill their last columns in the first row only.
	if first+1 < len(s.rows) && len(s.rows[first+1].fields) == l.needed && s.width > 1 && s.width < l.needed {
		l.least = s.width
		t.Warn(fmt.Sprintf("most rows end after %d of the %d fields, and the rest are read as NULL", l.least, l.needed))
	}
	t.Discard(lead + end)
	if err := t.Skip(source.Options.Get("skip_after_header")); err != nil && err != io.EOF {
		return nil, err
	}
	return l, nil
}

// showsLayout reports whether the first lines of a pipe have come to a reading, or else to several rows of text.
func (h *head) showsLayout(text []byte) bool {
	const plenty = 8
	text = text[:lines.CutLines(text)]
	fields := bytes.FieldsFunc(text[lines.CutLines(bytes.TrimSpace(text)):], func(r rune) bool { return strings.ContainsRune(candidates+"| \"\r\n", r) })
	return lineCount(text) >= plenty || len(fields) > 0 && isValue(h.cells.LookOf(fields[len(fields)-1])) && (lineCount(text) > 1 || isValue(h.cells.LookOf(fields[0])))
}

func lineCount(text []byte) int64 { return int64(bytes.Count(text, []byte{'\n'})) }

func count(n int64) []string { return []string{strconv.FormatInt(n, 10)} }

func (l *layout) name(s *sample, header *row) {
	if l.names = s.names(header); s.hasRowNames(header) {
		l.names = slices.Insert(l.names, 0, "")
	}
	if s.hasRowNumbers(header) {
		l.idle = []int{0}
	}
	used := 1
	for _, r := range s.rows {
		if r.from > header.from {
			used = max(used, r.filled)
		}
	}
	for l.needed = len(l.names); l.needed > used && l.names[l.needed-1] == ""; l.needed-- {
		l.idle = append(l.idle, l.needed-1)
	}
	l.width, l.spaced = max(l.needed, s.width), isSpaced(s.dialect, s.text[header.from:])
	if slices.ContainsFunc(s.usual, isValue) && !s.isReading(header) {
		l.repeated = slices.Clone(s.line(header))
	}
}

// warnOfZone tells of a header that names the zone of its times, as HOBO's does.
func (h *head) warnOfZone(t *lines.Text, names []string) {
	for _, name := range names[:min(len(names), judgedFields)] {
		if zone := zoneInName().FindStringSubmatch(name); zone != nil && !h.source.Options.Has("timezone") && strings.Trim(zone[1], "+-0:") != "" {
			t.Warn(fmt.Sprintf("the header has %q, and times without a zone are read in the session's; timezone = '%s' reads them in that one", name, zone[1]))
		}
	}
}

// refusal says why a file's first record shows that it cannot be read as it stands.
func refusal(s *sample, first *row, mustBeWhole bool) (cause, hint string) {
	switch {
	case bytes.IndexByte(s.line(first), 0) >= 0:
		return "this is not UTF-8 text", cell.EncodingHint + "; if it is not CSV, set format"
	case first.width > scan.MaxColumns:
		return fmt.Sprintf("there are %d columns, and the limit is %d", first.width, scan.MaxColumns), ""
	case first.flaw != "" && mustBeWhole && bytes.ContainsAny(s.line(first)[:1], "{["):
		return "the first record " + first.flaw, "if it is JSON, set format = 'json'"
	case first.flaw != "" && mustBeWhole:
		return "the first record " + first.flaw, "skip = 1 passes over a title line, and delimiter sets what stands between fields"
	}
	return "", ""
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

// isSpaced reports whether each delimiter of the first record has a space after it.
func isSpaced(d dialect, text []byte) bool {
	first := record{text: slices.Clip(text)}
	d.scan(&first, 0, len(text))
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

func (l *layout) Discover(_ []byte, known []algebra.SourceColumn) ([]algebra.SourceColumn, error) {
	if len(known) > 0 {
		return known, nil
	}
	names := make([]string, l.needed)
	copy(names, l.names)
	for i, name := range scan.UniqueNames(names) {
		if slices.Contains(l.idle, i) {
			continue
		} else if !utf8.ValidString(name) {
			return nil, &scan.Stop{Place: l.place, Cause: fmt.Sprintf("the name %q is not valid UTF-8", name), Hint: cell.EncodingHint}
		}
		if known = append(known, algebra.SourceColumn{Name: name}); l.names == nil {
			known[len(known)-1].Position = i + 1
		}
	}
	return known, nil
}

func (l *layout) Bind(plan *scan.Plan) (func() lines.Splitter, error) {
	fields, needed, err := l.fields(plan.Source)
	if err != nil {
		return nil, err
	}
	wanted := make([]int, len(plan.Columns))
	for i, column := range plan.Columns {
		wanted[i] = fields[column]
	}
	return func() lines.Splitter {
		s := newSplitter(l.dialect, needed, wanted, plan.BatchRows)
		if s.spaced, s.keepsBlanks = l.spaced, max(needed, l.width) == 1; l.names != nil {
			s.width = max(needed, l.width)
		}
		s.least = cmp.Or(l.least, needed)
		if s.repeated = l.repeated; len(l.repeated) > 0 {
			s.wary[l.repeated[0]], s.wary[byteOrderMark[0]] = true, true
		}
		return s
	}, nil
}

// fields returns the field of each column, and how many fields a row must have.
func (l *layout) fields(s *algebra.Source) (fields []int, width int, err error) {
	if l.names != nil {
		fields, err = scan.Match(s, l.place.File, l.names, l.idle...)
		if err != nil {
			return nil, 0, err
		}
		return fields, slices.Max(append([]int{l.needed - 1}, fields...)) + 1, nil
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
