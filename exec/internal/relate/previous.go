package relate

import (
	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

type previous struct {
	passing
	keys     *flow.Keyer
	value    *flow.Exprs
	readings []reading // by key
	values   *batch.Vector
	times    *batch.Vector
}

type reading struct {
	Time, Int int64
	Float     float64
	Set       bool
}

// NewPrevious returns an operator that adds each key's previous number and its time.
func NewPrevious(p *algebra.Previous, out flow.Out) flow.Operator {
	return &previous{
		passing: passing{out: out}, keys: flow.NewKeyer(p.Keys), value: flow.Compile(p.Value),
		values: batch.NewVector(p.Value.Type), times: batch.NewVector(batch.Timestamp),
	}
}

func (p *previous) Push(_ int, b *batch.Batch) error {
	ids, err := p.keys.Number(b)
	if err != nil {
		return err
	}
	args, err := p.value.Eval(b)
	if err != nil {
		return err
	}
	p.readings = state.Cover(p.readings, p.keys.Bound())
	p.values.Resize(b.N)
	p.times.Resize(b.N)
	for row, id := range ids {
		last, now := &p.readings[id], reading{Time: b.Time[row], Set: true}
		if p.times.Ints[row] = last.Time; !last.Set {
			p.values.SetNull(row)
			p.times.SetNull(row)
		}
		if p.values.Type == batch.Double {
			p.values.Floats[row], now.Float = last.Float, args[0].Floats[row]
		} else {
			p.values.Ints[row], now.Int = last.Int, args[0].Ints[row]
		}
		if !args[0].IsNull(row) {
			*last = now
		}
	}
	cols := append(append(p.view.Cols[:0], b.Cols...), p.values, p.times)
	p.view = *b
	p.view.Cols = cols
	return p.out.Push(&p.view)
}

func (p *previous) State(c *state.Codec) {
	state.Keep(c, &p.keys.Keys)
	state.Keep(c, &p.readings)
}

func (p *previous) Size() int { return p.keys.Size() + state.SizeOf(p.readings) }
