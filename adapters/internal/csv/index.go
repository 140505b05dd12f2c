package csv

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// index lists the places in a chunk that have not been passed yet.
type index struct {
	stops  []int32 // delimiters, line breaks and quotes
	breaks []int32 // line breaks and quotes
	// The whole of each list, kept for its memory.
	allStops, allBreaks []int32
}

// step is the number of bytes that findStops looks at together.
const step = 64

// build indexes text, which has at least step bytes of spare capacity.
func (x *index) build(text []byte, delimiter byte) {
	const window = 64 * step
	stops, breaks := x.allStops[:0], x.allBreaks[:0]
	for from := 0; from < len(text); from += window {
		to := from + min(window, (len(text)-from+step-1)&^(step-1))
		stops, breaks = slices.Grow(stops, window+step), slices.Grow(breaks, window+step)
		n, m := findStops(stops[len(stops):cap(stops)], breaks[len(breaks):cap(breaks)], text[from:to], int32(from), delimiter)
		stops, breaks = stops[:len(stops)+n], breaks[:len(breaks)+m]
	}
	x.allStops, x.allBreaks = stops, breaks
	n, _ := slices.BinarySearch(stops, int32(len(text)))
	m, _ := slices.BinarySearch(breaks, int32(len(text)))
	x.stops, x.breaks = stops[:n], breaks[:m]
}

func (x *index) skipTo(at int32) {
	x.stops, x.breaks = dropBefore(x.stops, at), dropBefore(x.breaks, at)
}

func dropBefore(places []int32, at int32) []int32 {
	for i, place := range places {
		if place >= at {
			return places[i:]
		}
	}
	return nil
}

// findStopsByWord writes the places of text's stops and breaks, counted from
// base, and returns how many there are of each. The length of text is a
// multiple of step, and both lists have room for step more than that.
func findStopsByWord(stops, breaks []int32, text []byte, base int32, delimiter byte) (n, m int) {
	const ones, lows = 0x0101010101010101, 0x7F7F7F7F7F7F7F7F
	// find gives a bit for each byte of w that is c.
	find := func(w uint64, c byte) uint64 {
		w ^= uint64(c) * ones
		return (^((w&lows + lows) | w | lows) >> 7) * 0x0102040810204080 >> 56
	}
	for ; len(text) >= step; text, base = text[step:], base+step {
		var delimiters, others uint64
		for k := 0; k < step; k += 8 {
			w := binary.LittleEndian.Uint64(text[k:])
			delimiters |= find(w, delimiter) << k
			others |= (find(w, '\n') | find(w, '"')) << k
		}
		n, m = putBits(stops, n, delimiters|others, base), putBits(breaks, m, others, base)
	}
	return n, m
}

func putBits(places []int32, n int, mask uint64, base int32) int {
	for ; mask != 0; mask, n = mask&(mask-1), n+1 {
		places[n] = base + int32(bits.TrailingZeros64(mask))
	}
	return n
}
