package literal

import "encoding/binary"

// Zeros is eight '0' characters. XOR with it turns a word of digits into their values.
const Zeros = 0x3030303030303030

const highs = 0x8080808080808080

func word(b []byte, at int) uint64 { return binary.LittleEndian.Uint64(b[at : at+8]) }

// NonDigits has the high bit set in each byte of w that is more than 9. It may
// be wrong about the bytes above one that is not ASCII.
func NonDigits(w uint64) uint64 { return (w | (w + 0x7676767676767676)) & highs }

// EightDigits returns the number whose decimal digits are the bytes of w, the lowest byte first.
func EightDigits(w uint64) int64 {
	w = w * (10<<8 + 1) >> 8 & 0x00FF00FF00FF00FF
	w = w * (100<<16 + 1) >> 16 & 0x0000FFFF0000FFFF
	return int64(w * (10000<<32 + 1) >> 32)
}
