// Package eval computes expressions over batches.
//
// An expression is compiled to a tree of nodes. Each node owns the vector that
// it returns and reuses it for the next batch, so a Program serves one goroutine.
// Nodes are given the rows to work on and return one dense value for each, which
// lets kernels be plain loops over slices and lets CASE, AND, OR and COALESCE
// keep rows away from an argument that would fail on them.
package eval

import (
	"errors"
	"fmt"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// node computes an expression for the given rows of b, or for all if rows is
// nil. There is at least one. The result is read-only.
type node interface {
	eval(b *batch.Batch, rows []int32) (*batch.Vector, error)
}

// Program is a compiled expression. It is not safe for concurrent use.
type Program struct {
	root   node
	filter filter
	gives  batch.Type
}

// Compile prepares e for evaluation.
func Compile(e *algebra.Expr) (*Program, error) {
	root, err := compile(e)
	if err != nil {
		return nil, err
	}
	return &Program{root: root, filter: filterOf(root), gives: e.Type}, nil
}

// Eval returns one value for each row of b that counts. The vector is read-only,
// may be a column of b, and is good until the next call or until b changes.
func (p *Program) Eval(b *batch.Batch) (*batch.Vector, error) {
	if b.Len() == 0 {
		return batch.NewVector(p.gives), nil
	}
	return p.root.eval(b, b.Sel)
}

// Select returns those rows of b that count and for which a condition is TRUE.
// The slice is not nil, and is good until the next call.
func (p *Program) Select(b *batch.Batch) ([]int32, error) {
	if b.Len() == 0 {
		return []int32{}, nil
	}
	return p.filter.keep(b, b.Sel)
}

// Constant computes an expression that reads no row.
func Constant(e *algebra.Expr) (batch.Value, error) {
	if e.Varies() {
		return batch.Value{}, errors.New("the expression is not a constant")
	}
	root, err := compile(e)
	if err != nil {
		return batch.Value{}, err
	}
	v, err := root.eval(&batch.Batch{N: 1}, nil)
	if err != nil {
		return batch.Value{}, err
	}
	return v.Value(0), nil
}

func compile(e *algebra.Expr) (node, error) {
	if e.Op == algebra.OpColumn {
		return &column{index: e.Index}, nil
	}
	out := batch.NewVector(e.Type)
	args := make([]node, len(e.Args))
	for i, arg := range e.Args {
		var err error
		if args[i], err = compile(arg); err != nil {
			return nil, err
		}
	}
	switch e.Op {
	case algebra.OpConst:
		return &constant{value: e.Value, out: out}, nil
	case algebra.OpVariable:
		return &variable{e.Variable, constant{out: out}}, nil
	case algebra.OpEventTime:
		return &eventTime{out: out}, nil
	case algebra.OpAnd:
		return &logic{args: args, decisive: 0, out: out}, nil
	case algebra.OpOr:
		return &logic{args: args, decisive: 1, out: out}, nil
	case algebra.OpCase:
		return newChoice(args, out), nil
	case algebra.OpCoalesce:
		return &coalesce{args: args, mosaic: mosaic{out: out}}, nil
	}
	return newCall(e, args, out)
}

func countRows(b *batch.Batch, rows []int32) int {
	if rows == nil {
		return b.N
	}
	return len(rows)
}

type column struct {
	index int
	out   *batch.Vector
}

func (c *column) eval(b *batch.Batch, rows []int32) (*batch.Vector, error) {
	if countRows(b, rows) == b.N {
		return b.Cols[c.index], nil
	}
	if c.out == nil {
		c.out = batch.NewVector(b.Cols[c.index].Type)
	}
	c.out.Reset()
	c.out.AppendRows(b.Cols[c.index], rows)
	return c.out, nil
}

type eventTime struct {
	out   *batch.Vector
	whole batch.Vector // lends the batch's own times, which out must never overwrite
}

func (t *eventTime) eval(b *batch.Batch, rows []int32) (*batch.Vector, error) {
	switch {
	case len(b.Time) != b.N:
		return nil, errors.New("these rows have no event time")
	case rows == nil:
		t.whole = batch.Vector{Type: batch.Timestamp, Ints: b.Time}
		return &t.whole, nil
	}
	t.out.Ints = batch.Gather(t.out.Ints[:0], b.Time, rows)
	return t.out, nil
}

// constant keeps its copies from batch to batch.
type constant struct {
	value batch.Value
	out   *batch.Vector
}

func (c *constant) eval(b *batch.Batch, rows []int32) (*batch.Vector, error) {
	n := countRows(b, rows)
	if n*len(c.value.Bytes) > maxVectorBytes {
		return nil, errVectorSize
	}
	if c.out.Len() > n {
		c.out.Truncate(n)
	}
	for range n - c.out.Len() {
		c.out.AppendValue(c.value)
	}
	return c.out, nil
}

type variable struct {
	*algebra.Variable
	last constant
}

func (v *variable) eval(b *batch.Batch, rows []int32) (*batch.Vector, error) {
	if v.last.value != v.Value {
		v.last.value = v.Value
		v.last.out.Reset()
	}
	return v.last.eval(b, rows)
}

// maxVectorBytes keeps a computed column well within its 32-bit offsets.
const maxVectorBytes = 512 << 20

var errVectorSize = fmt.Errorf("an expression's values for one batch pass the limit of %d MiB\nhint: SET batch_size to fewer rows", maxVectorBytes>>20)
