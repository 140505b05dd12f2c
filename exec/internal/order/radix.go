package order

import (
	"math"
	"math/bits"

	"github.com/moteql/moteql/internal/batch"
)

// sortPrefixes sorts entries by their prefixes, ties as they stand.
func (s *Sorter) sortPrefixes(entries []entry) {
	least, most := uint64(math.MaxUint64), uint64(0)
	for _, e := range entries {
		least, most = min(least, e.prefix), max(most, e.prefix)
	}
	// Times are mostly whole seconds or milliseconds, which leaves fewer digits to sort by.
	unit := uint64(1e9)
	for _, e := range entries {
		for x := e.prefix - least; unit == 1e9 && x%1e9 != 0 || unit == 1e6 && x%1e6 != 0 || unit == 1e3 && x%1e3 != 0; {
			unit /= 1e3
		}
	}
	placeBits, keyBits := bits.Len(uint(len(entries))), bits.Len64((most-least)/unit)
	s.packed, s.sparePacked = batch.Sized(s.packed, len(entries)), batch.Sized(s.sparePacked, len(entries))
	// A word has an entry's place and as much of its key as fits, the low part first.
	for low := 0; low < keyBits; low += 64 - placeBits {
		for i, e := range entries {
			s.packed[i] = quotient(e.prefix-least, unit)>>low<<placeBits | uint64(i)
		}
		spare := s.spare[:len(entries)]
		copy(spare, entries)
		for i, word := range radixSort(s.packed, s.sparePacked, placeBits, min(64, placeBits+keyBits-low)) {
			entries[i] = spare[word&(1<<placeBits-1)]
		}
	}
}

// quotient divides by constants, which is several times as fast.
func quotient(x, unit uint64) uint64 {
	switch unit {
	case 1e9:
		return x / 1e9
	case 1e6:
		return x / 1e6
	case 1e3:
		return x / 1e3
	}
	return x
}

// radixSort orders words by their bits in [from, to), and returns the one of the two slices that then has them.
func radixSort(words, spare []uint64, from, to int) []uint64 {
	const digitBits = 8
	for shift := uint(from); shift < uint(to); shift += digitBits {
		var starts [1 << digitBits]int32
		for _, w := range words {
			starts[uint8(w>>shift)]++
		}
		if int(starts[uint8(words[0]>>shift)]) == len(words) {
			continue
		}
		sum := int32(0)
		for digit, n := range starts {
			starts[digit], sum = sum, sum+n
		}
		for _, w := range words {
			at := &starts[uint8(w>>shift)]
			spare[*at] = w
			*at++
		}
		words, spare = spare, words
	}
	return words
}
