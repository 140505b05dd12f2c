package diagram

import (
	"slices"

	"github.com/moteql/moteql/internal/draw/glyph"
)

// A layout is a graph on a grid of terminal cells.
type layout struct {
	rows          [][]*item
	wires         []*wire
	ports         []port
	width, height int
}

// arrange wraps labels as little as lets the graph fit in so many columns, if it can.
func (g Graph) arrange(columns, abreast int) (*layout, error) {
	rows, folded, err := g.rows(abreast)
	if err != nil {
		return nil, err
	}
	l := &layout{rows: rows}
	stacks := l.stacks(folded)
	for _, wrap := range []int{60, 44, 36, 28, 24, 20, 18, 16, 14} {
		l.measure(wrap)
		if l.pack(stacks); l.width <= columns {
			break
		}
	}
	l.balance(stacks)
	l.route()
	return l, nil
}

func (l *layout) measure(wrap int) {
	for _, row := range l.rows {
		for _, it := range row {
			if it.node == nil {
				continue
			}
			it.lines, it.half = it.node.label(wrap), 0
			for _, line := range it.lines {
				it.half = max(it.half, glyph.Width(line)/2+2)
			}
			if !it.gathers() {
				it.half = max(it.half, len(it.ins)*portPitch/2+1)
			}
		}
	}
}

// A stack is items in consecutive rows that have one x, so that the wire through them is straight.
type stack []*item

// stacks returns every item in one stack, and each stack after those on its left.
// In a folded graph wires step aside from boxes, to leave room for the next row of them.
func (l *layout) stacks(folded bool) []stack {
	var all []stack
	of := map[*item]int{}
	for _, row := range l.rows {
		last := -1 // stacks must not cross
		for _, it := range row {
			if len(it.ins) == 1 {
				if in := it.ins[0]; len(in.outs) == 1 && in.rank > last && (!folded || (in.node == nil) == (it.node == nil)) {
					of[it], last = of[in], in.rank
					all[of[in]] = append(all[of[in]], it)
					continue
				}
			}
			of[it], all = len(all), append(all, stack{it})
		}
	}
	var sorted []stack
	seen := make([]bool, len(all))
	var visit func(int)
	visit = func(i int) {
		if seen[i] {
			return
		}
		seen[i] = true
		for _, it := range all[i] {
			if it.rank > 0 {
				visit(of[l.rows[it.row][it.rank-1]])
			}
		}
		sorted = append(sorted, all[i])
	}
	for i := range all {
		visit(i)
	}
	return sorted
}

func (s stack) moveTo(x int) {
	for _, it := range s {
		it.x = x
	}
}

// room returns the least and the greatest x that a stack's neighbours leave it.
func (l *layout) room(s stack) (least, most int) {
	most = l.width
	for _, it := range s {
		least, most = max(least, it.half), min(most, l.width-1-it.half)
		row := l.rows[it.row]
		if it.rank > 0 {
			left := row[it.rank-1]
			least = max(least, left.x+left.half+2+it.half)
		}
		if it.rank+1 < len(row) {
			right := row[it.rank+1]
			most = min(most, right.x-right.half-2-it.half)
		}
	}
	return least, most
}

// pack pushes everything to the left, which gives the width.
func (l *layout) pack(stacks []stack) {
	l.width = 0
	for _, s := range stacks {
		least, _ := l.room(s)
		s.moveTo(least)
		for _, it := range s {
			l.width = max(l.width, it.x+it.half+1)
		}
	}
}

// balance starts halfway between the packings to either side, and then draws each stack to what it is wired to.
func (l *layout) balance(stacks []stack) {
	left := make([]int, len(stacks))
	for i, s := range slices.Backward(stacks) {
		_, most := l.room(s)
		left[i] = s[0].x
		s.moveTo(most)
	}
	for i, s := range stacks {
		s.moveTo((left[i] + s[0].x) / 2)
	}
	for range 8 {
		for _, s := range stacks {
			least, most := l.room(s)
			s.moveTo(min(max(s.wish(), least), most))
		}
	}
}

// wish is the middle of the branches that a stack joins or splits into.
func (s stack) wish() int {
	ins, outs := s[0].ins, s[len(s)-1].outs
	switch {
	case len(ins) > 1:
		return middle(ins)
	case len(outs) > 1:
		return middle(outs)
	case len(ins) == 1 && len(ins[0].outs) == 1:
		return ins[0].x
	case len(outs) == 1 && len(outs[0].ins) == 1:
		return outs[0].x
	}
	return s[0].x
}

// middle prefers the x of one of the items to one just beside it.
func middle(items []*item) int {
	least, most := items[0].x, items[0].x
	for _, it := range items {
		least, most = min(least, it.x), max(most, it.x)
	}
	x := (least + most) / 2
	for _, it := range items {
		if max(it.x-x, x-it.x) <= 2 {
			return it.x
		}
	}
	return x
}
