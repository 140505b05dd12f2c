// Package place assigns operators to nodes at the least cost of computing,
// moving and sending, within each node's capacity and memory. It knows nothing
// of queries. Its effort is counted in steps, so the same problem gives the same answer.
package place

import (
	"fmt"
	"math"
)

// Node has limits, which are +Inf where there is none.
type Node struct {
	Name             string
	Capacity, Memory float64
}

// Operator has a figure for each node in each of its lists. All but Cost may be nil.
type Operator struct {
	Name string
	// Cost is +Inf where it cannot run. One that can run on a single node is pinned.
	Cost []float64
	// Move is the cost of migrating to each node.
	Move         []float64
	Load, Memory float64
	// Loads and Memories, unless nil, take the place of Load and Memory.
	Loads, Memories []float64
}

// Channel joins two operators, by their indexes.
type Channel struct {
	From, To  int
	Bandwidth float64
}

// Problem is to minimise the operators' Cost and Move, and each channel's Bandwidth × Distance.
type Problem struct {
	Nodes []Node
	// Distance is from row to column, and +Inf where there is no route. Nil is 0 on one node and 1 between two.
	Distance  [][]float64
	Operators []Operator
	Channels  []Channel
	// Base is where Forward puts all that is not pinned. It also wins ties.
	Base int
	// Near has the nodes that Local may use besides the pinned ones. Nil is all.
	Near []bool
}

var never = math.Inf(1)

func at(figures []float64, node int, otherwise float64) float64 {
	if figures == nil {
		return otherwise
	}
	return figures[node]
}

func (p *Problem) distance(from, to int) float64 {
	switch {
	case p.Distance != nil:
		return p.Distance[from][to]
	case from == to:
		return 0
	}
	return 1
}

// send is +Inf where there is no route, even for no bytes.
func (p *Problem) send(bandwidth float64, from, to int) float64 {
	d := p.distance(from, to)
	if d == never {
		return never
	}
	return bandwidth * d
}

// A use is a figure for each of a node's two limits.
type use [2]float64

var limitNames = [...]string{"capacity", "memory"}

func (n Node) limits() use { return use{n.Capacity, n.Memory} }

func (o *Operator) use(node int) use {
	return use{at(o.Loads, node, o.Load), at(o.Memories, node, o.Memory)}
}

func (o *Operator) cost(node int) float64 { return o.Cost[node] + at(o.Move, node, 0) }

func (u use) plus(o use) use { return use{u[0] + o[0], u[1] + o[1]} }

func (u use) minus(o use) use { return use{u[0] - o[0], u[1] - o[1]} }

// slack lets loads such as 0.1 and 0.2 fit a capacity of 0.3.
const slack = 1 + 1e-12

// passed returns which limit u is over, or -1.
func (u use) passed(limits use) int {
	for i := range u {
		if u[i] > limits[i]*slack {
			return i
		}
	}
	return -1
}

// CostOf returns the cost of a placement, or an error that says what it breaks.
func (p *Problem) CostOf(nodes []int) (cost float64, err error) {
	if len(nodes) != len(p.Operators) {
		return 0, fmt.Errorf("the placement is of %d operators, and there are %d", len(nodes), len(p.Operators))
	}
	used := make([]use, len(p.Nodes))
	for i, node := range nodes {
		op := &p.Operators[i]
		if node < 0 || node >= len(p.Nodes) {
			return 0, fmt.Errorf("%s is on node %d of %d", op.Name, node, len(p.Nodes))
		} else if op.cost(node) == never {
			return 0, fmt.Errorf("%s cannot run on the node %s", op.Name, p.Nodes[node].Name)
		}
		cost, used[node] = cost+op.cost(node), used[node].plus(op.use(node))
	}
	for _, c := range p.Channels {
		if cost += p.send(c.Bandwidth, nodes[c.From], nodes[c.To]); cost == never {
			return 0, fmt.Errorf("there is no route from %s on the node %s to %s on the node %s",
				p.Operators[c.From].Name, p.Nodes[nodes[c.From]].Name, p.Operators[c.To].Name, p.Nodes[nodes[c.To]].Name)
		}
	}
	for i, node := range p.Nodes {
		if k := used[i].passed(node.limits()); k >= 0 {
			return 0, fmt.Errorf("the node %s has a %s of %g, and would need %g", node.Name, limitNames[k], node.limits()[k], used[i][k])
		}
	}
	return cost, nil
}

// pin returns the only node that an operator can run on, or -1.
func (o *Operator) pin() int {
	only := -1
	for node := range o.Cost {
		if cost := o.cost(node); cost != never && only >= 0 {
			return -1
		} else if cost != never {
			only = node
		}
	}
	return only
}
