package state

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/moteql/moteql/internal/batch"
)

// Print is a key of up to 15 bytes with its length, or a longer key's hash. The zero Print is unused.
type Print struct{ Low, High uint64 }

const (
	shortKey   = 15
	lengthBits = 56 // High's top byte is the length plus one, or one of these marks
	wordMark   = 0xFD << lengthBits
	nullMark   = 0xFE << lengthBits
	longMark   = 0xFF << lengthBits
)

func printsOf(prints []Print, v *batch.Vector, from int) {
	switch v.Type.Layout() {
	case batch.IntLayout:
		for i, x := range v.Ints[from:][:len(prints)] {
			prints[i] = Print{uint64(x), wordMark}
		}
	case batch.FloatLayout:
		for i, x := range v.Floats[from:][:len(prints)] {
			prints[i] = Print{floatBits(x), wordMark}
		}
	default:
		data, start := v.Data[:cap(v.Data)], int(v.Offsets[from])
		for i, end := range v.Offsets[from+1:][:len(prints)] {
			switch n := uint(int(end) - start); {
			case n < 8 && start+8 <= len(data):
				prints[i] = Print{binary.LittleEndian.Uint64(data[start:]) & (1<<(8*n&63) - 1), uint64(n+1) << lengthBits}
			case n >= 8 && n <= shortKey && start+16 <= len(data):
				prints[i] = Print{binary.LittleEndian.Uint64(data[start:]), binary.LittleEndian.Uint64(data[start+8:])&(1<<(8*(n-8)&63)-1) | uint64(n+1)<<lengthBits}
			default:
				prints[i] = printOf(data[start:end])
			}
			start = int(end)
		}
	}
	for i := 0; v.MayHaveNulls() && i < len(prints); i++ {
		if v.IsNull(from + i) {
			prints[i] = Print{High: nullMark}
		}
	}
}

// floatBits gives both zeros the same bits.
func floatBits(x float64) uint64 {
	if x == 0 {
		return 0
	}
	return math.Float64bits(x)
}

func encodeRow(dst []byte, cols []*batch.Vector, row int) []byte {
	for _, v := range cols {
		switch {
		case v.IsNull(row):
			dst = append(dst, 0)
		case v.Type.Layout() == batch.IntLayout:
			dst = binary.AppendVarint(append(dst, 1), v.Ints[row])
		case v.Type.Layout() == batch.FloatLayout:
			dst = binary.LittleEndian.AppendUint64(append(dst, 1), floatBits(v.Floats[row]))
		default:
			value := v.Bytes(row)
			dst = append(binary.AppendUvarint(dst, uint64(len(value))+1), value...)
		}
	}
	return dst
}

func printOf(key []byte) Print {
	if len(key) > shortKey {
		return Print{xxhash.Sum64(key), longMark}
	}
	var padded [16]byte
	copy(padded[:], key)
	padded[15] = byte(len(key) + 1)
	return Print{binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:])}
}

func (p Print) hash() uint64 {
	high, low := bits.Mul64(p.Low^0xA0761D6478BD642F, p.High^0xE7037ED1A0B428DB)
	return (high ^ low) * 0x9E3779B97F4A7C15 >> 32
}

// Deal gives each row of some columns a number below of. Rows that Keys takes to be equal get the same.
func Deal(shares []int64, cols []*batch.Vector, of int) {
	var room [128]Print
	for from := 0; from < len(shares); from += len(room) {
		prints := room[:min(len(room), len(shares)-from)]
		hashes := shares[from:][:len(prints)]
		clear(hashes)
		for _, v := range cols {
			printsOf(prints, v, from)
			for i, print := range prints {
				hashes[i] = int64(Print{print.Low + uint64(hashes[i]), print.High}.hash())
			}
		}
		// The hash's top bits decide, since Keys goes by its lowest.
		for i, hash := range hashes {
			hashes[i] = hash * int64(of) >> 32
		}
	}
}
