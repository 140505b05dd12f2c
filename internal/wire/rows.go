package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/moteql/moteql/internal/batch"
)

// Rows is a batch on the wire.
type Rows struct {
	N       int
	Columns []Column
}

// Column is a batch.Vector. The two convert, so a change to that one cannot pass unnoticed.
type Column struct {
	Type    batch.Type
	Ints    []int64
	Floats  []float64
	Offsets []int32
	Data    []byte
	Valid   []byte
}

// RowsOf copies a batch.
func RowsOf(b *batch.Batch) Rows {
	b = b.Clone()
	rows := Rows{N: b.N}
	for _, v := range b.Cols {
		rows.Columns = append(rows.Columns, Column(*v))
	}
	return rows
}

// RowOf makes one row of values.
func RowOf(values []batch.Value) Rows {
	row := Rows{N: min(len(values), 1)}
	for _, x := range values {
		v := batch.NewVector(x.Type)
		v.AppendValue(x)
		row.Columns = append(row.Columns, Column(*v))
	}
	return row
}

var errMalformed = errors.New("the rows are malformed")

// Batch returns the rows in the same memory, if each of them can be read.
func (r Rows) Batch() (*batch.Batch, error) {
	if r.N < 0 || r.N > 0 && len(r.Columns) == 0 {
		return nil, errMalformed
	}
	b := &batch.Batch{N: r.N}
	for _, c := range r.Columns {
		v := batch.Vector(c)
		if v.Len() != r.N || !c.holds(r.N) {
			return nil, errMalformed
		}
		b.Cols = append(b.Cols, &v)
	}
	return b, nil
}

func (c Column) holds(n int) bool {
	switch {
	case c.Type > batch.Array:
		return false
	case c.Type.Layout() == batch.IntLayout:
		return len(c.Ints) == n
	case c.Type.Layout() == batch.FloatLayout:
		return len(c.Floats) == n
	}
	return len(c.Offsets) == n+1 && c.Offsets[0] == 0 && slices.IsSorted(c.Offsets) && int(c.Offsets[n]) <= len(c.Data)
}

// Checked is Batch for rows that may be stored: it copies them, and refuses a value that its type does not have.
func (r Rows) Checked() (*batch.Batch, error) {
	b, err := r.Batch()
	if err != nil {
		return nil, err
	}
	for c, v := range b.Cols {
		b.Cols[c] = batch.NewVector(v.Type)
		for i := range b.N {
			x := v.Value(i)
			if err := check(x); err != nil {
				return nil, err
			}
			b.Cols[c].AppendValue(x)
		}
	}
	return b, nil
}

// Values reverses RowOf.
func (r Rows) Values() (values []batch.Value, _ error) {
	b, err := r.Checked()
	if err != nil || b.N != min(len(b.Cols), 1) {
		return nil, errMalformed
	}
	for _, v := range b.Cols {
		values = append(values, v.Value(0))
	}
	return values, nil
}

func check(x batch.Value) error {
	switch {
	case !x.Valid:
		return nil
	case x.Type == batch.Null, x.Type == batch.Bool && x.Int&^1 != 0, x.Type == batch.Array && len(x.Bytes)%8 != 0:
		return errMalformed
	}
	return CheckText(x.Type, x.Bytes)
}

// CheckText guards what the engine takes for granted about TEXT and JSON.
func CheckText(t batch.Type, text string) error {
	switch {
	case (t == batch.Text || t == batch.JSON) && !utf8.ValidString(text):
		return fmt.Errorf("%.40q is not UTF-8; bytes belong in a BLOB", text)
	case t == batch.JSON && !json.Valid([]byte(text)):
		return fmt.Errorf("%.40q is not JSON", text)
	}
	return nil
}
