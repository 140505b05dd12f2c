package influx

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/adapters/internal/lines"
	"github.com/moteql/moteql/adapters/internal/scan"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/suggest"
)

// A column's path is one of the first two names, or a key. A prefix tells a key from those, and a tag from a field.
const (
	timePath        = "ts"
	measurementPath = "measurement"
	tagPrefix       = "tag."
	fieldPrefix     = "field."
)

func pathOf(c algebra.SourceColumn) string { return cmp.Or(c.From, c.Name) }

func (p *point) fullPath(of pair) string {
	if of.isTag {
		return tagPrefix + string(p.bytes(of.key))
	}
	return fieldPrefix + string(p.bytes(of.key))
}

type layout struct {
	file string
}

// Layout is the lines.Format of line protocol.
func Layout(t *lines.Text, s *algebra.Source, _ *cell.Rules) (lines.Layout, error) {
	head, err := t.Peek(lines.CutLines)
	if err != nil {
		return nil, err
	}
	var unit string
	var keys []string
	eachPoint(head, func(p *point) {
		unit = cmp.Or(unit, literal.EpochFormat(p.bytes(p.time)))
		for _, f := range p.pairs {
			if key := strings.ToLower(string(p.bytes(f.key))); len(keys) < 256 && !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	})
	if unit != "" && unit != "epoch_ns" && !s.Options.Has("time_format") {
		t.Warn("as nanoseconds, which line protocol counts by default, the times are in 1970; if they are not meant to be, set time_format = '" + unit + "'")
	}
	for _, c := range s.Columns {
		path := strings.ToLower(pathOf(c))
		if s.Inferred || path == timePath || path == measurementPath || slices.Contains(keys, path) || !t.First {
			continue
		} else if c.Type == batch.Timestamp {
			t.Warn("the first lines have no key " + path + "; a point's own time is the column ts, or one declared with FROM 'ts'")
		} else if nearest := suggest.Nearest(path, keys); nearest != "" {
			t.Warn("the first lines have no key " + path + "; did you mean " + nearest + "?")
		}
	}
	return &layout{file: t.Name()}, nil
}

func eachPoint(chunk []byte, visit func(*point)) {
	s := &splitter{}
	for s.Begin(chunk); s.at < s.end; s.text = s.text[:s.end] {
		if line, flaw := s.next(); len(line) > 0 && flaw == "" {
			visit(&s.point)
		}
	}
}

func (*layout) Cut(text []byte) int { return lines.CutLines(text) }

func (l *layout) Discover(chunk []byte, known []algebra.SourceColumn) ([]algebra.SourceColumn, error) {
	if len(known) == 0 {
		known = []algebra.SourceColumn{{Name: timePath, Type: batch.Timestamp}, {Name: measurementPath, Type: batch.Text}}
	}
	places, names := map[string]int{}, make([]string, len(known))
	for i, c := range known {
		places[c.From], names[i] = i, c.Name
	}
	eachPoint(chunk, func(p *point) {
		for _, f := range p.pairs {
			path := p.fullPath(f)
			if i, seen := places[path]; seen && known[i].Type.Numeric() && f.typ.Numeric() && known[i].Type != f.typ {
				known[i].Type = batch.Double
			} else if seen && known[i].Type != f.typ {
				known[i].Type = batch.Text
			} else if !seen && len(known) <= scan.MaxColumns {
				places[path], names = len(known), append(names, string(p.bytes(f.key)))
				known = append(known, algebra.SourceColumn{From: path, Type: f.typ})
			}
		}
	})
	if len(known) > scan.MaxColumns {
		return nil, fmt.Errorf("%s has more keys than the limit of %d columns\nhint: declare the columns to read", l.file, scan.MaxColumns)
	}
	for i, name := range scan.UniqueNames(names) {
		if known[i].Name = name; !utf8.ValidString(name) {
			return nil, fmt.Errorf("%s has the key %q, which is not valid UTF-8\nhint: %s", l.file, name, cell.EncodingHint)
		}
	}
	return known, nil
}

func (*layout) Bind(plan *scan.Plan) (func() lines.Splitter, error) {
	return func() lines.Splitter { return newSplitter(plan) }, nil
}
