package csv

import (
	"encoding/binary"
	"math/bits"
)

const (
	step   = 64 // the bytes that are looked at together
	window = 64 * step
)

// marks has a bit for each of step bytes. Its layout is known to the assembly.
type marks struct {
	stops   uint64 // delimiters and line breaks
	breaks  uint64
	quotes  uint64
	returns uint64
}

// findMarksByWord fills found from text, which has step bytes for each.
func findMarksByWord(found []marks, text []byte, delimiter byte) {
	const ones, lows = 0x0101010101010101, 0x7F7F7F7F7F7F7F7F
	// find gives a bit for each byte of w that is c.
	find := func(w uint64, c byte) uint64 {
		w ^= uint64(c) * ones
		return (^((w&lows + lows) | w | lows) >> 7) * 0x0102040810204080 >> 56
	}
	for i := range found {
		var m marks
		for k := 0; k < step; k += 8 {
			w := binary.LittleEndian.Uint64(text[i*step+k:])
			m.stops |= find(w, delimiter) << k
			m.breaks |= find(w, '\n') << k
			m.quotes |= find(w, '"') << k
			m.returns |= find(w, '\r') << k
		}
		m.stops |= m.breaks
		found[i] = m
	}
}

// listMarksByBit writes the places of the stops and breaks, counted from base, and returns how
// many there are of each. Both lists have room for a step more than every byte.
func listMarksByBit(stops, breaks []int32, found []marks, base int32) (n, m int) {
	for _, f := range found {
		n, m, base = putBits(stops, n, f.stops, base), putBits(breaks, m, f.breaks, base), base+step
	}
	return n, m
}

func putBits(places []int32, n int, mask uint64, base int32) int {
	for ; mask != 0; mask, n = mask&(mask-1), n+1 {
		places[n] = base + int32(bits.TrailingZeros64(mask))
	}
	return n
}
