package relate

import (
	"fmt"
	"math"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// resample gives the rows up to a reading once its instant is over, since until then another may replace it.
type resample struct {
	out   flow.Out
	spec  *algebra.Resample
	grid  *algebra.Grid
	width int // the number of DOUBLE columns
	keys  *flow.Keyer
	resampleState
	rows    *batch.Batch
	rowKeys []int32
}

type resampleState struct {
	Now    int64
	Fresh  []int32 // the keys with a reading at Now, in the order in which they came
	Series []series
	// By key, then by column, with NaN for NULL: the last reading before Now, and that at Now.
	Before, Latest []float64
}

type series struct {
	Fresh, Begun bool
	Since        int64 // the time of Before
	Next, NextAt int64 // the number and time of the next multiple to give
}

// NewResample returns the operator for a Resample node.
func NewResample(n *algebra.Node, spec *algebra.Resample, out flow.Out) (flow.Operator, error) {
	grid, err := algebra.NewGrid(spec.Every, spec.Zone)
	return &resample{
		out: out, spec: spec, grid: grid, width: len(n.Schema) - spec.Keys, resampleState: resampleState{Now: batch.NoTime},
		keys: flow.NewKeyer(algebra.Columns(n.Schema[:spec.Keys])), rows: batch.New(n.Schema.Types()),
	}, err
}

func (r *resample) Push(_ int, b *batch.Batch) error {
	ids, err := r.keys.Number(b)
	if err != nil {
		return err
	}
	bound := r.keys.Bound()
	r.Series, r.Before, r.Latest = state.Cover(r.Series, bound), state.Cover(r.Before, bound*r.width), state.Cover(r.Latest, bound*r.width)
	for row, id := range ids {
		t := b.Time[row]
		if r.spec.Closed {
			t++
		}
		if err := r.reach(t); err != nil {
			return err
		}
		if s := &r.Series[id]; !s.Fresh {
			s.Fresh, r.Fresh = true, append(r.Fresh, id)
		}
		latest := r.Latest[int(id)*r.width:]
		for i, v := range b.Cols[r.spec.Keys:] {
			if latest[i] = v.Floats[row]; v.IsNull(row) {
				latest[i] = math.NaN()
			}
		}
	}
	return r.Advance(0, r.Now)
}

func (r *resample) Advance(_ int, t int64) error {
	if err := r.reach(t); err != nil {
		return err
	}
	if err := r.flush(); err != nil {
		return err
	}
	// Only without keys is the output ordered. The one series then has the last number.
	if n := len(r.Series); t != batch.EndOfTime && n > 0 && r.Series[n-1].Begun {
		t = min(t, r.Series[n-1].NextAt)
	}
	return r.out.Advance(t)
}

// reach ends the instant Now, if t is after it.
func (r *resample) reach(t int64) error {
	if t <= r.Now {
		return nil
	}
	for _, id := range r.Fresh {
		if err := r.bridge(id); err != nil {
			return err
		}
	}
	r.Now, r.Fresh = t, r.Fresh[:0]
	return nil
}

// bridge gives a key's rows after its reading before Now, up to Now.
func (r *resample) bridge(id int32) error {
	s := &r.Series[id]
	before, latest := r.Before[int(id)*r.width:][:r.width], r.Latest[int(id)*r.width:][:r.width]
	if !s.Begun {
		s.Begun, s.Next = true, r.grid.Index(r.Now-1)+1
		s.NextAt = r.grid.At(s.Next)
	}
	if s.NextAt <= r.Now {
		if n := uint64(r.grid.Index(r.Now)-s.Next) + 1; n > maxFilled {
			return fmt.Errorf("the Resample operator would make %d rows for one gap, and the limit is %d\n"+
				"hint: give every a longer time, or filter out readings with a stray time", n, maxFilled)
		}
	}
	for ; s.NextAt <= r.Now; s.Next, s.NextAt = s.Next+1, r.grid.At(s.Next+1) {
		share := float64(uint64(s.NextAt-s.Since)) / float64(uint64(r.Now-s.Since))
		for i, out := range r.rows.Cols[r.spec.Keys:] {
			switch {
			case s.NextAt == r.Now:
				out.AppendFloat(latest[i])
			case r.spec.Method == algebra.FillPrevious:
				out.AppendFloat(before[i])
			default:
				out.AppendFloat(before[i] + (latest[i]-before[i])*share)
			}
		}
		r.rows.Time, r.rowKeys = append(r.rows.Time, s.NextAt), append(r.rowKeys, id)
		if len(r.rowKeys) >= r.out.BatchRows {
			if err := r.flush(); err != nil {
				return err
			}
		}
	}
	s.Fresh, s.Since = false, r.Now
	copy(before, latest)
	return nil
}

func (r *resample) flush() error {
	r.keys.Values.Gather(r.rows.Cols, r.rowKeys)
	r.rows.N, r.rowKeys = len(r.rowKeys), r.rowKeys[:0]
	defer r.rows.Reset()
	return r.out.Push(r.rows)
}

func (r *resample) State(c *state.Codec) {
	state.Keep(c, &r.keys.Keys)
	state.Keep(c, &r.resampleState)
}

func (r *resample) Size() int {
	return r.keys.Size() + state.SizeOf(r.Fresh) + state.SizeOf(r.Series) + state.SizeOf(r.Before) + state.SizeOf(r.Latest)
}
