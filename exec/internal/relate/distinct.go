package relate

import (
	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

type distinct struct {
	passing
	within int64
	keys   *flow.Keyer
	kept   []kept // by key
	sel    []int32
}

type kept struct {
	Until int64 // the last time at which a row repeats it
	Set   bool
}

// NewDistinct returns an operator that drops repeats. It forgets a key that has the time in it once that has passed.
func NewDistinct(n *algebra.Node, d *algebra.Distinct, out flow.Out) flow.Operator {
	within := d.Within
	if span := n.Input().Span(d.Keys); within == 0 && n.Ordered && span != batch.EndOfTime {
		within = span
	}
	return &distinct{passing: passing{out: out}, within: within, keys: flow.NewKeyer(d.Keys), sel: []int32{}}
}

func (d *distinct) Push(_ int, b *batch.Batch) error {
	ids, err := d.keys.Number(b)
	if err != nil {
		return err
	}
	d.kept, d.sel = state.Cover(d.kept, d.keys.Bound()), d.sel[:0]
	for row, id := range ids {
		if k := &d.kept[id]; !k.Set || d.within > 0 && b.Time[row] > k.Until {
			if k.Set = true; d.within > 0 {
				k.Until = algebra.AddTime(b.Time[row], d.within)
			}
			d.sel = append(d.sel, int32(row))
		}
	}
	if d.within > 0 {
		d.keys.Sweep(func(id int32) bool { return b.Time[b.N-1] > d.kept[id].Until })
	}
	return d.pushSelected(b, d.sel)
}

func (d *distinct) State(c *state.Codec) {
	state.Keep(c, &d.keys.Keys)
	state.Keep(c, &d.kept)
}

func (d *distinct) Size() int { return d.keys.Size() + state.SizeOf(d.kept) }
