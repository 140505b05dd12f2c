package network

import (
	"math/bits"

	"github.com/moteql/moteql/internal/batch"
)

// Framing is how a message is cut into packets on one link.
type Framing struct{ Payload, Header int }

// Framing returns that of the end with the smaller packets.
func (n *Network) Framing(l *Link) Framing {
	t := n.Nodes[l.From].Type
	if other := n.Nodes[l.To].Type; other.Payload < t.Payload {
		t = other
	}
	return Framing{t.Payload, t.Header}
}

// Carriage says how a column of a stream between nodes travels.
type Carriage uint8

// The kinds of carriage.
const (
	AsValue Carriage = iota // as ValueBytes says, with a bit for NULL
	AsState                 // an aggregate's partial state, which tells its own length
	Implied                 // not at all: it is the row's event time, or follows from the packet's header
)

// Layout says how the rows of a stream travel: a bit for each AsValue column, rounded up to
// bytes, then the event time, then the columns. A watermark costs TimeBytes more, unless it is at
// most a nanosecond after the time of the message's last row, which a bit of the header says.
type Layout struct {
	Timed   bool
	Columns []Carriage
}

// NullBytes returns the bytes of a row's NULL bits.
func (l Layout) NullBytes() int {
	values := 0
	for _, c := range l.Columns {
		if c == AsValue {
			values++
		}
	}
	return (values + 7) / 8
}

// RowBytes returns the bytes of one row of a batch.
func (l Layout) RowBytes(b *batch.Batch, row int) int {
	size := l.NullBytes()
	if l.Timed {
		size += TimeBytes(b.Time[row])
	}
	for i, c := range l.Columns {
		switch v := b.Cols[i]; {
		case c == Implied || v.IsNull(row):
		case c == AsState:
			size += len(v.View(row))
		default:
			size += ValueBytes(v, row)
		}
	}
	return size
}

// ValueBytes returns the bytes of a value that is not NULL. Integers and lengths are varints.
func ValueBytes(v *batch.Vector, row int) int {
	switch {
	case v.Type == batch.Timestamp || v.Type == batch.Duration:
		return TimeBytes(v.Ints[row])
	case v.Type.Layout() == batch.IntLayout:
		return varintBytes(v.Ints[row], 0)
	case v.Type.Layout() == batch.FloatLayout:
		return 8
	}
	n := len(v.View(row))
	return varintBytes(int64(n), 0) + n
}

// TimeBytes returns the bytes of a time: a varint of the largest of s, ms, µs and ns that
// divides it, with two bits for the unit and one that says "a nanosecond before".
func TimeBytes(t int64) int {
	if t == batch.EndOfTime {
		return 1
	}
	if (t+1)%1000 == 0 {
		t++
	}
	for i := 0; i < 3 && t%1000 == 0; i++ {
		t /= 1000
	}
	return varintBytes(t, 3)
}

func varintBytes(x int64, tagBits int) int {
	zigzag := uint64(x<<1) ^ uint64(x>>63)
	return max(1, (bits.Len64(zigzag)+tagBits+6)/7)
}
