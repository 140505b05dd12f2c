package delay

import (
	"fmt"
	"sort"
	"time"

	"github.com/moteql/moteql/internal/algebra"
)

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
	switch w.Kind {
	case algebra.RowsWindow:
		return t.byRows(w)
	case algebra.PeriodicWindow:
		size, slide := a.extent(w)
		return t.periodic(size, slide, a.until)
	case algebra.SessionWindow:
		out := t.sessions(w.Size.Nanos(), a.until)
		if len(out.rows) == 0 {
			a.err = fmt.Errorf("rows never pause for %s, so the session never closes and there is no steady state\n"+
				"hint: make the gap no longer than the sampling period, or use a window of time", time.Duration(w.Size.Nanos()))
		}
		return out
	}
	out := &trace{lag: t.lag}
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
	if w.Kind == algebra.RangeWindow || w.Kind == algebra.NowWindow {
		for _, r := range t.rows {
			out.leave(r, r.time+w.Size.Nanos(), false)
		}
	}
	return out
}

// leave notes that a row leaves its window when the watermark comes to a time.
func (t *trace) leave(r row, at int64, closed bool) {
	t.left = append(t.left, row{time: at, caused: r.caused, ready: max(r.ready, at+t.lag), closed: closed})
}

func (t *trace) byRows(w *algebra.Window) *trace {
	size, slide := w.Size.Count, max(1, w.Slide.Count)
	out := t.counted(size, slide, false)
	for i := 0; i < len(out.shown) && !w.ReportsAll(); i++ {
		out.shown[i] = t.rows[i : i+1]
	}
	for i, r := range t.rows {
		if firing := (int64(i) + size) / slide; firing < int64(len(out.rows)) {
			out.left = append(out.left, out.rows[firing])
			out.left[i].caused = r.caused
		}
	}
	return out
}

func (t *trace) periodic(size, slide, until int64) *trace {
	out := &trace{lag: t.lag}
	firstFrom := func(at int64) int { return sort.Search(len(t.rows), func(i int) bool { return !t.rows[i].before(at) }) }
	for end := slide; end <= until; end += slide {
		from := firstFrom(end - size)
		held := t.rows[from:firstFrom(end)]
		if len(held) > 0 {
			out.add(row{time: end, caused: end, ready: end + t.lag, closed: true}, held, held)
		}
		for _, r := range held[:min(len(held), firstFrom(end+slide-size)-from)] {
			out.leave(r, end+slide, true)
		}
	}
	return out
}

// sessions fires a gap after each row that no other follows within it. All rows up to until are known.
func (t *trace) sessions(gap, until int64) *trace {
	out, from := &trace{lag: t.lag}, 0
	for i, r := range t.rows {
		end := algebra.AddTime(r.time, gap)
		if i+1 < len(t.rows) && t.rows[i+1].time < end || i+1 == len(t.rows) && end > until {
			continue
		}
		held := t.rows[from : i+1]
		out.add(row{time: end, caused: end, ready: end + t.lag, closed: true}, held, held)
		for _, r := range held {
			out.leave(r, end, true)
		}
		from = i + 1
	}
	return out
}

func (t *trace) reported(mode algebra.ReportMode) *trace {
	out, all := &trace{lag: t.lag}, t.shown
	switch {
	case mode == algebra.DStream && t.left != nil:
		out.rows = t.left
		return out
	case mode == algebra.DStream:
		for i := 1; i < len(t.rows); i++ {
			out.rows = append(out.rows, t.rows[i])
			out.rows[i-1].caused = t.rows[i-1].caused
		}
		return out
	case mode == algebra.RStream && t.held != nil:
		all = t.held
	case all == nil:
		out.rows = t.rows
	}
	for i, shown := range all {
		for _, r := range shown[:min(len(shown), max(0, mostRows-len(out.rows)))] {
			firing := t.rows[i]
			firing.caused = r.caused
			out.rows = append(out.rows, firing)
		}
	}
	return out
}
