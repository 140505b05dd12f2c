package flow

import (
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/dataflow"
)

// Log writes the changes of a relation, and numbers its panes.
type Log struct {
	batch.Changes
	Numbers state.Numbers
	// Shown is the pane of the last firing of a Fresh relation, or 0.
	Shown int32
}

// Delete takes a pane out at the next firing.
func (l *Log) Delete(pane int32) { l.Deletes = append(l.Deletes, pane) }

// Fire closes a firing after the batch's first rows.
func (l *Log) Fire(f batch.Firing, rows int) {
	// Field by field, since copying a struct that has just been written stalls the processor.
	l.Firings = append(l.Firings, batch.Firing{})
	to := &l.Firings[len(l.Firings)-1]
	to.Rows, to.Deletes, to.Scope = int32(rows), int32(len(l.Deletes)), f.Scope
	to.Time, to.Start, to.End = f.Time, f.Start, f.End
}

// Replace begins a firing of a Fresh relation, and returns the pane for its rows.
func (l *Log) Replace() int32 {
	if l.Shown != 0 {
		l.Delete(l.Shown)
	}
	l.Shown = l.Numbers.Take()
	return l.Shown
}

// Unfired reports whether there are deletions that wait for a firing.
func (l *Log) Unfired() bool { return len(l.Deletes) > l.fired() }

func (l *Log) fired() int {
	if len(l.Firings) == 0 {
		return 0
	}
	return int(l.Firings[len(l.Firings)-1].Deletes)
}

// Send pushes b with the firings so far, and drops those from the log. Panes and
// Scopes are the caller's to clear.
func (l *Log) Send(out dataflow.Sink, b *batch.Batch) error {
	if b.Len() == 0 && len(l.Firings) == 0 {
		return nil
	}
	all, fired := l.Deletes, l.fired()
	l.Deletes, b.Changes = all[:fired], &l.Changes
	err := out.Push(b)
	l.Numbers.Retired = append(l.Numbers.Retired, all[:fired]...)
	l.Numbers.Recycle()
	l.Deletes, l.Firings = all[:copy(all, all[fired:])], l.Firings[:0]
	return err
}

// Size returns the bytes held.
func (l *Log) Size() int { return l.Numbers.Size() + state.SizeOf(l.Deletes) }
