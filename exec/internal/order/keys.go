// Package order puts rows in order: all of them, spilling to disk if need be,
// or within a stream's lateness.
package order

import (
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

// prefix returns a number such that rows with lower ones come first.
func (keys Keys) prefix(b *batch.Batch, row int) uint64 {
	const sign = 1 << 63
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

// decisive reports whether rows with the same prefix are ties.
func (keys Keys) decisive() bool { return len(keys) == 1 && keys[0].Expr.Op == algebra.OpEventTime }

// Sorter sorts the rows of a batch. The zero Sorter is ready.
type Sorter struct {
	entries, spare []entry
	rows           []int32
}

type entry struct {
	prefix uint64
	row    int32
}

// sorterBytes is the memory that sorting takes for each row.
const sorterBytes = 36

// Sort returns b's rows in order, ties as they stand, good until the next call.
func (s *Sorter) Sort(keys Keys, b *batch.Batch) []int32 {
	s.entries = batch.Sized(s.entries, b.N)
	rising := true
	for row := range s.entries {
		s.entries[row] = entry{keys.prefix(b, row), int32(row)}
		rising = rising && (row == 0 || s.entries[row-1].prefix <= s.entries[row].prefix)
	}
	if !rising {
		s.sortPrefixes()
	}
	s.rows = batch.Sized(s.rows, b.N)
	for i, e := range s.entries {
		s.rows[i] = e.row
	}
	for from, to := 0, 0; from < b.N && !keys.decisive(); from = to {
		for to = from + 1; to < b.N && s.entries[to].prefix == s.entries[from].prefix; {
			to++
		}
		if to-from > 1 {
			slices.SortFunc(s.rows[from:to], func(i, j int32) int {
				if order := keys.compare(b, int(i), b, int(j)); order != 0 {
					return order
				}
				return int(i - j)
			})
		}
	}
	return s.rows
}

// sortPrefixes is a radix sort that passes over the digits which all entries share.
func (s *Sorter) sortPrefixes() {
	least, varying := uint64(math.MaxUint64), uint64(0)
	for _, e := range s.entries {
		least = min(least, e.prefix)
	}
	for _, e := range s.entries {
		varying |= e.prefix - least
	}
	const digitBits, digits = 8, 1 << 8
	s.spare = batch.Sized(s.spare, len(s.entries))
	for shift := uint(0); shift < 64; shift += digitBits {
		for shift < 64 && varying>>shift&1 == 0 {
			shift++
		}
		if shift == 64 {
			break
		}
		var starts [digits]int32
		for _, e := range s.entries {
			starts[uint8((e.prefix-least)>>shift)]++
		}
		sum := int32(0)
		for digit, n := range starts {
			starts[digit], sum = sum, sum+n
		}
		for _, e := range s.entries {
			at := &starts[uint8((e.prefix-least)>>shift)]
			s.spare[*at] = e
			*at++
		}
		s.entries, s.spare = s.spare, s.entries
	}
}
