package nats

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/moteql/moteql/adapters/internal/topic"
	"github.com/moteql/moteql/internal/connector"
)

// Core NATS cannot be pushed back: it cuts off a client that stops reading, and says nothing of how much was lost.
// So we always read, keep a backlog up to these limits, and count the rest.
const (
	backlogMessages = 64 << 10
	backlogBytes    = 32 << 20

	causeBehind = "dropped because the stream fell behind, and core NATS cannot wait"
	causeUnread = "still unread when the subscription ended"
)

func run(ctx context.Context, c connector.Config, in connector.Inlet) error {
	l, err := connect(ctx, c)
	if err != nil {
		return err
	}
	defer l.Close()
	if c.Has("stream") {
		return consume(ctx, l, c, in)
	}
	return subscribe(ctx, l, c.Options[subjectOption(c.Options)], in)
}

func message(subject string, data []byte) connector.Message {
	if len(data) > connector.MaxMessage {
		return connector.Message{Topic: subject, Levels: '.', Fault: topic.TooLong}
	}
	return connector.Message{Topic: subject, Levels: '.', Payload: data}
}

// backlog stands between the client and the inlet. The client's own queues would lose the order between subjects,
// and what they hold when the connection ends.
type backlog struct {
	subscriptions []*nats.Subscription
	arrived, kept chan *nats.Msg
	bytes         atomic.Int64
	// These are fill's until it has closed kept.
	overflow, reported int64
}

func subscribe(ctx context.Context, l *link, subjects []string, in connector.Inlet) error {
	b := &backlog{arrived: make(chan *nats.Msg, backlogMessages), kept: make(chan *nats.Msg, backlogMessages)}
	for _, subject := range subjects {
		s, err := l.ChanSubscribe(subject, b.arrived)
		if err != nil {
			return l.failed(ctx, "subscribe at", err)
		}
		b.subscriptions = append(b.subscriptions, s)
	}
	reading, stop := l.while(ctx)
	defer stop()
	go b.fill(reading, in)
	doing, err := "subscribe at", l.confirm(ctx)
	if err != nil {
		stop()
	} else {
		doing = "read from"
		in.Ready()
	}

	var taken int64
	for m := range b.kept {
		b.bytes.Add(-int64(m.Size()))
		if ctx.Err() == nil && in.Receive(message(m.Subject, m.Data)) == nil {
			taken++
		}
	}
	err = l.failed(ctx, doing, err)
	in.Flush()
	if unread := int64(l.Stats().InMsgs) - taken - b.reported; unread > 0 {
		in.Lost(unread, causeUnread)
	}
	return err
}

// fill never waits for the inlet.
func (b *backlog) fill(ctx context.Context, in connector.Inlet) {
	defer close(b.kept)
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case m := <-b.arrived:
			b.keep(m)
		case <-ticker.C:
			b.report(in)
		case <-ctx.Done():
			for range len(b.arrived) {
				b.keep(<-b.arrived)
			}
			b.report(in)
			return
		}
	}
}

func (b *backlog) keep(m *nats.Msg) {
	if len(b.kept) == cap(b.kept) || b.bytes.Load() >= backlogBytes {
		b.overflow++
		return
	}
	b.bytes.Add(int64(m.Size()))
	b.kept <- m
}

func (b *backlog) report(in connector.Inlet) {
	dropped := b.overflow
	for _, s := range b.subscriptions {
		if n, err := s.Dropped(); err == nil {
			dropped += int64(n)
		}
	}
	if dropped > b.reported {
		in.Lost(dropped-b.reported, causeBehind)
		b.reported = dropped
	}
}
