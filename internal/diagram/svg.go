package diagram

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/draw/glyph"
)

// Sizes in pixels. A cell is as wide as a character of a 13-pixel monospace font, rounded up.
const (
	cellWidth, cellHeight = 8, 18
	margin                = 16
	bend                  = 4
)

func (p point) pixels() (x, y int) { return margin + p.x*cellWidth, margin + p.y*cellHeight }

// SVG draws the graph as an image. A box's tooltip has all of its text.
func (g Graph) SVG() ([]byte, error) {
	l, err := g.arrange(180, 8)
	if err != nil {
		return nil, err
	}
	out := &bytes.Buffer{}
	width, height := point{l.width - 1, l.height - 1}.pixels()
	openSVG(out, width+margin, height+margin)
	out.WriteString(`<g fill="none" stroke="#616e7c" stroke-width="1.5">` + "\n")
	for _, w := range l.wires {
		for _, top := range w.tops {
			for _, bottom := range w.bottoms {
				writePath(out, top, w.y, bottom)
			}
		}
	}
	out.WriteString("</g>\n")
	for _, row := range l.rows {
		for _, it := range row {
			if it.node != nil {
				writeBox(out, it, g.tint(it.node))
			}
		}
	}
	for _, p := range l.ports {
		x, y := p.pixels()
		fmt.Fprintf(out, `<path d="M%d %dl-4 -7h8z" fill="#616e7c"/>`+"\n", x, y)
		if p.number > 0 {
			fmt.Fprintf(out, `<text x="%d" y="%d" font-size="10">%d</text>`+"\n", x+6, y-3, p.number)
		}
	}
	out.WriteString("</svg>\n")
	return out.Bytes(), nil
}

// writePath rounds the corners, which tells wires that meet from wires that cross.
func writePath(out *bytes.Buffer, top point, line int, bottom point) {
	x1, y1 := top.pixels()
	x2, y2 := bottom.pixels()
	_, y := point{y: line}.pixels()
	if x1 == x2 {
		fmt.Fprintf(out, `<path d="M%d %dV%d"/>`+"\n", x1, y1, y2)
		return
	}
	turn, last := bend*cmp.Compare(x2, x1), min(bend, y2-y)
	fmt.Fprintf(out, `<path d="M%d %dV%dq0 %d %d %dH%dq%d 0 %d %dV%d"/>`+"\n", x1, y1, y-bend, bend, turn, bend, x2-turn, turn, turn, last, y2)
}

func openSVG(out *bytes.Buffer, width, height int) {
	fmt.Fprintf(out, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d"`+
		` font-family="ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="13" fill="#1f2933" xml:space="preserve">`+"\n"+
		`<rect width="100%%" height="100%%" fill="#fff"/>`+"\n", width, height)
}

// tint returns the colour of a node's site, or "" if it has none.
func (g Graph) tint(n *Node) string {
	tints := []string{"#fff3c4", "#ffe0d1", "#e1effe", "#e3f9e5", "#efe3fb", "#d9f7f5", "#fde2ef"}
	var sites []string
	for _, other := range g {
		if other.Site == n.Site && n.Site != "" {
			return tints[len(sites)%len(tints)]
		} else if !slices.Contains(sites, other.Site) {
			sites = append(sites, other.Site)
		}
	}
	return ""
}

func writeBox(out *bytes.Buffer, it *item, tint string) {
	fill := "#f5f7fa"
	if tint != "" {
		fill = tint
	} else if len(it.outs) == 0 {
		fill = "#e3f9e5"
	} else if len(it.ins) == 0 {
		fill = "#e1effe"
	}
	x, y := point{it.x - it.half, it.y}.pixels()
	fmt.Fprintf(out, `<g><title>%s</title><rect x="%d" y="%d" width="%d" height="%d" rx="6" fill="%s" stroke="#616e7c"/>`,
		html.EscapeString(it.node.text()), x, y, 2*it.half*cellWidth, (len(it.lines)+1)*cellHeight, fill)
	title := glyph.Escape(it.node.Title)
	for i, line := range it.lines {
		text := html.EscapeString(line)
		if rest, ok := strings.CutPrefix(line, title); ok && i == 0 {
			text = `<tspan font-weight="bold">` + html.EscapeString(title) + "</tspan>" + html.EscapeString(rest)
		}
		fmt.Fprintf(out, `<text x="%d" y="%d">%s</text>`, x+3*cellWidth/2, y+(i+1)*cellHeight+4, text)
	}
	out.WriteString("</g>\n")
}
