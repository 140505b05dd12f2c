package place

import "slices"

// An elimination is the dynamic program, which takes no note of the nodes' limits. It removes a
// vertex that is pinned or has at most two neighbours, and leaves those the least that it
// can cost them. That takes n² steps for a leaf and n³ in a series, and uses up any tree or series-parallel graph.
type elimination struct {
	*graph
	removed []*vertex // in order, each with the edges that it had then
	core    []*vertex // what is left
	series  bool
}

// eliminate changes g.
func eliminate(g *graph, effort *effort) *elimination {
	el, gone := &elimination{graph: g}, make([]bool, len(g.vertices))
	var cheap, series []*vertex
	consider := func(v *vertex) {
		if len(v.nodes) == 1 || len(v.edges) <= 1 {
			cheap = append(cheap, v)
		} else if len(v.edges) == 2 {
			series = append(series, v)
		}
	}
	for _, v := range g.vertices {
		consider(v)
	}
	for len(cheap)+len(series) > 0 && effort.ctx.Err() == nil {
		var v *vertex
		if len(cheap) > 0 {
			v, cheap = cheap[0], cheap[1:]
		} else {
			v, series = series[0], series[1:]
		}
		if gone[v.index] || !el.remove(v, effort) {
			continue
		}
		gone[v.index], el.removed = true, append(el.removed, v)
		for _, e := range v.edges {
			other := e.other(v)
			other.edges = slices.DeleteFunc(other.edges, func(x *edge) bool { return x == e })
			consider(other)
		}
	}
	el.core = slices.DeleteFunc(slices.Clone(g.vertices), func(v *vertex) bool { return gone[v.index] })
	return el
}

// remove reports false for a vertex in a series that would take more than half the steps that are left.
func (el *elimination) remove(v *vertex, effort *effort) bool {
	if len(v.nodes) == 1 || len(v.edges) <= 1 {
		costs := v.cost
		for _, e := range v.edges {
			el.cheapest(e, v, costs, e.other(v).cost)
			costs = []float64{0} // a pinned vertex's own cost is counted once
		}
		return true
	}
	first, second := v.edges[0], v.edges[1]
	a, b := first.other(v), second.other(v)
	steps := int64(len(v.nodes)) * (int64(len(a.nodes))*int64(len(b.nodes))/sumsPerStep + int64(len(a.nodes)+len(b.nodes)))
	if steps > max(effort.left/2, smallSeries) {
		return false
	}
	joined := between(a, b)
	if joined.a != a {
		a, b, first, second = b, a, second, first
	}
	if joined.table == nil {
		for range a.nodes {
			joined.table = append(joined.table, make([]float64, len(b.nodes)))
		}
	}
	costs, onward := make([]float64, len(v.nodes)), el.tabulate(second, b)
	for j, sums := range joined.table {
		for i := range costs {
			costs[i] = v.cost[i] + el.cost(first, v, i, j)
		}
		for k := range sums {
			sums[k] += leastSum(costs, onward[k])
		}
	}
	effort.spend(steps)
	el.series = true
	return true
}

// tabulate returns the costs of an edge, with a row for each of v's choices.
func (g *graph) tabulate(e *edge, v *vertex) [][]float64 {
	rows := make([][]float64, len(v.nodes))
	for i := range rows {
		rows[i] = make([]float64, len(e.other(v).nodes))
		for j := range rows[i] {
			rows[i][j] = g.cost(e, v, i, j)
		}
	}
	return rows
}

// smallSeries is the steps that a vertex in a series may take whatever the budget.
const smallSeries = 1 << 15

// complete adds the choices of the removed vertices to those of the core.
func (el *elimination) complete(choices []int) {
	for _, v := range slices.Backward(el.removed) {
		choices[v.index], _ = least(len(v.nodes), func(i int) float64 {
			sum := v.cost[i]
			for _, e := range v.edges {
				sum += el.cost(e, v, i, choices[e.other(v).index])
			}
			return sum
		})
	}
}
