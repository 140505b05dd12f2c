package draw

import (
	"math"
	"strings"
)

// brailleBits gives the bit of each dot of a cell, by row and column.
var brailleBits = [4][2]rune{{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}}

// markerGap is the number of cells from one marker of a line to its next.
const markerGap = 12

// A grid is a panel of terminal cells, each two dots wide and four high.
type grid struct {
	columns, rows int
	cells         []cell
}

type cell struct {
	dots   rune
	line   int // the last to touch it, whose colour it takes
	marker rune
}

func newGrid(columns, rows int) *grid {
	return &grid{columns: columns, rows: rows, cells: make([]cell, columns*rows)}
}

// dot counts from the top left corner.
func (g *grid) dot(p point) (x, y int) {
	return int(math.Round(p.x * float64(2*g.columns-1))), int(math.Round((1 - p.y) * float64(4*g.rows-1)))
}

func (g *grid) trace(runs [][]point, line int, marked bool) {
	// Lines that run together start their markers at different places.
	due := 1 + 5*line%markerGap
	for _, run := range runs {
		x0, y0 := g.dot(run[0])
		var at *cell
		bare := marked && line < len(palette)
		for _, p := range run {
			x1, y1 := g.dot(p)
			steps := max(x1-x0, y1-y0, y0-y1, 1)
			for step := range steps + 1 {
				share := float64(step) / float64(steps)
				x, y := x0+int(math.Round(share*float64(x1-x0))), y0+int(math.Round(share*float64(y1-y0)))
				at = &g.cells[y/4*g.columns+x/2]
				at.dots, at.line = at.dots|brailleBits[y%4][x%2], line
				if marked && line < len(palette) && x/2 >= due {
					at.marker, due, bare = inkOf(line).marker, x/2+markerGap, false
				}
			}
			x0, y0 = x1, y1
		}
		// One dot alone is easy to miss, and a stretch without a marker is nobody's.
		if len(run) == 1 && len(runs) <= g.columns/4 || bare && len(runs) == 1 {
			at.marker = palette[0].marker
			if marked {
				at.marker = inkOf(line).marker
			}
		}
	}
}

func (g *grid) row(row int, coloured bool) string {
	var out, span strings.Builder
	line := 0
	flush := func() {
		if text := strings.TrimRight(span.String(), " "); coloured && text != "" {
			out.WriteString(paint(line, text) + span.String()[len(text):])
		} else {
			out.WriteString(span.String())
		}
		span.Reset()
	}
	for _, c := range g.cells[row*g.columns:][:g.columns] {
		if c.dots != 0 && c.line != line {
			flush()
			line = c.line
		}
		switch {
		case c.marker != 0:
			span.WriteRune(c.marker)
		case c.dots != 0:
			span.WriteRune(0x2800 + c.dots)
		default:
			span.WriteByte(' ')
		}
	}
	flush()
	return strings.TrimRight(out.String(), " ")
}
