package fold

import (
	"math"

	"github.com/moteql/moteql/internal/batch"
)

// moments holds a mean and the sum of squared distances from it, which stays
// accurate where the values are large and close together.
type moments struct{ N, Mean, Squares float64 }

// momentsOf gives an infinite value no spread that could be told: x - x is NaN.
func momentsOf(x float64) moments { return moments{1, x, x - x} } //nolint:staticcheck // see above

func (m moments) plus(o moments) moments {
	switch {
	case m.N == 0:
		return o
	case o.N == 0:
		return m
	}
	n, gap := m.N+o.N, o.Mean-m.Mean
	share := o.N / n
	return moments{n, m.Mean + gap*share, m.Squares + o.Squares + gap*gap*m.N*share}
}

type spread struct {
	slotted[moments]
	root, sample bool
}

func (a *spread) update(slots []int32, args []*batch.Vector, from int) error {
	v := args[0]
	for i, x := range v.Floats[from : from+len(slots)] {
		if !v.IsNull(from + i) {
			s := &a.states[slots[i]]
			*s = s.plus(momentsOf(x))
		}
	}
	return nil
}

func (a *spread) run(p *program) error {
	for _, m := range p.merges {
		a.states[m.dst] = a.states[m.older].plus(a.states[m.newer])
	}
	return nil
}

func (a *spread) finish(slots []int32, out *batch.Vector) error {
	for _, slot := range slots {
		s := a.states[slot]
		if a.sample {
			s.N--
		}
		switch {
		case s.N < 1:
			out.AppendNull()
		case a.root:
			out.AppendFloat(math.Sqrt(s.Squares / s.N))
		default:
			out.AppendFloat(s.Squares / s.N)
		}
	}
	return nil
}

type comoments struct {
	X, Y     moments
	Products float64
}

func (c comoments) plus(o comoments) comoments {
	products := c.Products + o.Products
	if c.X.N > 0 && o.X.N > 0 {
		products += (o.X.Mean - c.X.Mean) * (o.Y.Mean - c.Y.Mean) * c.X.N * o.X.N / (c.X.N + o.X.N)
	}
	return comoments{c.X.plus(o.X), c.Y.plus(o.Y), products}
}

type regression struct {
	slotted[comoments]
	name string
}

func (a *regression) update(slots []int32, args []*batch.Vector, from int) error {
	y, x := args[0], args[1]
	for i, slot := range slots {
		if row := from + i; !x.IsNull(row) && !y.IsNull(row) {
			a.states[slot] = a.states[slot].plus(comoments{X: momentsOf(x.Floats[row]), Y: momentsOf(y.Floats[row])})
		}
	}
	return nil
}

func (a *regression) run(p *program) error {
	for _, m := range p.merges {
		a.states[m.dst] = a.states[m.older].plus(a.states[m.newer])
	}
	return nil
}

func (a *regression) finish(slots []int32, out *batch.Vector) error {
	for _, slot := range slots {
		switch s := a.states[slot]; {
		case s.X.Squares == 0 || math.IsNaN(s.Y.Squares) || a.name == "corr" && s.Y.Squares == 0:
			out.AppendNull()
		case a.name == "corr":
			out.AppendFloat(max(-1, min(1, s.Products/(math.Sqrt(s.X.Squares)*math.Sqrt(s.Y.Squares)))))
		case a.name == "regr_slope":
			out.AppendFloat(s.Products / s.X.Squares)
		default:
			out.AppendFloat(s.Y.Mean - s.X.Mean*s.Products/s.X.Squares)
		}
	}
	return nil
}
