package batch

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// TypeOf returns the type that holds the values of an Arrow type, if one does.
func TypeOf(t arrow.DataType) (Type, bool) {
	switch t := t.(type) {
	case arrow.ExtensionType:
		if t.ExtensionName() == "arrow.json" {
			return JSON, true
		}
		return TypeOf(t.StorageType())
	case *arrow.DictionaryType:
		return TypeOf(t.ValueType)
	case arrow.DecimalType:
		if t.GetScale() == 0 && t.GetPrecision() <= 18 {
			return Int, true
		}
		return Double, true
	case arrow.ListLikeType:
		element, _ := TypeOf(t.Elem())
		return Array, element.Numeric()
	}
	switch id := t.ID(); {
	case id == arrow.NULL:
		return Null, true
	case id == arrow.BOOL:
		return Bool, true
	case arrow.IsInteger(id):
		return Int, true
	case arrow.IsFloating(id), id == arrow.FLOAT16:
		return Double, true
	case id == arrow.STRING, id == arrow.LARGE_STRING, id == arrow.STRING_VIEW:
		return Text, true
	case id == arrow.BINARY, id == arrow.LARGE_BINARY, id == arrow.BINARY_VIEW, id == arrow.FIXED_SIZE_BINARY:
		return Blob, true
	case id == arrow.TIMESTAMP, id == arrow.DATE32, id == arrow.DATE64:
		return Timestamp, true
	case id == arrow.DURATION, id == arrow.TIME32, id == arrow.TIME64:
		return Duration, true
	}
	return Null, false
}

// SchemaOf translates an Arrow schema.
func SchemaOf(s *arrow.Schema) (Schema, error) {
	out := make(Schema, s.NumFields())
	for i, f := range s.Fields() {
		t, ok := TypeOf(f.Type)
		if !ok {
			return nil, fmt.Errorf("column %s has the Arrow type %s, which MoteQL has no type for", f.Name, f.Type)
		}
		out[i] = Field{Name: f.Name, Type: t}
	}
	return out, nil
}

// FromRecord copies an Arrow record.
func FromRecord(r arrow.RecordBatch) (*Batch, error) {
	schema, err := SchemaOf(r.Schema())
	if err != nil {
		return nil, err
	}
	b := New(schema.Types())
	b.N = int(r.NumRows())
	for i, v := range b.Cols {
		if err := v.AppendArray(r.Column(i)); err != nil {
			return nil, fmt.Errorf("column %s: %w", schema[i].Name, err)
		}
	}
	return b, nil
}

// AppendArray adds the rows of an Arrow array whose TypeOf is v.Type.
func (v *Vector) AppendArray(a arrow.Array) error {
	switch a := a.(type) {
	case array.ExtensionArray:
		return v.AppendArray(a.Storage())
	case *array.Dictionary:
		return v.appendDictionary(a)
	}
	base := v.Len()
	if err := v.appendValues(a); err != nil {
		return err
	}
	if v.Type == Double {
		v.nullNaNs(base)
	}
	if a.NullN() > 0 {
		for i := range a.Len() {
			if a.IsNull(i) {
				v.SetNull(base + i)
			}
		}
	}
	return nil
}

func (v *Vector) appendValues(a arrow.Array) error {
	switch a := a.(type) {
	case *array.Null:
		for range a.Len() {
			v.AppendNull()
		}
	case *array.Boolean:
		for i := range a.Len() {
			v.AppendValue(BoolOf(a.Value(i)))
		}
	case *array.Int8:
		v.Ints = widen(v.Ints, a.Values())
	case *array.Int16:
		v.Ints = widen(v.Ints, a.Values())
	case *array.Int32:
		v.Ints = widen(v.Ints, a.Values())
	case *array.Int64:
		v.Ints = append(v.Ints, a.Values()...)
	case *array.Uint8:
		v.Ints = widen(v.Ints, a.Values())
	case *array.Uint16:
		v.Ints = widen(v.Ints, a.Values())
	case *array.Uint32:
		v.Ints = widen(v.Ints, a.Values())
	case *array.Uint64:
		for i, x := range a.Values() {
			if x > math.MaxInt64 && a.IsValid(i) {
				return fmt.Errorf("%d is too large for an INT", x)
			}
		}
		v.Ints = widen(v.Ints, a.Values())
	case *array.Float16:
		for _, x := range a.Values() {
			v.Floats = append(v.Floats, Half(x.Uint16()))
		}
	case *array.Float32:
		v.Floats = widen(v.Floats, a.Values())
	case *array.Float64:
		v.Floats = append(v.Floats, a.Values()...)
	case *array.Decimal32:
		appendDecimals(v, a, a.Values())
	case *array.Decimal64:
		appendDecimals(v, a, a.Values())
	case *array.Decimal128:
		appendDecimals(v, a, a.Values())
	case *array.Decimal256:
		appendDecimals(v, a, a.Values())
	case *array.Timestamp:
		return appendScaled(v, a, a.Values(), unitOf(a))
	case *array.Duration:
		return appendScaled(v, a, a.Values(), unitOf(a))
	case *array.Time32:
		return appendScaled(v, a, a.Values(), unitOf(a))
	case *array.Time64:
		return appendScaled(v, a, a.Values(), unitOf(a))
	case *array.Date32:
		return appendScaled(v, a, a.Values(), 24*time.Hour)
	case *array.Date64:
		return appendScaled(v, a, a.Values(), time.Millisecond)
	case interface{ Value(int) string }:
		for i := range a.(arrow.Array).Len() {
			v.AppendString(a.Value(i))
		}
	case interface{ Value(int) []byte }:
		for i := range a.(arrow.Array).Len() {
			v.AppendBytes(a.Value(i))
		}
	case array.ListLike:
		return v.appendLists(a)
	default:
		return fmt.Errorf("cannot read the Arrow type %s", a.DataType())
	}
	return nil
}

func widen[To int64 | float64, From arrow.NumericType](dst []To, src []From) []To {
	for _, x := range src {
		dst = append(dst, To(x))
	}
	return dst
}

// Half reads a float of 16 bits. Arrow's own conversion is wrong for the smallest ones.
func Half(bits uint16) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	x := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		x = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		x = math.Inf(1)
	case exponent == 31:
		x = math.NaN()
	}
	return math.Copysign(x, 1-float64(bits>>15)*2)
}

// appendDecimals goes by the digits, which gives the nearest float.
func appendDecimals[T interface{ ToString(scale int32) string }](v *Vector, a arrow.Array, values []T) {
	scale := "e" + strconv.Itoa(-int(a.DataType().(arrow.DecimalType).GetScale()))
	for _, x := range values {
		// What stands under a NULL may be out of range.
		if digits := x.ToString(0); v.Type == Int {
			whole, _ := strconv.ParseInt(digits, 10, 64)
			v.Ints = append(v.Ints, whole)
		} else {
			nearest, _ := strconv.ParseFloat(digits+scale, 64)
			v.Floats = append(v.Floats, nearest)
		}
	}
}

func unitOf(a arrow.Array) time.Duration {
	return a.DataType().(arrow.TemporalWithUnit).TimeUnit().Multiplier()
}

func appendScaled[T ~int32 | ~int64](v *Vector, a arrow.Array, values []T, unit time.Duration) error {
	limit := (EndOfTime - 1) / int64(unit)
	for i, x := range values {
		if (int64(x) > limit || int64(x) < -limit) && a.IsValid(i) {
			return fmt.Errorf("%s is out of range for a %s", a.ValueStr(i), v.Type)
		}
		v.Ints = append(v.Ints, int64(x)*int64(unit))
	}
	return nil
}

func (v *Vector) appendDictionary(a *array.Dictionary) error {
	words := NewVector(v.Type)
	if err := words.AppendArray(a.Dictionary()); err != nil {
		return err
	}
	for i := range a.Len() {
		if a.IsNull(i) {
			v.AppendNull()
		} else {
			v.AppendRow(words, a.GetValueIndex(i))
		}
	}
	return nil
}

func (v *Vector) appendLists(a array.ListLike) error {
	t, _ := TypeOf(a.ListValues().DataType())
	elements := NewVector(t)
	if err := elements.AppendArray(a.ListValues()); err != nil {
		return err
	}
	elements.Floats = widen(elements.Floats, elements.Ints)
	for i := range a.Len() {
		for from, to := a.ValueOffsets(i); from < to && a.IsValid(i); from++ {
			x := elements.Floats[from]
			if elements.IsNull(int(from)) {
				x = math.NaN()
			}
			v.Data = AppendElements(v.Data, x)
		}
		v.EndRow()
	}
	return nil
}
