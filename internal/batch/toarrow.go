package batch

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// ArrowSchema describes s in Arrow's terms, with timestamps in the named zone.
func ArrowSchema(s Schema, zone string) *arrow.Schema {
	fields := make([]arrow.Field, len(s))
	for i, f := range s {
		fields[i] = arrow.Field{Name: f.Name, Type: arrowType(f.Type, zone), Nullable: true}
	}
	return arrow.NewSchema(fields, nil)
}

func arrowType(t Type, zone string) arrow.DataType {
	switch t {
	case Bool:
		return arrow.FixedWidthTypes.Boolean
	case Int:
		return arrow.PrimitiveTypes.Int64
	case Double:
		return arrow.PrimitiveTypes.Float64
	case Text:
		return arrow.BinaryTypes.String
	case Timestamp:
		return &arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: zone}
	case Duration:
		return arrow.FixedWidthTypes.Duration_ns
	case Blob:
		return arrow.BinaryTypes.Binary
	case JSON:
		return &extensions.JSONType{ExtensionBase: arrow.ExtensionBase{Storage: arrow.BinaryTypes.String}}
	case Array:
		return arrow.ListOf(arrow.PrimitiveTypes.Float64)
	default:
		return arrow.Null
	}
}

// Record wraps the buffers of b, which has no selection, as an Arrow record.
// b must not change while the record is in use.
func Record(schema *arrow.Schema, b *Batch) arrow.RecordBatch {
	columns := make([]arrow.Array, len(b.Cols))
	for i, v := range b.Cols {
		data := v.arrowData(schema.Field(i).Type, b.N)
		columns[i] = array.MakeFromData(data)
		defer columns[i].Release()
		data.Release()
	}
	return array.NewRecordBatch(schema, columns, int64(b.N))
}

func (v *Vector) arrowData(t arrow.DataType, n int) *array.Data {
	validity, nulls := v.arrowValidity(n)
	buffers := []*memory.Buffer{validity}
	var children []arrow.ArrayData
	switch {
	case v.Type == Null:
		buffers, nulls = []*memory.Buffer{nil}, n
	case v.Type == Bool:
		bits := make([]byte, (n+7)/8)
		for i, x := range v.Ints {
			bitutil.SetBitTo(bits, i, x != 0)
		}
		buffers = append(buffers, wrap(bits))
	case v.Type == Array:
		offsets := make([]int32, len(v.Offsets))
		for i, at := range v.Offsets {
			offsets[i] = at / 8
		}
		elements := Vector{Type: Double, Floats: Elements(nil, v.Data)}
		elements.nullNaNs(0)
		child := elements.arrowData(arrow.PrimitiveTypes.Float64, len(elements.Floats))
		defer child.Release()
		buffers, children = append(buffers, wrap(offsets)), []arrow.ArrayData{child}
	case v.Type.Layout() == IntLayout:
		buffers = append(buffers, wrap(v.Ints))
	case v.Type.Layout() == FloatLayout:
		buffers = append(buffers, wrap(v.Floats))
	default:
		buffers = append(buffers, wrap(v.Offsets), wrap(v.Data))
	}
	return array.NewData(t, n, buffers, children, nulls, 0)
}

func (v *Vector) arrowValidity(n int) (bitmap *memory.Buffer, nulls int) {
	if !v.MayHaveNulls() {
		return nil, 0
	}
	bits := make([]byte, (n+7)/8)
	memory.Set(bits[copy(bits, v.Valid):], 0xFF)
	return wrap(bits), n - bitutil.CountSetBits(bits, 0, n)
}

func (v *Vector) nullNaNs(from int) {
	for i, x := range v.Floats[from:] {
		if math.IsNaN(x) {
			v.SetNull(from + i)
		}
	}
}

func wrap[T byte | int32 | int64 | float64](values []T) *memory.Buffer {
	return memory.NewBufferBytes(arrow.GetBytes(values))
}
