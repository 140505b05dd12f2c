package nats

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/moteql/moteql/adapters/internal/topic"
	"github.com/moteql/moteql/internal/connector"
)

const (
	maxWindow = 1024
	// codeTooLong is JetStream's for a message over the stream's max_msg_size.
	codeTooLong jetstream.ErrorCode = 10054
)

type sender struct {
	*link
	composer *topic.Composer
	stream   string
	js       jetstream.JetStream // nil without a stream
	// window is how many rows go before we wait for the server. It starts at 1, so that
	// a row which fails at every attempt does not have those behind it published each time.
	window int
}

func open(ctx context.Context, c connector.Config) (connector.Sender, error) {
	composer, err := topic.NATS.NewComposer(c.Options, subjectOption(c.Options))
	if err != nil {
		return nil, err
	}
	l, err := connect(ctx, c)
	if err != nil {
		return nil, err
	}
	s := &sender{link: l, composer: composer, stream: c.Get("stream"), window: 1}
	if s.stream != "" {
		if s.js, err = jetstream.New(l.Conn, jetstream.WithPublishAsyncTimeout(patience)); err != nil {
			defer l.Close()
			return nil, l.failed(ctx, "publish to", err)
		}
	}
	return s, nil
}

func (s *sender) Close() error {
	if s.js != nil {
		s.js.CleanupPublisher()
	}
	s.link.Close()
	return nil
}

func (s *sender) Send(ctx context.Context, rows connector.Rows) (sent int, err error) {
	// Nothing else ends a write that the server does not take.
	defer context.AfterFunc(ctx, func() { _ = s.socket.Close() })()
	sending, stop := s.while(ctx)
	defer stop()
	send := s.publish
	if s.js != nil {
		send = s.store
	}
	for sent < rows.N && err == nil {
		sent, err = send(sending, rows, sent, min(sent+s.window, rows.N))
		s.window = min(2*s.window, maxWindow)
	}
	if err == nil {
		return sent, nil
	}
	s.window = 1
	if _, refused := errors.AsType[*connector.Refusal](err); refused {
		return sent, err
	}
	if api, ok := errors.AsType[*jetstream.APIError](err); ok && api.ErrorCode == codeTooLong {
		return sent, &connector.Refusal{Cause: fmt.Sprintf("the message is longer than the stream %s of the NATS server at %s takes", s.stream, s.address)}
	} else if errors.Is(err, nats.ErrMaxPayload) {
		return sent, &connector.Refusal{Cause: fmt.Sprintf("the message is longer than the %d bytes that the NATS server at %s takes", s.MaxPayload(), s.address)}
	}
	return sent, s.failed(ctx, "publish to", err)
}

// publish sends rows [from, to), and returns the end of those that the server has taken. So does store.
func (s *sender) publish(ctx context.Context, rows connector.Rows, from, to int) (int, error) {
	end, stop := s.each(rows, from, to, func(_ int, m *nats.Msg) error { return s.PublishMsg(m) })
	if err := s.confirm(ctx); err != nil {
		return from, err
	}
	return end, stop
}

func (s *sender) store(ctx context.Context, rows connector.Rows, from, to int) (int, error) {
	var answers []jetstream.PubAckFuture
	end, stop := s.each(rows, from, to, func(row int, m *nats.Msg) error {
		// The client's own retries would put rows out of order.
		answer, err := s.js.PublishMsgAsync(m, jetstream.WithMsgID(rows.IDs[row]), jetstream.WithExpectStream(s.stream), jetstream.WithRetryAttempts(0))
		if err == nil {
			answers = append(answers, answer)
		}
		return err
	})
	for i, answer := range answers {
		select {
		case <-answer.Ok():
		case err := <-answer.Err():
			return from + i, fmt.Errorf("the stream %s did not store a message for %.100q: %w", s.stream, answer.Msg().Subject, err)
		case <-ctx.Done():
			return from + i, context.Cause(ctx)
		}
	}
	return end, stop
}

// each returns the row at which it stopped.
func (s *sender) each(rows connector.Rows, from, to int, put func(row int, m *nats.Msg) error) (int, error) {
	for row := from; row < to; row++ {
		subject, payload, err := s.composer.Compose(rows, row)
		if err == nil {
			err = put(row, &nats.Msg{Subject: subject, Data: payload})
		}
		if err != nil {
			return row, err
		}
	}
	return to, nil
}
