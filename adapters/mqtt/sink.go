package mqtt

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"sync/atomic"
	"time"

	v5 "github.com/eclipse/paho.golang/packets"
	v3 "github.com/eclipse/paho.mqtt.golang/packets"

	"github.com/moteql/moteql/adapters/internal/topic"
	"github.com/moteql/moteql/internal/connector"
)

const (
	maxWindow = 1024
	// unstatedWindow is for brokers that do not say how many messages they take ahead of their acknowledgements.
	unstatedWindow = 100
)

type puback struct {
	id   uint16
	code byte
}

type sender struct {
	*link
	composer *topic.Composer
	qos      byte
	retain   bool
	lastID   uint16
	// window starts at 1 and grows to widest, so that a row which fails at every attempt does not have those behind it published each time.
	window, widest int

	acks   chan puback
	pongs  atomic.Int64
	ponged chan struct{}
	deaf   chan struct{} // closed once listen has set cause
	cause  error
}

func open(ctx context.Context, c connector.Config) (connector.Sender, error) {
	composer, err := topic.MQTT.NewComposer(c.Options, "topic")
	if err != nil {
		return nil, err
	}
	l, err := connect(ctx, c, false)
	if err != nil {
		return nil, err
	}
	s := &sender{
		link: l, composer: composer, qos: byte(c.Int("qos", 1)), retain: c.Bool("retain", false),
		window: 1, widest: max(1, min(maxWindow, int(term(l.terms.ReceiveMaximum, unstatedWindow)))),
		acks: make(chan puback, maxWindow), ponged: make(chan struct{}, 1), deaf: make(chan struct{}),
	}
	if s.qos > term(l.terms.MaximumQOS, 1) {
		l.close()
		return nil, fmt.Errorf("the MQTT broker at %s takes only QoS 0, at which messages can be lost; set qos = 0 to accept that", l.address)
	}
	if s.retain && term(l.terms.RetainAvailable, 1) == 0 {
		l.close()
		return nil, fmt.Errorf("the MQTT broker at %s does not retain messages", l.address)
	}
	go func() {
		defer close(s.deaf)
		for s.cause == nil {
			s.cause = s.listen()
		}
	}()
	return s, nil
}

// listen reads one packet.
func (s *sender) listen() error {
	h, err := s.readHeader()
	if err != nil {
		return err
	}
	if h.kind != v5.PUBACK {
		if err = s.readOther(h); err == nil {
			s.pongs.Add(1)
			signal(s.ponged)
		}
		return err
	}
	body, err := s.readBody(h, 2)
	if err != nil {
		return err
	}
	// A packet that has no code reports success.
	select {
	case s.acks <- puback{binary.BigEndian.Uint16(body), append(body, 0)[2]}:
		return nil
	default:
		return errors.New("the broker acknowledged more than was published")
	}
}

func (s *sender) Close() error {
	s.interrupt()
	<-s.deaf
	s.close()
	return nil
}

func (s *sender) Send(ctx context.Context, rows connector.Rows) (int, error) {
	if s.qos == 0 {
		return s.sendUnacknowledged(ctx, rows)
	}
	// No row from end on is published, and stop says why. The answers to those in flight are awaited all the same.
	end, stop := rows.N, error(nil)
	flying := map[uint16]int{}
	timer := time.NewTimer(0)
	defer timer.Stop()
	for next := 0; ; {
		for ; next < end && len(flying) < s.window; next++ {
			for taken := true; taken; _, taken = flying[s.lastID] {
				s.lastID = s.lastID%math.MaxUint16 + 1
			}
			if err := s.publish(rows, next); err != nil {
				end, stop = next, err
				break
			}
			flying[s.lastID] = next
		}
		if len(flying) == 0 {
			return end, stop
		}
		ack, err := s.await(ctx, timer)
		if err != nil {
			sent := min(next, end)
			for _, row := range flying {
				sent = min(sent, row)
			}
			return sent, err
		}
		row, ours := flying[ack.id]
		delete(flying, ack.id)
		if ack.code < failure {
			s.window = min(s.window+1, s.widest)
		} else if ours && row < end {
			end, stop, s.window = row, s.rejection(rows, row, ack.code), 1
		}
	}
}

func (s *sender) await(ctx context.Context, timer *time.Timer) (puback, error) {
	timer.Reset(2 * s.keepAlive)
	select {
	case ack := <-s.acks:
		return ack, nil
	case <-ctx.Done():
		return puback{}, ctx.Err()
	case <-timer.C:
		return puback{}, fmt.Errorf("the MQTT broker at %s acknowledged nothing in %v", s.address, 2*s.keepAlive)
	case <-s.deaf:
		if len(s.acks) > 0 {
			return <-s.acks, nil
		}
		return puback{}, s.lost(s.cause)
	}
}

// sendUnacknowledged ends with a ping, whose answer shows that the broker has read all before it.
func (s *sender) sendUnacknowledged(ctx context.Context, rows connector.Rows) (sent int, stop error) {
	for ; sent < rows.N; sent++ {
		if stop = s.publish(rows, sent); stop != nil {
			break
		}
	}
	for ping := s.ping(); s.pongs.Load() < ping; {
		select {
		case <-s.ponged:
		case <-ctx.Done():
			return 0, ctx.Err()
		case <-s.deaf:
			return 0, s.lost(s.cause)
		}
	}
	return sent, stop
}

func (s *sender) publish(rows connector.Rows, row int) error {
	name, payload, err := s.composer.Compose(rows, row)
	if err != nil {
		return err
	}
	if limit := term(s.terms.MaximumPacketSize, math.MaxUint32); uint32(packetSize(name, payload, s.qos)) > limit {
		return &connector.Refusal{Cause: fmt.Sprintf("the message is longer than the %d bytes that the MQTT broker at %s takes", limit, s.address)}
	}
	return s.send(func(w io.Writer) error {
		if s.old {
			head := v3.FixedHeader{MessageType: v3.Publish, Qos: s.qos, Retain: s.retain}
			return (&v3.PublishPacket{FixedHeader: head, TopicName: name, MessageID: s.lastID, Payload: payload}).Write(w)
		}
		_, err := (&v5.Publish{Topic: name, Payload: payload, PacketID: s.lastID, QoS: s.qos, Retain: s.retain, Properties: &v5.Properties{}}).WriteTo(w)
		return err
	})
}

// packetSize is that of a PUBLISH of MQTT 5 without properties.
func packetSize(name string, payload []byte, qos byte) int {
	rest := 2 + len(name) + 2*int(qos) + 1 + len(payload)
	return 1 + len(binary.AppendUvarint(nil, uint64(rest))) + rest
}

// rejection gives a row up only if the fault is its own. Permissions and quotas can be put right.
func (s *sender) rejection(rows connector.Rows, row int, code byte) error {
	name, _, _ := s.composer.Compose(rows, row)
	// CONNACK's codes include those of PUBACK, and have titles.
	cause := fmt.Sprintf("the MQTT broker at %s refused a message for %.100q: %s", s.address, name, reason(code, (&v5.Connack{ReasonCode: code}).Reason()))
	switch code {
	case v5.ConnackTopicNameInvalid, v5.ConnackPacketTooLarge, v5.ConnackPayloadFormatInvalid:
		return &connector.Refusal{Cause: cause}
	}
	return errors.New(cause)
}
