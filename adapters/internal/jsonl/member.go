package jsonl

import (
	"bytes"
	"math/bits"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/internal/literal"
)

// member is a key as it was written, from the end of the value before it to
// the start of its own: `, "temp": `. Matching those bytes checks them too.
type member struct {
	word, mask [2]uint64 // the first 16 bytes of lead
	lead       []byte
	column     int   // the one column that takes the value as it stands, noColumn or intricate
	node       *node // nil for a key that no column reads
	exact      bool
}

const noColumn, intricate = -1, -2

func (m *member) set(text []byte, from, to int) {
	m.lead = append(m.lead[:0], text[from:to]...)
	for i := range m.word {
		m.mask[i] = ^(^uint64(0) << (8 * max(0, len(m.lead)-8*i)))
		m.word[i] = load(text, from+8*i) & m.mask[i]
	}
}

func (m *member) resolve(parent *node, key []byte) {
	switch m.node, m.exact = parent.find(key); {
	case m.node == nil || len(m.node.outs) == 0:
		m.column = noColumn
	case len(m.node.outs) == 1 && !m.node.outs[0].raw:
		m.column = m.node.outs[0].column
	default:
		m.column = intricate
	}
}

// likeLastRow reads members for as long as they have the keys that the last
// object had, and numbers or strings without escapes for values. It returns
// where it stopped and how many it read.
func (s *splitter) likeLastRow(at int, members []member) (end, taken int) {
	text := s.chunk
	for k := range members {
		m := &members[k]
		head := text[at : at+16 : at+16]
		if (load(head, 0)&m.mask[0]^m.word[0])|(load(head, 8)&m.mask[1]^m.word[1]) != 0 || m.column == intricate ||
			len(m.lead) > len(head) && !bytes.HasPrefix(text[at:], m.lead) {
			return at, k
		}
		from, kind := at+len(m.lead), cell.Bare
		var to, next int
		if w := load(text, from); byte(w) == '"' {
			from, kind = from+1, cell.String
			if to = plainEnd(text, from); text[to] != '"' {
				return at, k
			}
			next = to + 1
		} else {
			if to = from + shortNumber(w); to == from {
				if to = numberEnd(text, from); to == invalid {
					return at, k
				}
			}
			next = to
		}
		if m.column >= 0 {
			if c := &s.cells[m.column][s.row]; m.exact || c.Kind == cell.Missing {
				*c = cell.Cell{From: int32(from), To: int32(to), Kind: kind}
			}
		}
		at = next
	}
	return at, len(members)
}

// shortNumber returns the length of the unsigned number with no exponent that
// begins and ends in a word, or 0.
func shortNumber(w uint64) int {
	others := literal.NonDigits(w ^ literal.Zeros)
	end := uint(bits.TrailingZeros64(others)) &^ 7
	if end == 0 || byte(w) == '0' && end > 8 {
		return 0
	}
	if byte(w>>end) == '.' {
		point := end
		if end = uint(bits.TrailingZeros64(others&(others-1))) &^ 7; end == point+8 {
			return 0
		}
	}
	if end == 64 || byte(w>>end)|0x20 == 'e' {
		return 0
	}
	return int(end >> 3)
}
