// Package parquet reads and writes Parquet files through arrow-go's typed
// column readers and writers. It leaves out pqarrow, which would copy every
// value once more and link gRPC.
package parquet

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/google/uuid"

	"github.com/moteql/moteql/internal/batch"
)

// durationsKey lists, in a file's metadata, the INT64 columns that count
// nanoseconds. Parquet has no type for them.
const durationsKey = "moteql.durations"

// Leaf is a column as a file has it. The fields of a struct are leaves named a.b.
type Leaf struct {
	Name  string
	index int
	// element is the type of the values, and Type that of a row, which may be a list of them.
	element, Type batch.Type
	Unreadable    string // why, if it is
	open          func(file.ColumnChunkReader) pages

	Unit     int64 // nanoseconds in one of the integers, if they are times
	Local    bool  // the times are wall-clock readings
	Unsigned bool  // the integers may exceed an INT
	// present and listed are the definition levels of a value and of a list's element.
	present, listed int16
}

func leavesOf(r *file.Reader) []*Leaf {
	var durations []string
	if value := r.MetaData().KeyValueMetadata().FindValue(durationsKey); value != nil {
		durations = strings.Fields(*value)
	}
	var leaves []*Leaf
	units := durationUnits(r)
	for i, c := range r.MetaData().Schema.Columns() {
		l := &Leaf{Name: c.Path(), index: i, present: c.MaxDefinitionLevel()}
		l.describe(c)
		if l.element == batch.Int && slices.Contains(durations, strconv.Itoa(i)) {
			l.element = batch.Duration
		} else if l.element == batch.Int && units[l.Name] != 0 {
			l.element, l.Unit = batch.Duration, units[l.Name]
		}
		if l.Type = l.element; c.MaxRepetitionLevel() > 0 {
			l.describeList(c)
		}
		if l.Unreadable != "" {
			l.Type = batch.JSON
		}
		leaves = append(leaves, l)
	}
	return leaves
}

// durationUnits finds the columns that an Arrow program has written as durations, in the schema that it leaves in the metadata.
func durationUnits(r *file.Reader) map[string]int64 {
	value := r.MetaData().KeyValueMetadata().FindValue("ARROW:schema")
	if value == nil {
		return nil
	}
	stream, err := ipc.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(*value)), ipc.WithBodySizeLimit(1))
	if err != nil {
		return nil // Parquet's own types hold
	}
	defer stream.Release()
	units := map[string]int64{}
	for _, f := range stream.Schema().Fields() {
		if t, ok := f.Type.(*arrow.DurationType); ok {
			units[f.Name] = int64(t.Unit.Multiplier())
		}
	}
	return units
}

func (l *Leaf) describeList(c *schema.Column) {
	l.Type, l.listed = batch.Array, l.present
	n, depth := c.SchemaNode(), 0
	for ; n.RepetitionType() != pq.Repetitions.Repeated; n, depth = n.Parent(), depth+1 {
		if n.RepetitionType() == pq.Repetitions.Optional {
			l.listed--
		}
	}
	if group, ok := n.(*schema.GroupNode); c.MaxRepetitionLevel() > 1 || depth > 1 || ok && group.NumFields() > 1 {
		l.Unreadable = "is part of a map, or of a list of lists or structs"
		return
	}
	if _, ok := n.Parent().LogicalType().(schema.ListLogicalType); ok {
		l.Name = n.Parent().Path()
	}
	if !l.element.Numeric() {
		l.Unreadable = "is a list of " + l.element.String()
	}
}

var unitNanos = [...]int64{schema.TimeUnitMillis: 1e6, schema.TimeUnitMicros: 1e3, schema.TimeUnitNanos: 1, schema.TimeUnitUnknown: 1}

// describe settles the type of the values, and how to read them.
func (l *Leaf) describe(c *schema.Column) {
	l.describePhysical(c.PhysicalType())
	switch logical := c.LogicalType().(type) {
	case schema.StringLogicalType, schema.EnumLogicalType:
		l.element = batch.Text
	case schema.JSONLogicalType:
		l.element = batch.JSON
	case schema.DateLogicalType:
		l.element, l.Unit, l.Local = batch.Timestamp, int64(24*time.Hour), true
	case schema.TimestampLogicalType:
		l.element, l.Unit, l.Local = batch.Timestamp, unitNanos[logical.TimeUnit()], !logical.IsAdjustedToUTC()
	case schema.TimeLogicalType:
		l.element, l.Unit = batch.Duration, unitNanos[logical.TimeUnit()]
	case schema.IntLogicalType:
		if l.Unsigned = !logical.IsSigned(); l.Unsigned && c.PhysicalType() == pq.Types.Int32 {
			l.open = eachInt(func(x int32) int64 { return int64(uint32(x)) })
		}
	case schema.DecimalLogicalType:
		l.describeDecimal(c.PhysicalType(), logical)
	case schema.Float16LogicalType:
		l.element, l.open = batch.Double, eachFloat(func(x pq.FixedLenByteArray) float64 { return batch.Half(binary.LittleEndian.Uint16(x)) })
	case schema.UUIDLogicalType:
		l.element, l.open = batch.Text, converted(func(v *batch.Vector, xs []pq.FixedLenByteArray) error {
			for _, x := range xs {
				v.AppendString(uuid.UUID(x).String())
			}
			return nil
		})
	case schema.IntervalLogicalType:
		l.element, l.Unit, l.open = batch.Duration, 1e6, eachInt(intervalMillis)
	}
}

func (l *Leaf) describePhysical(t pq.Type) {
	switch t {
	case pq.Types.Boolean:
		l.element, l.open = batch.Bool, eachInt(func(x bool) int64 { return batch.BoolOf(x).Int })
	case pq.Types.Int32:
		l.element, l.open = batch.Int, eachInt(func(x int32) int64 { return int64(x) })
	case pq.Types.Int64:
		l.element, l.open = batch.Int, direct(func(v *batch.Vector) *[]int64 { return &v.Ints })
	case pq.Types.Int96:
		l.element, l.Unit, l.open = batch.Timestamp, 1, eachInt(int96Nanos)
	case pq.Types.Float:
		l.element, l.open = batch.Double, eachFloat(func(x float32) float64 { return float64(x) })
	case pq.Types.Double:
		l.element, l.open = batch.Double, direct(func(v *batch.Vector) *[]float64 { return &v.Floats })
	case pq.Types.ByteArray:
		l.element, l.open = batch.Blob, converted(appendArrays[pq.ByteArray])
	case pq.Types.FixedLenByteArray:
		l.element, l.open = batch.Blob, converted(appendArrays[pq.FixedLenByteArray])
	default:
		l.Unreadable = fmt.Sprintf("has the type %s", t)
	}
}

// describeDecimal reads decimals as DOUBLE, but whole ones that fit as INT.
func (l *Leaf) describeDecimal(t pq.Type, d schema.DecimalLogicalType) {
	if d.Scale() == 0 && l.element == batch.Int {
		return
	}
	if d.Scale() == 0 && d.Precision() <= 18 && t == pq.Types.FixedLenByteArray {
		l.element, l.open = batch.Int, eachInt(func(x pq.FixedLenByteArray) (whole int64) {
			for i, c := range x {
				if whole = whole<<8 | int64(c); i == 0 {
					whole = int64(int8(c))
				}
			}
			return whole
		})
		return
	}
	scale := math.Pow10(int(d.Scale()))
	switch l.element = batch.Double; t {
	case pq.Types.Int32:
		l.open = eachFloat(func(x int32) float64 { return float64(x) / scale })
	case pq.Types.Int64:
		l.open = eachFloat(func(x int64) float64 { return float64(x) / scale })
	case pq.Types.ByteArray:
		l.open = eachFloat(func(x pq.ByteArray) float64 { return bigEndian(x) / scale })
	default:
		l.open = eachFloat(func(x pq.FixedLenByteArray) float64 { return bigEndian(x) / scale })
	}
}

// bigEndian reads an integer in two's complement.
func bigEndian(b []byte) float64 {
	var small int64
	for i, c := range b {
		if i == 0 {
			small = int64(int8(c))
		} else if small<<8>>8 == small {
			small = small<<8 | int64(c)
		} else {
			large := big.NewInt(small)
			x, _ := large.Lsh(large, uint(8*len(b[i:]))).Add(large, new(big.Int).SetBytes(b[i:])).Float64()
			return x
		}
	}
	return float64(small)
}

// outOfRange stands for a value that the check of ranges must report.
const outOfRange = math.MaxInt64

func int96Nanos(x pq.Int96) int64 {
	const epochDay, mostDays = 2440588, math.MaxInt64/int64(24*time.Hour) - 1
	days := int64(binary.LittleEndian.Uint32(x[8:])) - epochDay
	if days > mostDays || days < -mostDays {
		return outOfRange
	}
	return days*int64(24*time.Hour) + int64(binary.LittleEndian.Uint64(x[:]))
}

// intervalMillis refuses months, which have no fixed length.
func intervalMillis(x pq.FixedLenByteArray) int64 {
	if binary.LittleEndian.Uint32(x) != 0 {
		return outOfRange
	}
	return int64(binary.LittleEndian.Uint32(x[4:]))*(24*time.Hour).Milliseconds() + int64(binary.LittleEndian.Uint32(x[8:]))
}
