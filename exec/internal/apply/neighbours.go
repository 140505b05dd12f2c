package apply

import (
	"math"

	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/batch"
)

// memory is the state of a kernel that holds one value for each key.
type memory struct {
	held  []held
	given []int32
}

type held struct {
	Value float64
	Set   bool
}

func (m *memory) state(c *state.Codec) { state.Keep(c, &m.held) }

func (m *memory) size() int { return state.SizeOf(m.held) }

// set sets a row of out, to NULL for NaN.
func set(out *batch.Vector, row int32, y float64) {
	if out.Floats[row] = y; math.IsNaN(y) {
		out.SetNull(int(row))
	}
}

// ratio holds the first of a pair.
type ratio struct{ memory }

func (k *ratio) run(in *input, out *batch.Vector) []int32 {
	k.held = state.Cover(k.held, in.bound)
	xs := in.values.Floats
	if k.given = k.given[:0]; in.plain() && len(xs) > 0 {
		k.given = k.runPlain(xs, out)
		return k.given
	}
	for _, row := range in.rows {
		first := &k.held[in.keys[row]]
		if first.Set {
			set(out, row, divide(first.Value, xs[row]))
			k.given = append(k.given, row)
		}
		*first = held{xs[row], !first.Set}
	}
	return k.given
}

func (k *ratio) runPlain(xs []float64, out *batch.Vector) []int32 {
	first, given, second := &k.held[0], k.given, int32(1)
	if first.Set {
		set(out, 0, divide(first.Value, xs[0]))
		given, second = append(given, 0), 2
	}
	for ; int(second) < len(xs); second += 2 {
		set(out, second, divide(xs[second-1], xs[second]))
		given = append(given, second)
	}
	*first = held{xs[len(xs)-1], int(second) == len(xs)}
	return given
}

func divide(a, b float64) float64 {
	if b == 0 {
		return math.NaN()
	}
	return a / b
}

// delta holds the last value taken.
type delta struct{ memory }

func (k *delta) run(in *input, out *batch.Vector) []int32 {
	k.held, k.given = state.Cover(k.held, in.bound), k.given[:0]
	for _, row := range in.rows {
		last, x := &k.held[in.keys[row]], in.values.Floats[row]
		if last.Set {
			set(out, row, x-last.Value)
			k.given = append(k.given, row)
		}
		*last = held{x, true}
	}
	return k.given
}

// deadband holds the last value given.
type deadband struct {
	memory
	band float64
}

func (k *deadband) run(in *input, out *batch.Vector) []int32 {
	k.held, k.given = state.Cover(k.held, in.bound), k.given[:0]
	for _, row := range in.rows {
		last, x := &k.held[in.keys[row]], in.values.Floats[row]
		if !last.Set || math.Abs(x-last.Value) > k.band {
			*last, out.Floats[row] = held{x, true}, x
			k.given = append(k.given, row)
		}
	}
	return k.given
}
