package place

import (
	"cmp"
	"slices"
)

type neighbour struct {
	node     int
	distance float64
}

// fewChoices is how many are sooner tried than ordered by distance.
const fewChoices = 64

// cheapest adds to each of sums, which are by the choices of the other end of e, the least of
// costs[i] and the edge over v's choices i. It returns its steps.
//
// It takes the choices in order of cost and, by turns, in order of distance. Those that are left
// are both dearer and farther than the last two, so it mostly stops long before the end.
func (g *graph) cheapest(e *edge, v *vertex, costs, sums []float64) (steps int64) {
	byCost := make([]int, len(costs))
	for i := range byCost {
		byCost[i] = i
	}
	slices.SortFunc(byCost, func(i, j int) int { return cmp.Compare(costs[i], costs[j]) })
	bandwidth, outward := max(e.forth, e.back), (e.forth >= e.back) == (v == e.a)
	var choiceAt []int
	if len(costs) > fewChoices && bandwidth > 0 {
		choiceAt = v.choicesByNode(len(g.Nodes))
	}
	for j, node := range e.other(v).nodes {
		var near []neighbour
		if choiceAt != nil {
			near = g.around(node, outward)
		}
		best := never
		for k, i := range byCost {
			floor := costs[i]
			if steps++; near != nil {
				floor += bandwidth * near[k].distance
			}
			if floor >= best {
				break
			} else if best = min(best, costs[i]+g.cost(e, v, i, j)); near == nil {
				continue
			}
			if i := choiceAt[near[k].node]; i >= 0 && costs[i]+bandwidth*near[k].distance < best {
				best = min(best, costs[i]+g.cost(e, v, i, j))
			}
		}
		sums[j] += best
	}
	return steps + 8*int64(len(costs))
}

// choicesByNode has -1 for the nodes that are no choice.
func (v *vertex) choicesByNode(nodes int) []int {
	choiceAt := slices.Repeat([]int{-1}, nodes)
	for i, node := range v.nodes {
		choiceAt[node] = i
	}
	return choiceAt
}

// around lists all nodes by their distance to a node, or else from it.
func (g *graph) around(node int, to bool) []neighbour {
	lists := &g.nearest[0]
	if to {
		lists = &g.nearest[1]
	}
	if *lists == nil {
		*lists = make([][]neighbour, len(g.Nodes))
	}
	if (*lists)[node] == nil {
		list := make([]neighbour, len(g.Nodes))
		for other := range list {
			if list[other] = (neighbour{other, g.distance(node, other)}); to {
				list[other].distance = g.distance(other, node)
			}
		}
		slices.SortFunc(list, func(a, b neighbour) int { return cmp.Compare(a.distance, b.distance) })
		(*lists)[node] = list
	}
	return (*lists)[node]
}
