package place

import (
	"cmp"
	"slices"
)

const districtSize = 16

// A district has a figure for each of its nodes. The last is filled up with +Inf.
type district [districtSize]float64

// leastSum returns the least of best and each cost + bandwidth × distance.
// No bytes over no route make NaN, which is rightly never the least.
func (costs *district) leastSum(best, bandwidth float64, distances *district) float64 {
	// Large trees spend their time here, and four at a time is much the faster.
	for i := 0; i <= districtSize-4; i += 4 {
		a, b := costs[i]+bandwidth*distances[i], costs[i+1]+bandwidth*distances[i+1]
		c, d := costs[i+2]+bandwidth*distances[i+2], costs[i+3]+bandwidth*distances[i+3]
		if a < best || b < best || c < best || d < best {
			for _, sum := range [...]float64{a, b, c, d} {
				if sum < best {
					best = sum
				}
			}
		}
	}
	return best
}

// An atlas ranks the nodes so that each run of districtSize, a district, lies close together.
// How well it does that decides only the speed, so the distances need not be a metric.
type atlas struct {
	*Problem
	order, rank []int
	views       [2][]view // from each node, and towards it
}

// A view has the distances between one node and all others.
type view struct {
	distances []float64 // by rank
	least     []float64 // by district
}

func (g *graph) districts() *atlas {
	if g.atlas == nil {
		n := len(g.Nodes)
		a := &atlas{Problem: g.Problem, order: make([]int, n), rank: make([]int, n), views: [2][]view{make([]view, n), make([]view, n)}}
		for node := range n {
			a.order[node] = node
		}
		a.halve(a.order)
		for rank, node := range a.order {
			a.rank[node] = rank
		}
		g.atlas = a
	}
	return g.atlas
}

func (a *atlas) count() int { return (len(a.order) + districtSize - 1) / districtSize }

// halve orders nodes along the line between two that are far apart, and then each half in the same way.
func (a *atlas) halve(nodes []int) {
	if len(nodes) <= districtSize {
		return
	}
	apart := func(x, y int) float64 { return min(a.distance(x, y), a.distance(y, x), vast) }
	farthest := func(from int) int {
		return slices.MaxFunc(nodes, func(x, y int) int { return cmp.Compare(apart(from, x), apart(from, y)) })
	}
	left := farthest(nodes[0])
	right := farthest(left)
	along := func(node int) float64 { return apart(left, node) - apart(right, node) }
	slices.SortStableFunc(nodes, func(x, y int) int { return cmp.Compare(along(x), along(y)) })
	half := max(1, (len(nodes)+districtSize-1)/districtSize/2) * districtSize
	a.halve(nodes[:half])
	a.halve(nodes[half:])
}

// view may be called for different nodes at once.
func (a *atlas) view(node int, inward bool) *view {
	v := &a.views[0][node]
	if inward {
		v = &a.views[1][node]
	}
	if v.distances != nil {
		return v
	}
	v.distances = slices.Repeat([]float64{never}, a.count()*districtSize)
	for rank, other := range a.order {
		if inward {
			v.distances[rank] = a.distance(other, node)
		} else {
			v.distances[rank] = a.distance(node, other)
		}
	}
	for distances := range slices.Chunk(v.distances, districtSize) {
		v.least = append(v.least, slices.Min(distances))
	}
	return v
}
