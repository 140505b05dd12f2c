package delay

import (
	"math"
	"slices"
	"sort"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// A reach is how far an OVER function looks from its row: in rows, or with timed in nanoseconds.
type reach struct {
	back, ahead int64
	timed       bool
}

func (a *analysis) reachOf(op *algebra.Over) reach {
	f, args := op.Call.Function, op.Call.Args
	lag, lead := f.Name == "lag", f.Name == "lead"
	switch {
	case (lag || lead) && (len(args) < 2 || args[1].Op == algebra.OpConst):
		offset := int64(1)
		if len(args) > 1 {
			offset = args[1].Value.Int
		}
		if lag {
			offset = -offset
		}
		return reach{back: max(0, -offset), ahead: max(0, offset)}
	case f.TakesFrame() && (!op.Frame.Range || len(op.OrderBy) > 0 && op.OrderBy[0].Expr.Type == batch.Timestamp):
		if !op.Frame.Start.Valid {
			a.note("of a frame without a start, the rows before a result's own are not taken to cause it")
		}
		return reach{max(0, -op.Frame.Start.Int), max(0, op.Frame.End.Int), op.Frame.Range}
	}
	a.note("%s is taken to need no row but its own", f.Name)
	return reach{}
}

// span returns a time in which there are at least so many rows.
func (c cycle) span(rows int64) int64 {
	return int64(min(1e18, math.Ceil(float64(rows)/c.count)*float64(c.period)))
}

func (a *analysis) overCycle(op *algebra.Over, c cycle) (cycle, error) {
	if op.Hold == algebra.HoldAll || op.Call.Function.TakesFrame() && !op.Frame.End.Valid {
		return c, errNeverSteady("a function OVER the whole input")
	}
	r := a.reachOf(op)
	if !r.timed && r != (reach{}) {
		c = c.counting(1, 1, len(op.PartitionBy) > 0)
		r.back, r.ahead = c.span(r.back), c.span(r.ahead)
	}
	c.warmUp, a.ahead = algebra.AddTime(c.warmUp, r.back), algebra.AddTime(a.ahead, r.ahead)
	return c, nil
}

// over has each row wait for the last one that it looks at. The watermark waits with it.
func (t *trace) over(r reach) *trace {
	out := &trace{rows: slices.Clone(t.rows), lag: t.lag}
	for i, own := range t.rows {
		first, last := max(0, int64(i)-r.back), min(int64(len(t.rows)-1), int64(i)+r.ahead)
		until := t.rows[last].time
		if r.timed {
			first = int64(sort.Search(i, func(k int) bool { return t.rows[k].time >= own.time-r.back }))
			last, until = int64(i), own.time+r.ahead
		}
		out.rows[i].caused = min(own.caused, t.rows[first].caused)
		if r.ahead > 0 {
			out.rows[i].ready, out.lag = max(own.ready, t.rows[last].ready, until+t.lag), max(out.lag, t.lag+until-own.time)
		}
	}
	return out
}
