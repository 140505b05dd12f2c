package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/wire"
	"github.com/moteql/moteql/sql"
)

// Session stands for one on the server, which is made when it is first needed. The server
// may forget it; the next one is then given the same SETs before anything else.
type Session struct {
	client      *Client
	transaction bool // such a session cannot be made again
	// changing has room for the one goroutine that is making the server's session, or a hold on it.
	changing chan struct{}
	meter    meter
	location atomic.Pointer[time.Location]

	mu       sync.Mutex
	id       string    // "" if the server has none
	settings []setting // the latest of each name, oldest first
	hold     *hold
	doubt    error // ended a statement of the transaction, which may or may not have written
}

// NewSession returns a session with the default settings.
func (c *Client) NewSession() *Session {
	s := &Session{client: c, changing: make(chan struct{}, 1)}
	s.location.Store(time.UTC)
	return s
}

// Location returns the session's time zone.
func (s *Session) Location() *time.Location { return s.location.Load() }

// Execute runs a statement up to its first rows, or to its end if it gives none.
func (s *Session) Execute(ctx context.Context, st sql.Statement, args []batch.Value, leave wire.Leave) (result *Result, err error) {
	if err := s.checkHold(); err != nil {
		return nil, err
	}
	s.meter.start()
	err = s.onServer(ctx, func(id string) error {
		if leave == wire.Follow && isExec(st) {
			if err := s.keepHold(ctx, id); err != nil {
				return err
			}
		}
		result, err = s.client.execute(ctx, wire.Request{Session: id, Statement: st, Leave: leave, Rows: wire.RowOf(args)})
		return err
	})
	if err != nil {
		s.noteDoubt(err)
		return nil, err
	}
	if name, ok := settingName(st); ok {
		return result, s.remember(setting{name, st, args}, result.SessionZone)
	}
	return result, nil
}

func (s *Session) remember(set setting, zone string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settings = append(slices.DeleteFunc(slices.Clone(s.settings), func(other setting) bool { return other.name == set.name }), set)
	location, err := literal.Zone(zone)
	if err == nil {
		s.location.Store(location)
	}
	return err
}

// onServer does some work in the server's session, and once more in a new one if that is gone.
func (s *Session) onServer(ctx context.Context, work func(id string) error) error {
	for again := false; ; again = true {
		id, err := s.establish(ctx)
		if err == nil {
			err = work(id)
		}
		if !errors.Is(err, errGone) || again {
			return err
		} else if s.transaction {
			return errRolledBack
		}
		s.mu.Lock()
		if s.id == id {
			s.id = ""
		}
		h := s.hold
		s.mu.Unlock()
		if h != nil && h.session == id {
			s.release(h)
			return errQueriesEnded
		}
	}
}

func (s *Session) beginChange(ctx context.Context) (end func(), _ error) {
	select {
	case s.changing <- struct{}{}:
		return func() { <-s.changing }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *Session) establish(ctx context.Context) (id string, _ error) {
	end, err := s.beginChange(ctx)
	if err != nil {
		return "", err
	}
	defer end()
	s.mu.Lock()
	id, settings := s.id, s.settings
	s.mu.Unlock()
	if id != "" {
		return id, nil
	}
	opened, err := s.client.call(ctx, wire.Open, wire.Request{})
	if err != nil {
		return "", err
	}
	for _, set := range settings {
		result, err := s.client.execute(ctx, wire.Request{Session: opened.Session, Statement: set.statement, Rows: wire.RowOf(set.args)})
		for err == nil {
			_, err = result.Next()
		}
		if err != io.EOF {
			return "", fmt.Errorf("the server has lost the session, and its settings cannot be made again: %w", err)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.id = opened.Session
	return s.id, nil
}

func (s *Session) currentID() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.id
}
