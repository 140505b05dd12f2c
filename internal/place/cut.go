package place

import (
	"cmp"
	"slices"
)

// isolate is the multiway cut by isolating cuts. For each node, a minimum cut parts the operators that
// are better there than anywhere else. The cheapest cuts keep theirs, and the dearest takes those left over.
func (g *graph) isolate(effort *effort) []int {
	type cut struct {
		node   int
		weight float64
		side   []bool
	}
	var cuts []cut
	leanings := make([]leaning, len(g.vertices))
	for i, v := range g.vertices {
		leanings[i] = v.leaning(len(g.Nodes))
	}
	for node := 0; node < len(g.Nodes) && effort.spend(8*int64(len(g.vertices)+len(g.Channels))); node++ {
		if net := g.networkAround(node, leanings); net != nil {
			weight, side := net.minimumCut(effort)
			cuts = append(cuts, cut{node, weight, side})
		}
	}
	slices.SortStableFunc(cuts, func(a, b cut) int { return cmp.Compare(a.weight, b.weight) })
	choices := make([]int, len(g.vertices))
	for _, v := range g.vertices {
		choices[v.index] = leanings[v.index].first
		for k, c := range cuts {
			if i := leanings[v.index].choiceAt[c.node]; i >= 0 && (c.side[v.index] || k == len(cuts)-1) {
				choices[v.index] = i
				break
			}
		}
	}
	return choices
}

// A leaning has a vertex's cheapest choice, and the cost of its next.
type leaning struct {
	choiceAt []int
	first    int
	second   float64
}

func (v *vertex) leaning(nodes int) leaning {
	first, _ := lowest(v.cost)
	_, before := lowest(v.cost[:first])
	_, after := lowest(v.cost[first+1:])
	return leaning{v.choicesByNode(nodes), first, min(before, after)}
}

// A flowNetwork has the operators, then a source, which is one node, and a sink, which is all the others.
type flowNetwork struct {
	arcs []arc   // each beside its reverse
	from [][]int // the arcs out of each point
}

type arc struct {
	to   int
	room float64
}

// networkAround returns nil if no operator can run on the node.
func (g *graph) networkAround(node int, leanings []leaning) *flowNetwork {
	n, usable := len(g.vertices), false
	net := &flowNetwork{from: make([][]int, n+2)}
	for _, v := range g.vertices {
		l := &leanings[v.index]
		here, elsewhere := never, v.cost[l.first]
		if i := l.choiceAt[node]; i >= 0 {
			if here, usable = v.cost[i], true; i == l.first {
				elsewhere = l.second
			}
		}
		if elsewhere > here {
			net.join(n, v.index, elsewhere-here, 0)
		} else if here > elsewhere {
			net.join(v.index, n+1, here-elsewhere, 0)
		}
	}
	if !usable {
		return nil
	}
	// A cut knows only which side an operator is on, so a channel across it is priced at the distance to the base, or the least one.
	out, in := g.distance(node, g.Base), g.distance(g.Base, node)
	if node == g.Base {
		out, in = never, never
		for other := range g.Nodes {
			if other != node {
				out, in = min(out, g.distance(node, other)), min(in, g.distance(other, node))
			}
		}
	}
	for _, c := range g.Channels {
		net.join(c.From, c.To, min(out, vast)*c.Bandwidth, min(in, vast)*c.Bandwidth)
	}
	return net
}

// vast stands for the distance where there is no route, so that flows stay finite.
const vast = 1e100

func (net *flowNetwork) join(a, b int, forth, back float64) {
	net.from[a], net.from[b] = append(net.from[a], len(net.arcs)), append(net.from[b], len(net.arcs)+1)
	net.arcs = append(net.arcs, arc{b, forth}, arc{a, back})
}

// minimumCut fills the shortest paths until there is none or the steps run out, and returns the flow and the points that the source still reaches.
func (net *flowNetwork) minimumCut(effort *effort) (flow float64, reached []bool) {
	source, sink := len(net.from)-2, len(net.from)-1
	for via := make([]int, len(net.from)); ; {
		reached = make([]bool, len(net.from))
		reached[source] = true
		for queue := []int{source}; len(queue) > 0 && !reached[sink]; queue = queue[1:] {
			effort.spend(1 + int64(len(net.from[queue[0]])/4))
			for _, i := range net.from[queue[0]] {
				if a := net.arcs[i]; a.room > 0 && !reached[a.to] {
					reached[a.to], via[a.to], queue = true, i, append(queue, a.to)
				}
			}
		}
		room := never
		for at := sink; reached[sink] && at != source; at = net.arcs[via[at]^1].to {
			room = min(room, net.arcs[via[at]].room)
		}
		if room == never || effort.left <= 0 {
			return flow, reached
		}
		for at := sink; at != source; at = net.arcs[via[at]^1].to {
			net.arcs[via[at]].room -= room
			net.arcs[via[at]^1].room += room
		}
		flow += room
	}
}
