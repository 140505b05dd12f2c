package mqtt

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	v5 "github.com/eclipse/paho.golang/packets"

	"github.com/moteql/moteql/adapters/internal/topic"
	"github.com/moteql/moteql/internal/connector"
)

const (
	// failure is the lowest reason code that reports one.
	failure = 0x80
	// maxControl is the most bytes in a packet other than PUBLISH.
	maxControl = 1 << 20
)

var errMalformed = errors.New("the broker sent a malformed packet")

// header is a packet's fixed header. The size is that of the rest.
type header struct {
	kind, flags byte
	size        int
}

func (h header) retained() bool  { return h.flags&1 != 0 }
func (h header) qos() byte       { return h.flags >> 1 & 3 }
func (h header) duplicate() bool { return h.flags&8 != 0 }

func (l *link) readHeader() (header, error) {
	first, err := l.in.ReadByte()
	if err != nil {
		return header{}, err
	}
	size, _, err := l.readLength()
	return header{first >> 4, first & 15, size}, err
}

// readLength reads a variable byte integer.
func (l *link) readLength() (length, width int, err error) {
	for i := range 4 {
		b, err := l.in.ReadByte()
		if length |= int(b&127) << (7 * i); err != nil || b < 128 {
			return length, i + 1, err
		}
	}
	return 0, 0, errMalformed
}

func (l *link) readUint16() (uint16, error) {
	b, err := l.in.Peek(2)
	if err != nil {
		return 0, err
	}
	n := binary.BigEndian.Uint16(b)
	_, err = l.in.Discard(2)
	return n, err
}

func (l *link) readBody(h header, least int) ([]byte, error) {
	if h.size < least || h.size > maxControl {
		return nil, errMalformed
	}
	body := make([]byte, h.size)
	_, err := io.ReadFull(l.in, body)
	return body, err
}

// readOther reads a packet that is not about messages. Only the answer to a ping is no error.
func (l *link) readOther(h header) error {
	body, err := l.readBody(h, 0)
	switch {
	case err != nil || h.kind == v5.PINGRESP:
		return err
	case h.kind != v5.DISCONNECT:
		return fmt.Errorf("the broker sent an unexpected packet of type %d", h.kind)
	case len(body) == 0:
		return errClosed
	}
	return fmt.Errorf("%w: %s", errClosed, reason(body[0], (&v5.Disconnect{ReasonCode: body[0]}).Reason()))
}

// readPublish allocates only the topic and the payload, and passes over a payload that is too long. The id is 0 at QoS 0.
func (l *link) readPublish(h header, m *connector.Message) (id uint16, err error) {
	if h.qos() > 1 {
		return 0, errors.New("the broker sent a message at a higher QoS than was asked for")
	}
	n, err := l.readUint16()
	if err != nil {
		return 0, err
	}
	left := h.size - 2 - int(n) - 2*int(h.qos())
	if left < 0 {
		return 0, errMalformed
	}
	name, err := l.in.Peek(int(n))
	if err != nil {
		return 0, err
	}
	m.Topic, m.Retained = string(name), h.retained()
	_, _ = l.in.Discard(len(name))
	if h.qos() > 0 {
		if id, err = l.readUint16(); err != nil {
			return 0, err
		}
	}
	if !l.old {
		properties, width, err := l.readLength()
		if err != nil {
			return 0, err
		} else if left -= width + properties; left < 0 {
			return 0, errMalformed
		} else if _, err := l.in.Discard(properties); err != nil {
			return 0, err
		}
	}
	if left > connector.MaxMessage {
		m.Fault = topic.TooLong
		_, err = l.in.Discard(left)
		return id, err
	}
	m.Payload = make([]byte, left)
	_, err = io.ReadFull(l.in, m.Payload)
	return id, err
}
