package estimate

import "github.com/moteql/moteql/internal/algebra"

const (
	// guestBytes is about what a module written in Go holds before it has any state of its own.
	guestBytes         = 4 << 20
	guestCyclesPerByte = 10
)

func (e *Estimator) transform(n *algebra.Node, op *algebra.Transform, inputs []*Estimate, out *Estimate) {
	e.assume("%s is taken to give a row for each that it takes", op.Name)
	out.Rate, out.Bursts, out.Columns, out.State = 0, 0, nil, float64(min(guestBytes, op.Memory))
	for _, in := range inputs {
		out.Rate, out.Bursts = out.Rate+in.Rate, out.Bursts+in.Bursts
		out.TimeBytes, out.regular = max(out.TimeBytes, in.TimeBytes), out.regular && in.regular
		out.Cycles += in.Rate * (transcends + guestCyclesPerByte*in.rowBytes())
	}
	for _, f := range n.Schema {
		out.Columns = append(out.Columns, out.unknown(f.Type))
	}
}
