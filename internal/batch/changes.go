package batch

// Changes makes a batch a piece of a changing relation: its rows are
// insertions, and deletions and firings stand beside them.
//
// Rows that leave together form a pane, and a deletion names a pane rather than
// repeating its rows. So a window stores no rows, a filter or projection sees
// each row once, and an aggregate keeps one partial state for each pane and group.
//
// Panes are small non-negative numbers. A pane that will be deleted gets no more
// rows once a firing has seen it, and its number is not used again in the batch
// that deletes it.
// A deletion may name a pane whose rows were all filtered out on the way.
type Changes struct {
	Panes []int32 // of each row
	// Scopes is empty unless the window fires for one key at a time. Then it
	// numbers each row's key, and a firing concerns the rows of its scope alone.
	Scopes  []int32
	Deletes []int32
	Firings []Firing
	// Next has the times of the firing that the rows after the last one belong
	// to. Windows that slide, tumble or hold sessions cannot know them.
	Next Firing
}

// Firing is a moment at which the relation is looked at. The rows since the
// previous firing enter, then its deletions leave. Rows after a batch's last
// firing belong to a later one; deletions never do.
type Firing struct {
	Rows, Deletes int32 // how many of the batch's come before this firing
	Scope         int32
	Time          int64 // the event time of what it reports
	Start, End    int64 // window_start, or NoTime, and window_end
}

// The ends of time. No row has either as its event time.
const (
	NoTime    int64 = -1 << 63
	EndOfTime int64 = 1<<63 - 1
)

// Reset empties the changes and keeps their buffers.
func (c *Changes) Reset() {
	c.Panes, c.Scopes, c.Deletes, c.Firings = c.Panes[:0], c.Scopes[:0], c.Deletes[:0], c.Firings[:0]
}

// Select makes c describe the batch that results from keeping only the rows sel of src's.
func (c *Changes) Select(src *Changes, sel []int32) {
	c.Reset()
	c.Panes = Gather(c.Panes, src.Panes, sel)
	if len(src.Scopes) > 0 {
		c.Scopes = Gather(c.Scopes, src.Scopes, sel)
	}
	c.Deletes = append(c.Deletes, src.Deletes...)
	c.Next = src.Next
	kept := 0
	for _, f := range src.Firings {
		for kept < len(sel) && sel[kept] < f.Rows {
			kept++
		}
		f.Rows = int32(kept)
		c.Firings = append(c.Firings, f)
	}
}
