package spread

import (
	"fmt"
	"slices"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/network"
	"github.com/moteql/moteql/internal/placed"
	"github.com/moteql/moteql/planner/internal/estimate"
)

// A piece is a step that has no place yet. Relations do not travel, so one holds all from its windows to their report.
type piece struct {
	index     int
	root      *algebra.Node   // nil for the result
	operators []*algebra.Node // each after its inputs
	inputs    []*piece        // each once
	readers   []*piece

	source  *source
	gather  *gathering
	partial bool
	pin     int // a node, onMotes, or anywhere
	work    time.Duration

	// fleet and share are set if it can run on each mote.
	fleet *fleet
	share *share
	// motes is how many nodes its rows come from, and period how often they sample.
	motes  int
	period int64
	// whole has the estimates for one instance that takes all rows, and each those for one on a mote.
	whole, each estimates
	// stateMeasured says that whole has the real size of its state.
	stateMeasured bool
	lacking       map[ability]string
	reserved      map[circumstance]reservation
	peaks         map[bool]placed.Inflow
	beat          *algebra.Window
	beatKnown     bool
}

type estimates map[*algebra.Node]*estimate.Estimate

// The sites that are no node.
const (
	onMotes  = -1
	anywhere = -2
)

// A variant is a plan, with some of the rewrites applied, cut into pieces.
type variant struct {
	*placer
	estimator *estimate.Estimator
	pieces    []*piece // each after its inputs
	// previous has each piece's site, where the plan is being placed again.
	previous []int
	// hosting lets other nodes run a piece for the motes that cannot, and
	// pooling has the solver take a piece's readers to share the cost of its rows.
	hosting, pooling bool
}

func (p *placer) cut(plan *algebra.Node) (*variant, error) {
	v, made := &variant{placer: p, estimator: estimate.New(p.Facts)}, map[*algebra.Node]*piece{}
	var pieceOf func(root *algebra.Node) *piece
	var take func(c *piece, n *algebra.Node)
	take = func(c *piece, n *algebra.Node) {
		for _, input := range n.Inputs {
			if slices.Contains(c.operators, input) {
				continue
			} else if input.Relation || isValues(input) || p.partials[n] {
				take(c, input)
			} else if from := pieceOf(input); !slices.Contains(c.inputs, from) {
				c.inputs = append(c.inputs, from)
			}
		}
		c.operators = append(c.operators, n)
	}
	pieceOf = func(root *algebra.Node) *piece {
		if made[root] == nil {
			made[root] = &piece{root: root, source: p.sources[root], partial: p.partials[root], pin: anywhere}
			take(made[root], root)
			v.pieces = append(v.pieces, made[root])
		}
		return made[root]
	}
	last := pieceOf(plan)
	v.pieces = append(v.pieces, &piece{inputs: []*piece{last}, pin: network.Base})
	for i, c := range v.pieces {
		c.index, c.lacking, c.reserved, c.peaks = i, map[ability]string{}, map[circumstance]reservation{}, map[bool]placed.Inflow{}
		for _, input := range c.inputs {
			input.readers = append(input.readers, c)
		}
		if g, ok := p.gathers[c.root]; ok {
			c.gather = &g
		}
		c.findShare()
		if err := v.findPin(c); err != nil {
			return nil, err
		}
		v.estimate(c)
	}
	return v, nil
}

func (c *piece) findShare() {
	if s := c.source; s != nil && s.fleet != nil {
		width := len(c.root.Schema)
		c.fleet, c.share = s.fleet, &share{width: width, node: s.NodeColumn, order: []orderColumn{{width, true, true}}}
		c.share.Node = algebra.New(&algebra.Receive{Schema: s.Log.Schema[:width+1], Traits: c.root.Traits})
		return
	}
	if len(c.inputs) != 1 || c.inputs[0].share == nil || c.root == nil {
		return
	}
	from := c.inputs[0]
	in := *from.share
	in.Node = receive(0, in.Node)
	shares := map[*algebra.Node]*share{from.root: &in}
	for _, n := range c.operators {
		if !isValues(n) {
			shares[n] = shareOf(n, shares[n.Input()], c.partial)
		}
	}
	if c.share = shares[c.root]; c.share != nil {
		c.fleet = from.fleet
	}
}

func receive(input int, like *algebra.Node) *algebra.Node {
	return algebra.New(&algebra.Receive{Input: input, Schema: like.Schema, Traits: like.Traits})
}

func (v *variant) findPin(c *piece) error {
	name := ""
	for _, n := range c.operators {
		if c.work += time.Duration(v.hints[n].Work); v.hints[n].Node != "" {
			name = v.hints[n].Node
		}
	}
	switch {
	case c.source != nil && c.fleet == nil:
		c.pin, name = c.source.node, ""
	case c.source != nil || c.partial && c.fleet != nil:
		c.pin, name = onMotes, ""
	case c.gather != nil:
		c.pin, name = network.Base, c.gather.root
	}
	if name != "" {
		var known bool
		if c.pin, known = v.router.Find(name); !known {
			return fmt.Errorf("%s is pinned to the node %s, which is not in the network\nhint: %s", v.name(c), name, v.Network.Hint(name))
		}
	}
	return nil
}

// name is how messages speak of a piece.
func (v *variant) name(c *piece) string {
	if c.root == nil {
		return "the result"
	}
	main := c.root
	for _, n := range c.operators {
		switch n.Op.(type) {
		case *algebra.Aggregate, *algebra.Join:
			main = n
		}
	}
	if hint := v.hints[main]; hint.Operator != "" {
		return "the operator " + hint.Operator
	}
	return "the operator " + main.String()
}

func (v *variant) estimate(c *piece) {
	if c.motes = 1; c.source != nil {
		c.period = c.source.Period
	}
	if c.fleet != nil {
		c.motes = len(c.fleet.nodes)
	}
	c.whole, c.each = estimates{}, estimates{}
	for _, input := range c.inputs {
		c.motes, c.period = max(c.motes, input.motes), max(c.period, input.period)
		c.whole[input.root], c.each[input.root] = input.whole[input.root], input.each[input.root]
	}
	if c.gather != nil {
		c.whole[c.root] = v.merged(c, v.allBehind(c)).out
		return
	}
	c.whole.add(v.estimator, c.operators, c.motes, false)
	if c.fleet != nil {
		c.each.add(v.estimator, c.operators, c.motes, true)
	}
}

func (e estimates) add(estimator *estimate.Estimator, operators []*algebra.Node, motes int, each bool) {
	for _, n := range operators {
		inputs := make([]*estimate.Estimate, len(n.Inputs))
		for i, input := range n.Inputs {
			inputs[i] = e[input]
		}
		e[n] = estimator.Of(n, inputs, motes, each)
	}
}

// A load is what one instance of a piece takes and gives.
type load struct {
	out           *estimate.Estimate
	rowsIn        float64
	cycles, state float64
	recount       float64 // more cycles, on firmware
	// each says that the instance is one of a fleet's.
	each    bool
	inflows []placed.Inflow // on firmware
}

func (e estimates) load(operators []*algebra.Node) (l load) {
	for _, n := range operators {
		l.out, l.cycles, l.recount, l.state = e[n], l.cycles+e[n].Cycles, l.recount+e[n].Recount, l.state+e[n].State
	}
	return l
}

func (c *piece) estimates(each bool) estimates {
	if each {
		return c.each
	}
	return c.whole
}

func (c *piece) load(each bool) load {
	l := c.loadBy(c.estimates(each))
	l.each = each
	return l
}

func (c *piece) loadBy(e estimates) load {
	l := e.load(c.operators)
	for _, input := range c.inputs {
		l.rowsIn += e[input.root].Rate
	}
	if c.source != nil {
		l.rowsIn = l.out.Rate
	}
	return l
}

// mergePlan is what a gathering piece runs at each junction.
func (c *piece) mergePlan() *algebra.Node {
	g := c.gather
	return states(g.whole, algebra.MergePhase, g.pane, algebra.New(g.pane, receive(0, c.root)))
}

// allBehind counts the instances of each input of a gathering piece.
func (v *variant) allBehind(c *piece) []float64 {
	counts := make([]float64, len(c.inputs))
	for i, input := range c.inputs {
		if counts[i] = 1; input.fleet != nil {
			counts[i] = float64(input.motes)
		}
	}
	return counts
}

// merged estimates a junction behind which there are so many instances of each input.
func (v *variant) merged(c *piece, counts []float64) load {
	operators, e := v.merging(c, counts)
	l := e.load(operators)
	l.rowsIn = e[operators[0].Input()].Rate
	return l
}

func (v *variant) merging(c *piece, counts []float64) ([]*algebra.Node, estimates) {
	var parts []*estimate.Estimate
	var present []float64
	for i, input := range c.inputs {
		if counts[i] > 0 {
			parts, present = append(parts, input.load(input.fleet != nil).out), append(present, counts[i])
		}
	}
	operators := c.mergePlan().Operators()
	e := estimates{operators[0]: estimate.Together(parts, present)}
	e.add(v.estimator, operators[1:], c.motes, false)
	return operators[1:], e
}
