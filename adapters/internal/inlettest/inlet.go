// Package inlettest stands in for the engine in the tests of source connectors.
package inlettest

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/connector"
)

const timeout = 10 * time.Second

// Inlet is a running source. It holds no message, so a test that takes none pushes back.
type Inlet struct {
	Source   *connector.Source
	Messages chan connector.Message
	Losses   atomic.Int64

	t           testing.TB
	ctx         context.Context
	cancel      context.CancelFunc
	ready, done chan struct{}
	err         error
}

// Options reads settings such as "path=a.csv".
func Options(settings ...string) algebra.Options {
	o := algebra.Options{}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		o[name] = append(o[name], value)
	}
	return o
}

// Start runs a connector's source until the test ends, and waits until it is ready or has failed.
func Start(t testing.TB, name string, position []byte, settings ...string) *Inlet {
	t.Helper()
	c, _ := connector.Named(name)
	in := &Inlet{Source: c.Source, Messages: make(chan connector.Message), t: t, ready: make(chan struct{}), done: make(chan struct{})}
	in.ctx, in.cancel = context.WithCancel(context.Background())
	go func() {
		defer close(in.done)
		in.err = c.Source.Run(in.ctx, connector.Config{Name: "test", Options: Options(settings...), Position: position}, in)
	}()
	t.Cleanup(in.Stop)
	select {
	case <-in.ready:
	case <-in.done:
	case <-time.After(timeout):
		t.Fatal("the source is not ready")
	}
	return in
}

func (in *Inlet) Ready()                 { close(in.ready) }
func (in *Inlet) Flush()                 {}
func (in *Inlet) Lost(n int64, _ string) { in.Losses.Add(n) }

func (in *Inlet) Receive(m connector.Message) error {
	select {
	case in.Messages <- m:
		return nil
	case <-in.ctx.Done():
		return in.ctx.Err()
	}
}

// Next takes a message.
func (in *Inlet) Next() (m connector.Message) {
	in.t.Helper()
	select {
	case m = <-in.Messages:
	case <-in.done:
		in.t.Fatalf("the source ended: %v", in.err)
	case <-time.After(timeout):
		in.t.Fatal("no message came")
	}
	return m
}

// ExpectNone fails if a message comes within a time.
func (in *Inlet) ExpectNone(within time.Duration) {
	in.t.Helper()
	select {
	case m := <-in.Messages:
		in.t.Fatalf("got %.80q", m.Payload)
	case <-time.After(within):
	}
}

// Wait returns what Run does.
func (in *Inlet) Wait() error {
	in.t.Helper()
	select {
	case <-in.done:
	case <-time.After(timeout):
		in.t.Fatal("the source does not end")
	}
	return in.err
}

// Stop ends the source.
func (in *Inlet) Stop() {
	in.t.Helper()
	in.cancel()
	_ = in.Wait()
}
