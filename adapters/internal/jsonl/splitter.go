package jsonl

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/adapters/internal/lines"
	"github.com/moteql/moteql/adapters/internal/scan"
)

// maxDepth is how deep objects and arrays may nest in a row.
const maxDepth = 128

// splitter checks every row's syntax in the one pass that finds its cells.
type splitter struct {
	root      *node
	batchRows int
	// onKey, if set, hears of each key that is not where the row before had it.
	onKey  func(parent *node, key []byte, child *node)
	alerts []string // for the first rows to carry

	chunk   []byte // with its slack
	at, end int
	text    []byte // the chunk, followed by the strings that had to be unescaped
	cells   [][]cell.Cell
	extent  *scan.Extent
	row     int
	tooDeep bool
	key     []byte
}

func (s *splitter) Begin(chunk []byte) {
	s.chunk, s.text, s.at, s.end = chunk[:len(chunk)+lines.Slack], chunk, 0, len(chunk)
}

func (s *splitter) Split(cells [][]cell.Cell, e *scan.Extent) ([]byte, bool) {
	s.text, s.cells, s.extent = s.text[:s.end], cells, e
	for ; len(s.alerts) > 0; s.alerts = s.alerts[1:] {
		s.alert(s.alerts[0])
	}
	for _, column := range cells {
		clear(column)
	}
	for text := s.chunk; s.at < s.end && int(e.Span) < s.batchRows; e.Span++ {
		start := skipSpace(text, s.at)
		at := start
		if s.row = len(e.Lines); text[at] == '{' {
			if at = s.object(at, s.root, 1); at != invalid {
				at = skipSpace(text, at)
			}
		}
		if at == invalid || text[at] != '\n' {
			at = s.reject(start)
		} else if at > start {
			e.Lines = append(e.Lines, e.Span)
		}
		s.at = at + 1
	}
	return s.text, s.at < s.end
}

// reject reports the line that begins at start, and returns its end.
func (s *splitter) reject(start int) int {
	end := start + bytes.IndexByte(s.chunk[start:], '\n')
	cause, hint := "is not a JSON object", "a row is an object, and in JSON Lines on one line; format = 'json' also reads arrays, and objects that span lines"
	switch {
	case s.tooDeep:
		cause, hint = fmt.Sprintf("nests deeper than the limit of %d levels", maxDepth), ""
	case s.chunk[start] == '{':
		cause = "is not valid JSON"
	case bytes.IndexByte(s.chunk[start:end], 0) >= 0:
		hint = cell.EncodingHint
	}
	s.extent.Break(s.extent.Span, bytes.TrimRight(s.chunk[start:end], "\r"), cause, hint)
	s.tooDeep = false
	for _, column := range s.cells {
		column[s.row] = cell.Cell{}
	}
	return end
}

// object reads the object that opens at at. n is nil if no column lies inside.
func (s *splitter) object(at int, n *node, depth int) int {
	for k := 0; ; k++ {
		if n != nil {
			var taken int
			at, taken = s.likeLastRow(at, n.members[k:])
			k += taken
		}
		var child *node
		var exact, closed bool
		switch {
		case k > 0 && s.chunk[at] == '}':
			return at + 1
		case n != nil && k < len(n.members) && bytes.HasPrefix(s.chunk[at:], n.members[k].lead):
			at += len(n.members[k].lead)
		default:
			if at, closed = s.member(at, n, k); closed || at == invalid {
				return at
			}
		}
		if n != nil {
			child, exact = n.members[k].node, n.members[k].exact
		}
		if at = s.value(at, child, exact, depth); at == invalid {
			return invalid
		}
	}
}

// member reads from the brace, or the end of the value before, to the start of
// the k-th value or past the end of the object.
func (s *splitter) member(start int, n *node, k int) (next int, closed bool) {
	text := s.chunk
	at := skipSpace(text, start)
	if k == 0 {
		at = skipSpace(text, at+1)
	}
	switch {
	case text[at] == '}':
		return at + 1, true
	case k > 0 && text[at] != ',':
		return invalid, false
	case k > 0:
		at = skipSpace(text, at+1)
	}
	if text[at] != '"' {
		return invalid, false
	}
	end, escaped := stringEnd(text, at+1)
	if end == invalid || text[skipSpace(text, end)] != ':' {
		return invalid, false
	}
	next = skipSpace(text, skipSpace(text, end)+1)
	if n == nil {
		return next, false
	}
	key := text[at+1 : end-1]
	if escaped {
		s.key = appendUnescaped(s.key[:0], key)
		key = s.key
	}
	if k == len(n.members) {
		n.members = append(n.members, member{})
	}
	m := &n.members[k]
	m.set(text, start, next)
	if m.resolve(n, key); s.onKey != nil {
		s.onKey(n, key, m.node)
	}
	return next, false
}

// value reads any value, and stores it if n is not nil.
func (s *splitter) value(at int, n *node, exact bool, depth int) int {
	text := s.chunk
	at = skipSpace(text, at)
	inner := n
	if n != nil && n.exact == nil {
		inner = nil
	}
	end, escaped, kind := invalid, false, cell.Nested
	switch first := text[at]; {
	case first == '"':
		end, escaped = stringEnd(text, at+1)
		kind = cell.String
	case first != '{' && first != '[':
		end, kind = scalarEnd(text, at), cell.Bare
	case depth == maxDepth:
		s.tooDeep = true
	case first == '{':
		end = s.object(at, inner, depth+1)
	default:
		end = s.array(at, inner, depth+1)
	}
	if end == invalid || n == nil || len(n.outs) == 0 {
		return end
	}
	raw := cell.Cell{From: int32(at), To: int32(end), Kind: kind}
	switch {
	case text[at] == 'n':
		raw.To, raw.Kind = raw.From, cell.Missing
	case kind == cell.String:
		raw.From, raw.To = raw.From+1, raw.To-1
	}
	c := raw
	if escaped {
		c.From = int32(len(s.text))
		s.text = appendUnescaped(s.text, text[raw.From:raw.To])
		c.To = int32(len(s.text))
	}
	s.store(n, exact, c, raw)
	return end
}

// store gives a value to a node's columns. A key in another letter case does
// not replace a value that the row already has.
func (s *splitter) store(n *node, exact bool, c, raw cell.Cell) {
	for _, o := range n.outs {
		to := &s.cells[o.column][s.row]
		switch {
		case !exact && to.Kind != cell.Missing:
		case o.raw && raw.Kind == cell.String:
			*to = cell.Cell{From: raw.From - 1, To: raw.To + 1, Kind: cell.Bare}
		default:
			*to = c
		}
	}
}

// array reads the array that opens at at. A path names its elements 0, 1, …
func (s *splitter) array(at int, n *node, depth int) int {
	text := s.chunk
	if at = skipSpace(text, at+1); text[at] == ']' {
		return at + 1
	}
	for i := int64(0); ; i++ {
		var element *node
		if n != nil {
			s.key = strconv.AppendInt(s.key[:0], i, 10)
			if element = n.exact[string(s.key)]; element != nil && s.onKey != nil {
				s.onKey(n, s.key, element)
			}
		}
		if at = s.value(at, element, true, depth); at == invalid {
			return invalid
		}
		switch at = skipSpace(text, at) + 1; text[at-1] {
		case ']':
			return at
		case ',':
		default:
			return invalid
		}
	}
}
