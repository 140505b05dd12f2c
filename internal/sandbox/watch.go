package sandbox

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
)

// watch does some work in the guest, stops it at its timeout or the end of ctx, and explains any failure.
func (g *guest) watch(ctx context.Context, rows int, work func(context.Context) error) error {
	if g.err != nil {
		return g.err
	}
	g.rows, g.stderr, g.memory.refused = rows, g.stderr[:0], false
	// Whichever comes first, an interruption or the end of the work, rules out the other.
	var outcome sync.Once
	interrupt := func() {
		outcome.Do(func() {
			g.interrupted.Store(true)
			g.stop.Set(1)
		})
	}
	g.timer = time.AfterFunc(time.Duration(g.spec.Timeout), interrupt)
	defer g.timer.Stop()
	defer context.AfterFunc(ctx, interrupt)()
	err := work(context.WithValue(ctx, callerKey{}, g))
	outcome.Do(func() {})
	switch stopped := g.interrupted.Load(); {
	case stopped && ctx.Err() != nil:
		g.err = ctx.Err()
	case stopped:
		g.err = fmt.Errorf("it ran for longer than its timeout of %s\nhint: if it is only slow, create it WITH (timeout = '%s')",
			time.Duration(g.spec.Timeout), 4*time.Duration(g.spec.Timeout))
	case err != nil && g.memory.refused:
		g.err = g.outOfMemory()
	case err != nil:
		g.err = g.explain(err)
	}
	return g.err
}

func (g *guest) explain(err error) error {
	cause := g.err
	if cause == nil {
		trap, _, _ := strings.Cut(err.Error(), "\n")
		cause = errors.New("it trapped: " + strings.TrimPrefix(trap, "wasm error: "))
	}
	if message := printable(g.stderr); strings.HasPrefix(message, "panic: ") || strings.HasPrefix(message, "fatal error: ") {
		return errors.New(message)
	} else if message != "" {
		return fmt.Errorf("%w, after writing: %s", cause, message)
	}
	return cause
}

func (g *guest) outOfMemory() error {
	return fmt.Errorf("it needs more than its memory of %s\nhint: if it does not leak, create it with a larger option memory", humanize.IBytes(g.memory.limit))
}

// nextRow starts the timeout again, but only once for each row, so that a call still has an end.
func (g *guest) nextRow() {
	if g.rows > 0 {
		g.rows--
		g.timer.Reset(time.Duration(g.spec.Timeout))
	}
}

// abort ends the call from within a host function. wazero recovers the panic.
func (g *guest) abort(cause error) {
	g.err = cause
	panic(cause)
}

// bytes is for host functions. They can take long, and the guest's fuel does not count that, so it is also a chance to stop.
func (g *guest) bytes(address, length uint64) []byte {
	data, ok := g.memory.span(address, length)
	if !ok {
		g.abort(errors.New("it gave an address outside its memory"))
	} else if g.interrupted.Load() {
		g.abort(errors.New("it was interrupted"))
	}
	return data
}
