package relate

import (
	"slices"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// NewUnion returns the operator for a Union node.
func NewUnion(n *algebra.Node, tie *algebra.Expr, out flow.Out) (flow.Operator, error) {
	types := n.Schema.Types()
	switch {
	case n.Relation:
		u := &relationUnion{out: out, rows: batch.New(types)}
		for range n.Inputs {
			u.Inputs = append(u.Inputs, unionInput{Inbox: flow.NewInbox(types)})
		}
		return u, nil
	case n.Ordered:
		return newInterleaving(n, tie, out)
	}
	return &concatenation{passing: passing{out: out}, timed: n.Timed, ended: make([]bool, len(n.Inputs))}, nil
}

// concatenation gives one input after another.
type concatenation struct {
	passing
	timed bool
	ended []bool
}

func (*concatenation) TakesSelection() {}

func (u *concatenation) Wants() int { return slices.Index(u.ended, false) }

func (u *concatenation) Push(_ int, b *batch.Batch) error {
	if u.view = *b; !u.timed {
		u.view.Time = nil
	}
	return u.out.Push(&u.view)
}

func (u *concatenation) Advance(input int, t int64) error {
	if u.ended[input] = t == batch.EndOfTime; u.Wants() >= 0 {
		return nil
	}
	return u.out.Advance(t)
}

func (u *concatenation) State(c *state.Codec) { state.Keep(c, &u.ended) }

func (*concatenation) Size() int { return 0 }

// relationUnion is the union of changing relations, looked at once an instant.
type relationUnion struct {
	out flow.Out
	relationUnionState
	entered, left []int32
	rows          *batch.Batch
}

type relationUnionState struct {
	Inputs []unionInput
	Log    flow.Log
}

type unionInput struct {
	Inbox flow.Inbox
	Panes []int32 // each row's pane in the output
}

func (u *relationUnion) Push(input int, b *batch.Batch) error {
	u.Inputs[input].Inbox.Push(b)
	return u.Advance(input, batch.NoTime)
}

func (u *relationUnion) Advance(input int, t int64) error {
	u.Inputs[input].Inbox.Mark = max(u.Inputs[input].Inbox.Mark, t)
	for {
		due, mark := batch.EndOfTime, batch.EndOfTime
		for i := range u.Inputs {
			due, mark = min(due, u.Inputs[i].Inbox.Due()), min(mark, u.Inputs[i].Inbox.Mark)
		}
		if due >= mark || u.rows.N >= u.out.BatchRows {
			err := u.Log.Send(u.out, u.rows)
			u.rows.Reset()
			if u.Log.Panes = u.Log.Panes[:0]; err != nil {
				return err
			}
		}
		if due >= mark {
			return u.out.Advance(mark)
		}
		u.fire(due)
	}
}

func (u *relationUnion) fire(t int64) {
	var firing batch.Firing
	for i := range u.Inputs {
		in := &u.Inputs[i]
		if in.Inbox.Due() != t {
			continue
		}
		firing, u.entered, u.left = in.Inbox.FireAt(t, u.entered[:0], u.left[:0])
		in.Panes = state.Cover(in.Panes, in.Inbox.Rows.Slots.Bound())
		in.Inbox.Rows.Gather(u.rows.Cols, u.entered)
		u.rows.N, u.rows.Time = u.rows.N+len(u.entered), flow.Repeat(u.rows.Time, t, len(u.entered))
		for _, slot := range u.entered {
			in.Panes[slot] = u.Log.Numbers.Take()
			u.Log.Panes = append(u.Log.Panes, in.Panes[slot])
		}
		for _, slot := range u.left {
			u.Log.Delete(in.Panes[slot])
			in.Inbox.Rows.Slots.Retire(slot)
		}
		in.Inbox.Rows.Slots.Recycle()
	}
	u.Log.Fire(firing, u.rows.N)
}

func (u *relationUnion) State(c *state.Codec) { state.Keep(c, &u.relationUnionState) }

func (u *relationUnion) Size() int {
	size := u.Log.Size()
	for i := range u.Inputs {
		size += u.Inputs[i].Inbox.Size() + state.SizeOf(u.Inputs[i].Panes)
	}
	return size
}
