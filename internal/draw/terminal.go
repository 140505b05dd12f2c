package draw

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/draw/glyph"
)

// Text draws the chart in braille dots, for a terminal of the given size. Lines
// differ by colour, or without it by the markers that are set along them.
func (c *Chart) Text(width, height int, coloured bool) string {
	var out []string
	if why := c.blank(); why != "" {
		out = []string{why}
	} else {
		out = c.textPanels(width, height, coloured)
	}
	for _, note := range c.notes {
		out = append(out, "note: "+note)
	}
	return strings.Join(out, "\n") + "\n"
}

func (c *Chart) textPanels(width, height int, coloured bool) []string {
	legend := c.textLegend(width, coloured)
	// The rest of the screen is for the time axis, the command and the next prompt.
	rows := min(max((height-6-len(legend)-len(c.notes))/len(c.panels)-1, 4), 20)
	scales, ticks, margin := make([]extent, len(c.panels)), make([][]tick, len(c.panels)), 0
	for i, p := range c.panels {
		scales[i] = p.extent.padded(0)
		ticks[i] = scales[i].ticks(rows / 3)
		for _, t := range ticks[i] {
			margin = max(margin, len(t.label))
		}
	}
	columns := max(width-margin-3, 10)
	indent := strings.Repeat(" ", margin+1)

	var out []string
	for i, p := range c.panels {
		g := newGrid(columns, rows)
		for k, l := range slices.Backward(p.lines) {
			g.trace(l.runs(c.axis, scales[i], 2*columns), k, !coloured && len(p.lines) > 1)
		}
		if p.name != "" {
			out = append(out, indent+glyph.Cut(p.name, columns))
		}
		for row := range rows {
			edge := indent + "│"
			for _, t := range ticks[i] {
				if _, y := g.dot(point{0, t.at}); y/4 == row {
					edge = glyph.PadLeft(t.label, margin) + " ┤"
				}
			}
			out = append(out, edge+g.row(row, coloured))
		}
	}
	for _, text := range c.axis.text(columns) {
		out = append(out, indent+text)
	}
	return append(out, legend...)
}

// text returns the rule, the ticks' two lines of labels, and the axis's name.
func (a timeAxis) text(columns int) []string {
	rule := []rune("└" + strings.Repeat("─", columns))
	var labels, dates string
	centre := func(line, label string, at int) string {
		start := max(min(at-len(label)/2, columns+1-len(label)), 0)
		if line != "" {
			start = max(start, len(line)+1)
		}
		if label == "" || start+len(label) > columns+1 && line != "" {
			return line
		}
		return glyph.PadRight(line, start) + label
	}
	for _, t := range a.ticks(columns) {
		at := 1 + int(math.Round(t.at*float64(2*columns-1)))/2
		rule[at] = '┬'
		labels, dates = centre(labels, t.label, at), centre(dates, t.under, at)
	}
	name := glyph.Cut(a.name, columns)
	if room := columns + 1 - len(dates); room >= glyph.Width(name)+3 {
		return []string{string(rule), labels, dates + glyph.PadLeft(name, room)}
	}
	return []string{string(rule), labels, dates, glyph.PadLeft(name, columns+1)}
}

func (c *Chart) textLegend(width int, coloured bool) []string {
	var lines []string
	used := width
	add := func(text string, cells int) {
		if used+2+cells > width {
			lines, used = append(lines, text), cells
			return
		}
		lines[len(lines)-1] += "  " + text
		used += 2 + cells
	}
	if c.heading != "" {
		heading := glyph.Cut(c.heading, width-1) + ":"
		add(heading, glyph.Width(heading))
	}
	for i, entry := range c.entries() {
		sample := string(inkOf(i).marker)
		if coloured {
			sample = paint(i, "■")
		}
		entry = glyph.Cut(entry, min(width-2, 40))
		add(sample+" "+entry, 2+glyph.Width(entry))
	}
	return lines
}

func paint(line int, text string) string {
	return fmt.Sprintf("\x1b[38;5;%dm%s\x1b[0m", inkOf(line).xterm, text)
}
