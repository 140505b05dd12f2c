package eval

import (
	byteorder "encoding/binary"
	"math"

	"github.com/cespare/xxhash/v2"

	"github.com/moteql/moteql/internal/batch"
)

// The hash decides which node has a key's saved state, so its values must never change.
var hashKernels = kernelTable{"stable_hash(ANY)": func(at site) kernel {
	switch t := at.Args[0].Type; {
	case t == batch.Array:
		return numberRows(func(a vectors, i int) (int64, error) { return hashArray(a[0].Bytes(i)), nil })
	case t.Layout() == batch.BytesLayout:
		return numberRows(func(a vectors, i int) (int64, error) { return int64(xxhash.Sum64(a[0].Bytes(i)) >> 1), nil })
	case t.Layout() == batch.FloatLayout:
		return unary(hashFloat)
	}
	return unary(hashInt)
}}

// hashInt is a round of SplitMix64, without its lowest bit.
func hashInt(n int64) int64 {
	x := uint64(n) + 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return int64((x ^ x>>31) >> 1)
}

// hashFloat gives both zeros one hash, and all NaNs another.
func hashFloat(x float64) int64 {
	if x == 0 {
		return hashInt(0)
	} else if x != x {
		return hashInt(-1)
	}
	return hashInt(int64(math.Float64bits(x)))
}

func hashArray(elements []byte) (hash int64) {
	for ; len(elements) >= 8; elements = elements[8:] {
		hash = hashInt(hash ^ hashFloat(math.Float64frombits(byteorder.LittleEndian.Uint64(elements))))
	}
	return hash
}
