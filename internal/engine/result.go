package engine

import (
	"errors"
	"io"
	"iter"
	"time"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/panics"
)

// Result is what a statement gives. Its methods are for one goroutine at a time.
type Result struct {
	Schema   batch.Schema // nil for a statement with no result
	Zone     *time.Location
	Affected int64 // rows inserted or copied
	// Plain says that the result is one column of lines, to print as they are.
	Plain bool
	// Query names the running query whose rows these are, in a result of
	// Session.Given. Continues says that it is not that query's first.
	Query     string
	Continues bool

	run         *run
	live        *query // that the statement started
	unsubscribe func() // nil unless the rows are those of SUBSCRIBE
	first       *batch.Batch
	next        func() (*batch.Batch, bool)
	stop        func()
	err         error
}

// An emitter takes a batch without a selection, which is good until it returns.
type emitter = func(*batch.Batch) error

var errAbandoned = errors.New("the result was closed")

// start runs produce up to its first batch, which may be nil for none. From then on it runs only inside Next and Close.
func (r *Result) start(schema batch.Schema, produce func(emitter) error) error {
	r.Schema = schema
	r.next, r.stop = iter.Pull(func(yield func(*batch.Batch) bool) {
		defer panics.Catch(&r.err)
		r.err = produce(func(b *batch.Batch) error {
			if !yield(b) {
				return errAbandoned
			}
			return nil
		})
	})
	r.first, _ = r.next()
	return r.err
}

// Next returns rows that are good until the next call, or io.EOF. It waits for those of a running query.
func (r *Result) Next() (*batch.Batch, error) {
	if u := r.unread(); u != nil {
		return u.await(r.run.ctx)
	}
	if b := r.first; b != nil {
		r.first = nil
		return b, nil
	}
	if r.next != nil {
		if b, ok := r.next(); ok {
			return b, nil
		}
	}
	if r.err != nil {
		return nil, r.run.explain(r.err)
	}
	return nil, io.EOF
}

// Close stops the statement, if it still runs, and returns any error in doing so.
func (r *Result) Close() error {
	if u := r.unread(); u != nil {
		r.Interrupt()
		u.ignore()
	}
	if r.stop == nil || r.err != nil {
		return nil
	}
	if r.stop(); errors.Is(r.err, errAbandoned) {
		r.err = nil
	}
	r.first = nil
	return r.err
}

// Warnings tell of late and skipped rows. They are whole after Close.
func (r *Result) Warnings() []string { return r.run.warnings }

// Notes tell what the result rests on. They are whole after Close.
func (r *Result) Notes() []string { return r.run.notes }
