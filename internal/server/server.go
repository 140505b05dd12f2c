// Package server is an engine's HTTP API: statements and their streamed results,
// ingest, metrics and health, and the sessions of our own client.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/moteql/moteql/internal/engine"
	"github.com/moteql/moteql/internal/wire"
)

const (
	headerTime = 10 * time.Second
	// requestTime is for sending a request. Its answer may take for ever.
	requestTime = 5 * time.Minute
	idleTime    = 2 * time.Minute
	maxHeader   = 256 << 10 // with the statement of a GET

	// When the server stops, a result that is being sent has streamGrace to end,
	// other work has grace, and a client then has lastWords to take the reason.
	streamGrace = 500 * time.Millisecond
	grace       = 3 * time.Second
	lastWords   = time.Second
)

var errStopping = errors.New("the server is shutting down")

// Config is what a server allows.
type Config struct {
	// Token, unless "", is asked of every request. Without one the server must listen on loopback only.
	Token string
	// Files is the absolute directory that statements may reach, or "" for none.
	Files string
	// TLS is nil for plain HTTP.
	TLS *tls.Config
}

type server struct {
	Config
	engine   *engine.Engine
	routes   *http.ServeMux
	sessions *sessions
	requests *requestMetrics
	stopping context.Context
	// working is shared by the requests, and taken for good once the server has stopped.
	working sync.RWMutex
}

// Serve answers requests until ctx ends. When it returns, the listener is closed and nothing uses the engine.
func Serve(ctx context.Context, listener net.Listener, e *engine.Engine, c Config) error {
	stopping, stop := context.WithCancel(ctx)
	defer stop()
	work, endWork := context.WithCancelCause(context.WithoutCancel(ctx))
	defer endWork(errStopping)
	s := newServer(stopping, e, c)
	web := &http.Server{
		Handler: s, TLSConfig: c.TLS, BaseContext: func(net.Listener) context.Context { return work },
		ReadHeaderTimeout: headerTime, ReadTimeout: requestTime, IdleTimeout: idleTime, MaxHeaderBytes: maxHeader,
		DisableGeneralOptionsHandler: true, ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	var background sync.WaitGroup
	background.Go(func() { s.sessions.expireUntil(stopping) })
	background.Go(func() {
		<-stopping.Done()
		defer time.AfterFunc(grace, func() { endWork(errStopping) }).Stop()
		patience, cancel := context.WithTimeout(context.Background(), grace+lastWords)
		defer cancel()
		if web.Shutdown(patience) != nil {
			_ = web.Close() // its error would be the listener's, which is closed already
		}
		s.working.Lock()
	})
	var err error
	if c.TLS != nil {
		err = web.ServeTLS(listener, "", "")
	} else {
		err = web.Serve(listener)
	}
	stop()
	background.Wait()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

const healthPath = "/healthz"

const frontPage = `This is a MoteQL server.

POST /query            runs the statements in the body
GET  /query?sql=       runs one that only reads
POST /ingest/STREAM    adds the rows in the body
GET  /metrics
GET  /healthz
`

func newServer(stopping context.Context, e *engine.Engine, c Config) *server {
	s := &server{Config: c, engine: e, routes: http.NewServeMux(), sessions: newSessions(), requests: newRequestMetrics(), stopping: stopping}
	s.routes.Handle("POST /query", route(s.postQuery))
	s.routes.Handle("GET /query", route(s.getQuery))
	s.routes.Handle("POST /ingest/{stream}", route(s.ingest))
	s.routes.Handle("POST /ingest/{stream}/{topic...}", route(s.ingest))
	s.routes.Handle("POST "+wire.Prefix+"{call}", route(s.call))
	s.routes.Handle("GET /metrics", s.metrics())
	s.routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, frontPage) })
	s.routes.HandleFunc("GET "+healthPath, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	_, pattern := s.routes.Handler(r)
	answer := &recorder{ResponseWriter: w}
	defer s.requests.track(r, pattern, answer)()
	if s.stopping.Err() != nil || !s.working.TryRLock() {
		fail(answer, errStopping)
		return
	}
	defer s.working.RUnlock()
	if err := s.admit(w, r); err != nil {
		fail(answer, err)
		return
	}
	s.routes.ServeHTTP(answer, r)
}

// newSession returns a session for statements from the network.
func (s *server) newSession() *engine.Session {
	session := s.engine.NewSession()
	session.Confine(s.Files)
	return session
}
