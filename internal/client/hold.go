package client

import (
	"context"
	"errors"
	"io"

	"github.com/moteql/moteql/internal/wire"
)

var errQueriesEnded = errors.New("the connection to the server was lost, and the queries that exec had left running in this session ended with it")

// A hold is a request that stays open for as long as the server is to keep a session's followed queries or transaction.
type hold struct {
	session string
	cancel  context.CancelFunc
	over    chan struct{}
}

func (s *Session) currentHold() *hold {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hold
}

// keepHold makes a hold, unless there is one. It outlasts ctx.
func (s *Session) keepHold(ctx context.Context, id string) error {
	end, err := s.beginChange(ctx)
	if err != nil {
		return err
	}
	defer end()
	if s.currentHold() != nil {
		return nil
	}
	life, cancel := context.WithCancel(s.client.life)
	detach := context.AfterFunc(ctx, cancel)
	body, err := s.client.post(life, wire.Hold, wire.Request{Session: id})
	if !detach() {
		err = ctx.Err()
	}
	if err != nil {
		cancel()
		return err
	}
	h := &hold{session: id, cancel: cancel, over: make(chan struct{})}
	go func() {
		defer close(h.over)
		_, _ = io.Copy(io.Discard, body) // however it ends, it is over
		_ = body.Close()
	}()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hold = h
	s.client.holding.Store(s, true)
	return nil
}

func (s *Session) release(h *hold) {
	h.cancel()
	<-h.over
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hold == h {
		s.hold = nil
		s.client.holding.Delete(s)
	}
}

// checkHold tells, once, that the followed queries have gone with their hold.
func (s *Session) checkHold() error {
	h := s.currentHold()
	if h == nil || s.transaction {
		return nil
	}
	select {
	case <-h.over:
		s.release(h)
		return errQueriesEnded
	default:
		return nil
	}
}

// abandon ends what the session holds. If that fails, the end of the hold does it.
func (s *Session) abandon(ctx context.Context) {
	if s.transaction {
		_, _ = s.end(ctx, wire.Rollback)
	} else {
		_, _, _ = s.Finish(ctx)
	}
}
