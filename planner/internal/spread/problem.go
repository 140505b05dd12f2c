package spread

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/moteql/moteql/internal/network"
	"github.com/moteql/moteql/internal/place"
	"github.com/moteql/moteql/internal/placed"
	"github.com/moteql/moteql/planner/internal/estimate"
)

// A problem has the solver's nodes: some of the network's, the base first, then one for each fleet.
type problem struct {
	place.Problem
	nodes    []int
	fleets   []*fleet
	complete bool // no node was left out
}

func (q *problem) site(i int) int {
	if i < len(q.nodes) {
		return q.nodes[i]
	}
	return onMotes
}

const (
	// Each node that the solver may use takes a search over all links, which bounds their number in a large network.
	routingSteps = 400_000
	fewestNodes  = 8
	mostNodes    = 300
)

func (v *variant) problem(at prices, divided bool) (*problem, error) {
	q := &problem{}
	q.nodes, q.complete = v.candidates()
	for _, c := range v.pieces {
		if c.fleet != nil && !slices.Contains(q.fleets, c.fleet) {
			q.fleets = append(q.fleets, c.fleet)
		}
	}
	v.addNodes(q, divided)
	v.addDistances(q, at)
	for _, c := range v.pieces {
		op, err := v.operator(q, c, at)
		if err != nil {
			return nil, err
		}
		q.Operators = append(q.Operators, op)
		for _, input := range c.inputs {
			bandwidth := v.bandwidth(input)
			if v.pooling {
				bandwidth /= float64(len(input.readers))
			}
			if !v.cutOff(input) {
				q.Channels = append(q.Channels, place.Channel{From: input.index, To: c.index, Bandwidth: bandwidth})
			}
		}
	}
	return q, nil
}

// cutOff reports whether a source has lost its node or its route since the plan was first placed.
func (v *variant) cutOff(c *piece) bool {
	return v.down != nil && c.source != nil && c.fleet == nil && !v.router.To(network.Base).Reaches(c.pin)
}

// candidates lists the pinned nodes, then as many as there is time for of those on
// their routes, and of the others: those on mains power first, and those near the base.
func (v *variant) candidates() (nodes []int, complete bool) {
	tree, listed := v.router.To(network.Base), map[int]bool{}
	add := func(node int) {
		if !listed[node] {
			listed[node], nodes = true, append(nodes, node)
		}
	}
	add(network.Base)
	for i, c := range v.pieces {
		if c.pin >= 0 {
			add(c.pin)
		} else if v.previous != nil && v.previous[i] >= 0 {
			add(v.previous[i])
		}
	}
	var others []int
	for _, node := range nodes {
		for l := range tree.Route(node) {
			others = append(others, l.To)
		}
	}
	rest := slices.Clone(tree.Order)
	slices.SortStableFunc(rest, func(a, b int) int {
		return cmp.Compare(math.Ceil(min(1, v.Network.Nodes[a].Battery)), math.Ceil(min(1, v.Network.Nodes[b].Battery)))
	})
	most := len(nodes) + min(mostNodes, max(fewestNodes, routingSteps/(len(v.Network.Nodes)+len(v.Network.Links))))
	for _, node := range append(others, rest...) {
		if len(nodes) == most && !listed[node] {
			return nodes, false
		}
		add(node)
	}
	return nodes, true
}

// living lists the nodes of a fleet that have a route to the base.
func (v *variant) living(f *fleet) []int {
	if v.down == nil {
		return f.nodes
	}
	return slices.DeleteFunc(slices.Clone(f.nodes), func(node int) bool { return !v.router.To(network.Base).Reaches(node) })
}

func limit(x float64) float64 { return cmp.Or(x, math.Inf(1)) }

func (v *variant) addNodes(q *problem, divided bool) {
	room := func(node int) (capacity, memory float64) {
		users := 0.0
		for _, f := range q.fleets {
			if divided && f.has(node) {
				users++
			}
		}
		if !divided || slices.ContainsFunc(v.pieces, func(c *piece) bool { return c.pin == node }) {
			users++
		}
		return limit(v.Network.Nodes[node].Capacity) / max(1, users), limit(v.Network.Nodes[node].Memory) / max(1, users)
	}
	hops := v.router.To(network.Base).Sum(func(*network.Link) float64 { return 1 })
	for _, node := range q.nodes {
		n := place.Node{Name: v.Network.Nodes[node].Name}
		n.Capacity, n.Memory = room(node)
		inFleet := slices.ContainsFunc(q.fleets, func(f *fleet) bool { return f.has(node) })
		if divided && inFleet && !slices.ContainsFunc(v.pieces, func(c *piece) bool { return c.pin == node }) {
			n.Capacity, n.Memory = 0, 0
		}
		q.Nodes, q.Near = append(q.Nodes, n), append(q.Near, hops[node] <= float64(v.Hops))
	}
	for _, f := range q.fleets {
		n := place.Node{Name: v.fleetName(f), Capacity: math.Inf(1), Memory: math.Inf(1)}
		for i, node := range v.living(f) {
			if capacity, memory := room(node); v.hosting && i > 0 {
				n.Capacity, n.Memory = max(n.Capacity, capacity/f.weights[node]), max(n.Memory, memory)
			} else {
				n.Capacity, n.Memory = min(n.Capacity, capacity/f.weights[node]), min(n.Memory, memory)
			}
		}
		q.Nodes, q.Near = append(q.Nodes, n), append(q.Near, true)
	}
}

func (v *variant) fleetName(f *fleet) string {
	i := slices.IndexFunc(v.pieces, func(c *piece) bool { return c.fleet == f })
	return "each mote of " + v.pieces[i].source.Name
}

// addDistances gives the price of a byte. From a fleet it is that from its average mote, and nothing leads into one.
func (v *variant) addDistances(q *problem, at prices) {
	q.Distance = make([][]float64, len(q.Nodes))
	for i := range q.Distance {
		q.Distance[i] = slices.Repeat([]float64{math.Inf(1)}, len(q.Nodes))
		q.Distance[i][i] = 0
	}
	for to, node := range q.nodes {
		sums := v.router.To(node).Sum(at.delivered)
		for from, other := range q.nodes {
			q.Distance[from][to] = sums[other]
		}
		for i, f := range q.fleets {
			total := 0.0
			for _, mote := range v.living(f) {
				total += sums[mote] * max(f.weights[mote], math.SmallestNonzeroFloat32)
			}
			q.Distance[len(q.nodes)+i][to] = total / float64(len(f.nodes))
		}
	}
}

// bandwidth returns the bytes a second that a piece sends in the packets of the first link of its rows' route.
func (v *variant) bandwidth(c *piece) float64 {
	first := c
	for len(first.inputs) > 0 {
		first = first.inputs[0]
	}
	node := max(first.pin, network.Base)
	if first.fleet != nil {
		node = first.fleet.nodes[len(first.fleet.nodes)-1]
	}
	t := v.Network.Nodes[node].Type
	each, senders := c.fleet != nil, 1.0
	if each {
		senders = float64(c.motes)
	}
	_, bytes := v.traffic(c, c.load(each).out, each, t, 1).packets(network.Framing{Payload: t.Payload, Header: t.Header})
	return senders * bytes
}

// huge stands for a state without bound, which the solver could not add up.
const huge = 1e18

func (v *variant) operator(q *problem, c *piece, at prices) (place.Operator, error) {
	whole := c.load(false)
	op := place.Operator{Name: v.name(c), Cost: slices.Repeat([]float64{math.Inf(1)}, len(q.Nodes)), Loads: make([]float64, len(q.Nodes))}
	op.Memories = slices.Repeat([]float64{min(whole.state, huge)}, len(q.Nodes))
	stays := v.previous != nil && v.previous[c.index] == onMotes
	var refusal error
	for i, node := range q.nodes {
		switch {
		case v.cutOff(c):
			if node == network.Base {
				op.Cost[i] = 0
			}
		case stays || c.pin != anywhere && c.pin != node:
		default:
			own := v.fitted(c, node, whole, 1, v.firmware(node) != nil && !c.from(node, pinOf))
			if err := v.refusal(c, node, own); err == nil {
				op.Cost[i], op.Loads[i], op.Memories[i] = own.cycles*at.cycle(node), own.cycles, min(own.state, huge)
			} else if refusal == nil || v.deploying && errors.Is(err, placed.ErrTooBig) && !errors.Is(refusal, placed.ErrTooBig) {
				refusal = err
			}
		}
	}
	if c.fleet != nil && c.pin < 0 && (v.previous == nil || stays) {
		each, i := c.load(true), len(q.nodes)+slices.Index(q.fleets, c.fleet)
		op.Cost[i], op.Loads[i], op.Memories[i] = 0, each.cycles, 0
		motes, unable := v.living(c.fleet), 0
		for _, node := range motes {
			own := v.fitted(c, node, each, 1, false)
			op.Memories[i], op.Loads[i] = max(op.Memories[i], min(own.state, huge)), max(op.Loads[i], own.cycles)
			if err := v.refusal(c, node, own); err != nil {
				unable, refusal = unable+1, cmp.Or(refusal, err)
			}
			op.Cost[i] += own.cycles * c.fleet.weights[node] * at.cycle(node)
		}
		if unable > 0 && (!v.hosting || unable == len(motes) && !stays) {
			op.Cost[i] = math.Inf(1)
		}
	}
	if !slices.ContainsFunc(op.Cost, func(cost float64) bool { return !math.IsInf(cost, 1) }) {
		if c.pin == anywhere {
			return op, fmt.Errorf("there is no node for %s; for one, %w", v.name(c), refusal)
		}
		return op, refusal
	}
	if v.carriesState(c) {
		op.Move = make([]float64, len(q.Nodes))
		for i, distance := range q.Distance[slices.Index(q.nodes, v.previous[c.index])] {
			op.Move[i] = c.moveCost(distance)
		}
	}
	return op, nil
}

// carriesState reports whether a piece is free to move, and has its state on a node that is up.
func (v *variant) carriesState(c *piece) bool {
	return v.previous != nil && c.pin == anywhere && v.previous[c.index] >= 0 && !v.down[v.previous[c.index]]
}

// moveCost spreads the cost of sending a piece's state, at some price for a byte, over the horizon.
func (c *piece) moveCost(price float64) float64 {
	// State that has no way there is lost, which is better than a step that stays cut off.
	if math.IsInf(price, 1) {
		return 0
	}
	whole := c.load(false)
	if !c.stateMeasured {
		whole.state = min(whole.state, whole.rowsIn*estimate.Horizon)
	}
	return min(whole.state, huge) * price / estimate.Horizon
}
