package algebra

import (
	"context"

	"github.com/moteql/moteql/internal/batch"
)

// Remote stands for operators that another system runs on the rows of its inputs. It cannot be serialised.
type Remote struct {
	Node string
	// Label lists the operators.
	Label  string
	Schema batch.Schema
	Traits Traits
	Job    RemoteJob
	// Prompt makes each call wait for the rows that it brings out, as if the operators were here.
	Prompt bool
	// Durable keeps the rows from which the job's state can be made again. It needs Prompt.
	Durable bool
}

func (r *Remote) derive([]*Node) (batch.Schema, Traits) { return r.Schema, r.Traits }

func (r *Remote) describe(*Node) (string, string) { return "Remote", "on " + r.Node + ": " + r.Label }

// RemoteJob runs the operators of one Remote. Calls come one at a time.
type RemoteJob interface {
	// Start returns once the job takes rows, at once if it does already. Unless it is nil, failed is
	// called from another goroutine if the job then fails.
	Start(ctx context.Context, failed func(error)) error
	// Send takes rows without a selection.
	Send(ctx context.Context, input int, rows *batch.Batch) error
	// Advance takes the least of the inputs' watermarks, gives emit the rows that are settled, in the engine's order,
	// and returns the watermark after them. With wait, and at the end of time, those are all that the rows so far settle.
	Advance(ctx context.Context, mark int64, wait bool, emit func(*batch.Batch) error) (int64, error)
	// Span is how much older than a result the rows behind it can be. It is negative if no row's results wait for a watermark.
	Span() int64
	// Close ends the job, and loses its state. It may then be started anew.
	Close()
}
