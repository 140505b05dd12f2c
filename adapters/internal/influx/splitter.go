package influx

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/adapters/internal/scan"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

type splitter struct {
	point
	at, end int

	plan *scan.Plan
	// These have the decoded columns that take a value, and fields and tags grow as keys are met.
	times, measurements  []int
	byPath, fields, tags map[string][]int
	unread               int
	stamp                []byte
}

func newSplitter(plan *scan.Plan) *splitter {
	s := &splitter{plan: plan, fields: map[string][]int{}, tags: map[string][]int{}}
	s.byPath = make(map[string][]int, len(plan.Source.Columns))
	for _, c := range plan.Source.Columns {
		s.byPath[s.folded(pathOf(c))] = nil
	}
	for i, column := range plan.Columns {
		path := s.folded(pathOf(plan.Source.Columns[column]))
		s.byPath[path] = append(s.byPath[path], i)
	}
	s.times, s.measurements = s.byPath[timePath], s.byPath[measurementPath]
	return s
}

// folded lets declared columns match in any letter case.
func (s *splitter) folded(path string) string {
	if s.plan.Source.Inferred {
		return path
	}
	return strings.ToLower(path)
}

func (s *splitter) columnsOf(f pair, e *scan.Extent) []int {
	byKey := s.fields
	if f.isTag {
		byKey = s.tags
	}
	columns, met := byKey[string(s.bytes(f.key))]
	if met {
		return columns
	}
	key := string(s.bytes(f.key))
	columns, known := s.byPath[s.folded(s.fullPath(f))]
	if bare := s.folded(key); bare != timePath && bare != measurementPath && !s.plan.Source.Inferred {
		columns = slices.Concat(columns, s.byPath[bare])
	}
	if !known && s.plan.Source.Inferred && s.unread < scan.MaxAlerts {
		s.unread++
		e.Alerts = append(e.Alerts, scan.Remark{Line: e.Span, Cause: fmt.Sprintf(scan.UnreadKey, key)})
	}
	if len(byKey) < 2*scan.MaxColumns {
		byKey[key] = columns
	}
	return columns
}

func (s *splitter) Begin(chunk []byte) { s.text, s.at, s.end = slices.Clip(chunk), 0, len(chunk) }

// next parses a line and returns it, or nothing for a comment.
func (s *splitter) next() (line []byte, flaw string) {
	from := s.at
	s.at += bytes.IndexByte(s.text[from:], '\n') + 1
	line = bytes.TrimLeft(s.text[from:s.at], " \t")
	from, line = s.at-len(line), literal.Trim(line)
	if len(line) == 0 || line[0] == '#' {
		return nil, ""
	}
	for s.text[from] != line[0] {
		from++
	}
	return line, s.parse(from, from+len(line))
}

func (s *splitter) Split(cells [][]cell.Cell, e *scan.Extent) ([]byte, bool) {
	s.text = s.text[:s.end]
	for _, column := range cells {
		clear(column)
	}
	for ; s.at < s.end && int(e.Span) < s.plan.BatchRows; e.Span++ {
		if line, flaw := s.next(); flaw != "" {
			e.Break(e.Span, line, flaw, "a point is written as measurement,tag=a field=1.5 1767225600000000000")
		} else if len(line) > 0 {
			s.store(cells, len(e.Lines), e)
			e.Lines = append(e.Lines, e.Span)
		}
	}
	return s.text, s.at < s.end
}

func (s *splitter) store(cells [][]cell.Cell, row int, e *scan.Extent) {
	for _, i := range s.measurements {
		cells[i][row] = s.measurement
	}
	for _, i := range s.times {
		source := s.plan.Source
		if cells[i][row] = s.time; s.time.Kind != cell.Missing && source.Columns[s.plan.Columns[i]].Type == batch.Timestamp && !source.Options.Has("time_format") {
			// The format says what its numbers count, so the parser is not left to guess.
			ns, _ := literal.ParseInt(s.bytes(s.time))
			s.stamp = literal.AppendTime(s.stamp[:0], ns, time.UTC)
			cells[i][row] = s.add(s.stamp, cell.Bare)
		}
	}
	for _, f := range s.pairs {
		for _, i := range s.columnsOf(f, e) {
			cells[i][row] = f.value
		}
	}
}
