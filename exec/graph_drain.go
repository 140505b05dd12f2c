package exec

import (
	"slices"

	"github.com/moteql/moteql/exec/internal/order"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

func (q *query) Waits() bool {
	return slices.ContainsFunc(q.vertices, func(v *vertex) bool {
		h, ok := v.op.(order.Holder)
		return ok && h.Waiting() != batch.NoTime
	})
}

func (q *query) Drain() {
	if err := q.unshare(); err != nil {
		q.Stop(err)
	}
	var holders []*vertex
	newest := batch.NoTime
	for _, v := range q.vertices {
		if h, ok := v.op.(order.Holder); ok && v.mark != batch.EndOfTime {
			holders, newest = append(holders, v), max(newest, v.mark, h.Waiting())
		}
	}
	for i := 0; i < len(holders) && newest != batch.NoTime; i++ {
		holders[i].call(func() error { return holders[i].op.Advance(0, algebra.AddTime(newest, 1)) })
	}
}
