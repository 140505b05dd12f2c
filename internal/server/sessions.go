package server

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/moteql/moteql/internal/engine"
)

const (
	maxSessions = 1024
	sessionTime = 30 * time.Minute // without a request
)

var (
	errGone = statusf(http.StatusGone, "there is no such session")
	errFull = statusf(http.StatusServiceUnavailable, "the server has %d sessions in use, and takes no more", maxSessions)
)

// sessions are those of our own client. One that no request is using may be dropped: the client can make it again.
type sessions struct {
	mu   sync.Mutex
	byID map[string]*session
}

type session struct {
	*engine.Session
	id          string
	transaction bool
	life        context.Context
	cancel      context.CancelCauseFunc
	// running is shared by the statements, so that the session's end can wait for them.
	running sync.RWMutex
	// turn is for the start of a transaction's statement, as it takes one at a time.
	turn sync.Mutex

	holdsMu sync.Mutex
	holds   int

	// The lock of the sessions guards these.
	users int
	used  time.Time
}

func newSessions() *sessions { return &sessions{byID: map[string]*session{}} }

// add makes room, if it must, by dropping the session that has been idle for longest.
func (all *sessions) add(inner *engine.Session, transaction bool) (id string, _ error) {
	s := &session{Session: inner, id: rand.Text(), transaction: transaction, used: time.Now()}
	s.life, s.cancel = context.WithCancelCause(context.Background())
	dropped := all.insert(s)
	if dropped != nil {
		dropped.discard()
	}
	if dropped == s {
		return "", errFull
	}
	return s.id, nil
}

func (all *sessions) insert(s *session) (dropped *session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byID[s.id] = s; len(all.byID) <= maxSessions {
		return nil
	}
	dropped = s
	for _, other := range all.byID {
		if other.users == 0 && other.used.Before(dropped.used) {
			dropped = other
		}
	}
	delete(all.byID, dropped.id)
	return dropped
}

// use keeps a session from being dropped until done is called.
func (all *sessions) use(id string) (_ *session, done func(), _ error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	s := all.byID[id]
	if s == nil {
		return nil, nil, errGone
	}
	s.users++
	return s, func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		s.users, s.used = s.users-1, time.Now()
	}, nil
}

// remove is true for only one caller, who must end the session.
func (all *sessions) remove(s *session) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	_, present := all.byID[s.id]
	delete(all.byID, s.id)
	return present
}

func (all *sessions) count() int {
	all.mu.Lock()
	defer all.mu.Unlock()
	return len(all.byID)
}

func (all *sessions) expireUntil(ctx context.Context) {
	for tick := time.Tick(time.Minute); ; {
		select {
		case now := <-tick:
			all.expire(now)
		case <-ctx.Done():
			return
		}
	}
}

func (all *sessions) expire(now time.Time) {
	var expired []*session
	all.mu.Lock()
	for id, s := range all.byID {
		if s.users == 0 && now.Sub(s.used) > sessionTime {
			expired = append(expired, s)
			delete(all.byID, id)
		}
	}
	all.mu.Unlock()
	for _, s := range expired {
		s.discard()
	}
}

// stop cancels the session's statements and waits for them. Later ones find its life ended.
func (s *session) stop() {
	s.cancel(errGone)
	s.running.Lock()
	defer s.running.Unlock()
}

func (s *session) discard() {
	if s.stop(); s.transaction {
		s.Rollback()
	} else {
		s.forsakeQueries()
	}
}

// forsakeQueries kills the followed queries, whose rows nobody will come for.
func (s *session) forsakeQueries() {
	if _, err := s.KillFollowed(); err != nil {
		slog.Debug("a query of a client that has gone had failed", "error", err)
	}
	s.Given()
}
