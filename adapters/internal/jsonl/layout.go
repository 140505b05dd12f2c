package jsonl

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/adapters/internal/lines"
	"github.com/moteql/moteql/adapters/internal/scan"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/suggest"
)

type layout struct {
	file string
	// doubts are the warnings about declared keys, for the first chunk to give.
	doubts []string
}

// Layout is the lines.Format of JSON Lines. A file that is an array in spite of its name is read as one.
func Layout(t *lines.Text, s *algebra.Source, rules *cell.Rules) (lines.Layout, error) {
	if t.Begins("[{") && !s.Options.Has("format") {
		return DocumentLayout(t, s, rules)
	}
	return layOut(t, s)
}

func layOut(t *lines.Text, s *algebra.Source) (lines.Layout, error) {
	l := &layout{file: t.Name()}
	if s.Inferred || !t.First {
		return l, nil
	}
	head, err := t.Peek(lines.CutLines)
	if err != nil {
		return nil, err
	}
	for _, m := range misspellings(s, head) {
		fault := fmt.Sprintf("the first rows have no key %q", pathOf(m.column))
		// A key that is only rare can be insisted on, and a pipe may have shown just one row.
		if m.column.From == "" && !t.Live {
			return nil, fmt.Errorf("%s: %s\nhint: did you mean %s? If the key does come later, declare the column with FROM '%s'", l.file, fault, m.nearest, m.column.Name)
		}
		l.doubts = append(l.doubts, fault+"; did you mean "+m.nearest+"?")
	}
	return l, nil
}

// Doubts tells of the columns that are not in a message, where it has a key like theirs.
func Doubts(s *algebra.Source, message []byte) (doubts []string) {
	for _, m := range misspellings(s, slices.Grow(append(slices.Clip(message), '\n'), lines.Slack)) {
		if m.column.Envelope == "" {
			doubts = append(doubts, fmt.Sprintf("the first message has no key %q; did you mean %s?", pathOf(m.column), m.nearest))
		}
	}
	return doubts
}

type misspelling struct {
	column  algebra.SourceColumn
	nearest string
}

// misspellings finds the columns whose path breaks off in every row of head,
// next to a similar key that no column reads.
func misspellings(s *algebra.Source, head []byte) (found []misspelling) {
	root := newTree(&scan.Plan{Source: s})
	unread, seen := map[*node][]string{}, map[*node]bool{}
	eachKey(head, root, func(parent *node, key []byte, child *node) {
		if seen[child] = true; child == nil && len(unread[parent]) < 256 && !slices.Contains(unread[parent], string(key)) {
			unread[parent] = append(unread[parent], string(key))
		}
	})
	for _, c := range s.Columns {
		for n, path := root, pathOf(c); ; {
			if whole, _ := n.find([]byte(path)); seen[whole] {
				break
			}
			first, rest, more := strings.Cut(path, ".")
			if next, _ := n.find([]byte(first)); more && seen[next] {
				n, path = next, rest
				continue
			}
			if nearest := suggest.Nearest(first, unread[n]); nearest != "" {
				found = append(found, misspelling{c, nearest})
			}
			break
		}
	}
	return found
}

// eachKey visits, at least once, each key of the objects that a tree leads to.
func eachKey(chunk []byte, root *node, visit func(parent *node, key []byte, child *node)) {
	s := &splitter{root: root, batchRows: 1024, onKey: visit}
	s.Begin(chunk)
	var e scan.Extent
	for more := true; more; e.Reset() {
		_, more = s.Split(nil, &e)
	}
}

func (*layout) Cut(text []byte) int { return lines.CutLines(text) }

func (l *layout) Discover(chunk []byte, known []algebra.SourceColumn) ([]algebra.SourceColumn, error) {
	keys, seen := make([]string, len(known)), map[string]bool{}
	for i, c := range known {
		keys[i], seen[pathOf(c)] = pathOf(c), true
	}
	eachKey(chunk, &node{}, func(_ *node, key []byte, _ *node) {
		if !seen[string(key)] && len(key) > 0 && len(keys) <= scan.MaxColumns {
			keys, seen[string(key)] = append(keys, string(key)), true
		}
	})
	if len(keys) > scan.MaxColumns {
		return nil, fmt.Errorf("%s has more keys than the limit of %d columns\nhint: declare the columns to read", l.file, scan.MaxColumns)
	}
	columns := make([]algebra.SourceColumn, len(keys))
	for i, name := range scan.UniqueNames(keys) {
		if !utf8.ValidString(name) {
			return nil, fmt.Errorf("%s has the key %q, which is not valid UTF-8\nhint: %s", l.file, name, cell.EncodingHint)
		}
		if columns[i].Name = name; name != keys[i] {
			columns[i].From = keys[i]
		}
	}
	return columns, nil
}

func (l *layout) Bind(plan *scan.Plan) (func() lines.Splitter, error) {
	return func() lines.Splitter {
		s := &splitter{root: newTree(plan), batchRows: plan.BatchRows, alerts: l.doubts}
		if plan.Source.Inferred {
			s.onKey = s.warnOfNewKeys()
		}
		return s
	}, nil
}

func (s *splitter) warnOfNewKeys() func(*node, []byte, *node) {
	warned := map[string]bool{}
	return func(_ *node, key []byte, child *node) {
		if child == nil && len(warned) < scan.MaxAlerts && !warned[string(key)] {
			warned[string(key)] = true
			s.alert(fmt.Sprintf(scan.UnreadKey, key))
		}
	}
}

func (s *splitter) alert(text string) {
	s.extent.Alerts = append(s.extent.Alerts, scan.Remark{Line: s.extent.Span, Cause: text})
}
