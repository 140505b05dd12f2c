package order

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortPrefixesIsStable(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	for _, unit := range []uint64{1, 1e3, 1e6, 1e9} {
		for _, span := range []uint64{2, 1 << 20, (1<<64 - 8) / unit} {
			entries := make([]entry, 3000)
			for i := range entries {
				entries[i] = entry{7 + dice.Uint64N(span)*unit, int32(i)}
			}
			want := slices.Clone(entries)
			slices.SortStableFunc(want, func(a, b entry) int { return cmp.Compare(a.prefix, b.prefix) })
			if (&Sorter{spare: make([]entry, len(entries))}).sortPrefixes(entries); !slices.Equal(entries, want) {
				t.Errorf("%d multiples of %d are out of order", span, unit)
			}
		}
	}
}
