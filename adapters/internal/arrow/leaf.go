package arrow

import (
	"encoding/json"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/internal/batch"
)

// leaf is a field that is not a struct.
type leaf struct {
	name string
	path []int // its column, and then its place in each struct
	typ  batch.Type
	// asJSON is for the types that have none of ours, and local for times that name no zone.
	asJSON, local bool
}

func leavesOf(fields []arrow.Field, parent leaf) (leaves []leaf) {
	for i, f := range fields {
		l := leaf{name: parent.name + f.Name, path: append(slices.Clone(parent.path), i)}
		if inner, ok := f.Type.(*arrow.StructType); ok && inner.NumFields() > 0 {
			l.name += "."
			leaves = append(leaves, leavesOf(inner.Fields(), l)...)
			continue
		}
		var known bool
		if l.typ, known = batch.TypeOf(f.Type); !known {
			l.typ, l.asJSON = batch.JSON, true
		} else if l.typ == batch.Null {
			l.typ = batch.Int // which any later file can widen
		}
		zoned, isTimestamp := f.Type.(*arrow.TimestampType)
		l.local = l.typ == batch.Timestamp && (!isTimestamp || zoned.TimeZone == "")
		leaves = append(leaves, l)
	}
	return leaves
}

// read fills the empty vector v with all of a record's rows. Those that are out of its range are NULL.
func (l leaf) read(v *batch.Vector, record arrow.RecordBatch) (faults []cell.Fault, err error) {
	a, parents := record.Column(l.path[0]), []arrow.Array(nil)
	for _, i := range l.path[1:] {
		a, parents = a.(*array.Struct).Field(i), append(parents, a)
	}
	if !l.asJSON && v.AppendArray(a) != nil {
		v.Reset()
		for row := range a.Len() {
			one := array.NewSlice(a, int64(row), int64(row+1))
			if v.AppendArray(one) != nil {
				v.Truncate(row)
				v.AppendNull()
				faults = append(faults, cell.Fault{Row: row, Value: a.ValueStr(row), Cause: "is out of range for the type " + v.Type.String()})
			}
			one.Release()
		}
	}
	for row := 0; l.asJSON && row < a.Len(); row++ {
		text, err := json.Marshal(a.GetOneForMarshal(row))
		if err != nil {
			return nil, err
		}
		if v.AppendBytes(text); a.IsNull(row) {
			v.SetNull(row)
		}
	}
	for _, parent := range parents {
		for row := 0; parent.NullN() > 0 && row < a.Len(); row++ {
			if parent.IsNull(row) {
				v.SetNull(row)
			}
		}
	}
	return faults, nil
}
