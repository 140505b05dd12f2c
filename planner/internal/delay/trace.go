package delay

import (
	"cmp"
	"slices"
	"sort"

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
	// shown has, for each firing, the rows that it reports if nothing aggregates them.
	shown [][]row
	// lag is how long after the sensors' clock a watermark is there.
	lag int64
}

// later returns the trace with all in it later by d.
func (t *trace) later(d int64) *trace {
	out := &trace{rows: slices.Clone(t.rows), shown: t.shown, lag: t.lag + d}
	for i := range out.rows {
		out.rows[i].ready += d
	}
	return out
}

func (a *analysis) input(from, to *algebra.Node) *trace {
	return a.traces[from].later(int64(a.Latency(from, to)))
}

func (a *analysis) traceOf(n *algebra.Node) *trace { return a.fire(n).later(a.Hints[n].Work) }

func (a *analysis) fire(n *algebra.Node) *trace {
	if len(n.Inputs) == 0 {
		t := &trace{}
		for period, at := a.cycles[n].period, a.cycles[n].period; at-period <= a.horizon; at += period {
			t.rows = append(t.rows, row{time: at, caused: at, ready: at})
		}
		return t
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
	case *algebra.Apply:
		s := a.strideOf(op)
		t.rows = repeated(t.counted(s.size, s.slide, true).rows, int(s.gives))
	case *algebra.Window:
		return a.window(op, t)
	case *algebra.Aggregate:
		t.shown = nil
	case *algebra.Report:
		return t.reported()
	case *algebra.Union, *algebra.Merge, *algebra.Join:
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
	t.rows, t.shown = append(t.rows, last), append(t.shown, shown)
}

const ends = 64

// counted fires on every slide-th row, or with full on every slide-th once there are size.
func (t *trace) counted(size, slide int64, full bool) *trace {
	out, first := &trace{lag: t.lag}, slide
	if full {
		first = size
	}
	for to := first; to <= int64(len(t.rows)); to += slide {
		held := t.rows[max(0, to-size):to]
		out.add(t.rows[to-1], held, held)
	}
	return out
}

func (a *analysis) window(w *algebra.Window, t *trace) *trace {
	out := &trace{lag: t.lag}
	firstFrom := func(at int64) int { return sort.Search(len(t.rows), func(i int) bool { return !t.rows[i].before(at) }) }
	switch w.Kind {
	case algebra.RowsWindow:
		out = t.counted(w.Size.Count, max(1, w.Slide.Count), false)
		for i := 0; i < len(out.shown) && !w.ReportsAll(); i++ {
			out.shown[i] = t.rows[i : i+1]
		}
	case algebra.PeriodicWindow:
		size, slide := w.Size.Nanos(), a.scale(w.Slide.Nanos())
		if w.Size == w.Slide {
			size = slide
		}
		for end := slide; end <= a.horizon; end += slide {
			if held := t.rows[firstFrom(end-size):firstFrom(end)]; len(held) > 0 {
				out.add(row{time: end, caused: end, ready: end + t.lag, closed: true}, held, held)
			}
		}
	case algebra.SessionWindow:
		for i, r := range t.rows {
			r.time, r.ready, r.closed = r.time+w.Size.Nanos(), r.ready+w.Size.Nanos(), true
			out.add(r, nil, t.rows[i:i+1])
		}
	default:
		for from, to := 0, 1; to <= len(t.rows); to++ {
			if last := t.rows[to-1]; to == len(t.rows) || t.rows[to].time != last.time {
				oldest := from
				if w.Kind == algebra.RangeWindow {
					oldest = sort.Search(to, func(i int) bool { return t.rows[i].time > last.time-w.Size.Nanos() })
				}
				out.add(last, t.rows[oldest:to], t.rows[from:to])
				from = to
			}
		}
	}
	return out
}

func (t *trace) reported() *trace {
	out := &trace{lag: t.lag}
	if t.shown == nil {
		out.rows = t.rows
	}
	for i, shown := range t.shown {
		for _, r := range shown[:min(len(shown), max(0, mostRows-len(out.rows)))] {
			firing := t.rows[i]
			firing.caused = r.caused
			out.rows = append(out.rows, firing)
		}
	}
	return out
}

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

// combine traces an operator with several inputs.
func (a *analysis) combine(n *algebra.Node) *trace {
	type arrival struct {
		row
		input int
	}
	var all []arrival
	out := &trace{}
	for i, input := range n.Inputs {
		t := a.input(input, n)
		for _, r := range t.rows {
			all = append(all, arrival{r, i})
		}
		out.lag = max(out.lag, t.lag)
	}
	slices.SortStableFunc(all, func(x, y arrival) int { return cmp.Compare(x.time, y.time) })
	join, joins := n.Op.(*algebra.Join)
	_, unites := n.Op.(*algebra.Union)
	newest := make([]*row, len(n.Inputs))
	for i := range all {
		now := all[i].row
		if newest[all[i].input] = &all[i].row; unites {
			out.rows = append(out.rows, now)
			continue
		} else if i+1 < len(all) && all[i+1].time == now.time || slices.Contains(newest, nil) {
			continue
		}
		for _, r := range newest {
			now.caused, now.ready = min(now.caused, r.caused), max(now.ready, r.ready)
		}
		out.rows = append(out.rows, now)
		for k, input := range n.Inputs {
			if !joins || input.Instant || input.Periodic || k == 0 && join.Method == algebra.AsOfJoin {
				newest[k] = nil
			}
		}
	}
	return out
}
