package diagram

import (
	"strings"

	"github.com/moteql/moteql/internal/draw/glyph"
)

// The sides of a cell that a wire touches.
const (
	up = 1 << iota
	down
	left
	right
)

var strokes = []rune(" │││─┘┐┤─└┌├─┴┬┼")

const mostCells = 32 << 20

// Lines draws the graph with box-drawing characters, in 100 columns if it can.
// Where two wires cross without meeting, the level one is broken.
func (g Graph) Lines() ([]string, error) {
	l, err := g.arrange(100, 4)
	if err != nil {
		return nil, err
	}
	if l.width*l.height > mostCells {
		return nil, ErrTooLarge
	}
	grid := l.strokes()
	marks := map[point]rune{}
	for _, p := range l.ports {
		if marks[p.point] = '▼'; p.number > 0 {
			marks[p.point] = '0' + rune(p.number)
		}
	}
	labels := map[point]string{}
	for _, row := range l.rows {
		for _, it := range row {
			for i, line := range it.lines {
				labels[point{it.x - it.half + 2, it.y + 1 + i}] = line
			}
		}
	}
	lines := make([]string, l.height)
	for y, cells := range grid {
		var line strings.Builder
		for x := 0; x < len(cells); x++ {
			at := point{x, y}
			if label := labels[at]; glyph.Width(label) > 0 {
				line.WriteString(label)
				x += glyph.Width(label) - 1
			} else if mark, ok := marks[at]; ok {
				line.WriteRune(mark)
			} else {
				line.WriteRune(strokes[cells[x]])
			}
		}
		lines[y] = strings.TrimRight(line.String(), " ")
	}
	return lines, nil
}

// strokes returns the sides that are touched of each cell, by line.
func (l *layout) strokes() [][]uint8 {
	grid := make([][]uint8, l.height)
	for y := range grid {
		grid[y] = make([]uint8, l.width)
	}
	across := func(y, from, to int) {
		for x := from; x < to; x++ {
			grid[y][x] |= right
			grid[y][x+1] |= left
		}
	}
	fall := func(x, from, to int) {
		for y := from; y < to; y++ {
			if y > from {
				grid[y][x] = up
			}
			grid[y][x] |= down
			grid[y+1][x] |= up
		}
	}
	for _, w := range l.wires {
		from, to := w.span()
		across(w.y, from, to)
	}
	for _, w := range l.wires {
		for _, p := range w.tops {
			fall(p.x, p.y, w.y)
		}
		for _, p := range w.bottoms {
			fall(p.x, w.y, p.y)
		}
	}
	for _, row := range l.rows {
		for _, it := range row {
			if it.node != nil {
				across(it.y, it.x-it.half, it.x+it.half)
				across(it.bottom(), it.x-it.half, it.x+it.half)
				fall(it.x-it.half, it.y, it.bottom())
				fall(it.x+it.half, it.y, it.bottom())
			}
		}
	}
	return grid
}
