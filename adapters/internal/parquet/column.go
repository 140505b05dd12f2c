package parquet

import (
	"math"
	"strconv"
	"time"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/parquet"
)

// column reads one leaf of one row group.
type column struct {
	*parquet.Column
	parser *cell.Parser

	stored *batch.Vector // in the file's type, on the way to another
}

// read fills the empty vector v with the next n rows.
func (c *column) read(v *batch.Vector, n int, notes *cell.Notes) error {
	byText := c.parser.Converts(c.Type)
	if !byText {
		if err := c.readStored(v, n, notes); err != nil || c.Type != batch.Text || cell.IsUTF8(v) {
			return err
		}
	}
	if c.stored == nil {
		c.stored = batch.NewVector(c.Type)
	}
	if c.stored.Reset(); !byText {
		*v, *c.stored = *c.stored, *v
	} else if err := c.readStored(c.stored, n, notes); err != nil {
		return err
	}
	c.parser.Convert(v, c.stored, notes)
	return nil
}

func (c *column) readStored(v *batch.Vector, n int, notes *cell.Notes) error {
	if err := c.Read(v, n); err != nil {
		return err
	}
	if c.Unit != 0 || c.Unsigned {
		c.scale(v, notes)
	}
	if c.Local && c.parser.Zone() != time.UTC {
		c.parser.Localize(v, notes)
	}
	return nil
}

// scale brings times to nanoseconds, and reports the integers that are out of range.
func (c *column) scale(v *batch.Vector, notes *cell.Notes) {
	unit, least, most := int64(1), int64(0), int64(math.MaxInt64)
	if c.Unit != 0 {
		unit, most = c.Unit, (math.MaxInt64-1)/c.Unit
		least = -most
	}
	ints := v.Ints
	for i, x := range ints {
		ints[i] = x * unit
		if x < least || x > most {
			value := strconv.FormatInt(x, 10)
			if c.Unsigned {
				value = strconv.FormatUint(uint64(x), 10)
			} else if x == math.MaxInt64 {
				value = "a time too far off, or in months"
			}
			notes.Faults = append(notes.Faults, cell.Fault{Row: i, Value: value, Cause: "is out of range for the type " + c.Type.String()})
			v.SetNull(i)
		}
	}
}
