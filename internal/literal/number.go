// Package literal turns values into text and text into values. File decoders,
// CAST, the parser and every kind of output share it, so that whatever one of
// them writes the others read back exactly.
package literal

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unsafe"

	"github.com/dustin/go-humanize"
)

// Trim drops the white space around b.
func Trim(b []byte) []byte {
	for len(b) > 0 && isSpace(b[0]) {
		b = b[1:]
	}
	for len(b) > 0 && isSpace(b[len(b)-1]) {
		b = b[:len(b)-1]
	}
	return b
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\t' || c == '\r' || c == '\n') }

func isDigit(c byte) bool { return c-'0' <= 9 }

// view spares a copy for callees that do not keep the string.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func cutSign(b []byte) (rest []byte, negative bool) {
	if len(b) > 0 && (b[0] == '-' || b[0] == '+') {
		return b[1:], b[0] == '-'
	}
	return b, false
}

// ParseInt reads a decimal integer that fits 64 bits, with any spaces around it.
func ParseInt(b []byte) (int64, bool) {
	b, negative := cutSign(Trim(b))
	var x uint64
	rest := b
	for ; len(rest) >= 8 && x < 1e10 && NonDigits(word(rest, 0)^Zeros) == 0; rest = rest[8:] {
		x = x*1e8 + uint64(EightDigits(word(rest, 0)^Zeros))
	}
	for _, c := range rest {
		if !isDigit(c) || x > math.MaxInt64/10 {
			return 0, false
		}
		x = x*10 + uint64(c-'0')
	}
	if negative {
		return -int64(x), len(b) > 0 && x <= 1<<63
	}
	return int64(x), len(b) > 0 && x < 1<<63
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// ParseFloat reads a decimal number, inf or nan, with any spaces around it.
// The result is correctly rounded. A number too large for a DOUBLE is refused.
func ParseFloat(b []byte) (float64, bool) {
	b = Trim(b)
	digits, negative := cutSign(b)
	if len(digits) >= len(powersOfTen) {
		return parseAnyFloat(b)
	}
	// The digits and the power of ten are both exact, so one division rounds once.
	var whole int64
	point := -1
	for i, c := range digits {
		switch {
		case isDigit(c):
			whole = whole*10 + int64(c-'0')
		case c == '.' && point < 0 && len(digits) > 1:
			point = i
		default:
			return parseAnyFloat(b)
		}
	}
	x := float64(whole)
	if point >= 0 {
		x /= powersOfTen[len(digits)-1-point]
	}
	if negative {
		x = -x
	}
	return x, len(digits) > 0
}

func parseAnyFloat(b []byte) (float64, bool) {
	digits, _ := cutSign(b)
	if len(digits) == 0 || bytes.IndexByte(b, '_') >= 0 || len(digits) > 1 && digits[1]|0x20 == 'x' {
		return 0, false // strconv also reads Go's own spellings
	}
	if first := digits[0] | 0x20; first == 'n' {
		return math.NaN(), strings.EqualFold(view(digits), "nan")
	} else if first != 'i' && digits[0] != '.' && !isDigit(digits[0]) {
		return 0, false
	}
	x, err := strconv.ParseFloat(view(b), 64)
	return x, err == nil
}

// ParseBool reads true, t, yes, y or 1, or their opposites, in any letter case.
func ParseBool(b []byte) (value, ok bool) {
	word := view(Trim(b))
	for i, known := range [...]string{"true", "false", "1", "0", "t", "f", "yes", "no", "y", "n"} {
		if len(word) == len(known) && strings.EqualFold(word, known) {
			return i%2 == 0, true
		}
	}
	return false, false
}

// AppendFloat writes the fewest digits that read back as x, and always shows
// that it is not an integer: 1.0, 1e+16, inf.
func AppendFloat(dst []byte, x float64) []byte {
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return append(dst, "nan"...)
	case math.IsInf(x, 1):
		return append(dst, "inf"...)
	case math.IsInf(x, -1):
		return append(dst, "-inf"...)
	case size >= 1e16 || size < 1e-4 && size != 0:
		return strconv.AppendFloat(dst, x, 'e', -1, 64)
	case size < 1e9 && float64(int64(size*1e6+0.5))/1e6 == size:
		// No other decimal of at most 15 digits has the same float, so this one is the shortest.
		return appendMillionths(dst, math.Signbit(x), uint64(size*1e6+0.5))
	}
	dst = strconv.AppendFloat(dst, x, 'f', -1, 64)
	if x == math.Trunc(x) {
		dst = append(dst, ".0"...)
	}
	return dst
}

func appendMillionths(dst []byte, negative bool, n uint64) []byte {
	if negative {
		dst = append(dst, '-')
	}
	dst = append(strconv.AppendUint(dst, n/1e6, 10), '.')
	for fraction := uint32(n % 1e6); ; {
		fraction *= 10
		if dst, fraction = append(dst, '0'+byte(fraction/1e6)), fraction%1e6; fraction == 0 {
			return dst
		}
	}
}

// ParseSize reads a number of bytes such as 1GiB or 500MB.
func ParseSize(s string) (int64, error) {
	size, err := humanize.ParseBytes(strings.TrimSpace(s))
	if err != nil || size > math.MaxInt64 || strings.Contains(s, ",") {
		return 0, fmt.Errorf("%q is not a size such as '500MB' or '1GiB'", s)
	}
	return int64(size), nil
}

var errOverflow = errors.New("is out of range")

// scaleDecimal returns unit times an unsigned decimal number, rounded to the
// nearest integer. It uses no floats, which would lose nanoseconds.
func scaleDecimal(number []byte, unit int64) (int64, error) {
	whole, fraction, _ := bytes.Cut(number, []byte{'.'})
	if len(whole)+len(fraction) == 0 || !onlyDigits(whole) || !onlyDigits(fraction) {
		return 0, strconv.ErrSyntax
	}
	var tenths int64
	for i := len(fraction) - 1; i >= 0; i-- {
		tenths = tenths/10 + int64(fraction[i]-'0')*unit
	}
	part := (tenths + 5) / 10
	x, ok := ParseInt(whole)
	if !ok && len(whole) > 0 || x > (math.MaxInt64-part)/unit {
		return 0, errOverflow
	}
	return x*unit + part, nil
}

func onlyDigits(b []byte) bool {
	for _, c := range b {
		if !isDigit(c) {
			return false
		}
	}
	return true
}
