package batch

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"unsafe"
)

// Vector is one column of a batch. Kernels read and fill its slices directly.
// What stands under a NULL is unspecified, and no other float is NaN.
type Vector struct {
	Type    Type
	Ints    []int64
	Floats  []float64
	Offsets []int32 // row i is Data[Offsets[i]:Offsets[i+1]]; Offsets[0] is 0
	Data    []byte
	// Valid is Arrow's validity bitmap, except that it may stop short: rows past
	// its end are not NULL. Bits past the last row are set.
	Valid []byte
}

// NewVector returns an empty vector.
func NewVector(t Type) *Vector {
	v := &Vector{Type: t}
	v.Reset()
	return v
}

// Reset empties the vector and keeps its buffers.
func (v *Vector) Reset() {
	v.Ints, v.Floats, v.Data, v.Valid = v.Ints[:0], v.Floats[:0], v.Data[:0], v.Valid[:0]
	if v.Type.Layout() == BytesLayout {
		v.Offsets = append(v.Offsets[:0], 0)
	}
}

// Resize gives a vector of integers or floats n rows of unspecified value, none NULL.
func (v *Vector) Resize(n int) {
	v.Valid = v.Valid[:0]
	if v.Type.Layout() == FloatLayout {
		v.Floats = Sized(v.Floats, n)
	} else {
		v.Ints = Sized(v.Ints, n)
	}
}

// Reserve makes room for so many more rows, holding so many bytes if the layout has any.
func (v *Vector) Reserve(rows, bytes int) {
	switch v.Type.Layout() {
	case IntLayout:
		v.Ints = slices.Grow(v.Ints, rows)
	case FloatLayout:
		v.Floats = slices.Grow(v.Floats, rows)
	case BytesLayout:
		v.Offsets, v.Data = slices.Grow(v.Offsets, rows), slices.Grow(v.Data, bytes)
	}
}

// Sized returns a slice of n unspecified elements, in s's memory if they fit.
func Sized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// Len returns the number of rows.
func (v *Vector) Len() int { return len(v.Ints) + len(v.Floats) + max(len(v.Offsets)-1, 0) }

// MayHaveNulls is false only if no row is NULL.
func (v *Vector) MayHaveNulls() bool { return len(v.Valid) > 0 }

// IsNull reports whether row i is NULL.
func (v *Vector) IsNull(i int) bool {
	return i>>3 < len(v.Valid) && v.Valid[i>>3]&(1<<(i&7)) == 0
}

// SetNull makes row i NULL.
func (v *Vector) SetNull(i int) {
	for len(v.Valid) <= i>>3 {
		v.Valid = append(v.Valid, 0xFF)
	}
	v.Valid[i>>3] &^= 1 << (i & 7)
}

// SetValid undoes SetNull.
func (v *Vector) SetValid(i int) {
	if i>>3 < len(v.Valid) {
		v.Valid[i>>3] |= 1 << (i & 7)
	}
}

// AddNulls makes NULL every row that is NULL in other.
func (v *Vector) AddNulls(other *Vector) {
	shared := min(len(v.Valid), len(other.Valid))
	for i, bits := range other.Valid[:shared] {
		v.Valid[i] &= bits
	}
	v.Valid = append(v.Valid, other.Valid[shared:]...)
}

// Bytes returns row i, in the vector's own memory.
func (v *Vector) Bytes(i int) []byte { return v.Data[v.Offsets[i]:v.Offsets[i+1]] }

// View returns row i as a string that is good only until the vector changes.
func (v *Vector) View(i int) string {
	b := v.Bytes(i)
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Value returns a copy of row i.
func (v *Vector) Value(i int) Value {
	switch {
	case v.IsNull(i):
		return NullOf(v.Type)
	case v.Type.Layout() == IntLayout:
		return IntOf(v.Type, v.Ints[i])
	case v.Type.Layout() == FloatLayout:
		return DoubleOf(v.Floats[i])
	}
	return BytesOf(v.Type, string(v.Bytes(i)))
}

// AppendFloat adds a row, which is NULL for NaN.
func (v *Vector) AppendFloat(x float64) {
	if math.IsNaN(x) {
		v.SetNull(len(v.Floats))
	}
	v.Floats = append(v.Floats, x)
}

// AppendBytes adds a row.
func (v *Vector) AppendBytes(b []byte) {
	v.Data = append(v.Data, b...)
	v.EndRow()
}

// AppendString adds a row.
func (v *Vector) AppendString(s string) {
	v.Data = append(v.Data, s...)
	v.EndRow()
}

// EndRow makes a row of the bytes appended to Data since the last one.
func (v *Vector) EndRow() { v.Offsets = append(v.Offsets, int32(len(v.Data))) }

// AppendNull adds a NULL row.
func (v *Vector) AppendNull() { v.AppendValue(Value{}) }

// AppendValue adds a row.
func (v *Vector) AppendValue(x Value) {
	if !x.Valid {
		v.SetNull(v.Len())
	}
	switch v.Type.Layout() {
	case IntLayout:
		v.Ints = append(v.Ints, x.Int)
	case FloatLayout:
		v.Floats = append(v.Floats, x.Float)
	case BytesLayout:
		v.AppendString(x.Bytes)
	}
}

// AppendRow adds row i of src.
func (v *Vector) AppendRow(src *Vector, i int) {
	if src.IsNull(i) {
		v.SetNull(v.Len())
	}
	switch v.Type.Layout() {
	case IntLayout:
		v.Ints = append(v.Ints, src.Ints[i])
	case FloatLayout:
		v.Floats = append(v.Floats, src.Floats[i])
	case BytesLayout:
		v.AppendBytes(src.Bytes(i))
	}
}

// AppendRange adds rows [from, to) of src.
func (v *Vector) AppendRange(src *Vector, from, to int) {
	base := v.Len() - from
	for i := from; i < min(to, 8*len(src.Valid)); i++ {
		if src.IsNull(i) {
			v.SetNull(base + i)
		}
	}
	switch v.Type.Layout() {
	case IntLayout:
		v.Ints = append(v.Ints, src.Ints[from:to]...)
	case FloatLayout:
		v.Floats = append(v.Floats, src.Floats[from:to]...)
	case BytesLayout:
		shift := int32(len(v.Data)) - src.Offsets[from]
		v.Data = append(v.Data, src.Data[src.Offsets[from]:src.Offsets[to]]...)
		n := len(v.Offsets)
		v.Offsets = append(v.Offsets, src.Offsets[from+1:to+1]...)
		for i := n; shift != 0 && i < len(v.Offsets); i++ {
			v.Offsets[i] += shift
		}
	}
}

// AppendRows adds the given rows of src.
func (v *Vector) AppendRows(src *Vector, rows []int32) {
	if src.MayHaveNulls() {
		base := v.Len()
		for k, i := range rows {
			if src.IsNull(int(i)) {
				v.SetNull(base + k)
			}
		}
	}
	switch v.Type.Layout() {
	case IntLayout:
		v.Ints = Gather(v.Ints, src.Ints, rows)
	case FloatLayout:
		v.Floats = Gather(v.Floats, src.Floats, rows)
	case BytesLayout:
		at, ends := v.StartRows(len(rows))
		for k, i := range rows {
			from, to := int(src.Offsets[i]), int(src.Offsets[i+1])
			if !CopyShort(v.Data, at, src.Data, from, to) {
				v.PutLong(at, src.Data[from:to])
			}
			at += to - from
			ends[k] = int32(at)
		}
		v.Data = v.Data[:at]
	}
}

// StartRows begins a bulk append of so many rows of bytes. The caller puts each at the end of the last with CopyShort
// or PutLong, notes where it ends, and at last cuts Data there.
func (v *Vector) StartRows(n int) (at int, ends []int32) {
	at, rows := len(v.Data), len(v.Offsets)
	v.Data, v.Offsets = v.Data[:cap(v.Data)], slices.Grow(v.Offsets, n)[:rows+n]
	return at, v.Offsets[rows:]
}

const shortBytes = 16

// CopyShort copies src[from:to] to dst[at:] in one move, with what follows it, if it is short and both have the room.
func CopyShort(dst []byte, at int, src []byte, from, to int) bool {
	if to-from > shortBytes || from+shortBytes > cap(src) || at+shortBytes > len(dst) {
		return false
	}
	word := [shortBytes]byte(src[from : from+shortBytes])
	*(*[shortBytes]byte)(dst[at:]) = word
	return true
}

// PutLong puts a value that CopyShort has refused.
func (v *Vector) PutLong(at int, value []byte) {
	v.Data = append(v.Data[:at], value...)
	v.Data = v.Data[:cap(v.Data)]
}

// Gather appends the given elements of src to dst.
func Gather[T any](dst, src []T, rows []int32) []T {
	n := len(dst)
	dst = slices.Grow(dst, len(rows))[:n+len(rows)]
	out := dst[n:]
	for k, i := range rows {
		out[k] = src[i]
	}
	return dst
}

// Truncate drops all rows from n on.
func (v *Vector) Truncate(n int) {
	switch v.Type.Layout() {
	case IntLayout:
		v.Ints = v.Ints[:n]
	case FloatLayout:
		v.Floats = v.Floats[:n]
	case BytesLayout:
		v.Offsets, v.Data = v.Offsets[:n+1], v.Data[:v.Offsets[n]]
	}
	if len(v.Valid) > n>>3 {
		v.Valid = v.Valid[:n>>3+1]
		v.Valid[n>>3] |= 0xFF << (n & 7)
	}
}

// Size returns the bytes of memory that the vector holds.
func (v *Vector) Size() int {
	return 8*(cap(v.Ints)+cap(v.Floats)) + 4*cap(v.Offsets) + cap(v.Data) + cap(v.Valid)
}

// Compare orders row i of a against row j of b, which has the same type. NULL
// comes after every value and equals NULL.
func Compare(a *Vector, i int, b *Vector, j int) int {
	if x, y := a.IsNull(i), b.IsNull(j); x || y {
		return CompareNulls(x, y)
	}
	switch a.Type.Layout() {
	case IntLayout:
		return cmp.Compare(a.Ints[i], b.Ints[j])
	case FloatLayout:
		return cmp.Compare(a.Floats[i], b.Floats[j])
	default:
		return CompareBytes(a.Type, a.Bytes(i), b.Bytes(j))
	}
}

// CompareNulls orders two values of which at least one is NULL.
func CompareNulls(aNull, bNull bool) int {
	switch {
	case aNull == bNull:
		return 0
	case aNull:
		return 1
	}
	return -1
}

// CompareBytes orders two values of a type with the bytes layout.
func CompareBytes(t Type, a, b []byte) int {
	if t == Array {
		return slices.Compare(Elements(nil, a), Elements(nil, b))
	}
	return bytes.Compare(a, b)
}
