package place

import (
	"math/rand/v2"
	"slices"
)

// A walk is the state of a local search: a placement that may pass limits and lack routes.
// Few of the moves that it weighs are made, so it keeps what each would cost.
type walk struct {
	*graph
	dice     *rand.PCG
	choiceAt [][]int // for each vertex and node, or -1
	free     []*vertex
	// typical is what one operator's choice costs, and unit what it takes of each limit.
	typical float64
	unit    use

	choices, nodes []int       // by vertex
	prices         [][]score   // for each free vertex and choice, with its edges, while the others stay
	residents      [][]*vertex // the free vertices on each node
	used           []use
	excess         []float64 // by node, from over
	now            score

	moves  []move // the proposal
	target []int  // the choice that it has for each vertex, or -1
	saved  []holding
	steps  int64
}

type move struct {
	v      *vertex
	choice int
}

type holding struct {
	node int
	used use
}

// A score is a cost, and how far limits are passed and routes are missing.
type score struct{ cost, broken float64 }

// lostRoute is how many operators too many on a node are as bad as a missing route.
const lostRoute = 4

func (s *score) add(cost, times float64) {
	if cost == never {
		s.broken += lostRoute * times
	} else {
		s.cost += cost * times
	}
}

func newWalk(g *graph) *walk {
	n := len(g.vertices)
	w := &walk{graph: g, dice: rand.NewPCG(1, 1), prices: make([][]score, n), target: slices.Repeat([]int{-1}, n)}
	terms := 0.0
	for _, v := range g.vertices {
		if w.choiceAt = append(w.choiceAt, v.choicesByNode(len(g.Nodes))); len(v.nodes) == 1 {
			continue
		}
		i := w.roll(len(v.nodes))
		w.free, w.unit = append(w.free, v), w.unit.plus(g.Operators[v.index].use(v.nodes[i]))
		w.prices[v.index] = make([]score, len(v.nodes))
		costs := []float64{v.cost[i] - slices.Min(v.cost)}
		for _, e := range v.edges {
			costs = append(costs, g.cost(e, v, i, w.roll(len(e.other(v).nodes))))
		}
		for _, cost := range costs {
			if cost < never {
				w.typical, terms = w.typical+cost, terms+1
			}
		}
	}
	w.typical = max(w.typical/max(1, terms), 1e-100)
	for k := range w.unit {
		w.unit[k] = max(w.unit[k]/float64(max(1, len(w.free))), 1e-100)
	}
	return w
}

// roll returns a number below n.
func (w *walk) roll(n int) int { return int(w.dice.Uint64() >> 32 * uint64(n) >> 32) }

// begin counts all afresh, which also clears what rounding has added up to.
func (w *walk) begin(choices []int) {
	n := len(w.Nodes)
	w.choices, w.nodes, w.now = slices.Clone(choices), w.nodesOf(choices), score{}
	w.used, w.excess, w.residents = make([]use, n), make([]float64, n), make([][]*vertex, n)
	for _, v := range w.vertices {
		node := w.nodes[v.index]
		w.used[node] = w.used[node].plus(w.Operators[v.index].use(node))
		w.now.add(v.cost[choices[v.index]], 1)
		for _, e := range v.edges {
			w.now.add(w.cost(e, v, choices[v.index], choices[e.other(v).index]), 0.5)
		}
	}
	for _, v := range w.free {
		w.residents[w.nodes[v.index]] = append(w.residents[w.nodes[v.index]], v)
		for i, cost := range v.cost {
			price := &w.prices[v.index][i]
			*price = score{}
			price.add(cost, 1)
			for _, e := range v.edges {
				price.add(w.cost(e, v, i, choices[e.other(v).index]), 1)
			}
		}
		w.steps += int64(len(v.cost) * len(v.edges))
	}
	for node := range n {
		w.excess[node] = w.over(node)
		w.now.broken += w.excess[node]
	}
}

// brink is what passing a limit counts for, however little it is passed.
const brink = 0.2

// over returns by how many typical operators a node is past its limits.
func (w *walk) over(node int) (sum float64) {
	used, n := &w.used[node], &w.Nodes[node]
	if used[0] > n.Capacity*slack {
		sum = brink + (used[0]-n.Capacity)/w.unit[0]
	}
	if used[1] > n.Memory*slack {
		sum += brink + (used[1]-n.Memory)/w.unit[1]
	}
	return sum
}

// include adds a move to the proposal, if the vertex can make it and has none.
func (w *walk) include(v *vertex, node int) bool {
	choice := w.choiceAt[v.index][node]
	if choice < 0 || node == w.nodes[v.index] || w.target[v.index] >= 0 {
		return false
	}
	w.moves, w.target[v.index] = append(w.moves, move{v, choice}), choice
	return true
}

func (w *walk) forget() {
	for _, m := range w.moves {
		w.target[m.v.index] = -1
	}
	w.moves = w.moves[:0]
}

// weigh returns the proposal's change apart from limits, and the most excess that it could relieve.
func (w *walk) weigh() (change score, relief float64) {
	for k, m := range w.moves {
		v, old := m.v, w.choices[m.v.index]
		before, after := w.prices[v.index][old], w.prices[v.index][m.choice]
		change.cost, change.broken = change.cost+after.cost-before.cost, change.broken+after.broken-before.broken
		if relief += w.excess[w.nodes[v.index]]; k == len(w.moves)-1 {
			break
		}
		// The prices took the other end of each edge to stay.
		for _, e := range v.edges {
			other := e.other(v)
			if to, from := w.target[other.index], w.choices[other.index]; to >= 0 && !slices.Contains(w.moves[:k], move{other, to}) {
				change.add(w.cost(e, v, m.choice, to), 1)
				change.add(w.cost(e, v, old, from), 1)
				change.add(w.cost(e, v, m.choice, from), -1)
				change.add(w.cost(e, v, old, to), -1)
				w.steps += 3
			}
		}
		w.steps += int64(len(v.edges) / 4)
	}
	w.steps += 2 * int64(len(w.moves))
	return change, relief
}

// load shifts the proposal's loads, and returns the change in excess. Either unload or commit must follow.
func (w *walk) load() (change float64) {
	w.saved = w.saved[:0]
	for _, m := range w.moves {
		op, from, to := &w.Operators[m.v.index], w.nodes[m.v.index], m.v.nodes[m.choice]
		w.saved = append(w.saved, holding{from, w.used[from]}, holding{to, w.used[to]})
		change -= w.over(from) + w.over(to)
		w.used[from], w.used[to] = w.used[from].minus(op.use(from)), w.used[to].plus(op.use(to))
		change += w.over(from) + w.over(to)
	}
	w.steps += 3 * int64(len(w.moves))
	return change
}

func (w *walk) unload() {
	for _, h := range slices.Backward(w.saved) {
		w.used[h.node] = h.used
	}
}

func (w *walk) commit(change score) {
	w.now = score{w.now.cost + change.cost, w.now.broken + change.broken}
	for _, m := range w.moves {
		v, old, from, to := m.v, w.choices[m.v.index], w.nodes[m.v.index], m.v.nodes[m.choice]
		w.choices[v.index], w.nodes[v.index] = m.choice, to
		w.excess[from], w.excess[to] = w.over(from), w.over(to)
		here := w.residents[from]
		here[slices.Index(here, v)] = here[len(here)-1]
		w.residents[from], w.residents[to] = here[:len(here)-1], append(w.residents[to], v)
		for _, e := range v.edges {
			w.reprice(e, v, v.nodes[old], to)
		}
		w.steps += 4
	}
}

// reprice tells the other end of an edge that v has moved.
func (w *walk) reprice(e *edge, v *vertex, from, to int) {
	other, out, in := e.other(v), e.forth, e.back
	if v != e.a {
		out, in = in, out
	}
	prices := w.prices[other.index]
	for i := range prices {
		node, before, after := other.nodes[i], 0.0, 0.0
		if out >= 0 {
			before, after = w.send(out, from, node), w.send(out, to, node)
		}
		if in >= 0 {
			before, after = before+w.send(in, node, from), after+w.send(in, node, to)
		}
		prices[i].add(before, -1)
		prices[i].add(after, 1)
	}
	w.steps += int64(len(prices)) / 2
}
