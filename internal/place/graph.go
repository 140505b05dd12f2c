package place

import (
	"fmt"
	"slices"
)

// A graph is a problem as the searches see it. Each operator has choices, which are
// numbered from 0, and all the channels between two operators are one edge.
type graph struct {
	*Problem
	vertices []*vertex
	atlas    *atlas // nil until it is asked for
}

type vertex struct {
	index int
	nodes []int     // of each choice; the base first, so that it wins ties
	cost  []float64 // of each choice
	edges []*edge
}

type edge struct {
	a, b *vertex
	// The bandwidths from a to b and back are negative where there is no channel.
	forth, back float64
	// table, unless nil, adds a cost for each choice of a and of b.
	table [][]float64
}

// newGraph leaves each operator the allowed nodes on which it fits alone.
func newGraph(p *Problem, allowed []bool) (*graph, error) {
	g := &graph{Problem: p}
	order := []int{p.Base}
	for node := range p.Nodes {
		if node != p.Base {
			order = append(order, node)
		}
	}
	var nodes []int
	var costs []float64
	for i := range p.Operators {
		op, v := &p.Operators[i], &vertex{index: i}
		nodes, costs = nodes[:0], costs[:0]
		for _, node := range order {
			if op.cost(node) != never && (allowed == nil || allowed[node]) && op.use(node).passed(p.Nodes[node].limits()) < 0 {
				nodes, costs = append(nodes, node), append(costs, op.cost(node))
			}
		}
		if v.nodes, v.cost = slices.Clone(nodes), slices.Clone(costs); len(nodes) == 0 {
			return nil, p.homeless(op, allowed)
		}
		g.vertices = append(g.vertices, v)
	}
	for _, c := range p.Channels {
		g.addChannel(c)
	}
	return g, nil
}

func (p *Problem) homeless(op *Operator, allowed []bool) error {
	for node, n := range p.Nodes {
		if op.cost(node) == never || allowed != nil && !allowed[node] {
			continue
		} else if k := op.use(node).passed(n.limits()); k >= 0 {
			return fmt.Errorf("%s fits on no node: it needs %g of the node %s, whose %s is %g", op.Name, op.use(node)[k], n.Name, limitNames[k], n.limits()[k])
		}
	}
	return fmt.Errorf("no node can run %s", op.Name)
}

func (g *graph) addChannel(c Channel) {
	from, to := g.vertices[c.From], g.vertices[c.To]
	if from == to {
		for i, node := range from.nodes {
			from.cost[i] += g.send(c.Bandwidth, node, node)
		}
	} else if e := between(from, to); e.a == from {
		e.forth = max(e.forth, 0) + c.Bandwidth
	} else {
		e.back = max(e.back, 0) + c.Bandwidth
	}
}

// between returns the edge that joins two vertices, which it adds if there is none.
func between(a, b *vertex) *edge {
	if len(b.edges) < len(a.edges) {
		a, b = b, a
	}
	if i := slices.IndexFunc(a.edges, func(e *edge) bool { return e.other(a) == b }); i >= 0 {
		return a.edges[i]
	}
	e := &edge{a: a, b: b, forth: -1, back: -1}
	a.edges, b.edges = append(a.edges, e), append(b.edges, e)
	return e
}

func (e *edge) other(v *vertex) *vertex {
	if v == e.a {
		return e.b
	}
	return e.a
}

// cost returns that of an edge, where v makes choice i and the other end choice j.
func (g *graph) cost(e *edge, v *vertex, i, j int) (sum float64) {
	if v != e.a {
		i, j = j, i
	}
	if e.forth >= 0 {
		sum = g.send(e.forth, e.a.nodes[i], e.b.nodes[j])
	}
	if e.back >= 0 {
		sum += g.send(e.back, e.b.nodes[j], e.a.nodes[i])
	}
	if e.table != nil {
		sum += e.table[i][j]
	}
	return sum
}

// nodesOf turns a choice for each vertex into a node for each.
func (g *graph) nodesOf(choices []int) []int {
	nodes := make([]int, len(choices))
	for i, v := range g.vertices {
		nodes[i] = v.nodes[choices[i]]
	}
	return nodes
}

// least returns the first i below n at which f is least, and that value.
func least(n int, f func(int) float64) (best int, value float64) {
	value = never
	for i := range n {
		if x := f(i); x < value {
			best, value = i, x
		}
	}
	return best, value
}
