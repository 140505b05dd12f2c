package parquet

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

// column reads one leaf of one row group.
type column struct {
	*leaf
	chunk  file.ColumnChunkReader
	pages  pages
	parser *cell.Parser

	defs, reps []int16
	// A list's levels and elements are read ahead, since only the next row's first level ends a row.
	elements           *batch.Vector
	level, nextElement int

	stored *batch.Vector // in the file's type, on the way to another
	text   []byte
	cells  []cell.Cell
}

var errEndsEarly = errors.New("it has fewer values than the file has rows")

// read fills the empty vector v with the next n rows.
func (c *column) read(v *batch.Vector, n int, notes *cell.Notes) error {
	// Whatever needs the rules for cells goes by way of its text.
	byText := v.Type != c.typ || c.typ == batch.JSON || c.parser.HasMarkers() && (c.typ.Numeric() || c.typ == batch.Text)
	if !byText {
		if err := c.readStored(v, n, notes); err != nil || c.typ != batch.Text || cell.IsUTF8(v) {
			return err
		}
	}
	if c.stored == nil {
		c.stored = batch.NewVector(c.typ)
	}
	if c.stored.Reset(); !byText {
		*v, *c.stored = *c.stored, *v
	} else if err := c.readStored(c.stored, n, notes); err != nil {
		return err
	}
	c.text, c.cells = c.text[:0], c.cells[:0]
	for i := range n {
		from, kind := len(c.text), cell.String
		switch {
		case c.stored.IsNull(i):
			kind = cell.Missing
		case c.typ == batch.Blob && v.Type == batch.Text:
			c.text = append(c.text, c.stored.Bytes(i)...)
		default:
			c.text = literal.AppendText(c.text, c.stored, i, c.parser.Zone())
		}
		c.cells = append(c.cells, cell.Cell{From: int32(from), To: int32(len(c.text)), Kind: kind})
	}
	if v.Type != c.typ {
		notes.Repeats = notes.Repeats[:0]
	}
	c.parser.Parse(v, c.text, c.cells, notes)
	return nil
}

func (c *column) readStored(v *batch.Vector, n int, notes *cell.Notes) error {
	if c.typ == batch.Array {
		return c.readLists(v, n)
	}
	c.defs = batch.Sized(c.defs, n)
	for done := 0; done < n; {
		levels, err := c.pages(v, c.defs[done:], nil)
		if done += levels; err != nil || levels == 0 {
			return cmp.Or(err, errEndsEarly)
		}
	}
	if v.Len() < n {
		spread(v, c.defs, c.present)
	}
	for i, x := range v.Floats {
		if math.IsNaN(x) {
			v.SetNull(i)
		}
	}
	if c.unit != 0 || c.unsigned {
		c.scale(v, notes)
	}
	if c.local && c.parser.Zone() != time.UTC {
		c.parser.Localize(v, notes)
	}
	return nil
}

// scale brings times to nanoseconds, and reports the integers that are out of range.
func (c *column) scale(v *batch.Vector, notes *cell.Notes) {
	unit, least, most := int64(1), int64(0), int64(math.MaxInt64)
	if c.unit != 0 {
		unit, most = c.unit, (math.MaxInt64-1)/c.unit
		least = -most
	}
	ints := v.Ints
	for i, x := range ints {
		ints[i] = x * unit
		if x < least || x > most {
			value := strconv.FormatInt(x, 10)
			if c.unsigned {
				value = strconv.FormatUint(uint64(x), 10)
			}
			notes.Faults = append(notes.Faults, cell.Fault{Row: i, Value: value, Cause: "is out of range for the type " + c.typ.String()})
			v.SetNull(i)
		}
	}
}

func (c *column) readLists(v *batch.Vector, n int) error {
	for begun := 0; ; c.level++ {
		if c.level == len(c.defs) {
			if err := c.readAhead(); err != nil {
				return err
			}
		}
		ended := len(c.defs) == 0
		if ended || c.reps[c.level] == 0 {
			if begun > 0 {
				v.EndRow()
			}
			if begun == n {
				return nil
			} else if ended {
				return errEndsEarly
			}
			begun++
		}
		switch level := c.defs[c.level]; {
		case len(v.Data) > maxBatchBytes:
			return errBatchTooLarge
		case level == c.present:
			v.Data = batch.AppendElements(v.Data, c.elements.Floats[c.nextElement])
			c.nextElement++
		case level >= c.listed:
			v.Data = batch.AppendElements(v.Data, math.NaN())
		case level < c.listed-1:
			v.SetNull(begun - 1)
		}
	}
}

func (c *column) readAhead() error {
	if c.elements == nil {
		c.elements = batch.NewVector(c.element)
	}
	c.elements.Reset()
	c.defs, c.reps = batch.Sized(c.defs, batch.DefaultRows), batch.Sized(c.reps, batch.DefaultRows)
	levels, err := c.pages(c.elements, c.defs, c.reps)
	c.defs, c.level, c.nextElement = c.defs[:levels], 0, 0
	for _, x := range c.elements.Ints {
		if c.unsigned {
			c.elements.Floats = append(c.elements.Floats, float64(uint64(x)))
		} else {
			c.elements.Floats = append(c.elements.Floats, float64(x))
		}
	}
	return err
}
