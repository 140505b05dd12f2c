package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/moteql/moteql/catalog"
	"github.com/moteql/moteql/exec"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// A delivery brings one statement's rows to the running queries, and then the
// rows that those add to streams in turn. It works under the lock of the queries.
type delivery struct {
	run      *run
	starting *query    // whose failure is the statement's own
	waiting  []arrival // in the order stored
	late     []lateCount
}

// An arrival is new rows of a stream, which had so many before them.
type arrival struct {
	stream string
	rows   *batch.Batch
	before int64
}

type lateCount struct {
	stream, fate string
	rows         int64
}

// change adds rows to s, if that is still what its name means, and returns once the running queries have them.
func (r *run) change(s *catalog.Stream, add func(*heldRows)) error {
	r.engine.queries.mu.Lock()
	defer r.engine.queries.mu.Unlock()
	d := &delivery{run: r}
	defer d.complete()
	return d.store(s, add)
}

// change is for rows that are no statement's own. Only status tells what they did to running queries.
func (e *Engine) change(s *catalog.Stream, add func(*heldRows)) error {
	return e.NewSession().newRun(context.Background()).change(s, add)
}

func (d *delivery) store(s *catalog.Stream, add func(*heldRows)) error {
	e := d.run.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	if current, _ := e.catalog.Stream(s.Name); current != s {
		return fmt.Errorf("%s was dropped or replaced while rows were being added to it", s.Name)
	}
	if e.rows[s] == nil {
		e.rows[s] = &heldRows{}
	}
	h := e.rows[s]
	before := h.rows
	h.watch = func(chunk *batch.Batch) {
		d.waiting, before = append(d.waiting, arrival{s.Name, chunk, before}), before+int64(chunk.N)
	}
	add(h)
	h.watch = nil
	return nil
}

// complete goes on until the running queries are at rest. Rows that have been
// stored must reach them, so it does not heed the statement's context.
func (d *delivery) complete() {
	qs := &d.run.engine.queries
	for d.collect(); len(d.waiting) > 0; d.collect() {
		next := d.waiting[0]
		d.waiting = d.waiting[1:]
		if late := qs.graph.Feed(next.stream, next.rows, next.before); late.Rows != nil {
			d.divert(late)
		}
	}
	for _, l := range d.late {
		d.run.warn(fmt.Sprintf("%s of %s %s", plural(l.rows, "late row"), l.stream, l.fate))
	}
}

// collect stores the rows that queries have given to streams, and retires the queries that have ended.
func (d *delivery) collect() {
	qs := &d.run.engine.queries
	for _, q := range qs.live {
		if into, ok := q.outlet.(*streamOutlet); ok && len(into.pending) > 0 {
			err := d.insert(q.session.newRun(context.Background()), into.insert, into.pending)
			if into.pending = nil; err != nil {
				q.inGraph.Stop(err)
				q.err = err
			}
		}
		if q.ended {
			d.retire(q)
		}
	}
	qs.live = slices.DeleteFunc(qs.live, func(q *query) bool { return q.ended })
}

func (d *delivery) insert(r *run, c *catalog.Command, chunks []*batch.Batch) error {
	times, err := r.check(c, chunks)
	if err != nil {
		return err
	}
	for _, warning := range r.warnings {
		d.run.warn(warning)
	}
	return d.store(c.Stream, func(h *heldRows) { h.addTimed(chunks, times) })
}

func (d *delivery) retire(q *query) {
	var cause error
	if q.err != nil {
		cause = q.failure()
	}
	if err := q.outlet.close(cause); q.err == nil {
		q.err = err
	}
	switch {
	case q.err != nil:
		if q.state = failed; !q.killing && q != d.starting {
			d.run.warn(q.failure().Error())
		}
	case q.killing:
		q.state = killed
	default:
		q.state = finished
	}
}

// divert counts late rows, and puts them where they belong.
func (d *delivery) divert(late exec.Late) {
	op := late.Reorder.Op.(*algebra.Reorder)
	fate := "kept in the stream, but left out of running queries; raise its lateness"
	if op.LateInto != "" {
		fate = "left out of running queries, and put into " + op.LateInto
		if err := d.keep(late, op.LateInto); err != nil {
			fate = fmt.Sprintf("left out of running queries, and not put into %s: %v", op.LateInto, err)
		}
	}
	i := slices.IndexFunc(d.late, func(l lateCount) bool { return l.stream == op.Stream && l.fate == fate })
	if i < 0 {
		i, d.late = len(d.late), append(d.late, lateCount{stream: op.Stream, fate: fate})
	}
	d.late[i].rows += int64(late.Rows.N)
}

func (d *delivery) keep(late exec.Late, into string) error {
	r := d.run.session.newRun(context.Background())
	c, err := r.bindAppend(into, late.Reorder.Schema.Names(), []*batch.Batch{late.Rows}, true)
	if err != nil {
		return err
	}
	chunks, _, err := r.collect(c.Plan)
	if err != nil {
		return err
	}
	return d.insert(r, c, chunks)
}
