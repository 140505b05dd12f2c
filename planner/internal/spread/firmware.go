package spread

import (
	"fmt"
	"math"
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/placed"
	"github.com/moteql/moteql/planner/internal/estimate"
)

// Firmware has its room fixed when it is compiled, so there a piece takes what its language reserves
// for the most rows that can come, where others take what is expected of the usual ones.

func (v *variant) firmware(node int) placed.Firmware {
	f, _ := v.Targets[v.Network.Nodes[node].Type.Target].(placed.Firmware)
	return f
}

// A circumstance is all that an instance's room depends on, besides its piece.
type circumstance struct {
	each bool
	// motes is how many give their rows to an instance that is one of a fleet's, and behind tells the same of one that merges.
	motes, senders int
	behind         string
	// waits says that some of its rows come by radio.
	waits bool
}

type reservation struct {
	bytes   float64
	inflows []placed.Inflow
}

// fitted returns a load as it is on a node, for an instance that takes all rows, or those of so many motes of a fleet.
func (v *variant) fitted(c *piece, node int, l load, motes int, waits bool) load {
	return v.reserve(c, node, l, circumstance{each: l.each, motes: motes, waits: waits}, func() (inflows []placed.Inflow) {
		for _, from := range c.inputs {
			in, out := from.peak(l.each), from.load(l.each).out
			if in.Senders = 1; l.each {
				in.Rate, in.Burst, in.Senders = in.Rate*float64(motes), in.Burst*float64(motes), motes
				out = estimate.Together([]*estimate.Estimate{out}, []float64{float64(motes)})
			} else if from.fleet != nil {
				in.Senders = from.motes
			}
			if in.Keys = out.MostKeys; waits || in.Senders > 1 {
				in.Wait = v.wait(c)
			}
			inflows = append(inflows, in)
		}
		return inflows
	})
}

func (v *variant) fittedToMerge(c *piece, node int, l load, here *confluence) load {
	return v.reserve(c, node, l, circumstance{senders: len(here.senders), behind: fmt.Sprint(here.behind)}, func() []placed.Inflow {
		operators, e := v.merging(c, here.behind)
		in := placed.Inflow{Senders: len(here.senders), Wait: v.wait(c), Keys: e[operators[0].Input()].MostKeys}
		for i, from := range c.inputs {
			peak := from.peak(from.fleet != nil)
			in.Rate, in.Burst = in.Rate+here.behind[i]*peak.Rate, in.Burst+here.behind[i]*peak.Burst
		}
		// Those that have merged on the way send each group once.
		if most := float64(in.Senders) * in.Keys(algebra.Columns(c.root.Schema[:len(c.gather.whole.Keys)])); most < in.Burst && c.slide() != nil {
			in.Rate, in.Burst = in.Rate*most/in.Burst, most
		}
		return []placed.Inflow{in}
	})
}

func (v *variant) reserve(c *piece, node int, l load, at circumstance, inflows func() []placed.Inflow) load {
	f := v.firmware(node)
	if f == nil || c.root == nil || v.lacks(c, v.Network.Nodes[node].Type, at.each) != "" {
		return l
	}
	r, known := c.reserved[at]
	if !known {
		r.inflows = inflows()
		r.bytes = f.Memory(c.plan(at.each), r.inflows)
		c.reserved[at] = r
	}
	l.state, l.cycles, l.inflows = r.bytes, l.cycles+l.recount, r.inflows
	return l
}

// wait returns the seconds for which a piece must hold rows of one sender, lest those of another be late. Rows are
// on their way within a moment of their time, unless a curfew holds them, or an earlier piece that awaits a beat.
func (v *variant) wait(c *piece) float64 {
	seconds := 2.0
	if c.gather != nil { // its flows are prompt
		return seconds
	}
	for _, from := range c.inputs {
		if beat := v.beat(from); beat != nil && from.unites() {
			seconds = max(seconds, float64(beat.Size.Nanos())/1e9)
		}
	}
	return seconds + v.Curfew.Seconds()
}

// unites reports whether a piece, or one under it, takes the rows of several senders.
func (c *piece) unites() bool {
	return len(c.inputs) > 1 || len(c.inputs) == 1 && (c.fleet == nil && c.inputs[0].fleet != nil || c.inputs[0].unites())
}

// peak bounds a piece's rows, of one mote or of all, by letting every filter pass everything.
func (c *piece) peak(each bool) placed.Inflow {
	if known, ok := c.peaks[each]; ok {
		return known
	}
	e := c.estimates(each)
	var sum placed.Inflow
	for _, from := range c.inputs {
		in := from.peak(each || c.gather != nil && from.fleet != nil)
		if c.gather != nil && from.fleet != nil {
			in.Rate, in.Burst = in.Rate*float64(from.motes), in.Burst*float64(from.motes)
		}
		sum.Rate, sum.Burst = sum.Rate+in.Rate, sum.Burst+in.Burst
	}
	out := e[c.root]
	if w := c.slide(); w != nil && c.gather == nil {
		slide := float64(w.Slide.Nanos()) / 1e9
		sum.Burst += sum.Rate * float64(w.Size.Nanos()) / 1e9
		for _, n := range c.operators {
			if op, ok := n.Op.(*algebra.Aggregate); ok {
				sum.Burst = e[n.Input()].MostKeys(algebra.Exprs(op.Keys))
			}
		}
		sum.Rate = sum.Burst / slide
	}
	weight := 1.0
	if each && c.source != nil {
		for _, own := range c.fleet.weights {
			weight = max(weight, own)
		}
	}
	sum.Rate, sum.Burst = max(sum.Rate, out.Rate*weight), max(sum.Burst, 1, math.Ceil(out.Rate/max(out.Bursts, math.SmallestNonzeroFloat32)-1e-9))
	c.peaks[each] = sum
	return sum
}

func pinOf(c *piece) int { return c.pin }

// from reports whether all under a piece is or may be on one node.
func (c *piece) from(node int, siteOf func(*piece) int) bool {
	seen := map[*piece]bool{}
	var elsewhere func(*piece) bool
	elsewhere = func(c *piece) bool {
		again, site := seen[c], siteOf(c)
		seen[c] = true
		return !again && (site != node && site != anywhere || slices.ContainsFunc(c.inputs, elsewhere))
	}
	return !slices.ContainsFunc(c.inputs, elsewhere)
}

// memory returns the most bytes of RAM that each node with firmware needs for its variables, and 0 for the others.
func (l *layout) memory() []float64 {
	bytes, flows := make([]float64, len(l.loads)), make([]int, len(l.loads))
	for _, f := range l.flows {
		if f.From.Node != f.To.Node {
			flows[f.From.Node]++
			flows[f.To.Node]++
		}
	}
	for node, total := range l.loads {
		if f := l.firmware(node); f != nil {
			bytes[node] = total.state + f.Overhead(l.Network.Nodes[node].Type, flows[node])
		}
	}
	return bytes
}
