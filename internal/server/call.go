package server

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net/http"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/wire"
)

// call answers our own client.
func (s *server) call(w http.ResponseWriter, r *http.Request) error {
	body, err := readBody(w, r)
	if err != nil {
		return err
	}
	var request wire.Request
	if err := gob.NewDecoder(bytes.NewReader(body)).Decode(&request); err != nil {
		return fmt.Errorf("the request is malformed: %w", err)
	}
	var reply wire.Reply
	switch name := r.PathValue("call"); name {
	case wire.Ping:
	case wire.Open:
		reply.Session, err = s.sessions.add(s.newSession(), false)
	case wire.Columns:
		reply.Columns, err = s.engine.Columns(request.Stream)
	case wire.Append:
		reply.Warnings, err = s.append(r.Context(), request)
	default:
		return s.callSession(w, r, name, request)
	}
	return answer(w, reply, err)
}

func (s *server) callSession(w http.ResponseWriter, r *http.Request, name string, request wire.Request) error {
	session, done, err := s.sessions.use(request.Session)
	if err != nil {
		return err
	}
	defer done()
	var reply wire.Reply
	switch name {
	case wire.Execute:
		return s.execute(w, r, session, request)
	case wire.Hold:
		s.hold(w, r, session)
		return nil
	case wire.Report:
		reply.Progress = wire.Progress(session.Progress())
	case wire.Begin:
		reply.Session, err = s.sessions.add(session.Begin(), true)
	case wire.Commit, wire.Rollback:
		reply.Warnings, err = s.endTransaction(r.Context(), session, name == wire.Commit)
	case wire.Await:
		reply.Ready, err = s.await(r.Context(), session)
	case wire.Finish:
		warnings, failure := session.KillFollowed()
		reply.Warnings, reply.Failure = warnings, wire.FailureOf(failure)
		fallthrough
	case wire.Given:
		reply.Given, err = given(session)
	default:
		return statusf(http.StatusNotFound, "there is no such call")
	}
	return answer(w, reply, err)
}

func answer(w http.ResponseWriter, reply wire.Reply, err error) error {
	if err == nil {
		w.Header().Set("Content-Type", wire.ContentType)
		_ = gob.NewEncoder(w).Encode(reply) // the client notices what is missing
	}
	return err
}

func (s *server) append(ctx context.Context, request wire.Request) (warnings []string, _ error) {
	b, err := request.Rows.Checked()
	if err != nil {
		return nil, err
	} else if len(request.Names) != len(b.Cols) {
		return nil, errors.New("each column needs a name")
	}
	err = s.engine.Append(ctx, request.Stream, request.Names, b, func(warning string) { warnings = append(warnings, warning) })
	return warnings, err
}

func (s *server) endTransaction(ctx context.Context, session *session, commit bool) (warnings []string, _ error) {
	if !session.transaction || !s.sessions.remove(session) {
		return nil, errGone
	} else if !commit {
		session.discard()
		return nil, nil
	}
	session.stop()
	return session.Commit(ctx)
}

func (s *server) await(ctx context.Context, session *session) (ready bool, _ error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.stopping, cancel)()
	if ready = session.AwaitFollowed(ctx); s.stopping.Err() != nil {
		return false, errStopping
	}
	return ready, nil
}

func given(session *session) (results []wire.Result, _ error) {
	for _, result := range session.Given() {
		whole := wire.Result{Head: headOf(session, result)}
		err := consume(context.Background(), result, func(b *batch.Batch) error {
			whole.Rows = append(whole.Rows, wire.RowsOf(b))
			return nil
		})
		if err != nil {
			return nil, err
		}
		results = append(results, whole)
	}
	return results, nil
}
