package batch

import (
	"encoding/binary"
	"math"
)

// Value is one value, for constants and messages; rows never travel in this
// form. The zero Value is an untyped NULL. Values compare with ==.
type Value struct {
	Type  Type
	Valid bool
	Int   int64
	Float float64
	Bytes string
}

// NullOf returns the NULL of a type.
func NullOf(t Type) Value { return Value{Type: t} }

// IntOf returns a value of a type with the integer layout.
func IntOf(t Type, x int64) Value { return Value{Type: t, Valid: true, Int: x} }

// BytesOf returns a value of a type with the bytes layout.
func BytesOf(t Type, s string) Value { return Value{Type: t, Valid: true, Bytes: s} }

// DoubleOf returns a DOUBLE, which is NULL for NaN.
func DoubleOf(x float64) Value {
	if math.IsNaN(x) {
		return NullOf(Double)
	}
	return Value{Type: Double, Valid: true, Float: x}
}

// BoolOf returns a BOOLEAN.
func BoolOf(b bool) Value {
	if b {
		return IntOf(Bool, 1)
	}
	return IntOf(Bool, 0)
}

// AppendElements encodes xs as the bytes of a DOUBLE[] value.
func AppendElements(dst []byte, xs ...float64) []byte {
	for _, x := range xs {
		dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(x))
	}
	return dst
}

// Elements appends the elements of an encoded DOUBLE[] value to dst.
func Elements(dst []float64, array []byte) []float64 {
	for ; len(array) >= 8; array = array[8:] {
		dst = append(dst, math.Float64frombits(binary.LittleEndian.Uint64(array)))
	}
	return dst
}
