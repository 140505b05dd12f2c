package mqtt

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	v5 "github.com/eclipse/paho.golang/packets"
)

// farewell is how long a broker has to take our last packets and hang up.
const farewell = 2 * time.Second

var errClosed = errors.New("the broker closed the connection")

// link is one connection. One goroutine reads from it. Any may send, which never waits: the link's own goroutine
// writes all that has gathered, and pings whether or not anybody reads.
type link struct {
	address        string
	socket, stream net.Conn
	old            bool // MQTT 3.1.1
	resumed        bool
	terms          *v5.Properties
	keepAlive      time.Duration

	in          *bufio.Reader
	interrupted atomic.Bool

	lock sync.Mutex
	// out is bounded by the packets that may be in flight.
	out     []byte
	pings   int64
	closing bool
	wake    chan struct{}
	written chan struct{}
}

func newLink(address string, socket net.Conn, h hello) *link {
	l := &link{address: address, socket: socket, old: h.old, keepAlive: h.keepAlive, wake: make(chan struct{}, 1), written: make(chan struct{})}
	l.in = bufio.NewReaderSize(l, 64<<10)
	return l
}

// Read is for l.in alone. Silence counts only while we listen, so a reader that is held up does not lose the connection.
func (l *link) Read(p []byte) (int, error) {
	patience := l.keepAlive * 3 / 2
	_ = l.socket.SetReadDeadline(time.Now().Add(patience))
	// This comes second, lest the deadline above replace that of interrupt unnoticed.
	if l.interrupted.Load() {
		return 0, net.ErrClosed
	}
	n, err := l.stream.Read(p)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = fmt.Errorf("no answer in %v", patience)
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		err = errClosed
	}
	return n, err
}

// interrupt makes reading fail from now on. Sending still works.
func (l *link) interrupt() {
	l.interrupted.Store(true)
	_ = l.socket.SetReadDeadline(time.Now())
}

// Write queues some of a packet, for the codecs. The lock is held.
func (l *link) Write(p []byte) (int, error) {
	if !l.closing {
		l.out = append(l.out, p...)
	}
	return len(p), nil
}

// send queues the packet that encode writes. After close it does nothing.
func (l *link) send(encode func(io.Writer) error) error {
	l.lock.Lock()
	defer l.lock.Unlock()
	defer signal(l.wake)
	return encode(l)
}

// signal leaves a token in a channel that has room for one.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (l *link) acknowledge(id uint16) {
	l.lock.Lock()
	defer l.lock.Unlock()
	_, _ = l.Write([]byte{v5.PUBACK << 4, 2, byte(id >> 8), byte(id)})
	signal(l.wake)
}

// ping returns how many pings there have been, with this one.
func (l *link) ping() int64 {
	l.lock.Lock()
	defer l.lock.Unlock()
	_, _ = l.Write([]byte{v5.PINGREQ << 4, 0})
	signal(l.wake)
	l.pings++
	return l.pings
}

// write leaves it to the reader to notice a broken connection, after it has read all that came before the break.
func (l *link) write() {
	defer close(l.written)
	ticker := time.NewTicker(l.keepAlive / 2)
	defer ticker.Stop()
	var out []byte
	for last := false; !last; {
		select {
		case <-ticker.C:
			l.ping()
		case <-l.wake:
		}
		if cap(out) > 1<<20 {
			out = nil
		}
		l.lock.Lock()
		out, l.out, last = l.out, out[:0], l.closing
		l.lock.Unlock()
		if len(out) == 0 {
			continue
		}
		if _, err := l.stream.Write(out); err != nil {
			return
		}
	}
}

// close is for when nobody reads any more.
func (l *link) close() {
	l.lock.Lock()
	_, _ = l.Write([]byte{v5.DISCONNECT << 4, 0})
	l.closing = true
	l.lock.Unlock()
	signal(l.wake)
	// To close with bytes unread would reset the connection, and the broker could miss the last acknowledgements.
	_ = l.socket.SetDeadline(time.Now().Add(farewell))
	_, _ = io.Copy(io.Discard, l.socket)
	<-l.written
	_ = l.socket.Close()
}

func (l *link) lost(err error) error {
	return fmt.Errorf("lost the connection to the MQTT broker at %s: %w", l.address, err)
}
