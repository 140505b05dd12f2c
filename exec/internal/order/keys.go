// Package order puts rows in order: all of them, spilling to disk if need be,
// or within a stream's lateness.
package order

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// Keys compares rows by columns and event time.
type Keys []algebra.SortKey

// compare orders row i of a against row j of b.
func (keys Keys) compare(a *batch.Batch, i int, b *batch.Batch, j int) int {
	for _, key := range keys {
		var order int
		if key.Expr.Op == algebra.OpEventTime {
			if a.Time[i] < b.Time[j] {
				order = -1
			} else if a.Time[i] > b.Time[j] {
				order = 1
			}
		} else {
			x, y := a.Cols[key.Expr.Index], b.Cols[key.Expr.Index]
			if order = batch.Compare(x, i, y, j); x.IsNull(i) != y.IsNull(j) && key.NullsFirst != key.Descending {
				order = -order
			}
		}
		if order != 0 && key.Descending {
			return -order
		} else if order != 0 {
			return order
		}
	}
	return 0
}

const sign = 1 << 63

// prefix returns a number such that rows with lower ones come first.
func (keys Keys) prefix(b *batch.Batch, row int) uint64 {
	key, bits := &keys[0], uint64(0)
	if key.Expr.Op == algebra.OpEventTime {
		bits = uint64(b.Time[row]) ^ sign
	} else {
		switch v := b.Cols[key.Expr.Index]; {
		case v.IsNull(row) && key.NullsFirst:
			return 0
		case v.IsNull(row):
			return math.MaxUint64
		case v.Type.Layout() == batch.IntLayout:
			bits = uint64(v.Ints[row]) ^ sign
		case v.Type == batch.Double && v.Floats[row] < 0:
			bits = ^math.Float64bits(v.Floats[row])
		case v.Type == batch.Double:
			bits = math.Float64bits(v.Floats[row]) | sign
		case v.Type != batch.Array:
			var first [8]byte
			copy(first[:], v.Bytes(row))
			bits = binary.BigEndian.Uint64(first[:])
		}
	}
	if key.Descending {
		return ^bits
	}
	return bits
}

// settles reports whether rows that share this prefix tie on the first key. The
// prefix of text is only its start, and the two extreme ones also stand for NULL.
func (keys Keys) settles(prefix uint64) bool {
	return keys[0].Expr.Type.Layout() != batch.BytesLayout && prefix != 0 && prefix != math.MaxUint64
}

// A rank is the prefixes of a row's first keys, as far as each settles its own.
type rank [3]uint64

// rank also returns the keys that are left to compare where ranks are equal.
func (keys Keys) rank(b *batch.Batch, row int) (r rank, rest Keys) {
	for i := 0; i < len(r) && len(keys) > 0; i++ {
		if r[i] = keys.prefix(b, row); !keys.settles(r[i]) {
			break
		}
		keys = keys[1:]
	}
	return r, keys
}

// Sorter sorts the rows of a batch. The zero Sorter is ready.
type Sorter struct {
	entries, spare      []entry
	packed, sparePacked []uint64
	rows                []int32
}

type entry struct {
	prefix uint64
	row    int32
}

// sorterBytes is the memory that sorting takes for each row.
const sorterBytes = 52

// Sort returns b's rows in order, ties as they stand, good until the next call.
func (s *Sorter) Sort(keys Keys, b *batch.Batch) []int32 {
	s.entries, s.spare, s.rows = batch.Sized(s.entries, b.N), batch.Sized(s.spare, b.N), batch.Sized(s.rows, b.N)
	for row := range s.entries {
		s.entries[row].row = int32(row)
	}
	s.sortEntries(keys, b, s.entries)
	for i, e := range s.entries {
		s.rows[i] = e.row
	}
	return s.rows
}

// sortEntries sorts by the first key, and then each run of ties by the others.
func (s *Sorter) sortEntries(keys Keys, b *batch.Batch, entries []entry) {
	const fewForRadix = 64
	rising, byTime := true, keys[0].Expr.Op == algebra.OpEventTime && !keys[0].Descending
	for i := range entries {
		if e := &entries[i]; byTime {
			e.prefix = uint64(b.Time[e.row]) ^ sign
		} else {
			e.prefix = keys.prefix(b, int(e.row))
		}
		rising = rising && (i == 0 || entries[i-1].prefix <= entries[i].prefix)
	}
	if !rising && len(entries) < fewForRadix {
		slices.SortStableFunc(entries, func(x, y entry) int { return cmp.Compare(x.prefix, y.prefix) })
	} else if !rising {
		s.sortPrefixes(entries)
	}
	if byTime && len(keys) == 1 {
		return
	}
	for from, to := 0, 0; from < len(entries); from = to {
		for to = from + 1; to < len(entries) && entries[to].prefix == entries[from].prefix; {
			to++
		}
		switch ties := entries[from:to]; {
		case len(ties) == 1:
		case !keys.settles(ties[0].prefix):
			slices.SortFunc(ties, func(x, y entry) int { return cmp.Or(keys.compare(b, int(x.row), b, int(y.row)), int(x.row-y.row)) })
		case len(keys) > 1:
			s.sortEntries(keys[1:], b, ties)
		}
	}
}
