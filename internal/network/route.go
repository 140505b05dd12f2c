package network

import (
	"container/heap"
	"iter"
	"math"
	"strings"
)

// Router finds the routes with the fewest expected transmissions. It is for one goroutine at a time.
type Router struct {
	*Network
	into  [][]int // the links that end at each node
	trees map[int]*Tree
	names map[string]int
}

// Tree has every node's route to one of them.
type Tree struct {
	// Next is each node's first link. It is nil at the root, and where there is no route.
	Next []*Link
	// Transmissions is how many a packet is expected to need from each node, or +Inf.
	Transmissions []float64
	// Order lists the nodes that have a route, from the root on, each after its next hop.
	Order []int
}

// NewRouter returns a router that uses no link from or to a node that is down. down may be nil.
func NewRouter(n *Network, down []bool) *Router {
	r := &Router{Network: n, into: make([][]int, len(n.Nodes)), trees: map[int]*Tree{}, names: map[string]int{}}
	for i, l := range n.Links {
		if down == nil || !down[l.From] && !down[l.To] {
			r.into[l.To] = append(r.into[l.To], i)
		}
	}
	for i, node := range n.Nodes {
		r.names[strings.ToLower(node.Name)] = i
	}
	return r
}

// Find returns the index of a node, named in any letter case.
func (r *Router) Find(name string) (int, bool) {
	i, ok := r.names[strings.ToLower(name)]
	return i, ok
}

// To returns the routes to a node.
func (r *Router) To(root int) *Tree {
	if t := r.trees[root]; t != nil {
		return t
	}
	t := &Tree{Next: make([]*Link, len(r.Nodes)), Transmissions: make([]float64, len(r.Nodes))}
	for i := range t.Transmissions {
		t.Transmissions[i] = math.Inf(1)
	}
	t.Transmissions[root] = 0
	for open := (&frontier{{root, 0}}); open.Len() > 0; {
		at := heap.Pop(open).(reached)
		if at.cost > t.Transmissions[at.node] {
			continue
		}
		t.Order = append(t.Order, at.node)
		for _, i := range r.into[at.node] {
			l := &r.Links[i]
			if cost := at.cost + 1/l.Delivery; cost < t.Transmissions[l.From] {
				t.Next[l.From], t.Transmissions[l.From] = l, cost
				heap.Push(open, reached{l.From, cost})
			}
		}
	}
	r.trees[root] = t
	return t
}

// Reaches reports whether a node has a route to the root.
func (t *Tree) Reaches(from int) bool { return !math.IsInf(t.Transmissions[from], 1) }

// Route yields the links from a node to the root.
func (t *Tree) Route(from int) iter.Seq[*Link] {
	return func(yield func(*Link) bool) {
		for link := t.Next[from]; link != nil && yield(link); {
			link = t.Next[link.To]
		}
	}
}

// Sum adds up a figure of each link along every node's route. It is +Inf where there is none.
func (t *Tree) Sum(figure func(*Link) float64) []float64 {
	sums := make([]float64, len(t.Next))
	for i := range sums {
		sums[i] = math.Inf(1)
	}
	for _, node := range t.Order {
		if sums[node] = 0; t.Next[node] != nil {
			sums[node] = figure(t.Next[node]) + sums[t.Next[node].To]
		}
	}
	return sums
}

type reached struct {
	node int
	cost float64
}

type frontier []reached

func (f frontier) Len() int { return len(f) }

func (f frontier) Less(i, j int) bool {
	return f[i].cost < f[j].cost || f[i].cost == f[j].cost && f[i].node < f[j].node
}

func (f frontier) Swap(i, j int) { f[i], f[j] = f[j], f[i] }

func (f *frontier) Push(x any) { *f = append(*f, x.(reached)) }

func (f *frontier) Pop() any {
	last := (*f)[len(*f)-1]
	*f = (*f)[:len(*f)-1]
	return last
}

// Samplers returns the nodes that are taken to sample a stream with a node_column: the motes that have a route to
// the base, or if none has, all other nodes that do. cutOff has those that would be among them, had they a route.
func (r *Router) Samplers() (nodes, cutOff []int) {
	var routed, unrouted [2][]int // the motes, and the others
	for node := Base + 1; node < len(r.Nodes); node++ {
		kind := 1
		if r.Nodes[node].Type.Mote {
			kind = 0
		}
		if r.To(Base).Reaches(node) {
			routed[kind] = append(routed[kind], node)
		} else {
			unrouted[kind] = append(unrouted[kind], node)
		}
	}
	if len(routed[0]) > 0 {
		return routed[0], unrouted[0]
	} else if len(unrouted[0]) > 0 {
		return routed[1], unrouted[0]
	}
	return routed[1], unrouted[1]
}
