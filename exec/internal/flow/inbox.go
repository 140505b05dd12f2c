package flow

import (
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/batch"
)

// Inbox stores the rows of a relation, and holds its firings back until its
// owner is ready for them. The owner retires a row's slot once it has left.
type Inbox struct {
	Rows    state.Store
	Entries []Entry // by slot
	Panes   state.Lists

	Waiting state.Deque[int32]
	Deletes state.Deque[int32]
	Firings state.Deque[batch.Firing] // Rows and Deletes count from the firing before
	Unfired int32                     // waiting rows after the last firing
	// Mark is the watermark: no firing to come has an earlier time.
	Mark int64

	added []int32
}

// Entry is what an Inbox knows of a row besides its values.
type Entry struct {
	Time        int64
	Pane, Scope int32
}

// NewInbox returns an empty inbox.
func NewInbox(types []batch.Type) Inbox {
	return Inbox{Rows: state.NewStore(types), Mark: batch.NoTime}
}

// Push takes a batch in, and returns the slot of each row, good until the next call.
func (in *Inbox) Push(b *batch.Batch) []int32 {
	in.added = in.Rows.Add(in.added[:0], b.Cols, b.N)
	in.Entries = state.Cover(in.Entries, in.Rows.Slots.Bound())
	for i, slot := range in.added {
		entry := Entry{Time: batch.NoTime, Pane: b.Changes.Panes[i]}
		if len(b.Time) > 0 {
			entry.Time = b.Time[i]
		}
		if len(b.Changes.Scopes) > 0 {
			entry.Scope = b.Changes.Scopes[i]
		}
		in.Entries[slot] = entry
		in.Waiting.Push(slot)
	}
	for _, pane := range b.Changes.Deletes {
		in.Deletes.Push(pane)
	}
	rows, deletes := -in.Unfired, int32(0)
	for _, f := range b.Changes.Firings {
		f.Rows, rows = f.Rows-rows, f.Rows
		f.Deletes, deletes = f.Deletes-deletes, f.Deletes
		in.Firings.Push(f)
		in.Mark = max(in.Mark, f.Time)
	}
	in.Unfired = int32(b.N) - rows
	return in.added
}

// Due returns the time of the oldest firing that waits, or batch.EndOfTime.
func (in *Inbox) Due() int64 {
	if in.Firings.Len() == 0 {
		return batch.EndOfTime
	}
	return in.Firings.Front().Time
}

// Fire applies the oldest firing. It appends the rows that enter to entered, and
// those that leave, which may be among them, to left.
func (in *Inbox) Fire(entered, left []int32) (batch.Firing, []int32, []int32) {
	f := in.Firings.Pop()
	for range f.Rows {
		slot := in.Waiting.Pop()
		in.Panes.Append(in.Entries[slot].Pane, slot)
		entered = append(entered, slot)
	}
	for range f.Deletes {
		for slot := in.Panes.Drain(in.Deletes.Pop()); slot != 0; slot = in.Panes.Next(slot) {
			left = append(left, slot)
		}
	}
	return f, entered, left
}

// FireAt applies all firings of the instant t, and returns the last of them, if any.
func (in *Inbox) FireAt(t int64, entered, left []int32) (f batch.Firing, _, _ []int32) {
	for in.Due() == t {
		f, entered, left = in.Fire(entered, left)
	}
	return f, entered, left
}

// Size returns the bytes held.
func (in *Inbox) Size() int {
	return in.Rows.Size() + state.SizeOf(in.Entries) + in.Panes.Size() + in.Waiting.Size() + in.Deletes.Size() + in.Firings.Size()
}
