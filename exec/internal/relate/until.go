package relate

import (
	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

type until struct {
	passing
	flow.Stateless
	cond *flow.Exprs
	sel  []int32
}

// NewUntil returns an operator that ends its output after the first row for which cond is true.
func NewUntil(cond *algebra.Expr, out flow.Out) flow.Operator {
	return &until{passing: passing{out: out}, cond: flow.Compile(cond)}
}

func (u *until) Push(_ int, b *batch.Batch) error {
	hits, err := u.cond.Select(b)
	if err != nil {
		hits, err = u.firstHit(b)
	}
	switch {
	case err != nil:
		return err
	case len(hits) == 0:
		return u.out.Push(b)
	}
	u.sel = flow.Count(u.sel[:0], 0, int(hits[0])+1)
	if err := u.pushSelected(b, u.sel); err != nil {
		return err
	}
	return u.out.Advance(batch.EndOfTime)
}

// firstHit goes row by row, so that a row after the last cannot fail the query.
func (u *until) firstHit(b *batch.Batch) (hits []int32, err error) {
	u.view = *b
	for row := 0; row < b.N && len(hits) == 0 && err == nil; row++ {
		u.sel = append(u.sel[:0], int32(row))
		u.view.Sel = u.sel
		hits, err = u.cond.Select(&u.view)
	}
	return hits, err
}
