package window

import (
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// periodic is a SLIDE or TUMBLING time window. Time is cut into panes at every
// window's start and end, so that a row is taken in once however many windows hold it.
type periodic struct {
	emitter
	schedule *algebra.Schedule
	onChange bool
	periodicState
}

type periodicState struct {
	Panes   state.Deque[stay[int64]] // Until is the first window that does not hold the pane
	PaneEnd int64                    // of the newest pane
	Next    int64                    // the window that fires next, while there are panes
	NextEnd int64
	Seen    int // how many of the panes a firing has seen
}

func (w *periodic) Push(_ int, b *batch.Batch) error {
	panes := w.begin(b)
	for row := 0; row < b.N; {
		if t := b.Time[row]; w.Panes.Len() == 0 || t >= w.PaneEnd {
			if err := w.pass(t, row); err != nil {
				return err
			}
			w.open(t)
		}
		for pane := w.Panes.Back().Pane; row < b.N && b.Time[row] < w.PaneEnd; row++ {
			panes[row] = pane
		}
	}
	return w.end()
}

func (w *periodic) open(t int64) {
	w.turnTo(w.schedule.EndingAfter(t))
	until := w.schedule.StartingAfter(t)
	w.Panes.Push(stay[int64]{until, w.log.Numbers.Take()})
	w.PaneEnd = w.NextEnd
	// A start that is not after t has run into the end of time.
	if start := w.schedule.Start(until); start > t {
		w.PaneEnd = min(w.PaneEnd, start)
	}
}

func (w *periodic) turnTo(k int64) { w.Next, w.NextEnd = k, w.schedule.End(k) }

// pass fires the windows that end by t, up to the first empty one.
func (w *periodic) pass(t int64, row int) error {
	for w.Panes.Len() > 0 && w.NextEnd <= t {
		changed := false
		for w.Panes.Len() > 0 && w.Panes.Front().Until <= w.Next {
			w.log.Delete(w.Panes.Pop().Pane)
			if w.Seen > 0 {
				w.Seen, changed = w.Seen-1, true
			}
		}
		changed = changed || w.Panes.Len() > w.Seen
		w.Seen = w.Panes.Len()
		next := w.Next + 1
		if changed || !w.onChange {
			if err := w.fire(batch.Firing{Time: w.NextEnd - 1, Start: w.schedule.Start(w.Next), End: w.NextEnd}, row); err != nil {
				return err
			}
		} else if w.Seen > 0 {
			next = max(next, min(w.Panes.Front().Until, w.schedule.EndingAfter(t)))
		}
		if w.NextEnd == batch.EndOfTime {
			w.Panes = state.Deque[stay[int64]]{}
		}
		w.turnTo(next)
	}
	return nil
}

func (w *periodic) Advance(_ int, t int64) error { return w.advance(t, w.pass) }

func (w *periodic) Wakes() int64 {
	if w.Panes.Len() == 0 {
		return batch.EndOfTime
	}
	return w.NextEnd
}

func (w *periodic) State(c *state.Codec) {
	state.Keep(c, &w.log)
	state.Keep(c, &w.periodicState)
}

func (w *periodic) Size() int { return w.log.Size() + w.Panes.Size() }
