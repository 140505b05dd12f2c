package fold

import (
	"slices"

	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// user is an aggregate that was registered from Go.
type user struct{ states algebra.UserStates }

func (a *user) prepare(n int, empty []int32) {
	a.states.Grow(n)
	for _, slot := range empty {
		a.states.Clear(slot)
	}
}

func (a *user) update(slots []int32, args []*batch.Vector, from int) error {
	for i, slot := range slots {
		if slices.ContainsFunc(args, func(v *batch.Vector) bool { return v.IsNull(from + i) }) {
			continue
		}
		if err := a.states.Add(slot, args, from+i); err != nil {
			return err
		}
	}
	return nil
}

func (a *user) run(p *program) error {
	for _, m := range p.merges {
		if err := a.states.Merge(m.dst, m.older, m.newer); err != nil {
			return err
		}
	}
	return nil
}

func (a *user) finish(slots []int32, out *batch.Vector) error {
	for _, slot := range slots {
		if err := a.states.Final(slot, out); err != nil {
			return err
		}
	}
	return nil
}

func (a *user) state(c *state.Codec) { c.KeepBinary(a.states.MarshalBinary, a.states.UnmarshalBinary) }

func (a *user) size() int { return a.states.Size() }
