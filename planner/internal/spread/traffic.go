package spread

import (
	"math"
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/network"
	"github.com/moteql/moteql/planner/internal/estimate"
)

// layout returns how the rows of a piece travel, from one instance for all of them or from one on each mote.
func (c *piece) layout(each bool) network.Layout {
	n := c.root
	if each {
		n = c.share.Node
	}
	l := network.Layout{Timed: n.Timed, Columns: make([]network.Carriage, len(n.Schema))}
	for _, column := range c.root.Clock {
		l.Columns[column] = network.Implied
	}
	if c.partial || c.gather != nil {
		gather := c.gather
		if c.partial {
			gather = c.readers[0].gather
		}
		for i := len(gather.whole.Keys); i < len(l.Columns); i++ {
			l.Columns[i] = network.AsState
		}
	} else if each {
		for _, column := range c.share.order {
			if column.free && column.index >= c.share.width {
				l.Columns[column.index] = network.Implied
			}
		}
	}
	return l
}

// A traffic is what one instance sends in a second.
type traffic struct {
	messages, messageBytes float64
	beats, beatBytes       float64
	// marked counts the messages that end in a watermark of their own.
	marked float64
}

// keyBytes is a guess at a key that travels only to keep rows in order.
const keyBytes = 2

// traffic predicts that of an instance whose rate is so many times the estimate's.
func (v *variant) traffic(c *piece, out *estimate.Estimate, each bool, sender *network.Type, weight float64) traffic {
	l := c.layout(each)
	t := traffic{messages: out.Bursts * weight, beatBytes: estimate.TimeBytes(0)}
	if out.Bursts > 0 {
		t.messageBytes = rowBytes(l, out) * max(1, out.Rate/out.Bursts)
	}
	ticks := 0.0
	if beat := v.beat(c); beat != nil {
		// A watermark needs no packet of its own where rows leave at that very moment.
		length, pace := beat.Size.Nanos(), c.period
		if own := c.pace(); own != nil {
			pace = own.Slide.Nanos()
		} else if out.TimeBytes > t.beatBytes {
			pace = 0
		}
		ticks = 1e9 / float64(length)
		if t.beats = ticks; pace > 0 && length%pace == 0 {
			t.beats *= 1 - min(1, t.messages*float64(pace)/1e9)
		}
	}
	if sender.Mote && v.Curfew > 0 && t.messages+t.beats > 0 {
		usual := rowBytes(l, out.Usual()) * math.Round(max(1, out.Rate/max(out.Bursts, math.SmallestNonzeroFloat64)))
		fit := max(1, math.Floor(float64(sender.Payload)/max(usual, t.messageBytes)))
		return t.bundled(v.Curfew.Seconds(), fit, ticks, out.Regular())
	}
	return t
}

// bundled is the traffic of a mote that holds its messages until the curfew ends or the next would not fit.
// Only whole messages share a packet, so many at most, and relays pass a bundle on as it is.
// ticks is the rate of the beats, with those that rows stand in for.
func (t traffic) bundled(curfew, fit, ticks float64, regular bool) traffic {
	clocked := func(rate float64) float64 {
		const rounding = 1e-9
		return rate / max(1, math.Ceil(rate*curfew-rounding))
	}
	events := t.messages + t.beats
	timeouts := max(events/(1+events*curfew), clocked(ticks))
	if regular {
		timeouts = clocked(events)
	}
	bundles := min(events, max(t.messages/fit, timeouts))
	out := traffic{messages: min(bundles, t.messages), beatBytes: t.beatBytes}
	if out.beats = bundles - out.messages; out.messages > 0 {
		out.messageBytes = t.messageBytes * t.messages / out.messages
	}
	// A later row tells a watermark for nothing, so only the one that ends a bundle is sent.
	out.marked = min(out.messages, max(0, t.beats*bundles/events-out.beats))
	return out
}

func rowBytes(l network.Layout, out *estimate.Estimate) float64 {
	size := float64(l.NullBytes())
	if l.Timed {
		size += out.TimeBytes
	}
	for i, carriage := range l.Columns {
		if carriage == network.Implied {
			continue
		} else if i < len(out.Columns) {
			size += out.Columns[i].Bytes
		} else {
			size += keyBytes
		}
	}
	return size
}

// packets returns how many a link carries in a second, and their bytes with headers.
func (t traffic) packets(f network.Framing) (packets, bytes float64) {
	cut := func(bytes float64) float64 { return max(1, math.Ceil(bytes/float64(f.Payload))) }
	payload := t.messages*t.messageBytes + (t.beats+t.marked)*t.beatBytes
	packets = (t.messages-t.marked)*cut(t.messageBytes) + t.marked*cut(t.messageBytes+t.beatBytes) + t.beats
	return packets, payload + packets*float64(f.Header)
}

// slide returns the window of a piece that fires at set times, or nil.
func (c *piece) slide() *algebra.Window {
	if c.gather != nil && c.gather.pane.Kind == algebra.PeriodicWindow {
		return c.gather.pane
	}
	for _, n := range c.operators {
		if w, ok := n.Op.(*algebra.Window); ok && w.Kind == algebra.PeriodicWindow {
			return w
		}
	}
	return nil
}

// pace returns the nearest window at or under a piece at whose ends alone it has rows, or nil.
func (c *piece) pace() *algebra.Window {
	if w := c.slide(); w != nil || len(c.inputs) != 1 {
		return w
	}
	return c.inputs[0].pace()
}

// beat returns the window at whose ends the readers of a piece need its watermark, or nil if none does.
func (v *variant) beat(c *piece) *algebra.Window {
	if c.root == nil || !c.root.Ordered {
		return nil
	} else if c.beatKnown {
		return c.beat
	}
	c.beatKnown = true
	for _, reader := range c.readers {
		needed := v.beat(reader)
		if w := reader.slide(); w != nil {
			needed = tumbling(w.Slide, w.Zone)
		} else if needed == nil && (c.fleet != nil || len(reader.inputs) > 1 || reader.waitsForTime()) && (reader.root == nil || reader.root.Timed) {
			needed = tumbling(algebra.Extent{Count: int64(v.Heartbeat)}, "UTC")
			if own := c.pace(); own != nil && own.Slide.Nanos() > int64(v.Heartbeat) {
				needed = tumbling(own.Slide, own.Zone)
			}
		}
		if needed != nil && (c.beat == nil || needed.Size.Nanos() < c.beat.Size.Nanos()) {
			c.beat = needed
		}
	}
	return c.beat
}

// waitsForTime reports whether a piece may have something to give when time passes with no row.
func (c *piece) waitsForTime() bool {
	return slices.ContainsFunc(c.operators, func(n *algebra.Node) bool {
		w, ok := n.Op.(*algebra.Window)
		return ok && (w.Kind == algebra.SessionWindow || w.OnChange)
	})
}
