package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/panics"
)

// A followed query is one whose rows a session hands out between statements.
type followed struct {
	*query
	schema batch.Schema // nil if the rows go to a sink
	by     *run
	shown  bool
}

// Detach leaves the running query that the statement started, if any, to itself.
// Its rows are only counted, and the result has none.
func (r *Result) Detach() {
	if u := r.unread(); u != nil {
		u.ignore()
	}
	if r.live != nil {
		r.live, r.Schema = nil, nil
	}
}

// Follow is like Detach, but keeps the rows for the session's Given.
func (r *Result) Follow() {
	if r.live == nil {
		return
	}
	s := r.run.session
	s.mu.Lock()
	defer s.mu.Unlock()
	s.followed = append(s.followed, &followed{query: r.live, schema: r.Schema, by: r.run})
	r.live, r.Schema = nil, nil
}

// Interrupt stops the subscription or running query whose rows these are, if any, which ends a
// wait in Next. Any goroutine may call it.
func (r *Result) Interrupt() {
	if r.unsubscribe != nil {
		r.unsubscribe()
	}
	if r.unread() == nil {
		return
	}
	qs, q := &r.run.engine.queries, r.live
	qs.mu.Lock()
	defer qs.mu.Unlock()
	if q.state == running {
		q.killing = true
		q.inGraph.Stop(nil)
		(&delivery{run: r.run, starting: q}).complete()
	}
}

// unread is nil unless the rows are those of a running query.
func (r *Result) unread() *unread {
	if r.live == nil {
		return nil
	}
	u, _ := r.live.outlet.(*unread)
	return u
}

// Given takes the rows that the followed queries have given since the last call:
// a result for each that has some, or that has ended well with none at all.
func (s *Session) Given() (results []*Result) {
	s.mu.Lock()
	idle := len(s.followed) == 0
	s.mu.Unlock()
	if idle {
		return nil
	}
	s.engine.queries.mu.Lock()
	defer s.engine.queries.mu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.followed {
		u, ok := f.outlet.(*unread)
		if !ok {
			continue
		}
		var batches []*batch.Batch
		for b, _ := u.poll(); b != nil; b, _ = u.poll() {
			batches = append(batches, b)
		}
		if len(batches) > 0 || !f.shown && f.ended && f.err == nil {
			results = append(results, f.result(batches))
			f.shown = true
		}
	}
	s.followed = slices.DeleteFunc(s.followed, func(f *followed) bool { return f.ended && (f.err == nil || f.acknowledged) })
	return results
}

func (f *followed) result(batches []*batch.Batch) *Result {
	return &Result{
		Schema: f.schema, Zone: f.by.settings.location, Query: f.name, Continues: f.shown, run: &run{engine: f.by.engine},
		next: func() (b *batch.Batch, ok bool) {
			if ok = len(batches) > 0; ok {
				b, batches = batches[0], batches[1:]
			}
			return b, ok
		},
	}
}

// KillFollowed kills the followed queries that still run, and returns any
// warnings in doing so. Its error has the failures that neither status nor kill has shown.
func (s *Session) KillFollowed() (warnings []string, err error) {
	defer panics.Catch(&err)
	r := s.newRun(context.Background())
	s.engine.queries.mu.Lock()
	defer s.engine.queries.mu.Unlock()
	var all []*query
	s.mu.Lock()
	for _, f := range s.followed {
		all = append(all, f.query)
	}
	s.mu.Unlock()
	_ = r.finishAll(all) // these failures are among those below
	for _, q := range all {
		if q.err != nil && !q.acknowledged {
			err, q.acknowledged = errors.Join(err, q.failure()), true
		}
	}
	return r.warnings, err
}

// AwaitFollowed waits until Given may have something. It returns false if no followed query has a live source to wait for, or once the context ends.
func (s *Session) AwaitFollowed(ctx context.Context) bool {
	s.engine.queries.mu.Lock()
	s.mu.Lock()
	waits := slices.ContainsFunc(s.followed, func(f *followed) bool { return !f.ended && len(f.fed) > 0 })
	s.mu.Unlock()
	if s.engine.queries.mu.Unlock(); !waits {
		return false
	}
	select {
	case <-s.ready:
		return true
	case <-ctx.Done():
		return false
	}
}

func (s *Session) noteCreated(query string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.created, query) && len(s.created) < 100 {
		s.created = append(s.created, query)
	}
}

// Abandoned warns of the session's standing queries on live sources that will be gone when the process ends.
func (s *Session) Abandoned() (warnings []string) {
	qs := &s.engine.queries
	qs.mu.Lock()
	defer qs.mu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range s.created {
		if q := qs.standingNamed(name); q != nil && q.runs() && len(q.Fed) > 0 && s.engine.dir == "" {
			warnings = append(warnings, "the query "+q.Name+" ends with this process; to keep it running, give the script to moteql serve")
		}
	}
	return warnings
}
