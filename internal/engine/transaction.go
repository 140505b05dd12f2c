package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/moteql/moteql/internal/durable"
	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/internal/panics"
)

// Begin returns a session with the same settings, whose writes take effect together at Commit. It is for one goroutine at a time.
func (s *Session) Begin() *Session {
	e := s.engine
	inner := &Session{engine: e, settings: s.current(), transaction: &transaction{Txn: e.store.Begin()}}
	e.open.Store(inner.transaction, true)
	return inner
}

// Commit ends the session's transaction. If one of its statements has failed in writing, nothing is written.
func (s *Session) Commit(ctx context.Context) (warnings []string, err error) {
	defer panics.Catch(&err)
	defer s.Rollback()
	if failure := s.transaction.failure; failure != nil {
		return nil, fmt.Errorf("the transaction is rolled back, as a statement failed: %w", failure)
	}
	r := s.newRun(ctx)
	err = r.commit(s.transaction)
	return r.warnings, err
}

// Rollback discards the session's transaction, if it has not ended.
func (s *Session) Rollback() { s.engine.abort(s.transaction) }

func (e *Engine) abort(t *transaction) {
	if _, open := e.open.LoadAndDelete(t); open {
		t.Abort()
	}
}

// admits refuses what a transaction cannot take back.
func (t *transaction) admits(verb meta.Verb) error {
	switch {
	case t == nil:
		return nil
	case t.failure != nil:
		return fmt.Errorf("the transaction can only be rolled back, as a statement failed: %w", t.failure)
	case slices.Contains([]meta.Verb{meta.Nothing, meta.Query, meta.Explain, meta.Analyze, meta.Copy, meta.Insert, meta.Update, meta.Delete}, verb):
		return nil
	}
	return errors.New("a transaction takes only INSERT, UPDATE, DELETE and queries\nhint: run this statement outside it")
}

// snapshot returns the stored rows as they are now, with those of the session's transaction.
func (r *run) snapshot() (durable.Snapshot, error) {
	if t := r.session.transaction; t != nil {
		return t.Snapshot()
	}
	return r.engine.store.Snapshot(), nil
}
