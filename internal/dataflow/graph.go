package dataflow

import (
	"context"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// Graph runs the queries that have no end, on rows that are fed to it. Queries
// share the operators that would do the same work. All of it happens inside the
// calls, which must come one at a time and not from a Consumer.
type Graph interface {
	// InterruptAt names a context whose end interrupts the transformers of all queries. It may change between calls.
	InterruptAt(ctx context.Context)
	// Start runs a plan on the rows fed from now on. A failure goes to the consumer.
	Start(p Prepared, batchRows int, memoryLimit int64, consumer Consumer) Query
	// Feed gives the queries new rows of a stream. If
	// queries differ on which rows are late, it returns those of the one that lost most.
	Feed(stream string, rows *batch.Batch) Late
	// Advance tells the queries of a stream's watermark, if its source keeps its time.
	Advance(stream string, t int64)
	// Adopt takes over the queries of a graph that has been fed the same rows last, and leaves that empty. Operators that have
	// come to the same state become one. No query of either may join a table, or have a transformer.
	Adopt(other Graph)
	// Converge lets a query that began after others share their operators, once it has caught up with their stream's lateness.
	// The terms of Adopt hold.
	Converge()
	// Measure adds, by subject, the share of rows that each filter has passed, and the rows a second of each scan.
	Measure(into map[string]float64)
	// Gather lets operators hold back the rows that are fed during work, and deal them out together before it returns.
	Gather(work func())
	// NewShared starts a Shared for some of the graph's queries.
	NewShared() Shared
	// Release frees the transformers of a graph that is given up while queries still run in it.
	Release()
}

// Prepared is a plan for a Graph, with the rows of its finite parts.
type Prepared interface {
	// Plan returns the plan that was prepared.
	Plan() *algebra.Node
}

// Late is the rows of a batch that a Reorder node turned away.
type Late struct {
	Reorder *algebra.Node
	Rows    *batch.Batch
}

// Consumer takes a running query's result. One that is a Sink also gets its watermarks, but for the last.
type Consumer interface {
	// Push takes a batch without a selection, good until it returns. An error ends the query.
	Push(*batch.Batch) error
	// End is the last call. Its argument is nil unless the query has failed.
	End(error)
}

// Query is a plan that has been started in a Graph.
type Query interface {
	// Finish ends the query's input, so that it gives all that it holds.
	Finish()
	// Stop ends the query at once, if it still runs, and tells its consumer the cause.
	Stop(cause error)
	// Late counts the rows that came too late for the query.
	Late() int64
	// Shared counts the query's operators that another query uses too.
	Shared() (n int)
	// Waits reports whether the query holds rows back for their stream's lateness.
	Waits() bool
	// Drain moves the time of all inputs just past the newest row of any, so that no row waits for
	// another. Unlike Finish, it leaves open the windows that end later.
	Drain()
	// Save returns all that the query carries from one batch to the next.
	Save() ([]byte, error)
	// SaveApart is Save, but leaves some states to shared unless that is nil, and names them by the places of their operators.
	SaveApart(shared Shared) (own []byte, apart map[int]string, err error)
	// Restore gives a query that shares no operator the state that one of the same plan saved.
	Restore(saved []byte) error
	// RestoreApart is Restore for what SaveApart gave, with the states that it named.
	RestoreApart(own []byte, apart map[int][]byte) (err error)
	// Level moves the time of the query's inputs on to that of another query of the same plan. It may share no operator itself.
	Level(with Query)
	// Reload gives the query's joins the tables of a new preparation of its plan. Its other operators keep their state.
	Reload(p Prepared)
}

// Shared collects, for queries that are saved together, the large states of the operators that several of them use.
type Shared interface {
	// States has each by a hash of it.
	States() map[string][]byte
}
