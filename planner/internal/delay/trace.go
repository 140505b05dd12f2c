package delay

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
)

// A row is known by its event time, its oldest sample, and when it is there. One of a window that closed has its end as its time.
type row struct {
	time, caused, ready int64
	number              int64
	closed              bool
}

// before reports whether the row is in a window that ends at t.
func (r row) before(t int64) bool { return r.time < t || r.time == t && r.closed }

// A trace has an operator's rows in time order. Those of a relation stand for its firings.
type trace struct {
	rows []row
	// shown has, for each firing, the rows that it reports if nothing aggregates them, and held all those of its window.
	shown, held [][]row
	// left has a window's rows as they leave it. It is nil where each firing takes the place of the last.
	left []row
	// lag is how long after the sensors' clock a watermark is there.
	lag int64
}

// later returns the trace with all in it later by d.
func (t *trace) later(d int64) *trace {
	out := &trace{rows: slices.Clone(t.rows), shown: t.shown, held: t.held, left: slices.Clone(t.left), lag: t.lag + d}
	for i := range out.rows {
		out.rows[i].ready += d
	}
	for i := range out.left {
		out.left[i].ready += d
	}
	return out
}

func (a *analysis) input(from, to *algebra.Node) *trace {
	return a.traces[from].later(int64(a.Latency(from, to)))
}

func (a *analysis) traceOf(n *algebra.Node) *trace { return a.fire(n).later(a.Hints[n].Work) }

func (a *analysis) fire(n *algebra.Node) *trace {
	if len(n.Inputs) == 0 {
		return &trace{rows: a.samples(n)}
	}
	t := a.input(n.Input(), n)
	if copies := a.cycles[n.Input()].copies; copies > a.cycles[n].copies && !n.Input().Relation {
		t.rows = repeated(t.rows, copies)
	}
	switch op := n.Op.(type) {
	case *algebra.Number:
		for i := range t.rows {
			t.rows[i].number = int64(i)
		}
	case *algebra.Filter:
		if turn, of, _ := turnOf(n, op.Cond); !n.Relation {
			t.rows = slices.DeleteFunc(t.rows, func(r row) bool { return r.number%of != turn })
		}
	case *algebra.Distinct:
		if op.Samples() {
			period := a.scale(op.Within)
			t.rows = slices.CompactFunc(t.rows, func(x, y row) bool { return x.time/period == y.time/period })
			// The first period lacks its first sample.
			t.rows = slices.DeleteFunc(t.rows, func(r row) bool { return r.time < period })
		}
	case *algebra.Resample:
		t.rows = resampled(t.rows, a.scale(op.Every.Nanos()))
	case *algebra.Fill:
		t.rows = filled(t.rows, a.scale(op.Window.Slide.Nanos()))
	case *algebra.Over:
		return t.over(a.reachOf(op))
	case *algebra.Apply:
		s := a.strideOf(op)
		t.rows = repeated(t.counted(s.size, s.slide, true).rows, int(s.gives))
	case *algebra.Window:
		return a.window(op, t)
	case *algebra.Aggregate:
		t.shown, t.held, t.left = nil, nil, nil
	case *algebra.Report:
		return t.reported(op.Mode)
	case *algebra.Union, *algebra.Merge, *algebra.Join, *algebra.Transform:
		if !n.RowByRow() {
			return a.combine(n)
		}
	}
	return t
}

func repeated(rows []row, times int) (out []row) {
	for _, r := range rows {
		out = append(out, slices.Repeat([]row{r}, times)...)
	}
	return out
}

// add notes a firing at the time of last, on the rows that it holds.
func (t *trace) add(last row, held, shown []row) {
	// Rows come in order, so the ends of a long window tell all.
	for _, r := range slices.Concat(held[:min(len(held), ends)], held[max(0, len(held)-ends):]) {
		last.caused, last.ready = min(last.caused, r.caused), max(last.ready, r.ready)
	}
	t.rows, t.shown, t.held = append(t.rows, last), append(t.shown, shown), append(t.held, held)
}

const ends = 64

// resampled gives a row at each multiple of every, once the reading at or after it is there.
func resampled(rows []row, every int64) (out []row) {
	for i, r := range rows {
		before := rows[max(0, i-1)]
		for at := (before.time/every + 1) * every; at <= r.time; at += every {
			if out = append(out, row{time: at, caused: before.caused, ready: r.ready}); at == r.time {
				out[len(out)-1].caused = r.caused
			}
		}
	}
	return out
}

// filled adds a row for each empty window, once the next window with rows is there.
func filled(rows []row, slide int64) (out []row) {
	for i, r := range rows {
		before := rows[max(0, i-1)]
		for at := before.time + slide; at < r.time; at += slide {
			out = append(out, row{time: at, caused: before.caused, ready: r.ready, closed: true})
		}
		out = append(out, r)
	}
	return out
}
