package place

import (
	"math"
	"math/rand/v2"
	"slices"
)

// A walk is a local search. It may pass limits on its way, at a fine that rises for as long as it does.
type walk struct {
	*graph
	dice     *rand.Rand
	choiceAt [][]int // for each vertex and node, or -1
	free     []*vertex
	// typical is what one operator's choice costs, and unit what it takes of each limit.
	typical float64
	unit    use

	choices []int
	used    []use
	fine    float64
	undo    []move
	steps   int64
}

type move struct {
	v      *vertex
	choice int
}

func newWalk(g *graph) *walk {
	w := &walk{graph: g, dice: rand.New(rand.NewPCG(1, 1))}
	terms := 0.0
	for _, v := range g.vertices {
		if w.choiceAt = append(w.choiceAt, v.choicesByNode(len(g.Nodes))); len(v.nodes) == 1 {
			continue
		}
		i := w.dice.IntN(len(v.nodes))
		w.free, w.unit = append(w.free, v), w.unit.plus(g.Operators[v.index].use(v.nodes[i]))
		costs := []float64{v.cost[i] - slices.Min(v.cost)}
		for _, e := range v.edges {
			costs = append(costs, g.cost(e, v, i, w.dice.IntN(len(e.other(v).nodes))))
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

// over returns by how many typical operators a node is past its limits.
func (w *walk) over(node int) (sum float64) {
	for k, limit := range w.Nodes[node].limits() {
		if w.used[node][k] > limit*slack {
			sum += 0.5 + (w.used[node][k]-limit)/w.unit[k]
		}
	}
	return sum
}

// A change is in the cost, and in how far limits are passed and routes are missing.
type change struct{ cost, broken float64 }

func (c *change) add(cost, sign float64) {
	if cost == never {
		c.broken += 4 * sign
	} else {
		c.cost += cost * sign
	}
}

func (w *walk) shift(v *vertex, choice int, c *change) {
	old, op := w.choices[v.index], &w.Operators[v.index]
	from, to := v.nodes[old], v.nodes[choice]
	c.add(v.cost[old], -1)
	c.add(v.cost[choice], 1)
	for _, e := range v.edges {
		j := w.choices[e.other(v).index]
		c.add(w.cost(e, v, old, j), -1)
		c.add(w.cost(e, v, choice, j), 1)
	}
	c.broken -= w.over(from) + w.over(to)
	w.choices[v.index], w.used[from], w.used[to] = choice, w.used[from].minus(op.use(from)), w.used[to].plus(op.use(to))
	c.broken += w.over(from) + w.over(to)
	w.undo, w.steps = append(w.undo, move{v, old}), w.steps+int64(12+4*len(v.edges))
}

func (w *walk) nodeOf(v *vertex) int { return v.nodes[w.choices[v.index]] }

// moveTo moves a vertex to a node, if it can run there.
func (w *walk) moveTo(v *vertex, node int, c *change) {
	if choice := w.choiceAt[v.index][node]; choice >= 0 && choice != w.choices[v.index] {
		w.shift(v, choice, c)
	}
}

// propose moves one operator, at times with a neighbour that it sat with, or in exchange for another.
func (w *walk) propose() (c change) {
	w.undo, w.steps = w.undo[:0], w.steps+10
	v := w.free[w.dice.IntN(len(w.free))]
	from, to := w.nodeOf(v), v.nodes[w.dice.IntN(len(v.nodes))]
	var near *vertex
	if len(v.edges) > 0 {
		near = v.edges[w.dice.IntN(len(v.edges))].other(v)
	}
	switch kind := w.dice.IntN(4); {
	case kind == 0:
		other := w.free[w.dice.IntN(len(w.free))]
		to = w.nodeOf(other)
		w.moveTo(other, from, &c)
	case kind == 1 && near != nil && w.nodeOf(near) == from:
		w.moveTo(near, to, &c)
	case kind <= 2 && near != nil:
		to = w.nodeOf(near)
	}
	w.moveTo(v, to, &c)
	return c
}

func (w *walk) takeBack() {
	for _, m := range slices.Backward(w.undo) {
		op, from, to := &w.Operators[m.v.index], w.nodeOf(m.v), m.v.nodes[m.choice]
		w.choices[m.v.index], w.used[from], w.used[to] = m.choice, w.used[from].minus(op.use(from)), w.used[to].plus(op.use(to))
	}
}

// anneal walks from a placement for so many steps, cooling from a heat that is a part of the
// typical cost. It shows try those that break nothing and may be better than the best that try knows.
func (w *walk) anneal(start []int, heat float64, steps int64, effort *effort, try func(choices []int) (best float64)) {
	if len(w.free) == 0 {
		return
	}
	w.choices, w.used, w.fine, w.steps = slices.Clone(start), make([]use, len(w.Nodes)), w.typical, 0
	var now change
	for _, v := range w.vertices {
		w.used[w.nodeOf(v)] = w.used[w.nodeOf(v)].plus(w.Operators[v.index].use(w.nodeOf(v)))
		now.add(v.cost[start[v.index]], 1)
		for _, e := range v.edges {
			now.add(w.cost(e, v, start[v.index], start[e.other(v).index]), 0.5)
		}
	}
	for node := range w.Nodes {
		now.broken += w.over(node)
	}
	const whole, chill, round = 0.1, 20, 64
	for best := try(start); w.steps < steps; {
		before, temperature := w.steps, w.typical*heat*math.Pow(chill, -float64(w.steps)/float64(steps))
		for range round {
			c := w.propose()
			if rise := c.cost + w.fine*c.broken; rise > 0 && rise > temperature*w.dice.ExpFloat64() {
				w.takeBack()
			} else if now = (change{now.cost + c.cost, now.broken + c.broken}); now.broken < whole && now.cost*slack < best {
				best, w.steps = try(w.choices), w.steps+int64(len(w.vertices))
			}
		}
		if now.broken < whole {
			w.fine = max(w.fine*0.97, w.typical/100)
		} else {
			w.fine = min(w.fine*1.02, w.typical*1e6)
		}
		if !effort.spend(w.steps - before) {
			return
		}
	}
}
