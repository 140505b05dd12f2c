// Package exec runs plans. Operators push batches and watermarks toward the
// result; one loop decides, by asking from the result back, which source to read
// next, so that no operator has to hold more than its windows do.
package exec

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/moteql/moteql/exec/internal/eval"
	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/order"
	"github.com/moteql/moteql/exec/internal/scan"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// Reader gives the rows of a source.
type Reader = scan.Reader

// Spiller keeps a sort's rows outside memory.
type Spiller = order.Spiller

// Env is what a plan needs from its surroundings.
type Env struct {
	BatchRows   int
	MemoryLimit int64
	Spiller     Spiller
	Open        scan.Opener
	// Rejected is told of each row that a scan skips and each cell that it reads as NULL.
	Rejected func(scan *algebra.Node, bad *algebra.BadRow)
	// Late is given the rows that a Reorder node turns away.
	Late func(reorder *algebra.Node, rows *batch.Batch) error
	// Measure, if set, is told of each node when the run ends.
	Measure func(*algebra.Node, Stats)
	// RestoreAtEachStep replaces every operator with one restored from its saved
	// state, after each batch of input. It is slow, and for tests.
	RestoreAtEachStep bool
}

// Stats is what one node did.
type Stats struct {
	Rows      int64 // put out
	Time      time.Duration
	PeakBytes int
	Spilled   bool
}

// Constant evaluates an expression that reads no row.
func Constant(e *algebra.Expr) (batch.Value, error) { return eval.Constant(e) }

// Run runs a plan to its end. emit gets each batch of the result, without a
// selection and good until it returns.
func Run(ctx context.Context, plan *algebra.Node, env Env, emit func(*batch.Batch) error) (err error) {
	r := &run{ctx: ctx, env: env}
	result := &stage{run: r, op: output{emit: emit}}
	defer func() { err = errors.Join(err, r.close()) }()
	root, err := r.build(plan, result, 0)
	for err == nil && root.mark != batch.EndOfTime {
		if err = r.step(root); err == nil && env.RestoreAtEachStep {
			err = r.restore()
		}
	}
	return err
}

type run struct {
	ctx    context.Context
	env    Env
	stages []*stage
	sorts  int
	bytes  int // held by all but the sorts

	working *stage
	since   time.Time
}

// step follows the demand for rows from the result back to a source, and pumps it.
func (r *run) step(s *stage) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	for input := s.wanted(); input != nil; input = s.wanted() {
		s = input
	}
	defer r.switchTo(r.switchTo(s))
	return s.op.(flow.Pump).Pump()
}

// switchTo charges the time so far to the stage that was working, and returns that one.
func (r *run) switchTo(s *stage) *stage {
	was := r.working
	if r.working = s; r.env.Measure != nil {
		now := time.Now()
		if was != nil {
			was.stats.Time += now.Sub(r.since)
		}
		r.since = now
	}
	return was
}

func (r *run) restore() error {
	for _, s := range r.stages {
		if _, reads := s.op.(*scan.Scan); reads {
			continue
		}
		var saved bytes.Buffer
		saving := state.Saving(&saved)
		s.op.State(saving)
		op, err := r.operator(s)
		if err != nil {
			return err
		}
		restoring := state.Restoring(&saved)
		op.State(restoring)
		if err := errors.Join(saving.Err(), restoring.Err()); err != nil {
			return err
		}
		s.op = op
	}
	return nil
}

func (r *run) close() (err error) {
	for _, s := range r.stages {
		switch op := s.op.(type) {
		case *scan.Scan:
			err = errors.Join(err, op.Close())
		case *order.Sort:
			s.stats.Spilled = op.Spilled > 0
		}
		if r.env.Measure != nil {
			r.env.Measure(s.node, s.stats)
		}
	}
	return err
}

// output is the operator after the last.
type output struct {
	flow.Stateless
	emit func(*batch.Batch) error
}

func (o output) Push(_ int, b *batch.Batch) error { return o.emit(b) }

func (output) Advance(int, int64) error { return nil }
