package place

import "math"

// largestGroup is how many neighbours on one node may move as one.
const largestGroup = 12

// propose moves an operator: alone, with neighbours that it sits with, or pushing another out.
func (w *walk) propose() {
	w.forget()
	w.steps += 3
	v := w.free[w.roll(len(w.free))]
	from, to := w.nodes[v.index], w.destination(v)
	if !w.include(v, to) {
		return
	}
	switch kind, there := w.roll(8), w.residents[to]; {
	case kind < 2 && len(there) > 0:
		w.include(there[w.roll(len(there))], from)
	case kind < 4 && len(there) > 0:
		other := there[w.roll(len(there))]
		w.include(other, w.destination(other))
	case kind == 4:
		for k, size := 0, 2+w.roll(largestGroup-1); k < len(w.moves); k++ {
			for _, e := range w.moves[k].v.edges {
				if other := e.other(w.moves[k].v); len(w.moves) < size && w.nodes[other.index] == from {
					w.include(other, to)
				}
			}
			w.steps += 1 + int64(len(w.moves[k].v.edges)/4)
		}
	}
}

// destination returns a neighbour's node, or the best of a few at random.
func (w *walk) destination(v *vertex) int {
	if len(v.edges) > 0 && w.roll(4) == 0 {
		return w.nodes[v.edges[w.roll(len(v.edges))].other(v).index]
	}
	prices, best := w.prices[v.index], w.roll(len(v.nodes))
	for range min(len(prices)/8, 8) {
		if i := w.roll(len(prices)); prices[i].cost < prices[best].cost && prices[i].broken <= prices[best].broken && i != w.choices[v.index] {
			best = i
		}
		w.steps++
	}
	return v.nodes[best]
}

// anneal walks from a placement for so many steps, cooling from a heat that is a part of the typical cost.
// It may break limits on its way, at a fine that rises for as long as it does. It shows try the
// placements that break nothing and may be better than the best that try knows.
func (w *walk) anneal(start []int, heat float64, steps int64, effort *effort, try func(choices []int) (best float64)) {
	if steps = min(steps, effort.left); len(w.free) == 0 || steps <= 0 {
		return
	}
	const round = 64
	w.steps = 0
	w.begin(start)
	w.mend()
	best, fine := try(w.choices), w.typical
	// With too few steps to cool again, heat would only spoil the start.
	heat *= min(1, float64(steps)/float64(200*len(w.free)*len(w.Nodes)))
	for spent := int64(0); effort.spend(w.steps-spent) && w.steps < steps; {
		spent = w.steps
		progress := float64(w.steps) / float64(steps)
		temperature := w.typical * heat * cooled(progress)
		for range round {
			if w.step(fine, temperature) && w.whole() && w.now.cost*slack < best {
				best, w.steps = try(w.choices), w.steps+int64(2*len(w.vertices)+len(w.Nodes))
			}
		}
		if w.whole() {
			fine = max(fine*0.99, w.typical/100)
		} else {
			fine = min(fine*1.003, w.typical*1e6)
		}
		// Where nodes are nearly full, a high fine would stop all movement too soon.
		if progress < 0.6 {
			fine = min(fine, w.typical)
		}
	}
	w.steps = 0
	w.mend()
	try(w.choices)
	effort.spend(w.steps)
}

// whole reports whether nothing is broken, but for rounding.
func (w *walk) whole() bool { return w.now.broken < brink/2 }

// mend moves each operator that is on an overfull node, or lacks a route, to the cheapest node that has room
// for it. That is enough where limits are loose, however many steps a walk would need to come upon it.
func (w *walk) mend() {
	for _, v := range w.free {
		from, prices, op := w.nodes[v.index], w.prices[v.index], &w.Operators[v.index]
		lost := prices[w.choices[v.index]].broken
		if lost == 0 && (w.excess[from] == 0 || op.use(from) == use{}) {
			continue
		}
		choice, cost := least(len(prices), func(i int) float64 {
			if node := v.nodes[i]; prices[i].broken > 0 || w.used[node].plus(op.use(node)).passed(w.Nodes[node].limits()) >= 0 {
				return never
			}
			return prices[i].cost
		})
		w.steps += int64(len(prices))
		if w.forget(); cost < never && w.include(v, v.nodes[choice]) {
			change, _ := w.weigh()
			change.broken += w.load()
			w.commit(change)
		}
	}
}

// cooled returns what is left of the heat. It falls steeply at the end, to
// settle the operators whose costs are far below the typical.
func cooled(progress float64) float64 {
	return math.Pow(12, -progress) * math.Pow(1e4, -max(0, progress-0.88)/0.12)
}

// step reports whether it moved.
func (w *walk) step(fine, temperature float64) bool {
	if w.propose(); len(w.moves) == 0 {
		return false
	}
	// Past this many temperatures, a rise is too seldom taken to be worth a roll.
	const hopeless = 8
	change, relief := w.weigh()
	if change.cost+fine*(change.broken-relief) > hopeless*temperature {
		return false
	}
	change.broken += w.load()
	if rise := change.cost + fine*change.broken; rise > 0 && (rise > hopeless*temperature || float64(w.roll(1<<30)) >= (1<<30)*math.Exp(-rise/temperature)) {
		w.unload()
		return false
	}
	w.commit(change)
	return true
}
