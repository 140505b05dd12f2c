package relate

import (
	"errors"
	"math"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// interleaving gives rows by event time, then by the tie column, then in the
// order of the inputs. It settles the places of a batch's rows first, and then
// moves them column by column.
type interleaving struct {
	out    flow.Out
	tie    int   // a column, or -1
	by     []int // for two inputs, columns of any type in place of tie
	inputs []lane
	rows   *batch.Batch

	sources []int32
	joined  batch.Vector
}

type lane struct {
	Queue state.Queue
	Mark  int64

	// Of the rows that wait: their times, their ties, and the places in the next batch that the first few have.
	times, ties []int64
	places      []int32
}

// rank orders rows.
type rank struct {
	time, tie int64
	input     int
}

func (a rank) before(b rank) bool {
	return a.time < b.time || a.time == b.time && (a.tie < b.tie || a.tie == b.tie && a.input < b.input)
}

// NewCollate returns the operator for a Collate node.
func NewCollate(n *algebra.Node, spec *algebra.Collate, out flow.Out) flow.Operator {
	m := interleave(n, out)
	m.by = spec.By
	return m
}

func interleave(n *algebra.Node, out flow.Out) *interleaving {
	types := n.Schema.Types()
	m := &interleaving{out: out, tie: -1, rows: batch.New(types)}
	for range n.Inputs {
		m.inputs = append(m.inputs, lane{Queue: state.NewQueue(types), Mark: batch.NoTime})
	}
	return m
}

func newInterleaving(n *algebra.Node, tie *algebra.Expr, out flow.Out) (flow.Operator, error) {
	m := interleave(n, out)
	if tie != nil {
		if tie.Op != algebra.OpColumn || tie.Type != batch.Int {
			return nil, errors.New("only an INT column can settle the ties of a Union")
		}
		m.tie = tie.Index
	}
	return m, nil
}

func (*interleaving) TakesSelection() {}

func (m *interleaving) Push(input int, b *batch.Batch) error {
	q := &m.inputs[input].Queue
	if q.Len() > 0 || b.Sel != nil {
		q.Push(b)
		return m.Advance(input, q.Rows.Time[q.Rows.N-1])
	}
	// The batch stands in for the queue, so that only the rows that have to wait are copied.
	own := q.Rows
	q.Rows, q.Head = b, 0
	err := m.Advance(input, b.Time[b.N-1])
	own.Reset()
	own.AppendRange(b, q.Head, b.N)
	q.Rows, q.Head = own, 0
	return err
}

func (m *interleaving) Advance(input int, t int64) error {
	m.inputs[input].Mark = max(m.inputs[input].Mark, t)
	for {
		if m.look(); len(m.inputs) == 2 && m.by == nil {
			if n := turns(&m.inputs[0], &m.inputs[1], m.out.BatchRows/2); n >= minTurns {
				m.zip(n)
				if err := m.out.Push(m.rows); err != nil {
					return err
				}
				continue
			}
		}
		n, next := m.place()
		if n > 0 {
			m.move(n)
			if err := m.out.Push(m.rows); err != nil {
				return err
			}
		}
		if n < m.out.BatchRows {
			return m.out.Advance(next)
		}
	}
}

// look points each lane at the rows that wait.
func (m *interleaving) look() {
	for i := range m.inputs {
		in := &m.inputs[i]
		// Without a tie column the times stand in for one: they settle nothing.
		in.times, in.places = in.Queue.Rows.Time[in.Queue.Head:], in.places[:0]
		if in.ties = in.times; m.tie >= 0 {
			in.ties = in.Queue.Rows.Cols[m.tie].Ints[in.Queue.Head:]
		}
	}
}

// next returns the least rank that an input's first row without a place can have.
func (m *interleaving) next(input int) rank {
	in := &m.inputs[input]
	switch row := len(in.places); {
	case row < len(in.times):
		return rank{in.times[row], in.ties[row], input}
	case m.tie < 0 && m.by == nil:
		return rank{in.Mark, in.Mark, input}
	}
	return rank{in.Mark, math.MinInt64, input}
}

// place gives places to up to a batch of rows. It returns their number, and the earliest time that another can have.
func (m *interleaving) place() (n int, next int64) {
	if len(m.inputs) == 2 {
		n = m.placePair(&m.inputs[0], &m.inputs[1], m.out.BatchRows)
	}
	for {
		first, second := m.next(0), rank{batch.EndOfTime, math.MaxInt64, len(m.inputs)}
		for i := 1; i < len(m.inputs); i++ {
			if r := m.next(i); r.before(first) {
				first, second = r, first
			} else if r.before(second) {
				second = r
			}
		}
		in, start := &m.inputs[first.input], n
		for row := len(in.places); row < len(in.times) && n < m.out.BatchRows && (rank{in.times[row], in.ties[row], first.input}).before(second); row++ {
			in.places = append(in.places, int32(n))
			n++
		}
		if n == start {
			return n, first.time
		}
	}
}

// placePair is the quick way for two inputs, for as long as both have rows.
func (m *interleaving) placePair(a, b *lane, limit int) int {
	aTimes, bTimes := a.times[:min(limit, len(a.times))], b.times[:min(limit, len(b.times))]
	aPlaces, bPlaces := batch.Sized(a.places, len(aTimes)), batch.Sized(b.places, len(bTimes))
	i, j := 0, 0
	for i < len(aTimes) && j < len(bTimes) && i+j < limit {
		// Which comes first is a toss-up that no branch predicts, so both are given the place and one keeps it.
		first := 0
		if aTimes[i] < bTimes[j] {
			first = 1
		}
		if aTimes[i] == bTimes[j] && m.winsTie(a, i, b, j) {
			first = 1
		}
		aPlaces[i], bPlaces[j] = int32(i+j), int32(i+j)
		i, j = i+first, j+1-first
	}
	a.places, b.places = aPlaces[:i], bPlaces[:j]
	return i + j
}

func (m *interleaving) winsTie(a *lane, i int, b *lane, j int) bool {
	for _, c := range m.by {
		if order := batch.Compare(a.Queue.Rows.Cols[c], a.Queue.Head+i, b.Queue.Rows.Cols[c], b.Queue.Head+j); order != 0 {
			return order < 0
		}
	}
	return a.ties[i] <= b.ties[j]
}

// move takes the n rows with places out of the queues, into rows.
func (m *interleaving) move(n int) {
	m.rows.Reset()
	for i := range m.inputs {
		if q := &m.inputs[i].Queue; len(m.inputs[i].places) == n {
			m.rows.AppendRange(q.Rows, q.Head, q.Head+n)
			q.Head += n
			return
		}
	}
	m.rows.N, m.rows.Time, m.sources = n, batch.Sized(m.rows.Time, n), m.sources[:0]
	for c, out := range m.rows.Cols {
		if out.Type.Layout() == batch.BytesLayout {
			m.moveBytes(c, out)
			continue
		}
		out.Resize(n)
		for i := range m.inputs {
			m.inputs[i].moveFixed(c, out)
		}
	}
	for i := range m.inputs {
		in := &m.inputs[i]
		scatter(m.rows.Time, in.times, in.places)
		in.Queue.Head += len(in.places)
	}
}

func (in *lane) moveFixed(column int, out *batch.Vector) {
	v, head := in.Queue.Rows.Cols[column], in.Queue.Head
	if v.Type.Layout() == batch.FloatLayout {
		scatter(out.Floats, v.Floats[head:], in.places)
	} else {
		scatter(out.Ints, v.Ints[head:], in.places)
	}
	for i := 0; i < len(in.places) && head+i < 8*len(v.Valid); i++ {
		if v.IsNull(head + i) {
			out.SetNull(int(in.places[i]))
		}
	}
}

func scatter[T int64 | float64](dst, src []T, places []int32) {
	src = src[:len(places)]
	for i, place := range places {
		dst[place] = src[i]
	}
}

// moveBytes puts the inputs' values end to end, and gathers them from there.
func (m *interleaving) moveBytes(column int, out *batch.Vector) {
	if len(m.sources) == 0 {
		m.sources = batch.Sized(m.sources, m.rows.N)
		source := int32(0)
		for i := range m.inputs {
			for _, place := range m.inputs[i].places {
				m.sources[place], source = source, source+1
			}
		}
	}
	m.joined.Type = out.Type
	m.joined.Reset()
	for i := range m.inputs {
		q := &m.inputs[i].Queue
		m.joined.AppendRange(q.Rows.Cols[column], q.Head, q.Head+len(m.inputs[i].places))
	}
	out.AppendRows(&m.joined, m.sources)
}

func (m *interleaving) State(c *state.Codec) { state.Keep(c, &m.inputs) }

func (m *interleaving) Size() (size int) {
	for i := range m.inputs {
		size += m.inputs[i].Queue.Size()
	}
	return size
}
