package relate

import (
	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// merge puts the newest unused row of each input side by side.
type merge struct {
	out    flow.Out
	inputs []mergeInput
	picks  [][]int32 // by input: the rows of its queue that go with rows.Time
	rows   *batch.Batch
}

type mergeInput struct {
	Queue state.Queue
	Mark  int64
	Held  int // 1 if the queue's first row is of a past instant, and unused
}

// next returns the earliest time that the input's next row can have.
func (in *mergeInput) next() int64 {
	if in.Queue.Len() == in.Held {
		return in.Mark
	}
	return in.Queue.Rows.Time[in.Queue.Head+in.Held]
}

// NewMerge returns the operator for a Merge node.
func NewMerge(n *algebra.Node, out flow.Out) flow.Operator {
	m := &merge{out: out, picks: make([][]int32, len(n.Inputs)), rows: batch.New(n.Schema.Types())}
	for _, input := range n.Inputs {
		m.inputs = append(m.inputs, mergeInput{Queue: state.NewQueue(input.Schema.Types()), Mark: batch.NoTime})
	}
	return m
}

func (*merge) TakesSelection() {}

func (m *merge) Push(input int, b *batch.Batch) error {
	q := &m.inputs[input].Queue
	q.Push(b)
	return m.Advance(input, q.Rows.Time[q.Rows.N-1])
}

func (m *merge) Advance(input int, t int64) error {
	m.inputs[input].Mark = max(m.inputs[input].Mark, t)
	mark := batch.EndOfTime
	for i := range m.inputs {
		mark = min(mark, m.inputs[i].Mark)
	}
	for now := m.due(); now < mark; now = m.due() {
		if m.pass(now); len(m.rows.Time) >= m.out.BatchRows {
			if err := m.flush(); err != nil {
				return err
			}
		}
	}
	if err := m.flush(); err != nil {
		return err
	}
	for i := range m.inputs {
		if in := &m.inputs[i]; in.Mark == batch.EndOfTime && in.Queue.Len() == 0 {
			mark = batch.EndOfTime // it will never have a row again
		}
	}
	return m.out.Advance(mark)
}

func (m *merge) due() int64 {
	t := batch.EndOfTime
	for i := range m.inputs {
		t = min(t, m.inputs[i].next())
	}
	return t
}

// pass takes the rows of an instant that is over in all inputs.
func (m *merge) pass(now int64) {
	ready := 0
	for i := range m.inputs {
		in := &m.inputs[i]
		for in.next() == now {
			in.Queue.Head, in.Held = in.Queue.Head+in.Held, 1
		}
		ready += in.Held
	}
	if ready < len(m.inputs) {
		return
	}
	m.rows.Time = append(m.rows.Time, now)
	for i := range m.inputs {
		in := &m.inputs[i]
		m.picks[i] = append(m.picks[i], int32(in.Queue.Head))
		in.Queue.Head, in.Held = in.Queue.Head+1, 0
	}
}

func (m *merge) flush() error {
	cols := m.rows.Cols
	for i := range m.inputs {
		for _, v := range m.inputs[i].Queue.Rows.Cols {
			cols[0].AppendRows(v, m.picks[i])
			cols = cols[1:]
		}
		m.picks[i] = m.picks[i][:0]
	}
	m.rows.N = len(m.rows.Time)
	defer m.rows.Reset()
	return m.out.Push(m.rows)
}

func (m *merge) State(c *state.Codec) { state.Keep(c, &m.inputs) }

func (m *merge) Size() (size int) {
	for i := range m.inputs {
		size += m.inputs[i].Queue.Size()
	}
	return size
}
