// Package relate has the relational operators with one input, Union and Merge.
// Those that make sense on a changing relation take one as they take a stream.
package relate

import (
	"slices"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// passing is an operator that holds no rows back, so that watermarks go straight through.
type passing struct {
	out  flow.Out
	view batch.Batch
}

func (p *passing) Advance(_ int, t int64) error { return p.out.Advance(t) }

// pushSelected passes on the rows sel of b.
func (p *passing) pushSelected(b *batch.Batch, sel []int32) error {
	if p.view = *b; len(sel) < b.N {
		p.view.Sel = sel
	}
	return p.out.Push(&p.view)
}

// pushWith passes on b with one more column.
func (p *passing) pushWith(b *batch.Batch, column *batch.Vector) error {
	cols := append(append(p.view.Cols[:0], b.Cols...), column)
	p.view = *b
	p.view.Cols = cols
	return p.out.Push(&p.view)
}

type filter struct {
	passing
	flow.Stateless
	cond *flow.Exprs
}

// NewFilter returns an operator that keeps the rows for which cond is true.
func NewFilter(cond *algebra.Expr, out flow.Out) flow.Operator {
	return &filter{passing: passing{out: out}, cond: flow.Compile(cond)}
}

func (*filter) TakesSelection() {}

func (f *filter) Push(_ int, b *batch.Batch) error {
	sel, err := f.cond.Select(b)
	if err != nil {
		return err
	}
	return f.pushSelected(b, sel)
}

type project struct {
	passing
	flow.Stateless
	columns  []*algebra.Expr
	computed *flow.Exprs // nil if the columns are all the input's
	times    []int64
	changes  batch.Changes
}

// NewProject returns an operator that computes columns.
func NewProject(columns []*algebra.Expr, out flow.Out) flow.Operator {
	p := &project{passing: passing{out: out}, columns: columns}
	if slices.ContainsFunc(columns, func(e *algebra.Expr) bool { return e.Op != algebra.OpColumn }) {
		p.computed = flow.Compile(columns...)
	}
	return p
}

func (*project) TakesSelection() {}

func (p *project) Push(_ int, b *batch.Batch) (err error) {
	cols := p.view.Cols[:0]
	p.view = *b
	if p.computed == nil {
		for _, e := range p.columns {
			cols = append(cols, b.Cols[e.Index])
		}
		p.view.Cols = cols
		return p.out.Push(&p.view)
	}
	if p.view.Cols, err = p.computed.Eval(b); err != nil {
		return err
	}
	if b.Sel != nil {
		p.view.N, p.view.Sel = len(b.Sel), nil
		if len(b.Time) > 0 {
			p.times = batch.Gather(p.times[:0], b.Time, b.Sel)
			p.view.Time = p.times
		}
		if b.Changes != nil {
			p.changes.Select(b.Changes, b.Sel)
			p.view.Changes = &p.changes
		}
	}
	return p.out.Push(&p.view)
}
