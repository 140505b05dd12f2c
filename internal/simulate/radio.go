package simulate

import (
	"math"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/network"
)

// A channel takes a runner's output to all its readers on one node.
type channel struct {
	prompt   bool // no curfew holds its rows
	to, root int  // root is that of the routes that it follows
	lanes    []*lane
	// told is the last watermark that was sent or is waiting to be.
	told int64

	// What waits under a curfew.
	rows     *batch.Batch
	mark     int64
	bytes    int
	waiting  bool
	releases int64
}

// post sends what is worth a message: rows, the end, or a watermark that has passed a beat.
func (s *simulation) post(r *runner, c *channel, m message) {
	if c.to == r.node {
		for _, l := range c.lanes {
			s.arrive(l.issue(m))
		}
		return
	}
	mark, bytes := max(c.told, min(m.mark, implied(m.rows))), 0
	if m.mark == batch.EndOfTime {
		mark = m.mark
	} else if r.beats != nil && m.mark != batch.NoTime {
		mark = max(mark, r.beats.At(r.beats.Index(m.mark)))
	}
	if m.rows == nil && mark == c.told {
		return
	}
	for row := range int(rowsOf(m.rows)) {
		bytes += r.Layout.RowBytes(m.rows, row)
	}
	mote := s.net.Nodes[r.node].Type
	// A watermark that waits alone goes with the rows, however many they are.
	if c.bytes > 0 && c.bytes+bytes > mote.Payload {
		s.release(r, c)
	}
	if c.rows == nil {
		c.rows = m.rows
	} else if m.rows != nil {
		c.rows = c.rows.Clone()
		c.rows.Append(m.rows)
	}
	first := !c.waiting
	c.told, c.mark, c.bytes, c.waiting = mark, mark, c.bytes+bytes, true
	if s.Curfew == 0 || c.prompt || !mote.Mote || c.bytes >= mote.Payload || mark == batch.EndOfTime {
		s.release(r, c)
	} else if releases := c.releases; first {
		s.at(algebra.AddTime(s.now, int64(s.Curfew)), func() {
			if c.releases == releases {
				s.release(r, c)
			}
		})
	}
}

// implied returns the watermark that some rows, if they are in order, can tell at no cost.
func implied(rows *batch.Batch) int64 {
	if rows == nil || len(rows.Time) == 0 {
		return batch.NoTime
	}
	return rows.Time[rows.N-1] + 1
}

// A transit is a message on its way.
type transit struct {
	deliveries []delivery
	bytes      int
	tree       *network.Tree
	to         int
}

// release sends what a channel has waiting.
func (s *simulation) release(r *runner, c *channel) {
	if !c.waiting {
		return
	}
	t := &transit{bytes: c.bytes, tree: s.plan.Router.To(c.root), to: c.to}
	if c.mark > implied(c.rows) {
		t.bytes += network.TimeBytes(c.mark)
	}
	for _, l := range c.lanes {
		t.deliveries = append(t.deliveries, l.issue(message{c.rows, c.mark}))
	}
	c.rows, c.bytes, c.waiting, c.releases = nil, 0, false, c.releases+1
	s.relay(t, r.node)
}

// relay takes a message one hop on. One that is lost still hands over its watermark, as a receiver stops waiting in the end.
func (s *simulation) relay(t *transit, node int) {
	link, arrived := t.tree.Next[node], node == t.to
	if !arrived && link != nil && s.alive(node) {
		if arrival, ok := s.transmit(link, t.bytes); ok {
			s.at(arrival, func() { s.relay(t, link.To) })
			return
		}
	}
	if !arrived && len(t.deliveries) > 0 {
		s.lost.rows += rowsOf(t.deliveries[0].rows)
	}
	for _, d := range t.deliveries {
		if !arrived {
			d.rows = nil
		}
		s.arrive(d)
	}
}

// transmit sends so many bytes over a link, and returns when they arrive, if they do.
func (s *simulation) transmit(l *network.Link, bytes int) (arrival int64, ok bool) {
	framing, sender := s.net.Framing(l), &s.nodes[l.From]
	sent, listens := 0.0, s.alive(l.To)
	for ok = true; ok; {
		tries := 1.0
		if ok = listens; ok && l.Delivery < 1 {
			tries += math.Floor(s.dice.ExpFloat64() / -math.Log1p(-l.Delivery))
		}
		if most := float64(s.Retries) + 1; s.Retries >= 0 && tries > most {
			tries, ok = most, false
		}
		sender.Transmissions, sent = sender.Transmissions+tries, sent+tries*float64(min(bytes, framing.Payload)+framing.Header)
		if bytes -= framing.Payload; bytes <= 0 {
			break
		}
	}
	sender.Bytes += sent
	s.spend(l.From, &sender.RadioJoules, sent*s.net.Nodes[l.From].Type.SendJoules)
	if listens {
		s.spend(l.To, &s.nodes[l.To].RadioJoules, sent*s.net.Nodes[l.To].Type.ReceiveJoules)
	}
	begin := max(s.now, algebra.AddTime(s.start, sender.busy))
	end := algebra.AddTime(begin, int64(min(8e9*sent/l.Bandwidth, 1e18)))
	sender.busy = end - s.start
	return algebra.AddTime(end, int64(l.Latency)), ok
}
