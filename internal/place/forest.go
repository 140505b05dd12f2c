package place

import (
	"math"
	"slices"
)

// A forest gives lower bounds. It spans some vertices and leaves out the other edges, and
// in place of the nodes' limits it puts a price on what is used of them.
type forest struct {
	*graph
	order  []*vertex // each after its parent
	parent []*edge   // by vertex; nil at a root
	prices []use     // by node
	// under has, for each vertex and choice, the least cost of the vertex with all under it.
	// above has that and the edge to the parent, for each of the parent's choices.
	under, above [][]float64
}

func newForest(g *graph, vertices []*vertex) *forest {
	n := len(g.vertices)
	f := &forest{graph: g, parent: make([]*edge, n), prices: make([]use, len(g.Nodes)), under: make([][]float64, n), above: make([][]float64, n)}
	seen := make([]bool, n)
	// A pinned vertex is a root of its own, and comes first, so that its edges count as soon as their other end is chosen.
	for _, v := range vertices {
		if len(v.nodes) == 1 {
			seen[v.index], f.order = true, append(f.order, v)
		}
	}
	for _, root := range vertices {
		if seen[root.index] {
			continue
		}
		next := len(f.order)
		for seen[root.index], f.order = true, append(f.order, root); next < len(f.order); next++ {
			v := f.order[next]
			for _, e := range v.edges {
				if child := e.other(v); !seen[child.index] {
					seen[child.index], f.parent[child.index], f.order = true, e, append(f.order, child)
				}
			}
		}
	}
	return f
}

// settled reports whether an edge of v is in v's own cost in the forest, as those to pinned vertices are.
func settled(e *edge, v *vertex) bool {
	other := e.other(v)
	return len(other.nodes) == 1 && (len(v.nodes) > 1 || other.index < v.index)
}

func (f *forest) charge(v *vertex, choice int) float64 {
	node := v.nodes[choice]
	u := f.Operators[v.index].use(node)
	return u[0]*f.prices[node][0] + u[1]*f.prices[node][1]
}

// solve returns the bound at the present prices, and notes the choices that reach it.
func (f *forest) solve(choices []int, effort *effort) (bound float64) {
	for _, v := range f.order {
		under := append(f.under[v.index][:0], v.cost...)
		for i := range under {
			under[i] += f.charge(v, i)
			for _, e := range v.edges {
				if settled(e, v) {
					under[i] += f.cost(e, v, i, 0)
				}
			}
		}
		f.under[v.index] = under
	}
	for _, v := range slices.Backward(f.order) {
		if e := f.parent[v.index]; e != nil {
			parent := e.other(v)
			f.above[v.index] = make([]float64, len(parent.nodes))
			effort.spend(f.cheapest(e, v, f.under[v.index], f.above[v.index]))
			for j, cost := range f.above[v.index] {
				f.under[parent.index][j] += cost
			}
		}
	}
	for _, v := range f.order {
		choice, cost := least(len(v.nodes), func(i int) float64 { return f.under[v.index][i] + f.toParent(v, i, choices) })
		if choices[v.index] = choice; f.parent[v.index] == nil {
			bound += cost
		}
	}
	for node, price := range f.prices {
		for k, limit := range f.Nodes[node].limits() {
			if price[k] > 0 {
				bound -= price[k] * limit * slack
			}
		}
	}
	return bound
}

func (f *forest) toParent(v *vertex, choice int, choices []int) float64 {
	e := f.parent[v.index]
	if e == nil {
		return 0
	}
	return f.cost(e, v, choice, choices[e.other(v).index])
}

const pricingRounds = 150

// price seeks the prices that give the highest bound, by raising those of the limits that
// are passed and lowering the others. Each placement that it meets is shown to try.
func (f *forest) price(effort *effort, try func(choices []int) (best float64)) {
	choices, bestPrices := make([]int, len(f.vertices)), slices.Clone(f.prices)
	highest, stride, stalled := math.Inf(-1), 1.0, 0
	for round := 0; round < pricingRounds && effort.spend(1); round++ {
		bound := f.solve(choices, effort)
		if stalled++; bound > highest {
			highest, stalled = bound, 0
			copy(bestPrices, f.prices)
		} else if stalled%5 == 0 {
			stride /= 2
		}
		excess, length := f.excess(choices)
		gap := min(try(choices), math.Abs(highest)*1.5+1e-30) - bound
		if length == 0 || !(gap > 0) {
			break
		}
		for node := range f.prices {
			for k, limit := range f.Nodes[node].limits() {
				if excess[node][k] != 0 {
					f.prices[node][k] = max(0, f.prices[node][k]+stride*gap*excess[node][k]/length/limit)
				}
			}
		}
	}
	f.prices = bestPrices
}

// excess returns by what part each limit that matters is passed, and the sum of their squares.
func (f *forest) excess(choices []int) (excess []use, length float64) {
	excess = make([]use, len(f.Nodes))
	for _, v := range f.order {
		node := v.nodes[choices[v.index]]
		excess[node] = excess[node].plus(f.Operators[v.index].use(node))
	}
	for node := range excess {
		for k, limit := range f.Nodes[node].limits() {
			if limit == never || limit == 0 || excess[node][k] <= limit && f.prices[node][k] == 0 {
				excess[node][k] = 0
			} else {
				excess[node][k] = excess[node][k]/limit - 1
			}
			length += excess[node][k] * excess[node][k]
		}
	}
	return excess, length
}
