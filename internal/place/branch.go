package place

import (
	"cmp"
	"slices"
)

// A branching is a depth-first search that passes over what a forest's bound shows to be no better than the best so far.
type branching struct {
	*forest
	effort  *effort
	limited bool // the nodes' limits count
	best    float64
	// found is given each better placement, and returns its cost.
	found func(choices []int) float64

	choices []int
	chosen  []bool
	used    []use
	options [][]option // for each depth
}

type option struct {
	choice int
	bound  float64
}

// run reports whether it came to the end, which proves that there is nothing better.
func (b *branching) run() bool {
	n := len(b.vertices)
	b.choices, b.chosen, b.used, b.options = make([]int, n), make([]bool, n), make([]use, len(b.Nodes)), make([][]option, n)
	bound := b.solve(b.choices, b.effort)
	return bound == never || b.descend(0, bound)
}

func (b *branching) descend(depth int, bound float64) bool {
	if depth == len(b.order) {
		b.best = min(b.best, b.found(b.choices))
		return b.effort.spend(4 * int64(len(b.order)))
	}
	v := b.order[depth]
	if !b.effort.spend(int64(len(v.nodes) * (2 + len(v.edges)))) {
		return false
	}
	op := &b.Operators[v.index]
	b.options[depth] = b.list(v, bound, b.options[depth][:0])
	b.chosen[v.index] = true
	defer func() { b.chosen[v.index] = false }()
	for _, o := range b.options[depth] {
		if o.bound*slack >= b.best {
			break
		}
		node := v.nodes[o.choice]
		before := b.used[node]
		b.choices[v.index], b.used[node] = o.choice, before.plus(op.use(node))
		ended := b.descend(depth+1, o.bound)
		if b.used[node] = before; !ended {
			return false
		}
	}
	return true
}

// list returns the choices that are open to v, the most promising first.
func (b *branching) list(v *vertex, bound float64, options []option) []option {
	parent := b.parent[v.index]
	if parent == nil {
		bound -= slices.Min(b.under[v.index])
	} else {
		bound -= b.above[v.index][b.choices[parent.other(v).index]]
	}
	for i, node := range v.nodes {
		if b.limited && b.used[node].plus(b.Operators[v.index].use(node)).passed(b.Nodes[node].limits()) >= 0 {
			continue
		}
		sum := bound + b.under[v.index][i]
		for _, e := range v.edges {
			if other := e.other(v); b.chosen[other.index] && !settled(e, v) && !settled(e, other) {
				sum += b.cost(e, v, i, b.choices[other.index])
			}
		}
		if sum*slack < b.best {
			options = append(options, option{i, sum})
		}
	}
	slices.SortStableFunc(options, func(x, y option) int { return cmp.Compare(x.bound, y.bound) })
	return options
}
