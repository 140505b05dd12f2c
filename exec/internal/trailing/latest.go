package trailing

import (
	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// latest is last of a number, for which each group needs only its newest value.
type latest struct {
	arg *flow.Exprs
	out *batch.Vector
	latestState

	values *batch.Vector
	times  []int64
}

type latestState struct {
	Ints   []int64
	Floats []float64
	Until  []int64 // when each leaves the window
}

// newLatest returns nil for any other aggregate.
func newLatest(call algebra.Call, out *batch.Vector) *latest {
	if call.Function.Name != "last" || call.Distinct || call.Function.NewStates != nil || call.Args[1].Op != algebra.OpEventTime || out.Type.Layout() == batch.BytesLayout {
		return nil
	}
	return &latest{arg: flow.Compile(call.Args[0]), out: out, values: &batch.Vector{}}
}

func (l *latest) read(b *batch.Batch, groups int) error {
	if l.Until = flow.Repeat(l.Until, batch.NoTime, groups-len(l.Until)); l.out.Type == batch.Double {
		l.Floats = state.Cover(l.Floats, groups)
	} else {
		l.Ints = state.Cover(l.Ints, groups)
	}
	values, err := l.arg.Eval(b)
	if err == nil {
		l.values, l.times = values[0], b.Time
	}
	return err
}

// run takes the batch's rows, and between them gives each of a.results.
func (l *latest) run(a *trailing) {
	if l.out.Resize(len(a.results)); l.out.Type == batch.Double {
		follow(l, a, l.values.Floats, l.Floats, l.out.Floats)
	} else {
		follow(l, a, l.values.Ints, l.Ints, l.out.Ints)
	}
}

func follow[V int64 | float64](l *latest, a *trailing, values, newest, results []V) {
	row := 0
	for k, upTo := range a.upTo {
		for ; row < int(upTo); row++ {
			if id := a.ids[row]; !l.values.IsNull(row) {
				newest[id], l.Until[id] = values[row], algebra.AddTime(l.times[row], a.length)
			}
		}
		if k == len(results) {
			break
		}
		if results[k] = newest[a.results[k]]; l.Until[a.results[k]] <= a.rows.Time[k] {
			l.out.SetNull(k)
		}
	}
}

func (l *latest) size() int {
	return state.SizeOf(l.Ints) + state.SizeOf(l.Floats) + state.SizeOf(l.Until)
}
