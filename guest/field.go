package guest

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
)

// A field moves one value between a struct and a column.
type field struct{ read, write func() }

// bindFields is all the reflection there is, so that a row costs none.
func bindFields[T any](row *T, columns []*column) (fields []field, _ error) {
	v := reflect.ValueOf(row).Elem()
	if v.Kind() != reflect.Struct {
		return nil, fmt.Errorf("a row must be a struct, not %s", v.Type())
	}
	for i := range v.NumField() {
		f := v.Type().Field(i)
		if !f.IsExported() {
			continue
		}
		at := slices.IndexFunc(columns, func(c *column) bool { return !c.bound && standsFor(f, c.name) })
		if at < 0 && standsFor(f, "ts") {
			return nil, fmt.Errorf("%s has a field for ts, which is the event time; that is Row.Time", v.Type())
		} else if at < 0 {
			return nil, fmt.Errorf("there is no attribute for the field %s of %s", f.Name, v.Type())
		}
		c := columns[at]
		bound, ok := bindField(v.Field(i).Addr(), c)
		if !ok {
			return nil, fmt.Errorf("the attribute %s is %s, and the field %s of %s is %s", c.name, c.kind, f.Name, v.Type(), f.Type)
		}
		fields, c.bound = append(fields, bound), true
	}
	return fields, nil
}

func standsFor(f reflect.StructField, attribute string) bool {
	if name, tagged := f.Tag.Lookup("moteql"); tagged {
		return strings.EqualFold(name, attribute)
	}
	return strings.EqualFold(strings.ReplaceAll(f.Name, "_", ""), strings.ReplaceAll(attribute, "_", ""))
}

func instant(word uint64) time.Time { return time.Unix(0, int64(word)).UTC() }

func bindField(p reflect.Value, c *column) (field, bool) {
	switch c.kind {
	case boolKind:
		return bindWord(p, c, func(w uint64) bool { return w != 0 }, func(b bool) (w uint64) {
			if b {
				w = 1
			}
			return w
		})
	case intKind:
		if f, ok := bindInteger[int](p, c); ok {
			return f, true
		}
		return bindInteger[int64](p, c)
	case durationKind:
		return bindInteger[time.Duration](p, c)
	case doubleKind:
		return bindWord(p, c, math.Float64frombits, math.Float64bits)
	case timestampKind:
		return bindWord(p, c, instant, func(t time.Time) uint64 { return uint64(t.UnixNano()) })
	case textKind, jsonKind:
		return bindBytes(p, c, func(b []byte) string { return string(b) }, func(dst []byte, s string) []byte { return append(dst, s...) })
	case blobKind:
		return bindBytes(p, c, bytes.Clone, func(dst, b []byte) []byte { return append(dst, b...) })
	}
	return bindBytes(p, c, elements, appendElements)
}

func elements(array []byte) []float64 {
	xs := make([]float64, len(array)/8)
	for i := range xs {
		xs[i] = math.Float64frombits(le.Uint64(array[8*i:]))
	}
	return xs
}

func appendElements(dst []byte, xs []float64) []byte {
	for _, x := range xs {
		dst = le.AppendUint64(dst, math.Float64bits(x))
	}
	return dst
}

func bindInteger[T ~int | ~int64](p reflect.Value, c *column) (field, bool) {
	return bindWord(p, c, func(w uint64) T { return T(w) }, func(x T) uint64 { return uint64(x) })
}

func bindWord[T any](p reflect.Value, c *column, decode func(uint64) T, encode func(T) uint64) (field, bool) {
	return bind(p, c, func(word uint64, _ []byte) T { return decode(word) }, encode)
}

func bindBytes[T any](p reflect.Value, c *column, decode func([]byte) T, encode func([]byte, T) []byte) (field, bool) {
	return bind(p, c, func(_ uint64, data []byte) T { return decode(data) }, func(x T) uint64 {
		before := len(c.data)
		c.data = encode(c.data, x)
		return uint64(len(c.data) - before)
	})
}

// bind takes the address of a field, which must be a T or a *T.
func bind[T any](address reflect.Value, c *column, decode func(word uint64, data []byte) T, encode func(T) uint64) (field, bool) {
	switch p := address.Interface().(type) {
	case *T:
		return field{
			read: func() {
				var zero T
				if null, word, data := c.next(); null {
					*p = zero
				} else {
					*p = decode(word, data)
				}
			},
			write: func() { c.add(0, encode(*p)) },
		}, true
	case **T:
		return field{
			read: func() {
				if null, word, data := c.next(); null {
					*p = nil
				} else {
					*p = new(decode(word, data))
				}
			},
			write: func() {
				if *p == nil {
					c.add(1, 0)
				} else {
					c.add(0, encode(**p))
				}
			},
		}, true
	}
	return field{}, false
}
