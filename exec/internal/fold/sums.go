package fold

import (
	"errors"
	"math"
	"math/bits"

	"github.com/moteql/moteql/internal/batch"
)

type count struct{ slotted[int64] }

func (a *count) update(slots []int32, args []*batch.Vector, from int) error {
	states := a.states
	if len(args) == 0 || !args[0].MayHaveNulls() {
		for _, slot := range slots {
			states[slot]++
		}
		return nil
	}
	for i, slot := range slots {
		if !args[0].IsNull(from + i) {
			states[slot]++
		}
	}
	return nil
}

func (a *count) run(p *program) error {
	states := a.states
	for _, m := range p.merges {
		states[m.dst] = states[m.older] + states[m.newer]
	}
	return nil
}

func (a *count) finish(slots []int32, out *batch.Vector) error {
	out.Ints = batch.Gather(out.Ints, a.states, slots)
	return nil
}

type floatTotal struct {
	Sum float64
	N   int64
}

type floatSum struct {
	slotted[floatTotal]
	mean bool
}

func (a *floatSum) update(slots []int32, args []*batch.Vector, from int) error {
	v, states := args[0], a.states
	for i, x := range v.Floats[from : from+len(slots)] {
		if !v.IsNull(from + i) {
			s := &states[slots[i]]
			s.Sum += x
			s.N++
		}
	}
	return nil
}

func (a *floatSum) run(p *program) error {
	states := a.states
	for _, m := range p.merges {
		older, newer := states[m.older], states[m.newer]
		states[m.dst] = floatTotal{older.Sum + newer.Sum, older.N + newer.N}
	}
	return nil
}

func (a *floatSum) finish(slots []int32, out *batch.Vector) error {
	values, base := new(filler[float64]).room(out, len(slots))
	for i, slot := range slots {
		if values[i] = a.states[slot].result(a.mean); values[i] != values[i] {
			values[i] = 0
			out.SetNull(base + i)
		}
	}
	return nil
}

func (t floatTotal) result(mean bool) float64 {
	switch {
	case t.N == 0:
		return math.NaN()
	case mean:
		return t.Sum / float64(t.N)
	}
	return t.Sum
}

// intTotal sums in 128 bits, so that only a result can overflow, never the way to it.
type intTotal struct {
	Low     uint64
	High, N int64
}

func totalOf(x int64) intTotal { return intTotal{uint64(x), x >> 63, 1} }

func (t intTotal) plus(o intTotal) intTotal {
	low, carry := bits.Add64(t.Low, o.Low, 0)
	return intTotal{low, t.High + o.High + int64(carry), t.N + o.N}
}

func (t intTotal) appendTo(out *batch.Vector, mean bool) error {
	fits := t.High == int64(t.Low)>>63
	switch {
	case t.N == 0:
		out.AppendNull()
	case !mean && !fits:
		return errors.New("the total overflows 64 bits\nhint: sum(CAST(x AS DOUBLE)) gives it approximately")
	case !mean:
		out.Ints = append(out.Ints, int64(t.Low))
	case out.Type == batch.Double && fits:
		out.AppendFloat(float64(int64(t.Low)) / float64(t.N))
	case out.Type == batch.Double:
		out.AppendFloat((math.Ldexp(float64(t.High), 64) + float64(t.Low)) / float64(t.N))
	default:
		// Adding 2⁶³ to each value makes the sum unsigned, and the quotient fit.
		shifted := t.plus(intTotal{Low: uint64(t.N) << 63, High: t.N >> 1})
		quotient, _ := bits.Div64(uint64(shifted.High), shifted.Low, uint64(t.N))
		out.Ints = append(out.Ints, int64(quotient^1<<63))
	}
	return nil
}

type intSum struct {
	slotted[intTotal]
	mean bool
}

func (a *intSum) update(slots []int32, args []*batch.Vector, from int) error {
	v, states := args[0], a.states
	for i, x := range v.Ints[from : from+len(slots)] {
		if !v.IsNull(from + i) {
			s := &states[slots[i]]
			*s = s.plus(totalOf(x))
		}
	}
	return nil
}

func (a *intSum) run(p *program) error {
	for _, m := range p.merges {
		a.states[m.dst] = a.states[m.older].plus(a.states[m.newer])
	}
	return nil
}

func (a *intSum) finish(slots []int32, out *batch.Vector) error {
	for _, slot := range slots {
		if err := a.states[slot].appendTo(out, a.mean); err != nil {
			return err
		}
	}
	return nil
}

// steps is a run of readings, each of which holds until the next.
type steps struct {
	Area, Last   float64
	Since, Until int64
	Set          bool
}

func (s steps) then(o steps) steps {
	switch {
	case !s.Set:
		return o
	case !o.Set:
		return s
	case o.Since > s.Until: // an infinite value that holds for no time adds nothing
		s.Area += s.Last * (float64(uint64(o.Since-s.Until)) / 1e9)
	}
	return steps{s.Area + o.Area, o.Last, s.Since, o.Until, true}
}

type area struct{ slotted[steps] }

func (a *area) update(slots []int32, args []*batch.Vector, from int) error {
	for i, slot := range slots {
		if row := from + i; !args[0].IsNull(row) {
			t := args[1].Ints[row]
			a.states[slot] = a.states[slot].then(steps{0, args[0].Floats[row], t, t, true})
		}
	}
	return nil
}

func (a *area) run(p *program) error {
	for _, m := range p.merges {
		a.states[m.dst] = a.states[m.older].then(a.states[m.newer])
	}
	return nil
}

func (a *area) finish(slots []int32, out *batch.Vector) error {
	for _, slot := range slots {
		if s := a.states[slot]; s.Set {
			out.AppendFloat(s.Area)
		} else {
			out.AppendNull()
		}
	}
	return nil
}
