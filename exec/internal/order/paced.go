package order

import (
	"slices"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// paced is a reorder whose time is told to it. Watermarks come as often as batches, so it must not sort
// all that waits for each: it keeps sorted runs, oldest first, each more than twice as long as the next.
type paced struct {
	out   flow.Out
	types []batch.Type
	late  func(*batch.Batch) error
	pacedState

	sorter        Sorter
	timely, tardy []int32
	due, rows     *batch.Batch
}

type pacedState struct {
	Runs []state.Queue
	Mark int64
}

func newPaced(n *algebra.Node, late func(*batch.Batch) error, out flow.Out) *paced {
	types := n.Schema.Types()
	return &paced{out: out, types: types, late: late, due: batch.New(types), rows: batch.New(types), pacedState: pacedState{Mark: batch.NoTime}}
}

func (p *paced) Push(_ int, b *batch.Batch) error {
	p.timely, p.tardy = p.timely[:0], p.tardy[:0]
	order := flow.Count(p.timely, 0, b.N)
	if p.timely = order[:0]; !slices.IsSorted(b.Time) {
		order = p.sorter.Sort(byTime, b)
	}
	for _, row := range order {
		if b.Time[row] < p.Mark {
			p.tardy = append(p.tardy, row)
		} else {
			p.timely = append(p.timely, row)
		}
	}
	if len(p.timely) > 0 {
		p.rows.Reset()
		p.rows.AppendRows(b, p.timely)
		p.hold(p.rows)
	}
	if len(p.tardy) == 0 {
		return nil
	}
	slices.Sort(p.tardy)
	return p.late(&batch.Batch{Cols: b.Cols, N: b.N, Time: b.Time, Sel: p.tardy})
}

// hold takes rows that are in order.
func (p *paced) hold(rows *batch.Batch) {
	last := len(p.Runs) - 1
	if last < 0 || p.Runs[last].Len() > 0 && p.Runs[last].Rows.Time[p.Runs[last].Rows.N-1] > rows.Time[0] {
		p.Runs, last = append(p.Runs, state.NewQueue(p.types)), last+1
	}
	for p.Runs[last].Push(rows); last > 0 && p.Runs[last-1].Len() <= 2*p.Runs[last].Len(); last-- {
		p.Runs = append(p.Runs[:last-1], p.merged(&p.Runs[last-1], &p.Runs[last]))
	}
}

// merged puts the older run's rows first among those of one time.
func (p *paced) merged(older, newer *state.Queue) state.Queue {
	both := batch.New(p.types)
	both.AppendRange(older.Rows, older.Head, older.Rows.N)
	both.AppendRange(newer.Rows, newer.Head, newer.Rows.N)
	order := make([]int32, 0, both.N)
	for i, j, border := 0, older.Len(), older.Len(); len(order) < both.N; {
		if j == both.N || i < border && both.Time[i] <= both.Time[j] {
			order, i = append(order, int32(i)), i+1
		} else {
			order, j = append(order, int32(j)), j+1
		}
	}
	run := state.NewQueue(p.types)
	run.Rows.AppendRows(both, order)
	return run
}

// Advance sends on the rows up to t. More may come at t itself, but rightly after them.
func (p *paced) Advance(_ int, t int64) error {
	if t < p.Mark {
		return nil
	}
	p.Mark = t
	p.due.Reset()
	for i := range p.Runs {
		q := &p.Runs[i]
		n, _ := slices.BinarySearch(q.Rows.Time[q.Head:], algebra.AddTime(t, 1))
		p.due.AppendRange(q.Rows, q.Head, q.Head+n)
		q.Head += n
	}
	if len(p.Runs) > 1 {
		p.Runs = slices.DeleteFunc(p.Runs, func(q state.Queue) bool { return q.Len() == 0 })
	}
	order := flow.Count(p.timely[:0], 0, p.due.N)
	if p.timely = order; !slices.IsSorted(p.due.Time) {
		order = p.sorter.Sort(byTime, p.due)
	}
	for rows := range slices.Chunk(order, p.out.BatchRows) {
		p.rows.Reset()
		p.rows.AppendRows(p.due, rows)
		if err := p.out.Push(p.rows); err != nil {
			return err
		}
	}
	return p.out.Advance(t)
}

func (p *paced) State(c *state.Codec) { state.Keep(c, &p.pacedState) }

func (p *paced) Size() (size int) {
	for i := range p.Runs {
		size += p.Runs[i].Size()
	}
	return size
}

// Waiting makes paced a Holder.
func (p *paced) Waiting() int64 {
	newest := batch.NoTime
	for i := range p.Runs {
		if q := &p.Runs[i]; q.Len() > 0 {
			newest = max(newest, q.Rows.Time[q.Rows.N-1])
		}
	}
	return newest
}

func (p *paced) Held() (rows int) {
	for i := range p.Runs {
		rows += p.Runs[i].Len()
	}
	return rows
}
