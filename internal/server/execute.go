package server

import (
	"cmp"
	"context"
	"encoding/gob"
	"net/http"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/engine"
	"github.com/moteql/moteql/internal/wire"
)

// execute runs a statement of our own client, and sends its result in frames.
func (s *server) execute(w http.ResponseWriter, r *http.Request, session *session, request wire.Request) error {
	session.running.RLock()
	defer session.running.RUnlock()
	if session.life.Err() != nil {
		return errGone
	}
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	defer context.AfterFunc(session.life, func() { cancel(errGone) })()
	result, err := session.start(ctx, request)
	if err != nil {
		return blame(ctx, err)
	}
	defer s.limitStream(ctx, cancel, w)()
	w.Header().Set("Content-Type", wire.ContentType)
	w.Header().Set("X-Accel-Buffering", "no")
	frames := gob.NewEncoder(w)
	put := func(f wire.Frame) error { return cmp.Or(frames.Encode(f), flush(w)) }
	if err := put(wire.Frame{Head: new(headOf(session, result))}); err != nil {
		cancel(err)
	}
	err = consume(ctx, result, func(b *batch.Batch) error { return put(wire.Frame{Rows: new(wire.RowsOf(b))}) })
	// The client notices if this is missing.
	_ = frames.Encode(wire.Frame{End: &wire.End{Warnings: result.Warnings(), Notes: result.Notes(), Failure: wire.FailureOf(err)}})
	return nil
}

func (s *session) start(ctx context.Context, request wire.Request) (*engine.Result, error) {
	args, err := request.Rows.Values()
	if err = cmp.Or(err, refuseLoad(request.Statement)); err != nil {
		return nil, err
	}
	if s.transaction {
		s.turn.Lock()
		defer s.turn.Unlock()
	}
	if s.held() {
		defer s.addHolds(0) // the hold may end before a new query is followed
	}
	result, err := s.Execute(ctx, request.Statement, args)
	if err == nil {
		request.Leave.Apply(result)
	}
	return result, err
}

func headOf(session *session, r *engine.Result) wire.Head {
	return wire.Head{
		Schema: r.Schema, Zone: r.Zone.String(), SessionZone: session.Location().String(),
		Affected: r.Affected, Query: r.Query, Plain: r.Plain, Continues: r.Continues,
	}
}
