package diagram

import (
	"cmp"
	"slices"
)

type point struct{ x, y int }

// A wire comes down from each of its tops to the line y, runs along it, and goes
// down to each of its bottoms. It has only one top, or only one bottom.
type wire struct {
	tops, bottoms []point
	y             int
	// next, unless nil, goes on from its one bottom.
	next   *wire
	routed bool
}

// A port is where wires enter a box. It has a number where their order does not show which input is which.
type port struct {
	point
	number int
}

const portPitch = 4

func (w *wire) span() (left, right int) {
	left, right = w.tops[0].x, w.tops[0].x
	for _, p := range slices.Concat(w.tops, w.bottoms) {
		left, right = min(left, p.x), max(right, p.x)
	}
	return left, right
}

// gathers reports whether an item's inputs can share one wire to it.
func (it *item) gathers() bool {
	shared := slices.ContainsFunc(it.ins, func(in *item) bool { return len(in.outs) > 1 })
	return len(it.ins) < 2 || it.node == nil || !shared && it.inOrder()
}

func (it *item) inOrder() bool {
	return slices.IsSortedFunc(it.ins, func(a, b *item) int { return a.rank - b.rank })
}

// route gives each row its y, and lays the wires between the rows.
func (l *layout) route() {
	for i, row := range l.rows {
		if i > 0 {
			wires, ports := connect(row)
			wires, lines := l.lay(wires)
			l.height += lines
			for _, w := range wires {
				if w.next != nil {
					w.bottoms[0].y, w.next.tops[0].y = w.y, w.y
					continue
				}
				for k := range w.bottoms {
					w.bottoms[k].y = l.height
				}
			}
			for _, p := range ports {
				l.ports = append(l.ports, port{point{p.x, l.height}, p.number})
			}
			l.wires = append(l.wires, wires...)
		}
		top := l.height
		for _, it := range row {
			if it.y = top; it.node != nil {
				l.height = max(l.height, it.bottom()+1)
			}
		}
		l.height = max(l.height, top+1)
	}
}

// exit is where a wire leaves an item. It goes on from where it entered one that is no box.
func (it *item) exit() point {
	if it.node == nil {
		return point{it.x, it.y}
	}
	return point{it.x, it.bottom()}
}

// connect returns the wires into a row, and the ports of its boxes.
func connect(row []*item) (wires []*wire, ports []port) {
	from := map[*item]*wire{}
	join := func(in *item, x int) {
		if from[in] == nil {
			from[in] = &wire{tops: []point{in.exit()}}
			wires = append(wires, from[in])
		}
		from[in].bottoms = append(from[in].bottoms, point{x: x})
	}
	for _, it := range row {
		switch {
		case len(it.ins) == 0:
			continue
		case !it.gathers():
			order := make([]int, len(it.ins))
			for i := range order {
				order[i] = i
			}
			slices.SortStableFunc(order, func(a, b int) int { return it.ins[a].rank - it.ins[b].rank })
			numbered := !slices.IsSorted(order) && len(it.ins) == len(it.node.Inputs) && len(it.ins) < 10
			for k, input := range order {
				p := port{point: point{x: it.x + (2*k+1-len(order))*portPitch/2}}
				if numbered {
					p.number = input + 1
				}
				ports = append(ports, p)
				join(it.ins[input], p.x)
			}
			continue
		case len(it.ins) == 1:
			join(it.ins[0], it.x)
		default:
			w := &wire{bottoms: []point{{x: it.x}}}
			for _, in := range it.ins {
				w.tops = append(w.tops, in.exit())
			}
			wires = append(wires, w)
		}
		if it.node != nil {
			ports = append(ports, port{point: point{x: it.x}})
		}
	}
	return wires, ports
}

// lay gives each wire a line from l.height on, where it overlaps no other. It
// returns them with any that it had to add, and the number of lines.
func (l *layout) lay(wires []*wire) (all []*wire, lines int) {
	starts, taken := map[int]*wire{}, map[int]bool{}
	for _, w := range wires {
		for _, p := range w.tops {
			starts[p.x], taken[p.x] = w, true
		}
		for _, p := range w.bottoms {
			taken[p.x] = true
		}
	}
	// Of wires that go the same way, the one in front turns first, so that they do not cross.
	front := func(w *wire) int {
		left, right := w.span()
		if left+right < w.tops[0].x+w.tops[len(w.tops)-1].x || len(w.tops) > 1 && 2*w.bottoms[0].x < left+right {
			return left - l.width
		}
		return l.width - right
	}
	slices.SortStableFunc(wires, func(a, b *wire) int { return cmp.Compare(front(a), front(b)) })

	used := map[int]int{} // how many lines are taken in each column
	put := func(w *wire) {
		line := 0
		left, right := w.span()
		for x := left; x <= right; x++ {
			line = max(line, used[x])
		}
		w.y, w.routed, all = l.height+line, true, append(all, w)
		if left == right {
			w.y = w.tops[0].y
			return
		}
		for x := left; x <= right; x++ {
			used[x] = line + 1
		}
		lines = max(lines, line+1)
	}
	// A wire that ends in a column must lie under the one that starts there. Where
	// that goes round in a circle, one of them first steps aside to a free column.
	waiting := map[*wire]bool{}
	var visit func(*wire)
	visit = func(w *wire) {
		if w.routed {
			return
		}
		if waiting[w] {
			x := w.tops[0].x
			for taken[x] {
				x++
			}
			taken[x], l.width = true, max(l.width, x+1)
			aside := &wire{tops: w.tops, bottoms: []point{{x: x}}, next: w}
			for _, p := range w.tops {
				starts[p.x] = aside
			}
			w.tops = []point{{x: x}}
			put(aside)
			return
		}
		waiting[w] = true
		for _, p := range w.bottoms {
			if above := starts[p.x]; above != nil && above != w {
				visit(above)
			}
		}
		put(w)
	}
	for _, w := range wires {
		visit(w)
	}
	return all, lines
}
