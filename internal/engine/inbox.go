package engine

import (
	"context"
	"sync"
	"time"

	"github.com/moteql/moteql/internal/connector"
)

// An inbox is full at whichever of these comes first.
const (
	inboxMessages = 4096
	inboxBytes    = 4 << 20
)

// shedFault marks what is left of a message that has been shed: its Ack and Position, which must keep their turn.
const shedFault = "was shed"

// An inbox holds a source's messages until its intake takes all that there are.
type inbox struct {
	sheds  bool
	filled chan struct{} // has room for one signal

	mu      sync.Mutex
	changed sync.Cond
	mail
	bytes int
	// stamp is the last time of arrival. They rise, whatever the wall clock does.
	stamp          int64
	taken, settled int64 // messages
	closed         bool
}

// mail is what has come since the last taking.
type mail struct {
	messages   []connector.Message
	requests   map[int]*request // by message
	shed, lost int64
	// inserted is the newest time of the rows that statements have added, or 0.
	inserted int64
	// adoption, unless nil, is to follow the messages.
	adoption *adoption
}

// A request is a message whose sender waits to hear what became of it.
type request struct {
	Ingested
	done chan error // has room for one
}

func newInbox(sheds bool) *inbox {
	b := &inbox{sheds: sheds, filled: make(chan struct{}, 1)}
	b.changed.L = &b.mu
	return b
}

func (b *inbox) full() bool { return len(b.messages) >= inboxMessages || b.bytes >= inboxBytes }

// put waits for room, unless it may shed. A request is never shed.
func (b *inbox) put(m connector.Message, r *request) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.full() && !b.closed && (!b.sheds || r != nil) {
		b.changed.Wait()
	}
	switch {
	case b.closed:
		return context.Canceled
	case b.full():
		if b.shed++; m.Ack == nil && m.Position == nil {
			return nil
		}
		m = connector.Message{Fault: shedFault, Ack: m.Ack, Position: m.Position}
	case r != nil && b.requests == nil:
		b.requests = map[int]*request{len(b.messages): r}
	case r != nil:
		b.requests[len(b.messages)] = r
	}
	b.stamp = max(b.stamp+1, time.Now().UnixNano())
	m.Arrival = b.stamp
	if b.messages, b.bytes, b.taken = append(b.messages, m), b.bytes+len(m.Payload), b.taken+1; len(b.messages) == 1 {
		signal(b.filled)
	}
	return nil
}

// note changes the mail by other means than a message.
func (b *inbox) note(change func(*mail)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change(&b.mail)
	signal(b.filled)
}

// take returns the mail, and a time that is after its arrival and not after that of any to come. It reuses an earlier one's memory.
func (b *inbox) take(spent mail) (_ mail, now int64) {
	clear(spent.messages)
	b.mu.Lock()
	defer b.mu.Unlock()
	fresh := b.mail
	b.mail, b.bytes, b.stamp = mail{messages: spent.messages[:0]}, 0, max(b.stamp, time.Now().UnixNano()-1)
	b.changed.Broadcast()
	return fresh, b.stamp + 1
}

// settle says that the intake is done with some messages.
func (b *inbox) settle(n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.settled += int64(n)
	b.changed.Broadcast()
}

func (b *inbox) flush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for goal := b.taken; b.settled < goal; {
		b.changed.Wait()
	}
}

// close turns away all further messages.
func (b *inbox) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.changed.Broadcast()
}

// signal fills a channel that has room for one.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
