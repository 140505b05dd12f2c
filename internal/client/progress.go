package client

import (
	"context"
	"sync"
	"time"

	"github.com/moteql/moteql/internal/wire"
)

// progressEvery also spares quick statements the question.
const progressEvery = 300 * time.Millisecond

// A meter keeps the server's latest word on the newest statement.
type meter struct {
	mu        sync.Mutex
	statement int
	latest    wire.Progress
	since     time.Time // of the statement's start or the last answer
	asking    bool
}

func (m *meter) start() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.statement++
	m.latest, m.since = wire.Progress{}, time.Now()
}

// Progress does not wait for the server: it gives the last answer, and asks for the next.
func (s *Session) Progress() wire.Progress {
	m, id := &s.meter, s.currentID()
	m.mu.Lock()
	defer m.mu.Unlock()
	if id != "" && !m.asking && time.Since(m.since) >= progressEvery {
		m.asking = true
		go s.askProgress(id, m.statement)
	}
	return m.latest
}

func (s *Session) askProgress(id string, statement int) {
	ctx, cancel := context.WithTimeout(s.client.life, patience)
	defer cancel()
	reply, err := s.client.call(ctx, wire.Report, wire.Request{Session: id})
	m := &s.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	m.asking, m.since = false, time.Now()
	if err == nil && m.statement == statement {
		m.latest = reply.Progress
	}
}
