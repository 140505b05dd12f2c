package csv

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// index lists where a chunk has a delimiter, a line break or a quote.
type index struct {
	stops []int32
	masks [64]uint64
}

const maskBytes = 64

// build indexes text, which has at least maskBytes of spare capacity.
func (x *index) build(text []byte, delimiter byte) {
	for base := 0; base < len(text); base += len(x.masks) * maskBytes {
		masks := x.masks[:min(len(x.masks), (len(text)-base+maskBytes-1)/maskBytes)]
		findStops(masks, text[base:base+len(masks)*maskBytes], delimiter)
		if over := base + len(masks)*maskBytes - len(text); over > 0 {
			masks[len(masks)-1] &= ^uint64(0) >> over
		}
		x.stops = appendBits(x.stops, masks, int32(base))
	}
}

// appendBits adds the position of each set bit. It writes eight at a time,
// whether or not there are as many, to spare a branch that cannot be predicted.
func appendBits(stops []int32, masks []uint64, base int32) []int32 {
	n := len(stops)
	stops = slices.Grow(stops, len(masks)*maskBytes+8)
	stops = stops[:cap(stops)]
	for _, mask := range masks {
		at := n
		for n += bits.OnesCount64(mask); ; at += 8 {
			out := (*[8]int32)(stops[at:])
			out[0], mask = base+int32(bits.TrailingZeros64(mask)), mask&(mask-1)
			out[1], mask = base+int32(bits.TrailingZeros64(mask)), mask&(mask-1)
			out[2], mask = base+int32(bits.TrailingZeros64(mask)), mask&(mask-1)
			out[3], mask = base+int32(bits.TrailingZeros64(mask)), mask&(mask-1)
			out[4], mask = base+int32(bits.TrailingZeros64(mask)), mask&(mask-1)
			out[5], mask = base+int32(bits.TrailingZeros64(mask)), mask&(mask-1)
			out[6], mask = base+int32(bits.TrailingZeros64(mask)), mask&(mask-1)
			out[7], mask = base+int32(bits.TrailingZeros64(mask)), mask&(mask-1)
			if mask == 0 {
				break
			}
		}
		base += maskBytes
	}
	return stops[:n]
}

// findStopsByWord is findStops in portable Go.
func findStopsByWord(masks []uint64, text []byte, delimiter byte) {
	const ones, lows = 0x0101010101010101, 0x7F7F7F7F7F7F7F7F
	nonzero := func(w uint64) uint64 { return w&lows + lows | w }
	for i := range masks {
		var mask uint64
		for k := 0; k < maskBytes; k += 8 {
			w := binary.LittleEndian.Uint64(text[i*maskBytes+k:])
			found := ^(nonzero(w^uint64(delimiter)*ones)&nonzero(w^'\n'*ones)&nonzero(w^'"'*ones) | lows)
			mask |= (found >> 7) * 0x0102040810204080 >> 56 << k // gathers the eight high bits
		}
		masks[i] = mask
	}
}
