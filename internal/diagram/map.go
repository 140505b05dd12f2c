package diagram

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"math"
	"slices"

	"github.com/moteql/moteql/internal/draw/glyph"
)

// Map is a network to draw.
type Map struct {
	Title string
	Sites []Site
}

// Site is a node. Its text may be anything.
type Site struct {
	Name, Detail  string
	X, Y          float64
	Located, Root bool
	Next          int     // the next hop, or -1
	Sent          float64 // decides the width of its route
	// Joules decides its colour. It is negative for one that is not measured, as on the mains.
	Joules float64
	Down   bool
}

const (
	mapWidth, mapHeight = 900.0, 620.0
	mapBorder, mapTop   = 40.0, 80.0
)

type spot struct{ x, y float64 }

// routes returns the sites with no next hop, and those that send to each site.
func (m Map) routes() (roots []int, children [][]int) {
	children = make([][]int, len(m.Sites))
	for i, s := range m.Sites {
		if s.Next >= 0 {
			children[s.Next] = append(children[s.Next], i)
		} else {
			roots = append(roots, i)
		}
	}
	return roots, children
}

// Lines draws the routes as a tree, with each site under its next hop.
func (m Map) Lines() (lines []string) {
	roots, children := m.routes()
	var draw func(i int, first, later string)
	draw = func(i int, first, later string) {
		lines = append(lines, first+glyph.Escape(m.Sites[i].Name+" ("+m.Sites[i].Detail+")"))
		for k, child := range children[i] {
			if k < len(children[i])-1 {
				draw(child, later+"├─ ", later+"│  ")
			} else {
				draw(child, later+"└─ ", later+"   ")
			}
		}
	}
	for _, root := range roots {
		draw(root, "", "")
	}
	return lines
}

// spots goes by the coordinates if at least two sites have some, and else lays the routes out as a tree.
func (m Map) spots() []spot {
	spots := make([]spot, len(m.Sites))
	roots, children := m.routes()
	var located []int
	for i, s := range m.Sites {
		if spots[i] = (spot{s.X, -s.Y}); s.Located {
			located = append(located, i)
		}
	}
	if len(located) >= 2 {
		m.guess(spots, located, children)
		return fitted(spots, true)
	}
	leaves := 0.0
	var lay func(i int, depth float64)
	lay = func(i int, depth float64) {
		for _, child := range children[i] {
			lay(child, depth+1)
		}
		if own := children[i]; len(own) > 0 {
			spots[i] = spot{(spots[own[0]].x + spots[own[len(own)-1]].x) / 2, depth}
		} else {
			spots[i], leaves = spot{leaves, depth}, leaves+1
		}
	}
	for _, root := range roots {
		lay(root, 0)
	}
	return fitted(spots, false)
}

// guess puts the sites without coordinates in a row above the others, each over those that send to it.
func (m Map) guess(spots []spot, located []int, children [][]int) {
	low, high := bounds(spots, located)
	step, taken := cmp.Or(max(high.x-low.x, high.y-low.y)/12, 1), []float64{}
	for i, s := range m.Sites {
		if s.Located {
			continue
		}
		x, near := 0.0, slices.DeleteFunc(slices.Clone(children[i]), func(child int) bool { return !m.Sites[child].Located })
		for _, child := range near {
			x += (spots[child].x - low.x) / float64(len(near))
		}
		for x = math.Round(x / step); slices.Contains(taken, x); {
			x++
		}
		spots[i], taken = spot{low.x + x*step, low.y - step}, append(taken, x)
	}
}

func bounds(spots []spot, some []int) (low, high spot) {
	low, high = spots[some[0]], spots[some[0]]
	for _, i := range some {
		low, high = spot{min(low.x, spots[i].x), min(low.y, spots[i].y)}, spot{max(high.x, spots[i].x), max(high.y, spots[i].y)}
	}
	return low, high
}

// fitted centres the spots in the frame, with true to scale at the same scale both ways.
func fitted(spots []spot, toScale bool) []spot {
	all := make([]int, len(spots))
	for i := range all {
		all[i] = i
	}
	low, high := bounds(spots, all)
	scale := spot{mapWidth / cmp.Or(high.x-low.x, 1e-9), mapHeight / cmp.Or(high.y-low.y, 1e-9)}
	if toScale {
		scale.x, scale.y = min(scale.x, scale.y), min(scale.x, scale.y)
	} else {
		scale.x, scale.y = min(scale.x, 160), min(scale.y, 120)
	}
	for i, p := range spots {
		spots[i] = spot{mapBorder + mapWidth/2 + (p.x-(low.x+high.x)/2)*scale.x, mapTop + mapHeight/2 + (p.y-(low.y+high.y)/2)*scale.y}
	}
	return spots
}

// heat goes from pale yellow through orange to dark red.
func heat(part float64) string {
	stops := [][3]float64{{255, 247, 188}, {253, 141, 60}, {165, 15, 21}}
	i := min(int(2*part), 1)
	mix := func(k int) int { return int(stops[i][k] + (stops[i+1][k]-stops[i][k])*(2*part-float64(i))) }
	return fmt.Sprintf("#%02x%02x%02x", mix(0), mix(1), mix(2))
}

func escaped(text string) string { return html.EscapeString(glyph.Escape(text)) }

// SVG draws the sites, coloured by their energy, and their routes, as wide as their traffic. A site's tooltip has its detail.
func (m Map) SVG() []byte {
	spots, out := m.spots(), &bytes.Buffer{}
	mostJoules, mostSent := 0.0, 0.0
	for _, s := range m.Sites {
		mostJoules, mostSent = max(mostJoules, s.Joules), max(mostSent, s.Sent)
	}
	radius := min(13, max(2, 300/math.Sqrt(float64(len(m.Sites)))))
	openSVG(out, mapWidth+2*mapBorder, mapTop+mapHeight+2*mapBorder)
	fmt.Fprintf(out, `<text x="%d" y="30" font-size="16" font-weight="bold">%s</text>`+"\n", margin, escaped(m.Title))
	for i, s := range m.Sites {
		if s.Next >= 0 {
			fmt.Fprintf(out, `<path d="M%.1f %.1fL%.1f %.1f" stroke="#7b8794" stroke-width="%.1f" stroke-linecap="round"/>`+"\n",
				spots[i].x, spots[i].y, spots[s.Next].x, spots[s.Next].y, radius/13*(1+7*s.Sent/cmp.Or(mostSent, 1)))
		}
	}
	for i, s := range m.Sites {
		writeSite(out, s, spots[i], radius, s.Joules/cmp.Or(mostJoules, 1))
	}
	y := int(mapTop + mapHeight + mapBorder + 14)
	legend := "Lines are routes to the base. Blue: on the mains. Dashed: no route."
	if mostJoules > 0 {
		legend = "Wider routes sent more. Blue: mains. Grey: ran out. Dashed: no route."
		for i := range 20 {
			fmt.Fprintf(out, `<rect x="%d" y="%d" width="8" height="14" fill="%s"/>`, 700+8*i, y-11, heat(float64(i)/19))
		}
		fmt.Fprintf(out, `<text x="694" y="%d" text-anchor="end">0</text><text x="866" y="%d">%.3g J</text>`+"\n", y, y, mostJoules)
	}
	fmt.Fprintf(out, `<text x="%d" y="%d">%s</text>`+"\n</svg>\n", margin, y, legend)
	return out.Bytes()
}

func writeSite(out *bytes.Buffer, s Site, at spot, radius, part float64) {
	fill, ink, dashes := "#cfe3fb", "#1f2933", ""
	if s.Down {
		fill = "#b8bec5"
	} else if s.Joules >= 0 {
		if fill = heat(part); part > 0.65 {
			ink = "#fff"
		}
	}
	if s.Next < 0 && !s.Root {
		dashes = ` stroke-dasharray="3 3"`
	}
	fmt.Fprintf(out, `<g><title>%s</title><circle cx="%.1f" cy="%.1f" r="%.1f" fill="%s" stroke="#3e4c59"%s/>`, escaped(s.Name+": "+s.Detail), at.x, at.y, radius, fill, dashes)
	switch {
	case radius < 10:
	case glyph.Width(s.Name) <= 3:
		fmt.Fprintf(out, `<text x="%.1f" y="%.1f" text-anchor="middle" font-size="11" fill="%s">%s</text>`, at.x, at.y+4, ink, escaped(s.Name))
	default:
		fmt.Fprintf(out, `<text x="%.1f" y="%.1f" text-anchor="middle" font-size="12" stroke="#fff" stroke-width="4" paint-order="stroke">%s</text>`, at.x, at.y-radius-5, escaped(glyph.Cut(s.Name, 16)))
	}
	out.WriteString("</g>\n")
}
