package mqtt

import (
	"bytes"
	"context"
	"fmt"
	"io"

	v5 "github.com/eclipse/paho.golang/packets"
	v3 "github.com/eclipse/paho.mqtt.golang/packets"

	"github.com/moteql/moteql/internal/connector"
)

// retainedIfNew asks for retained messages only if the session did not have the subscription.
const retainedIfNew = 1

type subscriber struct {
	*link
	inlet      connector.Inlet
	filters    []string
	qos        byte
	durable    bool
	subscribed bool
}

func run(ctx context.Context, c connector.Config, in connector.Inlet) error {
	l, err := connect(ctx, c, c.Session != "")
	if err != nil {
		return err
	}
	defer l.close()
	defer in.Flush()
	defer context.AfterFunc(ctx, l.interrupt)()

	s := subscriber{link: l, inlet: in, filters: c.Options["topic"], qos: byte(c.Int("qos", 1)), durable: c.Session != ""}
	// A resumed session subscribes too: it may have been cut off before it did.
	err = l.send(s.writeSubscribe)
	for err == nil {
		err = s.next()
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case !s.subscribed:
		return fmt.Errorf("cannot subscribe at the MQTT broker at %s: %w", l.address, err)
	}
	return l.lost(err)
}

func forget(ctx context.Context, c connector.Config) error {
	if c.Session == "" {
		return nil
	}
	l, err := connect(ctx, c, false)
	if err == nil {
		l.close()
	}
	return err
}

func (s *subscriber) writeSubscribe(w io.Writer) error {
	if s.old {
		return (&v3.SubscribePacket{
			FixedHeader: v3.FixedHeader{MessageType: v3.Subscribe, Qos: 1},
			MessageID:   1, Topics: s.filters, Qoss: bytes.Repeat([]byte{s.qos}, len(s.filters)),
		}).Write(w)
	}
	p := v5.Subscribe{PacketID: 1, Properties: &v5.Properties{}}
	for _, filter := range s.filters {
		p.Subscriptions = append(p.Subscriptions, v5.SubOptions{Topic: filter, QoS: s.qos, RetainHandling: retainedIfNew})
	}
	_, err := p.WriteTo(w)
	return err
}

func (s *subscriber) next() error {
	h, err := s.readHeader()
	switch {
	case err != nil:
		return err
	case h.kind == v5.PUBLISH:
		return s.take(h)
	case h.kind == v5.SUBACK && !s.subscribed:
		return s.confirm(h)
	}
	return s.readOther(h)
}

func (s *subscriber) take(h header) error {
	var m connector.Message
	id, err := s.readPublish(h, &m)
	if err != nil {
		return err
	}
	// MQTT 3.1.1 answers every SUBSCRIBE with the retained messages, which a resumed session has had.
	if repeated := s.old && s.resumed && s.subscribed && h.retained() && !h.duplicate(); !repeated {
		if s.durable && h.qos() > 0 {
			// An id means something only on its own link.
			m.Ack = func() { s.acknowledge(id) }
		}
		if err := s.inlet.Receive(m); err != nil {
			return err
		}
	} else if h.qos() > 0 {
		// Acknowledgements must keep the order of the messages.
		s.inlet.Flush()
	}
	if h.qos() > 0 && m.Ack == nil {
		s.acknowledge(id)
	}
	return nil
}

func (s *subscriber) confirm(h header) error {
	body, err := s.readBody(h, 2+len(s.filters))
	if err != nil {
		return err
	}
	// In both versions the packet ends with a code for each filter.
	ack := v5.Suback{Reasons: body[len(body)-len(s.filters):]}
	for i, code := range ack.Reasons {
		if code >= failure {
			return fmt.Errorf("it refused '%s': %s", s.filters[i], reason(code, ack.Reason(i)))
		} else if code < s.qos {
			return fmt.Errorf("it grants '%s' only QoS 0, at which messages can be lost; set qos = 0 to accept that", s.filters[i])
		}
	}
	s.subscribed = true
	s.inlet.Ready()
	return nil
}
