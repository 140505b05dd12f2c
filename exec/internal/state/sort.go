package state

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/moteql/moteql/internal/batch"
)

// Sort orders slots as Compare does.
func (s *Store) Sort(slots []int32) {
	const few = 256
	if len(slots) < few || len(s.Columns) == 0 || s.Columns[0].Type == batch.Double || s.Columns[0].Type == batch.Array {
		slices.SortFunc(slots, s.Compare)
		return
	}
	// With the start of each key beside it, few comparisons have to reach into the store.
	type entry struct {
		prefix uint64
		slot   int32
	}
	entries := make([]entry, len(slots))
	for i, slot := range slots {
		entries[i] = entry{s.Columns[0].prefix(slot), slot}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.prefix != b.prefix {
			return cmp.Compare(a.prefix, b.prefix)
		}
		return s.Compare(a.slot, b.slot)
	})
	for i, e := range entries {
		slots[i] = e.slot
	}
}

func (c *Column) prefix(slot int32) uint64 {
	switch {
	case !c.Present[slot]:
		return 1<<64 - 1
	case c.Type.Layout() == batch.IntLayout:
		return uint64(c.Ints[slot]) ^ 1<<63
	}
	var first [8]byte
	copy(first[:], c.bytes(slot))
	return binary.BigEndian.Uint64(first[:])
}
