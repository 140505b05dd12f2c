package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/moteql/moteql/catalog"
	"github.com/moteql/moteql/exec"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/planner"
	"github.com/moteql/moteql/sql"
)

// startQuery carries out exec.
func (r *run) startQuery(c sql.Bound, result *Result) error {
	plan := c.Plan
	if c.Sink != nil {
		plan = c.Sink.Plan
	}
	if !exec.Live(plan) {
		return r.runFinite(c, result)
	}
	plan = planner.OptimizeRunning(plan, exec.Constant)
	var reading error
	prepared, err := exec.Prepare(plan, r.settings.memoryLimit, func(part *algebra.Node, emit emitter) error {
		reading = r.execute(part, emit)
		return reading
	})
	if reading != nil {
		return reading
	} else if err != nil {
		return c.Locate(fmt.Errorf("cannot run %s: %w", c.Stream.Name, err))
	}

	qs := &r.engine.queries
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q := &query{name: c.Stream.Name, state: running, session: r.session}
	if err = r.admit(q, plan, c.Sink); err == nil {
		q.outlet, err = r.openOutlet(c.Sink)
	}
	if err != nil {
		return c.Locate(err)
	}
	qs.remember(q)
	qs.live = append(qs.live, q)
	q.inGraph = qs.graph.Start(prepared, r.settings.batchRows, r.settings.memoryLimit, q)
	if (&delivery{run: r, starting: q}).complete(); q.err != nil {
		return q.err
	}
	if result.live = q; c.Sink == nil {
		result.Schema = c.Plan.Schema
	}
	return nil
}

// admit notes what a query reads and writes, and refuses one that cannot run beside the others.
func (r *run) admit(q *query, plan *algebra.Node, sink *catalog.Command) error {
	qs := &r.engine.queries
	if err := qs.checkIdle(q.name); err != nil {
		return err
	}
	history := map[string]int64{}
	if err := r.engine.survey(q, plan, history); err != nil {
		return err
	}
	if sink != nil && sink.Verb == catalog.Insert {
		for _, read := range q.reads {
			q.routes = append(q.routes, route{read, sink.Stream.Name})
		}
	}
	for _, way := range q.routes {
		if qs.leads(q.routes, way.to, way.from) {
			return fmt.Errorf("cannot run %s: the rows that it adds to %s would come back to it through %s, in a cycle\n"+
				"hint: send them to another stream", q.name, way.to, way.from)
		}
	}
	for _, other := range qs.live {
		if file, ok := other.outlet.(*fileOutlet); ok && sink != nil && sink.Verb == catalog.Copy && file.path == sink.Name {
			return fmt.Errorf("the running query %s writes %s already\nhint: choose another file", other.name, file.path)
		}
	}
	for _, read := range q.reads {
		if history[read] > 0 {
			r.warn(fmt.Sprintf("%s reads only the rows added from now on; SELECT reads the %s that %s has already", q.name, plural(history[read], "row"), read))
		}
	}
	return nil
}

// survey finds the live streams of a plan, with the number of rows that each has.
func (e *Engine) survey(q *query, n *algebra.Node, history map[string]int64) error {
	switch op := n.Op.(type) {
	case *algebra.Reorder:
		if op.LateInto != "" && exec.Live(n) {
			q.routes = append(q.routes, route{op.Stream, op.LateInto})
		}
	case *algebra.Scan:
		if name := op.Source.Name; !op.Live {
			q.tables = append(q.tables, name)
		} else if !slices.Contains(q.reads, name) {
			e.mu.RLock()
			defer e.mu.RUnlock()
			s, exists := e.catalog.Stream(name)
			if !exists || algebra.FingerprintOf(&algebra.Scan{Source: &s.Source}) != algebra.FingerprintOf(&algebra.Scan{Source: op.Source}) {
				return fmt.Errorf("%s was dropped or replaced while %s was starting", name, q.name)
			}
			if q.reads = append(q.reads, name); e.rows[s] != nil {
				history[name] = e.rows[s].rows
			}
		}
	}
	for _, input := range n.Inputs {
		if err := e.survey(q, input, history); err != nil {
			return err
		}
	}
	return nil
}

// runFinite runs a query like the SELECT, COPY or INSERT that it is, under the eyes of status and kill.
func (r *run) runFinite(c sql.Bound, result *Result) error {
	qs, q := &r.engine.queries, &query{name: c.Stream.Name, state: running}
	r.ctx, q.cancel = context.WithCancelCause(r.ctx)
	qs.mu.Lock()
	err := qs.checkIdle(q.name)
	if err == nil {
		qs.remember(q)
	}
	qs.mu.Unlock()
	if err != nil {
		q.cancel(nil)
		return c.Locate(err)
	}
	count := func(rows int64) {
		qs.mu.Lock()
		defer qs.mu.Unlock()
		q.rows += rows
	}
	if c.Sink == nil {
		return result.start(c.Plan.Schema, func(emit emitter) error {
			return r.conclude(q, func() error {
				return r.execute(r.optimize(c.Plan), func(b *batch.Batch) error {
					count(int64(b.N))
					return emit(b)
				})
			})
		})
	}
	return r.conclude(q, func() error {
		c.Command = c.Sink
		done, err := r.perform(c)
		if err == nil {
			result.Affected = done.Affected
			count(done.Affected)
		}
		return err
	})
}

// conclude does a finite query's work, and records how it ended.
func (r *run) conclude(q *query, work func() error) (err error) {
	func() {
		defer guard(&err)
		err = work()
	}()
	qs := &r.engine.queries
	qs.mu.Lock()
	defer qs.mu.Unlock()
	defer q.cancel(nil)
	switch {
	case err == nil:
		q.state = finished
	case errors.Is(context.Cause(r.ctx), errKilled):
		return fmt.Errorf("%s was killed before the end of its input", q.name)
	case errors.Is(err, errAbandoned) || errors.Is(err, context.Canceled):
		q.state = killed
	default:
		q.state, q.err = failed, err
	}
	return err
}
