package state

import (
	"cmp"

	"github.com/moteql/moteql/internal/batch"
)

// Store holds rows in numbered slots, column by column. Slot 0 is all NULL.
type Store struct {
	Columns []Column
	Slots   Numbers
}

// Column is one column of a Store.
type Column struct {
	Type    batch.Type
	Present []bool
	Ints    []int64
	Floats  []float64
	Spans   []Span
	Data    []byte
	Garbage int // bytes of Data that no span covers
}

// Span is a range of a column's Data.
type Span struct{ From, To int }

// NewStore returns an empty store.
func NewStore(types []batch.Type) Store {
	s := Store{Columns: make([]Column, len(types))}
	for i, t := range types {
		s.Columns[i].Type = t
		s.Columns[i].cover(1)
	}
	return s
}

// Add puts the n rows of cols in new slots, which it appends to slots.
func (s *Store) Add(slots []int32, cols []*batch.Vector, n int) []int32 {
	first := len(slots)
	for range n {
		slots = append(slots, s.Slots.Take())
	}
	for i := range s.Columns {
		s.Columns[i].cover(s.Slots.Bound())
		s.Columns[i].PutAll(slots[first:], cols[i])
	}
	return slots
}

// AddRow puts one row of cols in a new slot.
func (s *Store) AddRow(cols []*batch.Vector, row int) int32 {
	slot := s.Slots.Take()
	for i := range s.Columns {
		s.Columns[i].Put(slot, cols[i], row)
	}
	return slot
}

// Gather appends the rows in slots to out, column by column.
func (s *Store) Gather(out []*batch.Vector, slots []int32) {
	for i := range s.Columns {
		s.Columns[i].Gather(out[i], slots)
	}
}

// Compare orders two rows by all columns, NULL last.
func (s *Store) Compare(a, b int32) int {
	for i := range s.Columns {
		if order := s.Columns[i].Compare(a, b); order != 0 {
			return order
		}
	}
	return 0
}

// Size returns the bytes held.
func (s *Store) Size() int {
	size := s.Slots.Size()
	for i := range s.Columns {
		size += s.Columns[i].Size()
	}
	return size
}

func (c *Column) cover(n int) {
	c.Present = Cover(c.Present, n)
	switch c.Type.Layout() {
	case batch.IntLayout:
		c.Ints = Cover(c.Ints, n)
	case batch.FloatLayout:
		c.Floats = Cover(c.Floats, n)
	case batch.BytesLayout:
		c.Spans = Cover(c.Spans, n)
	}
}

// Put sets a slot to a row of v.
func (c *Column) Put(slot int32, v *batch.Vector, row int) {
	c.cover(int(slot) + 1)
	c.Present[slot] = !v.IsNull(row)
	switch c.Type.Layout() {
	case batch.IntLayout:
		c.Ints[slot] = v.Ints[row]
	case batch.FloatLayout:
		c.Floats[slot] = v.Floats[row]
	case batch.BytesLayout:
		c.putBytes(slot, v.Bytes(row))
	}
}

// PutAll sets slots[i], which the column has already, to row i of v.
func (c *Column) PutAll(slots []int32, v *batch.Vector) {
	for i, slot := range slots {
		c.Present[slot] = !v.IsNull(i)
	}
	switch c.Type.Layout() {
	case batch.IntLayout:
		for i, slot := range slots {
			c.Ints[slot] = v.Ints[i]
		}
	case batch.FloatLayout:
		for i, slot := range slots {
			c.Floats[slot] = v.Floats[i]
		}
	case batch.BytesLayout:
		for i, slot := range slots {
			c.putBytes(slot, v.Bytes(i))
		}
	}
}

func (c *Column) putBytes(slot int32, value []byte) {
	span := &c.Spans[slot]
	if room := span.To - span.From; len(value) <= room {
		c.Garbage += room - len(value)
		span.To = span.From + copy(c.Data[span.From:], value)
		return
	}
	c.Garbage += span.To - span.From
	*span = Span{len(c.Data), len(c.Data) + len(value)}
	c.Data = append(c.Data, value...)
	if c.Garbage > len(c.Data)/2+len(c.Spans) {
		c.compact()
	}
}

func (c *Column) compact() {
	data := make([]byte, 0, len(c.Data)-c.Garbage)
	for i, span := range c.Spans {
		c.Spans[i] = Span{len(data), len(data) + span.To - span.From}
		data = append(data, c.Data[span.From:span.To]...)
	}
	c.Data, c.Garbage = data, 0
}

func (c *Column) bytes(slot int32) []byte { return c.Data[c.Spans[slot].From:c.Spans[slot].To] }

// Gather appends the values in slots to out.
func (c *Column) Gather(out *batch.Vector, slots []int32) {
	base := out.Len()
	for i, slot := range slots {
		if !c.Present[slot] {
			out.SetNull(base + i)
		}
	}
	switch c.Type.Layout() {
	case batch.IntLayout:
		out.Ints = batch.Gather(out.Ints, c.Ints, slots)
	case batch.FloatLayout:
		out.Floats = batch.Gather(out.Floats, c.Floats, slots)
	case batch.BytesLayout:
		at, ends := out.StartRows(len(slots))
		for k, slot := range slots {
			span := c.Spans[slot]
			if !batch.CopyShort(out.Data, at, c.Data, span.From, span.To) {
				out.PutLong(at, c.Data[span.From:span.To])
			}
			at += span.To - span.From
			ends[k] = int32(at)
		}
		out.Data = out.Data[:at]
	}
}

// AppendTo appends the value in one slot to out.
func (c *Column) AppendTo(out *batch.Vector, slot int32) {
	slots := [1]int32{slot}
	c.Gather(out, slots[:])
}

// Compare orders the values in two slots, NULL last.
func (c *Column) Compare(a, b int32) int {
	switch {
	case !c.Present[a] || !c.Present[b]:
		return batch.CompareNulls(!c.Present[a], !c.Present[b])
	case c.Type.Layout() == batch.IntLayout:
		return cmp.Compare(c.Ints[a], c.Ints[b])
	case c.Type.Layout() == batch.FloatLayout:
		return cmp.Compare(c.Floats[a], c.Floats[b])
	}
	return batch.CompareBytes(c.Type, c.bytes(a), c.bytes(b))
}

// Size returns the bytes held.
func (c *Column) Size() int {
	return SizeOf(c.Present) + SizeOf(c.Ints) + SizeOf(c.Floats) + SizeOf(c.Spans) + SizeOf(c.Data)
}
