package over

import (
	"cmp"

	"github.com/moteql/moteql/exec/internal/fold"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// framed is an aggregate over a frame. A partition is a group of the fold, which
// holds its rows [From, To); both ends only ever move forward.
type framed struct {
	*over
	frame algebra.Frame
	fold  *fold.Fold
	parts []int32 // by slot: the fold's slot for the row

	opened, settled []int32
	results         *batch.Vector
}

func newFramed(o *over) *framed {
	combine := algebra.CombineQueue
	if !o.spec.Frame.Start.Valid {
		combine = algebra.CombineRunning
	}
	return &framed{
		over: o, frame: o.spec.Frame, fold: fold.New([]algebra.Call{o.spec.Call}, combine),
		results: batch.NewVector(o.spec.Call.Field.Type),
	}
}

func (f *framed) read(b *batch.Batch, slots []int32) error {
	f.parts, f.opened = state.Cover(f.parts, f.Inputs.Slots.Bound()), f.opened[:0]
	f.fold.Cover(len(f.Parts))
	for _, s := range slots {
		f.parts[s] = f.fold.Open()
		f.opened = append(f.opened, f.parts[s])
	}
	if err := f.fold.Read(b); err != nil {
		return err
	}
	return f.fold.Update(f.opened, 0)
}

func (f *framed) resolve(id int32, p *partition) int64 {
	for ; p.Next < p.rows(); p.Next++ {
		for p.To < p.rows() && (!f.frame.End.Valid || f.place(p, p.To, f.frame.End) <= 0) {
			f.add(id, p)
		}
		if p.To == p.rows() && !p.Ended && !f.complete(p) {
			break
		}
		for f.frame.Start.Valid && p.From < p.To && f.place(p, p.From, f.frame.Start) < 0 {
			f.remove(id, p)
		}
		f.fold.Result(id)
		f.settled = append(f.settled, p.at(p.Next).Slot)
	}
	if p.Ended {
		f.empty(id, p)
	}
	if f.frame.Start.Valid {
		return p.From
	}
	return p.To
}

func (f *framed) add(id int32, p *partition) {
	f.fold.Add(id, f.parts[p.at(p.To).Slot])
	p.To++
}

func (f *framed) remove(id int32, p *partition) {
	f.fold.Remove(id, f.parts[p.at(p.From).Slot])
	p.From++
}

// empty leaves the fold with nothing of a partition that has ended.
func (f *framed) empty(id int32, p *partition) {
	for p.To < p.rows() {
		f.add(id, p)
	}
	if !f.frame.Start.Valid {
		f.fold.Restart(id)
		return
	}
	for p.From < p.To {
		f.remove(id, p)
	}
}

// place orders a row against a bound of the next row's frame.
func (f *framed) place(p *partition, row int64, bound algebra.FrameBound) int {
	if !f.frame.Range {
		return cmp.Compare(row-p.Next, bound.Int)
	}
	e, current := p.at(row), p.at(p.Next)
	if bound.Int == 0 && bound.Float == 0 {
		return cmp.Compare(e.Peers, current.Peers)
	}
	key, sign := &f.Inputs.Columns[0], 1
	if f.sortKeys[0].Descending {
		sign = -1
	}
	switch {
	case !key.Present[e.Slot] || !key.Present[current.Slot]:
		return cmp.Compare(e.Peers, current.Peers)
	case key.Type == batch.Double:
		return sign * cmp.Compare(key.Floats[e.Slot], key.Floats[current.Slot]+float64(sign)*bound.Float)
	}
	return sign * cmp.Compare(key.Ints[e.Slot], algebra.AddTime(key.Ints[current.Slot], int64(sign)*bound.Int))
}

// complete reports whether no row still to come can be in the next row's frame.
func (f *framed) complete(p *partition) bool {
	switch {
	case !f.frame.End.Valid:
		return false
	case !f.frame.Range:
		return p.To-p.Next > f.frame.End.Int
	case !f.Started:
		return false
	}
	end := algebra.AddTime(f.Inputs.Columns[0].Ints[p.at(p.Next).Slot], f.frame.End.Int)
	return end < f.Newest || end == f.Newest && f.Passed
}

func (f *framed) finish() error {
	f.results.Reset()
	if err := f.fold.Finish([]*batch.Vector{f.results}); err != nil {
		return err
	}
	for i, s := range f.settled {
		f.Values.Put(s, f.results, i)
		f.Slots[s].Settled = true
	}
	f.settled = f.settled[:0]
	return nil
}

func (f *framed) state(c *state.Codec) {
	state.Keep(c, &f.parts)
	f.fold.State(c)
}

func (f *framed) size() int { return state.SizeOf(f.parts) + f.fold.Size() }
