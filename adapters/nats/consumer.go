package nats

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/moteql/moteql/internal/connector"
)

const (
	// maxAckPending is the most messages that share a disk sync.
	maxAckPending = 4096
	pullMessages  = 1024
	pullBytes     = 8 << 20
	// abandoned is when the server removes a consumer that is not durable. It must outlast any push back.
	abandoned = time.Hour
)

// ackWait is when the server delivers a message again. Tests shorten it.
var ackWait = 30 * time.Second

func consume(ctx context.Context, l *link, c connector.Config, in connector.Inlet) error {
	doing := fmt.Sprintf("consume the stream %s of", c.Get("stream"))
	reading, stop := l.while(ctx)
	defer stop()
	js, err := jetstream.New(l.Conn, jetstream.WithDefaultTimeout(patience))
	if err != nil {
		return l.failed(ctx, doing, err)
	}
	consumer, err := attach(reading, js, c)
	if err != nil {
		return l.failed(ctx, doing, err)
	}
	defer func() {
		in.Flush()
		leaving, cancel := context.WithTimeout(l.alive, farewell)
		defer cancel()
		if _ = l.FlushWithContext(leaving); c.Session == "" {
			_ = js.DeleteConsumer(leaving, c.Get("stream"), consumer.CachedInfo().Name)
		}
	}()
	// A message that does not fit into a pull would hold up the consumer for ever.
	messages, err := consumer.Messages(jetstream.PullMaxMessagesWithBytesLimit(pullMessages, pullBytes+int(l.MaxPayload())))
	if err != nil {
		return l.failed(ctx, doing, err)
	}
	defer messages.Stop()
	in.Ready()
	r := &reader{inlet: in, positions: c.Session == ""}
	for until := jetstream.NextContext(reading); err == nil; {
		var m jetstream.Msg
		if m, err = messages.Next(until); err == nil {
			err = r.take(m)
		}
	}
	return l.failed(ctx, doing, err)
}

// attach finds the session's consumer, or makes one.
func attach(ctx context.Context, js jetstream.JetStream, c connector.Config) (jetstream.Consumer, error) {
	stream := c.Get("stream")
	config := jetstream.ConsumerConfig{
		Durable: c.Session, Description: "moteql " + c.Name, DeliverPolicy: jetstream.DeliverNewPolicy,
		AckPolicy: jetstream.AckExplicitPolicy, AckWait: ackWait, MaxAckPending: maxAckPending,
	}
	if c.Get("deliver") == "all" {
		config.DeliverPolicy = jetstream.DeliverAllPolicy
	}
	// Servers before 2.10 know only the first form.
	if subjects := c.Options[subjectOption(c.Options)]; len(subjects) == 1 {
		config.FilterSubject = subjects[0]
	} else {
		config.FilterSubjects = subjects
	}
	if c.Session == "" {
		config.InactiveThreshold = abandoned
		if len(c.Position) == 8 {
			s, err := js.Stream(ctx, stream)
			if err != nil {
				return nil, err
			}
			// A position beyond the end is from an earlier stream of that name.
			config.DeliverPolicy = jetstream.DeliverAllPolicy
			if last := binary.BigEndian.Uint64(c.Position); last <= s.CachedInfo().State.LastSeq {
				config.DeliverPolicy, config.OptStartSeq = jetstream.DeliverByStartSequencePolicy, last+1
			}
		}
	}
	consumer, err := js.CreateOrUpdateConsumer(ctx, stream, config)
	if err == nil && consumer.CachedInfo().NumAckPending > 0 {
		// This brings what an earlier connection left unacknowledged first. A server too old for it brings them after ackWait.
		ctx, cancel := context.WithTimeout(ctx, farewell)
		defer cancel()
		_, _ = js.ResetConsumer(ctx, stream, c.Session)
	}
	return consumer, err
}

// reader passes over the copies that the server sends of messages which wait in the inlet for longer than ackWait.
type reader struct {
	inlet     connector.Inlet
	positions bool
	// delivery is the number of the last one. It rises by one, or a message has gone astray.
	delivery uint64
	// All of the stream's messages from first to last have been taken, and those up to stored acknowledged.
	first, last uint64
	stored      atomic.Uint64
}

func (r *reader) take(m jetstream.Msg) error {
	meta, err := m.Metadata()
	if err != nil {
		return err
	}
	if r.delivery != 0 && meta.Sequence.Consumer != r.delivery+1 {
		return errors.New("a message went astray, or another client reads from the same consumer")
	}
	r.delivery = meta.Sequence.Consumer
	n := meta.Sequence.Stream
	if r.first <= n && n <= r.last {
		if n <= r.stored.Load() {
			return m.Ack()
		}
		return nil
	}
	fresh := meta.NumDelivered == 1
	if fresh {
		r.first, r.last = cmp.Or(r.first, n), n
	}
	out := message(m.Subject(), m.Data())
	if r.positions {
		out.Position = binary.BigEndian.AppendUint64(nil, n)
	}
	out.Ack = func() {
		if fresh {
			r.stored.Store(n)
		}
		// If the connection is gone, the message comes again.
		_ = m.Ack()
	}
	return r.inlet.Receive(out)
}

func forget(ctx context.Context, c connector.Config) error {
	if !c.Has("stream") || c.Session == "" {
		return nil
	}
	l, err := connect(ctx, c)
	if err != nil {
		return err
	}
	defer l.Close()
	asking, stop := l.while(ctx)
	defer stop()
	js, err := jetstream.New(l.Conn, jetstream.WithDefaultTimeout(patience))
	if err == nil {
		err = js.DeleteConsumer(asking, c.Get("stream"), c.Session)
	}
	if err == nil || errors.Is(err, jetstream.ErrConsumerNotFound) || errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	}
	return l.failed(ctx, "delete the consumer "+c.Session+" from", err)
}
