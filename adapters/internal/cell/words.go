package cell

import (
	"encoding/binary"
	"math/bits"

	"github.com/moteql/moteql/internal/literal"
)

// Numbers of up to eight characters are read as one word, with no branch that
// depends on their length.

const (
	ones  = 0x0101010101010101
	highs = 0x80 * ones
)

// digitWord loads a cell without its minus sign. In w the n characters stand at
// the high end, less '0' each, so that the bytes below them are leading zeros.
func digitWord(text []byte, c Cell) (w uint64, n uint32, minus int32) {
	if text[c.From] == '-' {
		minus = 1
	}
	n = uint32(c.To - c.From - minus)
	return (binary.LittleEndian.Uint64(text[c.From+minus:]) ^ literal.Zeros) << ((64 - 8*n) & 63), n, minus
}

// shortInts reads cells until one is not a plain short integer, and returns how many.
func shortInts(out []int64, text []byte, cells []Cell) int {
	out = out[:len(cells)]
	for i, c := range cells {
		w, n, minus := digitWord(text, c)
		if n-1 > 7 || literal.NonDigits(w) != 0 || text[c.From+minus] == '0' && n > 1 {
			return i
		}
		out[i] = literal.EightDigits(w) * int64(1-2*minus)
	}
	return len(cells)
}

// divisors is indexed by the minus sign and the byte that held the point.
var divisors = [16]float64{1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1, -1e7, -1e6, -1e5, -1e4, -1e3, -100, -10, -1}

// shortFloats reads cells until one is not a plain short decimal, and returns
// how many. Digits and divisor are both exact, so the result is correctly rounded.
func shortFloats(out []float64, text []byte, cells []Cell, point byte) int {
	out = out[:len(cells)]
	points := uint64(point^'0') * ones
	for i, c := range cells {
		w, n, minus := digitWord(text, c)
		at := 7
		if found := ((w ^ points) - ones) &^ (w ^ points) & highs; found != 0 {
			at = bits.TrailingZeros64(found) >> 3
			through := found ^ (found - 1)
			w = w&^through | w<<8&through
			if n == 1 {
				return i
			}
		} else if text[c.From+minus] == '0' && n > 1 {
			return i
		}
		if n-1 > 7 || literal.NonDigits(w) != 0 {
			return i
		}
		out[i] = float64(literal.EightDigits(w)) / divisors[(int(minus)<<3|at)&15]
	}
	return len(cells)
}

// shortTexts copies cells to data[at:] until one is empty or long, or data is
// full. It returns how many, and where they end.
func shortTexts(data []byte, ends []int32, at int32, text []byte, cells []Cell) (int, int32) {
	ends = ends[:len(cells)]
	for i, c := range cells {
		from, to := int(c.From), int(at)
		if uint32(c.To-c.From-1) >= slack || to+slack > len(data) {
			return i, at
		}
		word := [slack]byte(text[from : from+slack : from+slack])
		*(*[slack]byte)(data[to : to+slack : to+slack]) = word
		at += c.To - c.From
		ends[i] = at
	}
	return len(cells), at
}

func isASCII(b []byte) bool {
	var seen uint64
	for ; len(b) >= 16; b = b[16:] {
		seen |= binary.LittleEndian.Uint64(b) | binary.LittleEndian.Uint64(b[8:])
	}
	for _, c := range b {
		seen |= uint64(c)
	}
	return seen&highs == 0
}
