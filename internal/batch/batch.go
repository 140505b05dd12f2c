package batch

// DefaultRows is the usual number of rows in a batch: few enough for a batch
// to stay in a core's cache, many enough to hide the cost of a call.
const DefaultRows = 4096

// Batch is a run of rows.
type Batch struct {
	Cols []*Vector
	// N is the length of every column, and of Time if there is one.
	N int
	// Time is each row's event time. It is empty for the rows of a table.
	Time []int64
	// Sel, unless nil, lists in rising order the only rows that count.
	Sel []int32
	// Changes is set between a window and its report, and nil elsewhere.
	Changes *Changes
}

// New returns an empty batch with columns of the given types.
func New(types []Type) *Batch {
	b := &Batch{Cols: make([]*Vector, len(types))}
	for i, t := range types {
		b.Cols[i] = NewVector(t)
	}
	return b
}

// Types returns the type of each column.
func (b *Batch) Types() []Type {
	out := make([]Type, len(b.Cols))
	for i, c := range b.Cols {
		out[i] = c.Type
	}
	return out
}

// Len returns the number of rows that count.
func (b *Batch) Len() int {
	if b.Sel != nil {
		return len(b.Sel)
	}
	return b.N
}

// Reset empties the batch and keeps its buffers.
func (b *Batch) Reset() {
	for _, c := range b.Cols {
		c.Reset()
	}
	b.N, b.Time, b.Sel = 0, b.Time[:0], nil
}

// Append adds the rows of src that count.
func (b *Batch) Append(src *Batch) {
	if src.Sel != nil {
		b.AppendRows(src, src.Sel)
	} else {
		b.AppendRange(src, 0, src.N)
	}
}

// AppendRange adds rows [from, to) of src, whether selected or not.
func (b *Batch) AppendRange(src *Batch, from, to int) {
	for i, c := range b.Cols {
		c.AppendRange(src.Cols[i], from, to)
	}
	if len(src.Time) > 0 {
		b.Time = append(b.Time, src.Time[from:to]...)
	}
	b.N += to - from
}

// AppendRows adds the given rows of src, whether selected or not.
func (b *Batch) AppendRows(src *Batch, rows []int32) {
	for i, c := range b.Cols {
		c.AppendRows(src.Cols[i], rows)
	}
	if len(src.Time) > 0 {
		b.Time = Gather(b.Time, src.Time, rows)
	}
	b.N += len(rows)
}

// Clone copies the rows that count into new memory.
func (b *Batch) Clone() *Batch {
	out := New(b.Types())
	out.Append(b)
	return out
}

// Size returns the bytes of memory that the batch holds.
func (b *Batch) Size() int {
	size := 8 * cap(b.Time)
	for _, c := range b.Cols {
		size += c.Size()
	}
	return size
}

// FitsWith reports whether the rows of two batches would make one of no more than the usual size.
func (b *Batch) FitsWith(other *Batch) bool {
	return b.N+other.N <= DefaultRows && b.Size()+other.Size() <= 4<<20
}
