package client

import (
	"context"
	"errors"
	"fmt"

	"github.com/moteql/moteql/internal/wire"
)

var errRolledBack = errors.New("the transaction is rolled back, as the connection to the server was lost")

// Begin returns a session with the same settings, whose writes take effect together at Commit.
func (s *Session) Begin(ctx context.Context) (*Session, error) {
	inner := s.client.NewSession()
	inner.transaction = true
	inner.location.Store(s.Location())
	err := s.onServer(ctx, func(id string) error {
		reply, err := s.client.call(ctx, wire.Begin, wire.Request{Session: id})
		inner.id = reply.Session
		return err
	})
	if err != nil {
		return nil, err
	}
	return inner, inner.keepHold(ctx, inner.id)
}

// noteDoubt keeps a transaction from committing what its caller was told had failed.
func (s *Session) noteDoubt(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.transaction && !refused(err) {
		s.doubt = err
	}
}

// Commit ends the session's transaction.
func (s *Session) Commit(ctx context.Context) (warnings []string, _ error) {
	s.mu.Lock()
	doubt := s.doubt
	s.mu.Unlock()
	if doubt != nil {
		s.Rollback()
		return nil, fmt.Errorf("the transaction is rolled back, as a statement failed: %w", doubt)
	}
	reply, err := s.end(ctx, wire.Commit)
	switch {
	case errors.Is(err, errGone):
		return nil, errRolledBack
	case err != nil && !refused(err):
		return nil, fmt.Errorf("it is not known whether the transaction was committed: %w", err)
	}
	return reply.Warnings, err
}

// Rollback discards the session's transaction, if it has not ended.
func (s *Session) Rollback() {
	ctx, cancel := context.WithTimeout(s.client.life, patience)
	defer cancel()
	s.abandon(ctx)
}

func (s *Session) end(ctx context.Context, how string) (wire.Reply, error) {
	h := s.currentHold()
	if h == nil {
		return wire.Reply{}, errGone
	}
	defer s.release(h)
	return s.client.call(ctx, how, wire.Request{Session: h.session})
}
