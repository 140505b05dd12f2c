package client

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/wire"
)

// lingering is how long a result that is closed early is read on. Most are at their
// end already, which brings their warnings and saves their connection.
const lingering = 20 * time.Millisecond

// Result is what a statement gives. Its methods are for one goroutine at a time.
type Result struct {
	wire.Head
	Location *time.Location

	next      func() (wire.Frame, error)
	interrupt func()
	release   func()
	end       wire.End
	err       error // io.EOF or the failure, once it has ended
}

var errOutOfOrder = errors.New("the server's answer is malformed")

func (c *Client) execute(outer context.Context, request wire.Request) (*Result, error) {
	ctx, cancel := context.WithCancel(outer)
	body, err := c.post(ctx, wire.Execute, request)
	if err != nil {
		cancel()
		return nil, err
	}
	decoder := gob.NewDecoder(body)
	r := &Result{
		next: func() (f wire.Frame, _ error) {
			if err := decoder.Decode(&f); err == nil {
				return f, nil
			} else if outer.Err() != nil || ctx.Err() == nil {
				return f, c.lost(outer, err)
			}
			return wire.Frame{End: &wire.End{}}, nil // it was interrupted
		},
		interrupt: sync.OnceFunc(func() { time.AfterFunc(lingering, cancel) }),
		release:   func() { drain(body); cancel() },
	}
	if err := r.begin(); err != nil {
		cancel()
		r.release()
		return nil, err
	}
	return r, nil
}

func wholeResults(given []wire.Result) (results []*Result, _ error) {
	for _, whole := range given {
		frames := []wire.Frame{{Head: &whole.Head}}
		for _, rows := range whole.Rows {
			frames = append(frames, wire.Frame{Rows: &rows})
		}
		frames = append(frames, wire.Frame{End: &wire.End{}})
		r := &Result{interrupt: func() {}, release: func() {}, next: func() (f wire.Frame, _ error) {
			f, frames = frames[0], frames[1:]
			return f, nil
		}}
		if err := r.begin(); err != nil {
			return nil, err
		}
		results = append(results, r)
	}
	return results, nil
}

// begin reads the head, and if there can be no rows, the end.
func (r *Result) begin() error {
	f, err := r.next()
	if err != nil || f.Head == nil || slices.ContainsFunc(f.Head.Schema, func(f batch.Field) bool { return f.Type > batch.Array }) {
		return cmp.Or(err, errOutOfOrder)
	}
	r.Head = *f.Head
	if r.Location, err = literal.Zone(r.Zone); err != nil || r.Schema != nil {
		return err
	}
	if _, err := r.Next(); err != io.EOF {
		return cmp.Or(err, errOutOfOrder)
	}
	return nil
}

// Next returns rows, or io.EOF once the server has said that there are no more.
func (r *Result) Next() (b *batch.Batch, err error) {
	if r.err != nil {
		return nil, r.err
	}
	if b, r.err = r.read(); r.err != nil {
		r.release()
	}
	return b, r.err
}

func (r *Result) read() (*batch.Batch, error) {
	f, err := r.next()
	switch {
	case err != nil:
		return nil, err
	case f.End != nil:
		r.end = *f.End
		return nil, cmp.Or(r.end.Failure.Err(), io.EOF)
	case f.Rows != nil:
		if b, err := f.Rows.Batch(); err == nil && slices.Equal(b.Types(), r.Schema.Types()) {
			return b, nil
		}
	}
	r.interrupt() // or release could wait for more
	return nil, errOutOfOrder
}

// Interrupt stops the statement, which ends a wait in Next. Any goroutine may call it.
func (r *Result) Interrupt() { r.interrupt() }

// Close stops the statement, if it still runs. The server hears of that a moment later.
func (r *Result) Close() error {
	for r.err == nil {
		r.interrupt()
		_, _ = r.Next() // a failure in rows that nobody asked for is none
	}
	return nil
}

// Warnings tell of late and skipped rows. They are whole after Close.
func (r *Result) Warnings() []string { return r.end.Warnings }

// Notes tell what the result rests on. They are whole after Close.
func (r *Result) Notes() []string { return r.end.Notes }
