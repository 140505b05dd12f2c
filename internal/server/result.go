package server

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"time"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/engine"
)

// Discard runs a statement to its end without its rows. A query that it has started stays running.
func Discard(result *engine.Result) error {
	result.Detach()
	return consume(context.Background(), result, func(*batch.Batch) error { return nil })
}

// consume passes on a result's rows, and closes it.
func consume(ctx context.Context, result *engine.Result, use func(*batch.Batch) error) (err error) {
	defer func() { err = blame(ctx, cmp.Or(err, result.Close())) }()
	for result.Schema != nil {
		b, err := result.Next()
		// Only a bare EOF is the end: a truncated input may wrap one.
		if err == io.EOF {
			break
		} else if err == nil && b.N > 0 {
			err = cmp.Or(ctx.Err(), use(b))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// limitStream keeps an answer that may be endless, or unread, from outlasting the server or ctx.
// The handler must call release before it returns.
func (s *server) limitStream(ctx context.Context, cancel context.CancelCauseFunc, w http.ResponseWriter) (release func()) {
	released, gone := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(gone)
		stopping, late := s.stopping.Done(), (<-chan time.Time)(nil)
		for {
			select {
			case <-stopping:
				stopping, late = nil, time.After(streamGrace)
			case <-late:
				cancel(errStopping)
			case <-ctx.Done():
				_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(lastWords)) // it fails if the connection is gone
				return
			case <-released:
				return
			}
		}
	}()
	return func() {
		close(released)
		<-gone
	}
}

func flush(w http.ResponseWriter) error { return http.NewResponseController(w).Flush() }
