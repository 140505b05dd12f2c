package delay

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
)

// thin finds the operators whose rows all end in aggregates over windows of time. Only a window's
// first and last rows matter there, so a day of fast samples need not be traced. Each gets those windows.
func (a *analysis) thin() {
	a.thinned = map[*algebra.Node][]*algebra.Window{}
	for _, n := range slices.Backward(a.operators) {
		if windows := a.windowsOver(n); windows != nil && a.keepsRows(n) {
			a.thinned[n] = windows
		}
	}
	// An operator saves nothing unless its scans do.
	for _, n := range a.operators {
		if slices.ContainsFunc(n.Inputs, func(input *algebra.Node) bool { return a.cycles[input].period > 0 && a.thinned[input] == nil }) {
			delete(a.thinned, n)
		}
	}
}

func (a *analysis) windowsOver(n *algebra.Node) (windows []*algebra.Window) {
	for _, reader := range a.readers(n) {
		w, ok := reader.Op.(*algebra.Window)
		switch {
		case ok && w.Kind == algebra.PeriodicWindow && a.aggregated(reader):
			windows = append(windows, w)
		case a.thinned[reader] != nil:
			windows = append(windows, a.thinned[reader]...)
		default:
			return nil
		}
	}
	return windows
}

func (a *analysis) readers(n *algebra.Node) []*algebra.Node {
	return slices.DeleteFunc(slices.Clone(a.operators), func(other *algebra.Node) bool { return !slices.Contains(other.Inputs, n) })
}

func (a *analysis) aggregated(relation *algebra.Node) bool {
	return !slices.ContainsFunc(a.readers(relation), func(reader *algebra.Node) bool {
		_, aggregates := reader.Op.(*algebra.Aggregate)
		_, looksBack := reader.Op.(*algebra.Previous)
		return !aggregates && (!reader.RowByRow() && !looksBack || !a.aggregated(reader))
	})
}

// keepsRows reports whether an operator's trace has each row of its input, whichever others there are.
func (a *analysis) keepsRows(n *algebra.Node) bool {
	switch op := n.Op.(type) {
	case *algebra.Scan, *algebra.Union, *algebra.Previous, *algebra.Transform:
		return true
	case *algebra.Filter:
		_, of, _ := turnOf(n, op.Cond)
		return of == 1
	case *algebra.Apply:
		s := a.strideOf(op)
		return s.size == 1 && s.gives == 1
	case *algebra.Distinct:
		in := a.cycles[n.Input()]
		return !op.Samples() || in.count == 1 && in.period == a.scale(op.Within)
	}
	return n.RowByRow()
}

// extent returns the size and slide of a window of time, as they are traced.
func (a *analysis) extent(w *algebra.Window) (size, slide int64) {
	if size, slide = w.Size.Nanos(), a.scale(w.Slide.Nanos()); w.Size == w.Slide {
		size = slide
	}
	return size, slide
}

// edgeRows returns how many samples of a thinned operator are traced up to a time.
func (a *analysis) edgeRows(n *algebra.Node, until float64) (rows float64) {
	for _, w := range a.thinned[n] {
		_, slide := a.extent(w)
		rows += 2 * until / float64(slide)
	}
	return rows
}

// samples returns a scan's rows: all of them, or the first and last of each window.
func (a *analysis) samples(n *algebra.Node) (rows []row) {
	var times []int64
	period := a.cycles[n].period
	if a.thinned[n] == nil || a.edgeRows(n, float64(a.until)) > float64(a.until/period) {
		for at := period; at-period <= a.until; at += period {
			times = append(times, at)
		}
	} else {
		for _, w := range a.thinned[n] {
			size, slide := a.extent(w)
			for end := slide; end <= a.until; end += slide {
				times = append(times, max(1, (end-size+period-1)/period)*period, max(1, (end-1)/period)*period)
			}
		}
		slices.Sort(times)
	}
	for _, at := range slices.Compact(times) {
		rows = append(rows, row{time: at, caused: at, ready: at})
	}
	return rows
}
