package server

import (
	"net/http"
	"time"

	"github.com/moteql/moteql/internal/wire"
)

// heartbeat keeps proxies from taking a hold for dead, and finds out when it is.
const heartbeat = 15 * time.Second

// hold ties a session's transaction or followed queries to a connection.
func (s *server) hold(w http.ResponseWriter, r *http.Request, session *session) {
	session.addHolds(1)
	defer func() {
		if session.transaction && s.sessions.remove(session) {
			session.discard()
		}
		session.addHolds(-1)
	}()
	w.Header().Set("Content-Type", wire.ContentType)
	w.Header().Set("X-Accel-Buffering", "no")
	for tick := time.Tick(heartbeat); ; {
		if _, err := w.Write([]byte{0}); err != nil || flush(w) != nil {
			return
		}
		select {
		case <-tick:
		case <-r.Context().Done():
			return
		case <-session.life.Done():
			return
		case <-s.stopping.Done():
			return
		}
	}
}

// addHolds kills the followed queries if no hold is left.
func (s *session) addHolds(n int) {
	s.holdsMu.Lock()
	defer s.holdsMu.Unlock()
	if s.holds += n; s.holds == 0 && !s.transaction {
		s.forsakeQueries()
	}
}

func (s *session) held() bool {
	s.holdsMu.Lock()
	defer s.holdsMu.Unlock()
	return s.holds > 0
}
