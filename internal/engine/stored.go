package engine

import (
	"errors"
	"io"
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/durable"
	"github.com/moteql/moteql/internal/literal"
)

// A stored is the table that holds a stream's rows.
type stored struct {
	name   string
	id     int64
	layout durable.Layout
	// offset is 1 where the event time is computed. It is then stored too, before the stream's own columns.
	offset int
}

func storedOf(scan *algebra.Scan) stored {
	source := scan.Source
	s := stored{name: source.Name, id: source.ID, layout: durable.Layout{Schema: source.Schema(), Time: -1}}
	s.layout.Retention, _ = literal.ParseDuration(source.Options.Get("retention")) // 'forever' is 0
	if scan.Time >= 0 {
		time := scan.Columns[scan.Time]
		if s.layout.Time = time.Expr.Index; time.Expr.Op != algebra.OpColumn {
			s.layout.Schema, s.layout.Time, s.offset = slices.Insert(s.layout.Schema, 0, batch.Field{Name: time.Name, Type: batch.Timestamp}), 0, 1
		}
	}
	for _, name := range source.Key {
		s.layout.Key = append(s.layout.Key, s.layout.Schema.Index(name))
	}
	return s
}

// own returns a view of the stream's own columns of some stored rows.
func (s stored) own(b *batch.Batch) *batch.Batch {
	return &batch.Batch{Cols: b.Cols[s.offset:], N: b.N}
}

// among returns where each stored column stands among all of the stream's.
func (s stored) among(all batch.Schema) (columns []int) {
	places := make(map[string]int, len(all))
	for i, f := range all {
		places[f.Name] = i
	}
	for _, f := range s.layout.Schema {
		i, ok := places[f.Name]
		if !ok {
			i = all.Index(f.Name)
		}
		columns = append(columns, i)
	}
	return columns
}

func (s stored) request(columns []int, bounds []durable.Bound, threads int) durable.Request {
	r := durable.Request{Table: s.id, Layout: s.layout, Bounds: bounds, Threads: threads}
	for _, c := range columns {
		r.Columns = append(r.Columns, c+s.offset)
	}
	return r
}

// boundsOf finds, for each scan of stored rows, the comparisons that all of the rows which the plan uses must pass.
func boundsOf(plan *algebra.Node) map[*algebra.Scan][]durable.Bound {
	bounds, uses := map[*algebra.Scan][]durable.Bound{}, map[*algebra.Scan]int{}
	for _, n := range plan.Operators() {
		for _, input := range n.Inputs {
			scan, ok := input.Op.(*algebra.Scan)
			if !ok || scan.Source.ID == 0 || scan.Source.File() {
				continue
			}
			filter, filters := n.Op.(*algebra.Filter)
			if uses[scan]++; uses[scan] > 1 || !filters {
				bounds[scan] = nil
				continue
			}
			for _, cond := range filter.Cond.Conjuncts() {
				if b, ok := boundOf(scan, cond); ok {
					bounds[scan] = append(bounds[scan], b)
				}
			}
		}
	}
	return bounds
}

func boundOf(scan *algebra.Scan, cond *algebra.Expr) (durable.Bound, bool) {
	c, ok := cond.AsComparison()
	s := storedOf(scan)
	b := durable.Bound{Column: s.layout.Time, Operator: c.Operator, Value: c.Value}
	switch {
	case !ok:
		return b, false
	case c.Operand.Op == algebra.OpEventTime || c.Operand.Op == algebra.OpColumn && scan.Keep[c.Operand.Index] == scan.Time:
		return b, scan.Time >= 0
	case c.Operand.Op == algebra.OpColumn:
		column := scan.Columns[scan.Keep[c.Operand.Index]].Expr
		b.Column = column.Index + s.offset
		return b, column.Op == algebra.OpColumn
	}
	return b, false
}

// A rowReader is a source whose rows the engine has itself.
type rowReader struct {
	name string
	// next gives batches that are good until its next call, or io.EOF.
	next      func() (*batch.Batch, error)
	close     func()
	batchRows int

	rows        *batch.Batch
	offset      int   // in rows
	first, last int64 // numbers of the last batch's first row and of the one after it
	part        *batch.Batch
}

func (r *rowReader) Next() (_ *batch.Batch, err error) {
	for r.rows == nil || r.offset == r.rows.N {
		if r.rows, err = r.next(); err != nil {
			return nil, err
		}
		r.offset = 0
	}
	out := r.rows
	if out.N > r.batchRows {
		if r.part == nil {
			r.part = batch.New(out.Types())
		}
		r.part.Reset()
		r.part.AppendRange(out, r.offset, min(r.offset+r.batchRows, out.N))
		out = r.part
	}
	r.offset, r.first, r.last = r.offset+out.N, r.last, r.last+int64(out.N)
	return out, nil
}

func (r *rowReader) Place(row int) algebra.Place {
	return algebra.Place{File: r.name, Line: r.first + int64(row) + 1}
}

func (*rowReader) Progress() (read, total int64) { return 0, 0 }

func (r *rowReader) Close() error {
	if r.close != nil {
		r.close()
	}
	return nil
}

// A rowSource starts on some rows that are in no file and no table.
type rowSource func() (next func() (*batch.Batch, error))

func chunksOf(chunks ...*batch.Batch) rowSource {
	return func() func() (*batch.Batch, error) {
		left := chunks
		return func() (b *batch.Batch, _ error) {
			if len(left) == 0 {
				return nil, io.EOF
			}
			b, left = left[0], left[1:]
			return b, nil
		}
	}
}

// readOwn opens a source without a path.
func (r *run) readOwn(scan *algebra.Scan, columns []int, view durable.Snapshot, bounds []durable.Bound) (*rowReader, error) {
	reader := &rowReader{name: scan.Source.Name, batchRows: r.settings.batchRows}
	if scan.Source.ID != 0 {
		rows := view.Read(storedOf(scan).request(columns, bounds, r.settings.threads))
		reader.next, reader.close = rows.Next, rows.Close
		return reader, nil
	}
	source := r.scope.rows[scan.Source.Name]
	if source == nil {
		return nil, errors.New(scan.Source.Name + " has no place for its rows\nhint: create it again")
	}
	next := source()
	reader.next = func() (*batch.Batch, error) {
		b, err := next()
		if err != nil {
			return nil, err
		}
		view := &batch.Batch{N: b.N}
		for _, c := range columns {
			view.Cols = append(view.Cols, b.Cols[c])
		}
		return view, nil
	}
	return reader, nil
}
