package client

import (
	"cmp"
	"context"
	"errors"

	"github.com/moteql/moteql/internal/wire"
)

// followed makes a call about the followed queries, unless there can be none.
func (s *Session) followed(ctx context.Context, name string) (wire.Reply, error) {
	err := s.checkHold()
	h := s.currentHold()
	if err != nil || h == nil {
		return wire.Reply{}, err
	}
	reply, err := s.client.call(ctx, name, wire.Request{Session: h.session})
	if errors.Is(err, errGone) {
		s.release(h)
		return reply, errQueriesEnded
	}
	return reply, err
}

// Given takes the rows that the followed queries have given since the last call.
func (s *Session) Given(ctx context.Context) ([]*Result, error) {
	reply, err := s.followed(ctx, wire.Given)
	if err != nil {
		return nil, err
	}
	return wholeResults(reply.Given)
}

// AwaitFollowed waits until Given has something, if a connector feeds a followed query.
func (s *Session) AwaitFollowed(ctx context.Context) (bool, error) {
	reply, err := s.followed(ctx, wire.Await)
	return reply.Ready, err
}

// Finish kills the followed queries, and returns the rest of their rows even with an error.
func (s *Session) Finish(ctx context.Context) (rest []*Result, warnings []string, _ error) {
	if h := s.currentHold(); h != nil {
		defer s.release(h)
	}
	reply, err := s.followed(ctx, wire.Finish)
	if err != nil {
		return nil, nil, err
	}
	rest, err = wholeResults(reply.Given)
	return rest, reply.Warnings, cmp.Or(err, reply.Failure.Err())
}
