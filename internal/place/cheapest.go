package place

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// fewChoices is how many are sooner tried in turn than by districts.
const fewChoices = 64

// sumsPerStep is how many turns of a loop that only adds and compares count as a step.
const sumsPerStep = 8

// cheapest adds to each of sums, which are by the choices of the other end of e, the least of
// costs[i] and the edge over v's choices i. It returns its steps.
func (g *graph) cheapest(e *edge, v *vertex, costs, sums []float64) (steps int64) {
	switch {
	case e.table != nil || len(costs) <= fewChoices || len(sums) == 1:
	case g.Distance == nil:
		return g.cheapestOfTwo(e, v, costs, sums)
	case len(costs) > len(g.Nodes)/8:
		return g.cheapestByDistricts(e, v, costs, sums)
	}
	first, _ := lowest(costs)
	for j := range sums {
		best := costs[first] + g.cost(e, v, first, j)
		for i, cost := range costs {
			if cost < best {
				best, steps = min(best, cost+g.cost(e, v, i, j)), steps+1
			}
		}
		sums[j] += best
	}
	return steps + int64(len(sums)*(1+len(costs)/sumsPerStep))
}

// cheapestOfTwo is for nodes that are all equally far apart: v is best at the other end's node, or at its own cheapest.
func (g *graph) cheapestOfTwo(e *edge, v *vertex, costs, sums []float64) (steps int64) {
	first, _ := lowest(costs)
	choiceAt := v.choicesByNode(len(g.Nodes))
	for j, node := range e.other(v).nodes {
		best := costs[first] + g.cost(e, v, first, j)
		if i := choiceAt[node]; i >= 0 {
			best = min(best, costs[i])
		}
		sums[j] += best
	}
	return int64(len(sums) + len(g.Nodes))
}

// cheapestByDistricts passes over a district whose least cost and least distance together are
// no better than what it has. At worst that is none, and it has tried each pair of nodes once.
func (g *graph) cheapestByDistricts(e *edge, v *vertex, costs, sums []float64) (steps int64) {
	a, choiceAt := g.districts(), v.choicesByNode(len(g.Nodes))
	first, _ := lowest(costs)
	ranked, floors := slices.Repeat([]float64{never}, a.count()*districtSize), slices.Repeat([]float64{never}, a.count())
	for i, node := range v.nodes {
		rank := a.rank[node]
		ranked[rank], floors[rank/districtSize] = costs[i], min(floors[rank/districtSize], costs[i])
	}
	// The wider direction gives the bounds, and the other, if there is one, only adds to them.
	wide, narrow, inward := max(e.forth, e.back), min(e.forth, e.back), (e.forth >= e.back) == (v == e.a)
	steps = acrossCores(len(sums), func(j int) (steps int64) {
		node := e.other(v).nodes[j]
		view, best := a.view(node, inward), costs[first]+g.cost(e, v, first, j)
		if i := choiceAt[node]; i >= 0 {
			best = min(best, costs[i]+g.cost(e, v, i, j))
		}
		for d, floor := range floors {
			if !(floor+wide*view.least[d] < best) {
				continue
			}
			from := d * districtSize
			costs, distances := (*district)(ranked[from:]), (*district)(view.distances[from:])
			if steps += districtSize / sumsPerStep; narrow < 0 {
				best = costs.leastSum(best, wide, distances)
				continue
			}
			for k, back := range (*district)(a.view(node, !inward).distances[from:]) {
				if sum := costs[k] + (wide*distances[k] + narrow*back); sum < best {
					best = sum
				}
			}
		}
		sums[j] += best
		return steps
	})
	return steps + int64(len(ranked)+len(sums)*(1+len(floors)/sumsPerStep))
}

// acrossCores calls f for each number below n, and adds up the steps, which are the same on any number of cores.
func acrossCores(n int, f func(int) (steps int64)) int64 {
	const worthACore = 200
	var (
		total atomic.Int64
		group sync.WaitGroup
	)
	parts := max(1, min(runtime.GOMAXPROCS(0), n/worthACore))
	run := func(part int) {
		steps := int64(0)
		for i := part * n / parts; i < (part+1)*n/parts; i++ {
			steps += f(i)
		}
		total.Add(steps)
	}
	for part := 1; part < parts; part++ {
		group.Go(func() { run(part) })
	}
	run(0)
	group.Wait()
	return total.Load()
}

// leastSum returns the least a[i] + b[i].
func leastSum(a, b []float64) float64 {
	best, b := never, b[:len(a)]
	for i := range a {
		if sum := a[i] + b[i]; sum < best {
			best = sum
		}
	}
	return best
}

// lowest returns the first of the least costs, and its index.
func lowest(costs []float64) (int, float64) {
	return least(len(costs), func(i int) float64 { return costs[i] })
}

// choicesByNode has -1 for the nodes that are no choice.
func (v *vertex) choicesByNode(nodes int) []int {
	choiceAt := slices.Repeat([]int{-1}, nodes)
	for i, node := range v.nodes {
		choiceAt[node] = i
	}
	return choiceAt
}
