package relate

import (
	"slices"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// NewReport returns the operator for a Report node.
func NewReport(n *algebra.Node, spec *algebra.Report, out flow.Out) flow.Operator {
	if spec.Mode == algebra.ReportNew {
		return &newRows{passing: passing{out: out}, timed: n.Timed, stamps: batch.New([]batch.Type{batch.Timestamp, batch.Timestamp})}
	}
	types := n.Input().Schema.Types()
	w, _ := n.Input().Origin().Op.(*algebra.Window)
	return &report{
		out: out, spec: spec, forgets: spec.Mode == algebra.IStream && w != nil && w.Kind == algebra.UnboundedWindow, rows: batch.New(n.Schema.Types()),
		reportState: reportState{Inbox: flow.NewInbox(types), Values: state.NewKeys(types[:spec.Compared])},
	}
}

// stamp gives n more rows of b, whose last two columns are window_start and window_end, the times of a firing.
func stamp(b *batch.Batch, f *batch.Firing, n int) {
	starts, ends := b.Cols[len(b.Cols)-2], b.Cols[len(b.Cols)-1]
	for range n {
		if f.Start == batch.NoTime {
			starts.SetNull(len(starts.Ints))
		}
		starts.Ints, ends.Ints, b.Time = append(starts.Ints, f.Start), append(ends.Ints, f.End), append(b.Time, f.Time)
	}
}

// newRows reports rows as they enter, which takes no state.
type newRows struct {
	passing
	flow.Stateless
	timed  bool
	stamps *batch.Batch
}

func (r *newRows) Push(_ int, b *batch.Batch) error {
	r.stamps.Reset()
	for i := range b.Changes.Firings {
		if f := &b.Changes.Firings[i]; int(f.Rows) > len(r.stamps.Time) {
			stamp(r.stamps, f, int(f.Rows)-len(r.stamps.Time))
		}
	}
	stamp(r.stamps, &b.Changes.Next, b.N-len(r.stamps.Time))
	r.view = batch.Batch{Cols: append(append(r.view.Cols[:0], b.Cols...), r.stamps.Cols...), N: b.N}
	if r.timed {
		r.view.Time = r.stamps.Time
	}
	return r.out.Push(&r.view)
}

// report keeps the relation, to give all its rows or the difference from the instant before.
type report struct {
	out  flow.Out
	spec *algebra.Report
	// forgets says that no row ever leaves, so that IStream has no more use for one that it has given.
	forgets bool
	reportState

	ids, entered, left, due []int32
	slots                   []int32
	rows                    *batch.Batch
}

type reportState struct {
	Inbox  flow.Inbox
	Scopes state.Lists // the rows in the relation, for ReportAll and RStream
	// IStream and DStream number the rows' values, to compare them as bags.
	Values  state.Keys
	ValueOf []int32 // by slot
	Counts  []valueCount
}

type valueCount struct{ Stored, Gained int32 }

func (r *report) compares() bool {
	return r.spec.Mode == algebra.IStream || r.spec.Mode == algebra.DStream
}

func (r *report) Push(_ int, b *batch.Batch) error {
	slots := r.Inbox.Push(b)
	if r.compares() {
		r.ids = r.Values.Intern(r.ids, b.Cols[:r.spec.Compared], b.N)
		r.ValueOf, r.Counts = state.Cover(r.ValueOf, r.Inbox.Rows.Slots.Bound()), state.Cover(r.Counts, r.Values.Bound())
		for i, id := range r.ids {
			r.ValueOf[slots[i]] = id
			r.Counts[id].Stored++
		}
	}
	return r.catchUp()
}

func (r *report) Advance(_ int, t int64) error {
	r.Inbox.Mark = max(r.Inbox.Mark, t)
	if err := r.catchUp(); err != nil {
		return err
	}
	return r.out.Advance(t)
}

func (r *report) catchUp() error {
	for r.Inbox.Firings.Len() > 0 && (r.spec.Mode == algebra.ReportAll || r.Inbox.Due() < r.Inbox.Mark) {
		var f batch.Firing
		if r.spec.Mode == algebra.ReportAll {
			f, r.entered, r.left = r.Inbox.Fire(r.entered[:0], r.left[:0])
		} else {
			f, r.entered, r.left = r.Inbox.FireAt(r.Inbox.Due(), r.entered[:0], r.left[:0])
		}
		if r.due = r.due[:0]; r.forgets {
			r.passOn()
		} else if r.compares() {
			r.findDifference()
		} else {
			r.findAll(f.Scope)
		}
		if err := r.emit(&f); err != nil {
			return err
		}
		r.Inbox.Rows.Slots.Retired = append(r.Inbox.Rows.Slots.Retired, r.left...)
	}
	err := r.flush()
	r.Inbox.Rows.Slots.Recycle()
	r.Values.Sweep(func(id int32) bool { return r.Counts[id].Stored == 0 })
	return err
}

func (r *report) findAll(scope int32) {
	for _, slot := range r.entered {
		r.Scopes.Append(r.Inbox.Entries[slot].Scope, slot)
	}
	for _, slot := range r.left {
		r.Scopes.Remove(r.Inbox.Entries[slot].Scope, slot)
	}
	for slot := r.Scopes.First(scope); slot != 0; slot = r.Scopes.Next(slot) {
		r.due = append(r.due, slot)
	}
}

// passOn gives the rows that have entered, and lets go of them.
func (r *report) passOn() {
	r.due = append(r.due, r.entered...)
	for _, entered := range r.entered {
		for slot := r.Inbox.Panes.Drain(r.Inbox.Entries[entered].Pane); slot != 0; slot = r.Inbox.Panes.Next(slot) {
			r.left = append(r.left, slot)
			r.Counts[r.ValueOf[slot]].Stored--
		}
	}
}

func (r *report) findDifference() {
	wanted, others := r.entered, r.left
	if r.spec.Mode == algebra.DStream {
		wanted, others = others, wanted
	}
	for _, slot := range others {
		r.Counts[r.ValueOf[slot]].Gained--
	}
	for _, slot := range wanted {
		if count := &r.Counts[r.ValueOf[slot]]; count.Gained < 0 {
			count.Gained++
		} else {
			r.due = append(r.due, slot)
		}
	}
	for _, slot := range others {
		r.Counts[r.ValueOf[slot]].Gained = 0
	}
	for _, slot := range r.left {
		r.Counts[r.ValueOf[slot]].Stored--
	}
}

func (r *report) emit(f *batch.Firing) error {
	if len(r.spec.OrderBy) > 0 && len(r.due) > 1 {
		slices.SortStableFunc(r.due, func(a, b int32) int {
			for _, c := range r.spec.OrderBy {
				if order := r.Inbox.Rows.Columns[c].Compare(a, b); order != 0 {
					return order
				}
			}
			return 0
		})
	}
	for slots := range slices.Chunk(r.due, r.out.BatchRows) {
		stamp(r.rows, f, len(slots))
		if r.slots = append(r.slots, slots...); len(r.slots) >= r.out.BatchRows {
			if err := r.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *report) flush() error {
	r.Inbox.Rows.Gather(r.rows.Cols, r.slots)
	r.rows.N, r.slots = len(r.slots), r.slots[:0]
	defer r.rows.Reset()
	return r.out.Push(r.rows)
}

func (r *report) State(c *state.Codec) { state.Keep(c, &r.reportState) }

func (r *report) Size() int {
	return r.Inbox.Size() + r.Scopes.Size() + r.Values.Size() + state.SizeOf(r.ValueOf) + state.SizeOf(r.Counts)
}
