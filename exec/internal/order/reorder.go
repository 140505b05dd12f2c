package order

import (
	"sort"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// Holder is the operator of a Reorder node.
type Holder interface {
	// Waiting returns the newest time of the rows that it holds, or NoTime.
	Waiting() int64
	// Held counts those rows.
	Held() int
}

// reorder holds each row until no earlier one can still come.
type reorder struct {
	out      flow.Out
	lateness int64
	late     func(*batch.Batch) error
	reorderState

	sorter        Sorter
	timely, tardy []int32
	rows, spare   *batch.Batch
	view          batch.Batch
}

type reorderState struct {
	// Sorted and Unsorted hold the waiting rows; the former came first.
	Sorted   state.Queue
	Unsorted *batch.Batch
	Newest   int64
}

var byTime = Keys{{Expr: algebra.EventTime()}}

// NewReorder returns the operator for a Reorder node. late gets the rows that come too late.
func NewReorder(n *algebra.Node, spec *algebra.Reorder, late func(*batch.Batch) error, out flow.Out) flow.Operator {
	if spec.Paced {
		return newPaced(n, late, out)
	}
	types := n.Schema.Types()
	return &reorder{
		out: out, lateness: spec.Lateness, late: late, timely: []int32{}, rows: batch.New(types), spare: batch.New(types),
		reorderState: reorderState{Sorted: state.NewQueue(types), Unsorted: batch.New(types), Newest: batch.NoTime},
	}
}

func (r *reorder) Push(_ int, b *batch.Batch) error {
	r.view = *b
	newest, row := r.Newest, 0
	for ; row < b.N && b.Time[row] >= newest; row++ {
		newest = b.Time[row]
	}
	if r.Newest = newest; row < b.N {
		if err := r.turnAway(b, row); err != nil {
			return err
		}
	}
	mark := algebra.AddTime(r.Newest, -r.lateness)
	switch {
	case r.lateness == 0:
		if err := r.out.Push(&r.view); err != nil {
			return err
		}
		return r.out.Advance(mark)
	case row == b.N && r.Unsorted.N == 0:
		r.Sorted.Push(b)
	default:
		// Sorting waits for enough rows to pay for moving those that are sorted already.
		if r.Unsorted.Append(&r.view); r.Unsorted.N < r.Sorted.Len()/4 {
			return nil
		}
	}
	return r.release(mark)
}

// turnAway narrows the view to the rows in time, given that those before from are.
func (r *reorder) turnAway(b *batch.Batch, from int) error {
	r.timely, r.tardy = flow.Count(r.timely[:0], 0, from), r.tardy[:0]
	for row := from; row < b.N; row++ {
		if r.Newest = max(r.Newest, b.Time[row]); b.Time[row] < algebra.AddTime(r.Newest, -r.lateness) {
			r.tardy = append(r.tardy, int32(row))
		} else {
			r.timely = append(r.timely, int32(row))
		}
	}
	if len(r.tardy) == 0 {
		return nil
	}
	r.view.Sel = r.tardy
	err := r.late(&r.view)
	r.view.Sel = r.timely
	return err
}

// release sends on the rows up to mark. More may come at mark itself, but rightly after them.
func (r *reorder) release(mark int64) error {
	q := &r.Sorted
	if r.Unsorted.N > 0 {
		q.Push(r.Unsorted)
		r.Unsorted.Reset()
		r.spare.Reset()
		r.spare.AppendRange(q.Rows, q.Head, q.Rows.N)
		q.Rows.Reset()
		q.Rows.AppendRows(r.spare, r.sorter.Sort(byTime, r.spare))
		q.Head = 0
	}
	end := q.Head + sort.Search(q.Len(), func(i int) bool { return q.Rows.Time[q.Head+i] > mark })
	for q.Head < end {
		r.rows.Reset()
		r.rows.AppendRange(q.Rows, q.Head, min(end, q.Head+r.out.BatchRows))
		q.Head += r.rows.N
		if err := r.out.Push(r.rows); err != nil {
			return err
		}
	}
	return r.out.Advance(mark)
}

func (r *reorder) Advance(_ int, t int64) error { return r.release(t) }

func (r *reorder) Waiting() int64 {
	if r.Held() == 0 {
		return batch.NoTime
	}
	return r.Newest
}

func (r *reorder) Held() int { return r.Sorted.Len() + r.Unsorted.N }

func (r *reorder) State(c *state.Codec) { state.Keep(c, &r.reorderState) }

func (r *reorder) Size() int { return r.Sorted.Size() + r.Unsorted.Size() }
