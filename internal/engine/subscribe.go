package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/moteql/moteql/catalog"
	"github.com/moteql/moteql/exec"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql"
)

// A subscription runs in its reader's goroutine and follows the log at its own pace, so a slow one holds up nobody.
type subscription struct {
	*livePlan
	graph exec.Graph
	emit  emitter
	ended bool
	err   error
}

// Push and End make a subscription an exec.Consumer.
func (s *subscription) Push(b *batch.Batch) error { return s.emit(b) }

func (s *subscription) End(cause error) { s.ended, s.err = true, cause }

func (r *run) subscribe(c sql.Bound, result *Result) error {
	if !exec.Live(c.Plan) {
		if slices.ContainsFunc(r.scope.named, func(s *catalog.Stream) bool { return s.ID != 0 }) {
			r.warn("only a stream can be followed, and not a table, so the subscription ends after the rows so far")
		}
		return result.start(c.Plan.Schema, r.rowsOf(c.Plan))
	}
	// The position is taken before the tables are read, so that no change to them is missed.
	tail, view := r.engine.store.Tail()
	p, err := r.newLivePlan(c.Plan, func(err error) error { return c.Locate(fmt.Errorf("cannot subscribe: %w", err)) })
	if err == nil {
		err = p.updateVariables()
	}
	if err != nil {
		tail.Close()
		view.Close()
		return err
	}
	var cancel context.CancelCauseFunc
	r.ctx, cancel = context.WithCancelCause(r.ctx)
	result.unsubscribe = func() { cancel(errAbandoned) }
	return result.start(c.Plan.Schema, func(emit emitter) error {
		defer tail.Close()
		defer view.Close()
		// There may be no row for long, and the statement has begun all the same.
		if err := emit(nil); err != nil {
			return err
		}
		s := &subscription{livePlan: p, emit: emit}
		s.start(&s.graph, s)
		defer func() {
			if late := s.inGraph.Late(); late > 0 {
				r.warn(plural(late, "late row") + " left out of the subscription, and kept in the stream; raise its lateness")
			}
		}()
		err := s.feedHistory(&s.graph, view, func() bool { return !s.ended })
		for view.Close(); err == nil && !s.ended; {
			record, fault := tail.Await(r.ctx)
			if err = fault; err == nil && s.heed(record) {
				s.reload()
				err = feed(&s.graph, tail, record, s.input, func(exec.Late) {})
			}
		}
		if errors.Is(context.Cause(r.ctx), errAbandoned) {
			return nil
		}
		return cmp.Or(s.err, err)
	})
}
