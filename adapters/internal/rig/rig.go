// Package rig stands in for the engine in the tests of the brokers' connectors.
package rig

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/connector"
)

// Patience is how long a test waits for what must happen.
const Patience = 20 * time.Second

// Config takes names and values in turn. A name that comes again makes a list.
func Config(session string, pairs ...string) connector.Config {
	c := connector.Config{Name: "test", Session: session, Options: algebra.Options{}}
	for i := 0; i < len(pairs); i += 2 {
		c.Options[pairs[i]] = append(c.Options[pairs[i]], pairs[i+1])
	}
	return c
}

// Check ends the test at an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Fails wants an error with all of the parts in it.
func Fails(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %v, want one with %q", err, part)
		}
	}
}

// Run is one call of a source's Run, and its inlet. That has no room: it pushes back until the test calls Next.
type Run struct {
	// Dropped sums what was reported as lost.
	Dropped atomic.Int64
	// OnFlush, unless nil, is what Flush does. It is set before Stop.
	OnFlush func()

	t           testing.TB
	ctx         context.Context
	cancel      func()
	messages    chan connector.Message
	ready, done chan struct{}
	err         error
}

// Start runs a source until Stop, or the end of the test.
func Start(t testing.TB, name string, c connector.Config) *Run {
	r := &Run{t: t, messages: make(chan connector.Message), ready: make(chan struct{}), done: make(chan struct{})}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	found, _ := connector.Named(name)
	go func() {
		defer close(r.done)
		r.err = found.Source.Run(r.ctx, c, r)
	}()
	t.Cleanup(r.Stop)
	return r
}

func (r *Run) Ready()                 { close(r.ready) }
func (r *Run) Lost(n int64, _ string) { r.Dropped.Add(n) }

func (r *Run) Flush() {
	if r.OnFlush != nil {
		r.OnFlush()
	}
}

func (r *Run) Receive(m connector.Message) error {
	select {
	case r.messages <- m:
		return nil
	case <-r.ctx.Done():
		return r.ctx.Err()
	}
}

// Subscribed waits for Ready.
func (r *Run) Subscribed() *Run {
	r.t.Helper()
	select {
	case <-r.ready:
	case <-r.done:
		r.t.Fatalf("the source ended before it was ready: %v", r.err)
	case <-time.After(Patience):
		r.t.Fatal("the source did not get ready")
	}
	return r
}

// Take returns the next message, or false once the source has ended.
func (r *Run) Take() (m connector.Message, ok bool) {
	select {
	case m = <-r.messages:
		return m, true
	case <-r.done:
	case <-time.After(Patience):
		r.t.Fatal("no message came")
	}
	return m, false
}

// Next returns the next message.
func (r *Run) Next() connector.Message {
	m, ok := r.Take()
	if !ok {
		r.t.Fatalf("the source ended: %v", r.err)
	}
	return m
}

// Expect returns the next message, which must have this payload.
func (r *Run) Expect(payload string) connector.Message {
	r.t.Helper()
	m := r.Next()
	if string(m.Payload) != payload {
		r.t.Fatalf("got %.100q on %s, want %.100q", m.Payload, m.Topic, payload)
	}
	return m
}

// Ended waits until the source has returned, and says why.
func (r *Run) Ended() error {
	r.t.Helper()
	select {
	case <-r.done:
	case <-time.After(Patience):
		r.t.Fatal("the source did not end")
	}
	return r.err
}

// Stop ends the source's context, and waits for it.
func (r *Run) Stop() {
	r.t.Helper()
	r.cancel()
	_ = r.Ended()
}

// Open returns a sender that is closed with the test.
func Open(t testing.TB, name string, c connector.Config) connector.Sender {
	t.Helper()
	found, _ := connector.Named(name)
	s, err := found.Sink.Open(t.Context(), c)
	Check(t, err)
	t.Cleanup(func() { Check(t, s.Close()) })
	return s
}

// Rows have one column, v. Their ids count from row-0.
func Rows(values ...string) connector.Rows {
	rows := connector.Rows{Schema: batch.Schema{{Name: "v", Type: batch.Text}}, Zone: time.UTC}
	rows.Batch = batch.New(rows.Schema.Types())
	for i, value := range values {
		rows.Cols[0].AppendString(value)
		rows.IDs = append(rows.IDs, fmt.Sprint("row-", i))
	}
	rows.N = len(values)
	return rows
}

// Numbers returns the texts of 0 to n-1.
func Numbers(n int) []string {
	all := make([]string, n)
	for i := range all {
		all[i] = fmt.Sprint(i)
	}
	return all
}

// Send wants all rows to be taken.
func Send(t testing.TB, s connector.Sender, values ...string) {
	t.Helper()
	if sent, err := s.Send(t.Context(), Rows(values...)); sent != len(values) || err != nil {
		t.Fatalf("sent %d of %d rows: %v", sent, len(values), err)
	}
}

// Fail wants the rows before one to be taken, and then an error that is a refusal or not.
func Fail(t testing.TB, s connector.Sender, rows connector.Rows, at int, refusal bool, parts ...string) {
	t.Helper()
	sent, err := s.Send(t.Context(), rows)
	if _, refused := err.(*connector.Refusal); sent != at || err == nil || refused != refusal {
		t.Fatalf("sent %d rows with the error %T %v, want %d, refusal %v", sent, err, err, at, refusal)
	}
	Fails(t, err, parts...)
}
