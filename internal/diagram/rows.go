package diagram

import (
	"cmp"
	"slices"
)

// An item is a node's box, or a wire's way through a row. Its ins are in the row
// above, in the order of the node's inputs, and its outs in the row below.
type item struct {
	node      *Node // nil for a wire
	ins, outs []*item
	row, rank int

	lines      []string
	half, x, y int // it takes the columns from x - half to x + half
}

func (it *item) bottom() int { return it.y + len(it.lines) + 1 }

func link(from, to *item) {
	from.outs, to.ins = append(from.outs, to), append(to.ins, from)
}

const (
	// With more wire items than this, sources move down to their consumers.
	manyWires = 2_000
	mostItems = 300_000
)

// depths gives each node the first row under its inputs that has fewer than
// abreast nodes. It reports whether any had to pass over a full row.
func (g Graph) depths(abreast int) (depth []int, folded bool) {
	depth = make([]int, len(g))
	taken := make([]int, len(g))
	for i, n := range g {
		for _, input := range n.Inputs {
			depth[i] = max(depth[i], depth[input]+1)
		}
		for taken[depth[i]] == abreast {
			depth[i], folded = depth[i]+1, true
		}
		taken[depth[i]]++
	}
	return depth, folded
}

// sink moves each node down to just above its first consumer, where there is room.
func sink(depth []int, consumers [][]int, abreast int) {
	taken := make([]int, len(depth))
	for _, d := range depth {
		taken[d]++
	}
	for i, readers := range slices.Backward(consumers[:len(depth)-1]) {
		first := slices.MinFunc(readers, func(a, b int) int { return depth[a] - depth[b] })
		for d := depth[first] - 1; d > depth[i]; d-- {
			if taken[d] < abreast {
				taken[depth[i]]--
				taken[d]++
				depth[i] = d
			}
		}
	}
}

// wired returns the last node's item, or nil if the number of wire items is
// over limit. All the wires from one node go down as one. So do those to a node
// of more than abreast inputs, from the inputs that nothing else reads.
func (g Graph) wired(depth []int, consumers [][]int, abreast, limit int) *item {
	count := 0
	trunks := make([][]*item, len(g))
	reach := func(node, row int) *item {
		for depth[node]+len(trunks[node]) <= row {
			last := trunks[node][len(trunks[node])-1]
			next := &item{row: last.row + 1}
			link(last, next)
			trunks[node], count = append(trunks[node], next), count+1
		}
		return trunks[node][row-depth[node]]
	}
	for i, n := range g {
		box := &item{node: &g[i], row: depth[i]}
		trunks[i] = []*item{box}
		var gathered, own []int
		for _, input := range n.Inputs {
			if len(n.Inputs) > abreast && len(consumers[input]) == 1 && depth[input] < box.row-1 {
				gathered = append(gathered, input)
			} else {
				own = append(own, input)
			}
		}
		slices.SortStableFunc(gathered, func(a, b int) int { return depth[a] - depth[b] })
		if len(gathered) > 0 {
			var wire *item
			for row := depth[gathered[0]] + 1; row < box.row; row++ {
				next := &item{row: row}
				if wire != nil {
					link(wire, next)
				}
				for ; len(gathered) > 0 && depth[gathered[0]] < row; gathered = gathered[1:] {
					link(trunks[gathered[0]][0], next)
				}
				wire, count = next, count+1
			}
			link(wire, box)
		}
		for _, input := range own {
			if link(reach(input, box.row-1), box); count > limit {
				return nil
			}
		}
	}
	return trunks[len(g)-1][0]
}

// rows returns the graph's items from the top down and from left to right.
func (g Graph) rows(abreast int) (rows [][]*item, folded bool, err error) {
	consumers := g.consumers()
	depth, folded := g.depths(abreast)
	last := g.wired(depth, consumers, abreast, manyWires)
	if last == nil {
		sink(depth, consumers, abreast)
		if last = g.wired(depth, consumers, abreast, mostItems); last == nil {
			return nil, false, ErrTooLarge
		}
	}
	// Depth first from the result: no wires cross where splits and joins nest.
	rows = make([][]*item, last.row+1)
	seen := map[*item]bool{}
	var visit func(*item)
	visit = func(it *item) {
		if seen[it] {
			return
		}
		seen[it], it.rank = true, len(rows[it.row])
		rows[it.row] = append(rows[it.row], it)
		for _, in := range it.ins {
			visit(in)
		}
	}
	visit(last)
	untangle(rows)
	return rows, folded, nil
}

// untangle sorts each row by where its neighbours are, and keeps the order in which the fewest wires cross.
func untangle(rows [][]*item) {
	least := crossings(rows)
	keep := func() (order [][]*item) {
		for _, row := range rows {
			order = append(order, slices.Clone(row))
		}
		return order
	}
	best := keep()
	for sweep := 0; sweep < 8 && least > 0; sweep++ {
		for i := 1; i < len(rows); i++ {
			if sweep%2 == 0 {
				sortRow(rows[i], func(it *item) []*item { return it.ins })
			} else {
				sortRow(rows[len(rows)-1-i], func(it *item) []*item { return it.outs })
			}
		}
		if n := crossings(rows); n < least {
			least, best = n, keep()
		}
	}
	copy(rows, best)
	for _, row := range rows {
		renumber(row)
	}
}

func renumber(row []*item) {
	for i, it := range row {
		it.rank = i
	}
}

func sortRow(row []*item, neighbours func(*item) []*item) {
	mean := make([]float64, len(row))
	for i, it := range row {
		near := neighbours(it)
		for _, n := range near {
			mean[i] += float64(n.rank) / float64(len(near))
		}
		if len(near) == 0 && i > 0 {
			mean[i] = mean[i-1]
		}
	}
	slices.SortStableFunc(row, func(a, b *item) int { return cmp.Compare(mean[a.rank], mean[b.rank]) })
	renumber(row)
}

func crossings(rows [][]*item) (count int) {
	for i, row := range rows[1:] {
		// A Fenwick tree counts the wires so far by where they start, from the right.
		above := len(rows[i])
		tree := make([]int, above+1)
		for _, it := range row {
			for _, in := range it.ins {
				for k := above - in.rank - 1; k > 0; k -= k & -k {
					count += tree[k]
				}
			}
			for _, in := range it.ins {
				for k := above - in.rank; k <= above; k += k & -k {
					tree[k]++
				}
			}
		}
	}
	return count
}
