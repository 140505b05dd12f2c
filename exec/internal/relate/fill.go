package relate

import (
	"fmt"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// maxFilled bounds the rows for one gap, so that one reading from a clock that
// was never set does not bring a query to its knees.
const maxFilled = 10_000_000

// fill adds the rows of a gap when the row after it comes, or the input ends.
type fill struct {
	out      flow.Out
	spec     *algebra.Fill
	schedule *algebra.Schedule
	keys     *flow.Keyer
	fillState
	rows *batch.Batch
}

type fillState struct {
	Last    []state.Column // by key: the aggregates of its latest window
	Windows []lastWindow
}

type lastWindow struct {
	Number int64
	Set    bool
}

// NewFill returns the operator for a Fill node.
func NewFill(n *algebra.Node, spec *algebra.Fill, out flow.Out) (flow.Operator, error) {
	schedule, err := algebra.NewSchedule(spec.Window)
	f := &fill{
		out: out, spec: spec, schedule: schedule,
		keys: flow.NewKeyer(algebra.Columns(n.Schema[:spec.Keys])), rows: batch.New(n.Schema.Types()),
	}
	f.Last = state.NewStore(n.Schema[spec.Keys : spec.Keys+len(spec.Columns)].Types()).Columns
	return f, err
}

func (f *fill) Push(_ int, b *batch.Batch) error {
	ids, err := f.keys.Number(b)
	if err != nil {
		return err
	}
	f.Windows = state.Cover(f.Windows, f.keys.Bound())
	for row, id := range ids {
		window := f.schedule.EndingAfter(b.Time[row])
		if err := f.bridge(id, window, b, row); err != nil {
			return err
		}
		f.Windows[id] = lastWindow{window, true}
		for i := range f.Last {
			f.Last[i].Put(id, b.Cols[f.spec.Keys+i], row)
		}
		f.rows.AppendRange(b, row, row+1)
	}
	if err := f.flush(); err != nil || f.spec.Keys > 0 || b.N == 0 {
		return err
	}
	// A gap's rows are still to come when the input's time has passed them, so time goes by the last row.
	return f.out.Advance(b.Time[b.N-1] + 1)
}

func (f *fill) Advance(_ int, t int64) error {
	if t != batch.EndOfTime {
		return nil
	}
	if f.spec.Keys == 0 {
		// Without GROUP BY there is a group even if there are no rows.
		f.keys.Intern(nil, nil, 1)
		f.Windows = state.Cover(f.Windows, f.keys.Bound())
	}
	for id := 1; id < len(f.Windows) && f.spec.To != batch.NoTime; id++ {
		if err := f.bridge(int32(id), f.schedule.StartingAfter(f.spec.To), nil, 0); err != nil {
			return err
		}
	}
	if err := f.flush(); err != nil {
		return err
	}
	return f.out.Advance(t)
}

// bridge fills a group's windows before the one numbered until, whose row, if any, is in next.
func (f *fill) bridge(id int32, until int64, next *batch.Batch, row int) error {
	last, from := f.Windows[id], until
	if last.Set {
		from = last.Number + 1
	} else if f.spec.From != batch.NoTime {
		from = f.schedule.EndingAfter(f.spec.From)
	}
	if from >= until {
		return nil
	}
	if uint64(until-from) > maxFilled {
		return fmt.Errorf("FILL would make %d rows for one gap, and the limit is %d\n"+
			"hint: use a longer window, or narrow the time range in WHERE", uint64(until-from), maxFilled)
	}
	since, span := f.schedule.End(last.Number), f.schedule.End(until)-f.schedule.End(last.Number)
	for k := from; k < until; k++ {
		end := f.schedule.End(k)
		g := gap{before: id, after: next, row: row, share: float64(end-since) / float64(span)}
		if next == nil {
			span = end - since
		}
		if !last.Set || f.spec.MaxGap > 0 && span > f.spec.MaxGap {
			g.before = 0
		}
		for i := range f.spec.Keys {
			f.keys.Values.Columns[i].AppendTo(f.rows.Cols[i], id)
		}
		for i := range f.spec.Columns {
			f.appendFilled(i, g)
		}
		stamp(f.rows, &batch.Firing{Time: end - 1, Start: f.schedule.Start(k), End: end}, 1)
		if f.rows.N++; f.rows.N >= f.out.BatchRows {
			if err := f.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// gap places an empty window between its neighbours.
type gap struct {
	before int32 // a slot of Last, or 0 for nothing to fill from
	after  *batch.Batch
	row    int
	share  float64
}

func (f *fill) appendFilled(i int, g gap) {
	out, last := f.rows.Cols[f.spec.Keys+i], &f.Last[i]
	switch column := f.spec.Columns[i]; {
	case column.Method == algebra.FillValue:
		out.AppendValue(column.Value)
	case column.Method == algebra.FillPrevious:
		last.AppendTo(out, g.before)
	case !last.Present[g.before] || g.after == nil || g.after.Cols[f.spec.Keys+i].IsNull(g.row):
		out.AppendNull()
	default:
		from, to := last.Floats[g.before], g.after.Cols[f.spec.Keys+i].Floats[g.row]
		out.AppendFloat(from + (to-from)*g.share)
	}
}

func (f *fill) flush() error {
	defer f.rows.Reset()
	return f.out.Push(f.rows)
}

func (f *fill) State(c *state.Codec) {
	state.Keep(c, &f.keys.Keys)
	state.Keep(c, &f.fillState)
}

func (f *fill) Size() int {
	size := f.keys.Size() + state.SizeOf(f.Windows)
	for i := range f.Last {
		size += f.Last[i].Size()
	}
	return size
}
