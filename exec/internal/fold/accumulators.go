package fold

import (
	"slices"
	"strings"

	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// newAccumulator returns the accumulator for a call, and whether it follows edits.
func newAccumulator(call algebra.Call) (accumulator, bool) {
	if call.Function.NewStates != nil {
		return &user{states: call.Function.NewStates()}, false
	}
	if len(call.Args) == 0 {
		return &count{}, false
	}
	switch call.Args[0].Type.Layout() {
	case batch.IntLayout:
		return accumulatorOf[int64](call)
	case batch.FloatLayout:
		return accumulatorOf[float64](call)
	default:
		return accumulatorOf[string](call)
	}
}

func accumulatorOf[V value](call algebra.Call) (accumulator, bool) {
	name := call.Function.Name
	if call.Distinct {
		return &distinct[V]{bags: bags[V]{results: batch.NewVector(call.Field.Type)}, name: name}, true
	}
	switch name {
	case "count":
		return &count{}, false
	case "sum", "avg":
		if call.Args[0].Type == batch.Double {
			return &floatSum{mean: name == "avg"}, false
		}
		return &intSum{mean: name == "avg"}, false
	case "min", "bool_and", "max", "bool_or":
		greatest := name == "max" || name == "bool_or"
		return &extreme[V]{greatest: greatest}, false
	case "first", "first_value", "last", "last_value":
		last := strings.HasPrefix(name, "last")
		return &pick[V, int64]{greatest: last, latest: last, nulls: call.Function.Kind == algebra.OverKind && !call.IgnoreNulls}, false
	case "arg_min", "arg_max":
		return pickBy[V](call.Args[1].Type, name == "arg_max"), false
	case "stddev", "stddev_pop", "variance", "var_pop":
		return &spread{root: strings.HasPrefix(name, "stddev"), sample: !strings.HasSuffix(name, "_pop")}, false
	case "corr", "regr_slope", "regr_intercept":
		return &regression{name: name}, false
	case "area":
		return &area{}, false
	case "median":
		return quantileOf(call.Args[0].Type, 0.5), true
	case "quantile":
		return quantileOf(call.Args[0].Type, call.Args[1].Value.Float), true
	}
	panic("fold: no accumulator for " + name)
}

func quantileOf(t batch.Type, q float64) accumulator {
	if t == batch.Double {
		return &quantile[float64]{bags: bags[float64]{results: batch.NewVector(t)}, q: q}
	}
	return &quantile[int64]{bags: bags[int64]{results: batch.NewVector(t)}, q: q}
}

// slotted is what accumulators with one S in each slot share. The zero S is empty.
type slotted[S any] struct{ states []S }

func (s *slotted[S]) prepare(n int, empty []int32) {
	s.states = state.Cover(s.states, n)
	var zero S
	for _, slot := range empty {
		s.states[slot] = zero
	}
}

func (s *slotted[S]) state(c *state.Codec) { state.Keep(c, &s.states) }

func (s *slotted[S]) size() int { return state.SizeOf(s.states) }

// value is a value of any of the three layouts.
type value interface{ int64 | float64 | string }

// reader gives a vector's values as a slice.
type reader[V value] struct {
	texts []string
	// The texts read, for an estimate of the memory under the ones kept.
	count, bytes int
}

// read returns n values of v, starting at from. Texts are good only until v
// changes.
func (r *reader[V]) read(v *batch.Vector, from, n int) (values []V) {
	switch out := any(&values).(type) {
	case *[]int64:
		*out = v.Ints[from : from+n]
	case *[]float64:
		*out = v.Floats[from : from+n]
	case *[]string:
		r.texts = r.texts[:0]
		for i := from; i < from+n; i++ {
			r.texts = append(r.texts, v.View(i))
		}
		r.count, r.bytes = r.count+n, r.bytes+int(v.Offsets[from+n]-v.Offsets[from])
		*out = r.texts
	}
	return values
}

func (r *reader[V]) meanBytes() int { return r.bytes / max(1, r.count) }

// own makes a value that read returned safe to keep.
func own[V value](x *V) {
	if text, ok := any(x).(*string); ok {
		*text = strings.Clone(*text)
	}
}

// filler appends values to a vector in bulk.
type filler[V value] struct{ texts []string }

// room returns n values to set, and the row of the first. They are in out after commit.
func (f *filler[V]) room(out *batch.Vector, n int) (values []V, base int) {
	base = out.Len()
	switch to := any(&values).(type) {
	case *[]int64:
		out.Ints = slices.Grow(out.Ints, n)[:base+n]
		*to = out.Ints[base:]
	case *[]float64:
		out.Floats = slices.Grow(out.Floats, n)[:base+n]
		*to = out.Floats[base:]
	case *[]string:
		f.texts = batch.Sized(f.texts, n)
		*to = f.texts
	}
	return values, base
}

func (f *filler[V]) commit(out *batch.Vector) {
	for _, text := range f.texts {
		out.AppendString(text)
	}
}
