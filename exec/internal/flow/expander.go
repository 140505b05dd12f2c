package flow

import "github.com/moteql/moteql/internal/batch"

// Expander puts out any number of rows for each row of a batch, in its order,
// with its time, its columns and more columns. If the batch is part of a
// relation, the new rows enter and leave with the row that they came of.
type Expander struct {
	out     Out
	rows    *batch.Batch
	own     int
	changes batch.Changes
	// How many of the input batch's firings and deletions have been passed on.
	firings, deletes int32
}

// NewExpander returns an expander whose first own columns are the input's.
func NewExpander(out Out, schema batch.Schema, own int) *Expander {
	return &Expander{out: out, rows: batch.New(schema.Types()), own: own}
}

// Added returns the further columns, for the caller to fill before Send.
func (e *Expander) Added() []*batch.Vector { return e.rows.Cols[e.own:] }

// Send puts out a row for each of rows, which are rows of in and never fall.
// done says that no row of in below it will be named again; the last call for a
// batch has in.N.
func (e *Expander) Send(in *batch.Batch, rows []int32, done int) error {
	for i, v := range e.rows.Cols[:e.own] {
		v.AppendRows(in.Cols[i], rows)
	}
	if len(in.Time) > 0 {
		e.rows.Time = batch.Gather(e.rows.Time, in.Time, rows)
	}
	e.rows.N = len(rows)
	if in.Changes != nil {
		e.passChanges(in.Changes, rows, done)
	}
	if done == in.N {
		e.firings, e.deletes = 0, 0
	}
	defer e.rows.Reset()
	return e.out.Push(e.rows)
}

func (e *Expander) passChanges(in *batch.Changes, rows []int32, done int) {
	part := *in
	part.Firings = in.Firings[e.firings:]
	for i, f := range part.Firings {
		if int(f.Rows) > done {
			part.Firings, part.Next = part.Firings[:i], f
			break
		}
	}
	end := e.deletes
	if len(part.Firings) > 0 {
		end = part.Firings[len(part.Firings)-1].Deletes
	}
	part.Deletes = in.Deletes[e.deletes:end]
	e.changes.Select(&part, rows)
	for i := range e.changes.Firings {
		e.changes.Firings[i].Deletes -= e.deletes
	}
	e.firings, e.deletes = e.firings+int32(len(part.Firings)), end
	e.rows.Changes = &e.changes
}
