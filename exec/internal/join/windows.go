package join

import (
	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// windows joins two relations, once an instant. This file keeps the two sides
// and the time; instant.go works out what an instant changes.
type windows struct {
	out  flow.Out
	spec *algebra.Join
	keys keyer
	cond *test
	// periodic joins give all pairs at each firing. Others give each pair once,
	// and, if tracked, delete it when either of its rows leaves.
	periodic, tracked bool
	leftTraits        algebra.Traits
	windowsState

	entered, gone [2][]int32
	lonely        []int32 // left rows that may have no partner now
	candidates    pairs
	output        pairs
	rows          *batch.Batch
	err           error // from sending output in the middle of an instant
}

type windowsState struct {
	Sides  [2]side
	Stored []int32 // by key: its rows on both sides
	Pairs  []pair  // by pane
	Log    flow.Log
	// Fleeting are the panes of unmatched rows, which stay for the instant Last alone.
	Fleeting []int32
	Last     int64 // the latest firing that changed anything
	Arrived  int64 // the latest instant at which a row is known to enter
}

type side struct {
	Inbox flow.Inbox
	Rows  []row       // by slot
	ByKey state.Lists // the rows in the window
	All   state.Lists // list 0 has them in order
	Pairs state.Lists // by slot: the panes of its pairs
}

type row struct {
	Key             int32
	Alone           int32 // the pane of its row with NULLs, while it has no partner
	Linked, Matched bool
	Gone            bool
}

type pair struct{ Left, Right int32 }

func newWindows(n *algebra.Node, spec *algebra.Join, out flow.Out) *windows {
	j := &windows{
		out: out, spec: spec, keys: newKeyer(spec), cond: newTest(n, spec.Cond), rows: batch.New(n.Schema.Types()),
		periodic: n.Periodic, tracked: !n.Periodic && !spec.InsertOnly, leftTraits: n.Inputs[left].Traits,
	}
	for i := range j.Sides {
		j.Sides[i].Inbox = flow.NewInbox(n.Inputs[i].Schema.Types())
	}
	j.Last, j.Arrived = batch.NoTime, batch.NoTime
	return j
}

func (j *windows) Push(input int, b *batch.Batch) error {
	ids, err := j.keys.number(input, b, true)
	if err != nil {
		return err
	}
	s := &j.Sides[input]
	slots := s.Inbox.Push(b)
	s.Rows, j.Stored = state.Cover(s.Rows, s.Inbox.Rows.Slots.Bound()), state.Cover(j.Stored, j.keys.Bound())
	for i, slot := range slots {
		s.Rows[slot] = row{Key: ids[i]}
		j.Stored[ids[i]]++
	}
	for i := s.Inbox.Firings.Len() - len(b.Changes.Firings); i < s.Inbox.Firings.Len(); i++ {
		if f := s.Inbox.Firings.At(i); f.Rows > 0 {
			j.Arrived = max(j.Arrived, f.Time)
		}
	}
	return j.Advance(input, batch.NoTime)
}

func (j *windows) Advance(input int, t int64) error {
	j.Sides[input].Inbox.Mark = max(j.Sides[input].Inbox.Mark, t)
	mark := min(j.Sides[left].Inbox.Mark, j.Sides[right].Inbox.Mark)
	if j.spec.Kind == algebra.LeftJoin && j.spec.Deferred && !j.periodic && j.leftTraits.Lingers {
		// If no more rows come, the unmatched ones are reported as of the last that did, so time waits there.
		if j.runUntil(min(mark, algebra.AddTime(j.Arrived, 1))); mark == batch.EndOfTime {
			j.reportLingering()
		} else {
			mark = min(mark, j.Arrived)
		}
	}
	j.runUntil(mark)
	if j.flush(); j.err != nil {
		return j.err
	}
	for i := range j.Sides {
		j.Sides[i].Inbox.Rows.Slots.Recycle()
	}
	j.keys.Sweep(func(id int32) bool { return j.Stored[id] == 0 })
	return j.out.Advance(mark)
}

// runUntil evaluates the instants before mark.
func (j *windows) runUntil(mark int64) {
	for j.err == nil {
		t := min(j.Sides[left].Inbox.Due(), j.Sides[right].Inbox.Due())
		if len(j.Fleeting) > 0 {
			t = min(t, j.Last+1)
		}
		if t >= mark {
			return
		}
		j.evaluate(t)
	}
}

// emit adds a row to the output; r is 0 for NULLs.
func (j *windows) emit(l, r, pane int32) {
	if len(j.output.left) >= j.out.BatchRows {
		j.flush()
	}
	t := j.Sides[left].Inbox.Entries[l].Time
	if r != 0 {
		t = max(t, j.Sides[right].Inbox.Entries[r].Time)
	}
	j.output.add(l, r)
	j.rows.Time, j.Log.Panes, j.Last = append(j.rows.Time, t), append(j.Log.Panes, pane), j.Log.Next.Time
}

func (j *windows) fire() {
	if j.Log.Unfired() {
		j.Last = j.Log.Next.Time
	}
	if j.Log.Fire(j.Log.Next, len(j.output.left)); len(j.Log.Firings) > 2*j.out.BatchRows {
		j.flush()
	}
}

func (j *windows) flush() {
	own := len(j.Sides[left].Inbox.Rows.Columns)
	j.Sides[left].Inbox.Rows.Gather(j.rows.Cols[:own], j.output.left)
	j.Sides[right].Inbox.Rows.Gather(j.rows.Cols[own:], j.output.right)
	if j.rows.N = len(j.output.left); j.err == nil {
		j.err = j.Log.Send(j.out, j.rows)
	}
	j.rows.Reset()
	j.output.reset()
	j.Log.Panes = j.Log.Panes[:0]
}

func (j *windows) State(c *state.Codec) {
	state.Keep(c, &j.keys.Keys)
	state.Keep(c, &j.windowsState)
}

func (j *windows) Size() int {
	size := j.keys.Size() + state.SizeOf(j.Stored) + state.SizeOf(j.Pairs) + j.Log.Size()
	for i := range j.Sides {
		s := &j.Sides[i]
		size += s.Inbox.Size() + state.SizeOf(s.Rows) + s.ByKey.Size() + s.All.Size() + s.Pairs.Size()
	}
	return size
}
