package diagram

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/moteql/moteql/internal/draw/glyph"
)

func (g *Graph) add(title, detail string, inputs ...int) int {
	*g = append(*g, Node{Title: title, Detail: detail, Inputs: inputs})
	return len(*g) - 1
}

func fanOut(ways, length int) (g Graph) {
	source := g.add("Scan", "motes (ts, mote, temp)")
	var ends []int
	for i := range ways {
		end := source
		for range length {
			end = g.add("Filter", fmt.Sprintf("temp > %d AND mote <> 7", i), end)
		}
		ends = append(ends, end)
	}
	g.add("Union", "", ends...)
	return g
}

func lines(t *testing.T, g Graph) []string {
	t.Helper()
	lines, err := g.Lines()
	if err != nil {
		t.Fatal(err)
	}
	return lines
}

func TestSplitAndJoin(t *testing.T) {
	var g Graph
	scan := g.add("Scan", "温度\x1b")
	g.add("Union", "", g.add("EWMA", "x", scan), scan)
	want := `
┌───────────────┐
│ Scan 温度\x1b │
└───────┬───────┘
       ┌┴─────┐
  ┌────▼────┐ │
  │ EWMA x  │ │
  └────┬────┘ │
       └──┬───┘
      ┌───▼───┐
      │ Union │
      └───────┘`
	if got := "\n" + strings.Join(lines(t, g), "\n"); got != want {
		t.Errorf("got%s\nwant%s", got, want)
	}
}

func TestFanOutFits(t *testing.T) {
	for _, ways := range []int{2, 3, 4, 5, 6, 16, 100} {
		for length := 1; length <= 3; length++ {
			drawn := lines(t, fanOut(ways, length))
			for _, line := range drawn {
				if glyph.Width(line) > 100 {
					t.Fatalf("%d branches of %d are over 100 columns wide:\n%s", ways, length, strings.Join(drawn, "\n"))
				}
			}
		}
	}
}

func TestLabel(t *testing.T) {
	for detail, want := range map[string][]string{
		"a > 1":                    {"Op a > 1"},
		"abcdefg":                  {"Op abcdefg"},
		"abcdefgh":                 {"Op", "abcdefgh"},
		"abcdefg hij":              {"Op abcdefg", "hij"},
		"温度温度温度温度":                 {"Op", "温度温度温", "度温度"},
		strings.Repeat("word ", 9): {"Op word", "word word", "word word", "word word…"},
	} {
		if got := (Node{Title: "Op", Detail: detail}).label(10); !slices.Equal(got, want) {
			t.Errorf("%q is wrapped as %q, want %q", detail, got, want)
		}
	}
}

func randomGraph(random *rand.Rand, size, reach int) (g Graph) {
	for i := range size {
		var inputs []int
		for range min(i, []int{0, 1, 1, 1, 2, 2, 3, 7}[random.IntN(8)]) {
			inputs = append(inputs, i-1-random.IntN(min(i, reach)))
		}
		g.add(fmt.Sprint("n", i), strings.Repeat("x ", random.IntN(12)), inputs...)
	}
	var ends []int
	for i, readers := range g.consumers() {
		if len(readers) == 0 {
			ends = append(ends, i)
		}
	}
	g.add(fmt.Sprint("n", size), "", ends...)
	return g
}

// trace reads a drawing as a person would, and returns its edges.
func trace(drawn []string) map[[2]int]bool {
	var grid [][]rune
	for _, line := range drawn {
		grid = append(grid, []rune(line))
	}
	at := func(p point) rune {
		if p.y >= len(grid) || p.x < 0 || p.x >= len(grid[p.y]) {
			return ' '
		}
		return grid[p.y][p.x]
	}
	sides := func(p point) int {
		if at(p) == '│' {
			return up | down
		} else if at(p) == '─' {
			return left | right
		}
		return max(slices.Index(strokes, at(p)), 0)
	}
	tops, exits := map[point]int{}, map[int]point{}
	for y, line := range grid {
		for x, r := range line {
			var node int
			if r != 'n' {
				continue
			} else if _, err := fmt.Sscanf(string(line[x:]), "n%d", &node); err != nil {
				continue
			}
			end := y
			for at(point{x - 2, end}) != '└' {
				end++
			}
			for k := x - 1; at(point{k, y - 1}) != '┐'; k++ {
				if tops[point{k, y - 1}] = node; at(point{k, end}) == '┬' {
					exits[node] = point{k, end}
				}
			}
		}
	}
	edges := map[[2]int]bool{}
	var follow func(from int, p, step point)
	follow = func(from int, p, step point) {
		p = point{p.x + step.x, p.y + step.y}
		if to, ok := tops[p]; ok {
			edges[[2]int{from, to}] = true
			return
		}
		if step.y == 0 && at(p) == '│' {
			follow(from, p, step)
			return
		}
		for side, next := range map[int]point{down: {0, 1}, left: {-1, 0}, right: {1, 0}} {
			if sides(p)&side != 0 && (next.x == 0 || next.x != -step.x) {
				follow(from, p, next)
			}
		}
	}
	for node, p := range exits {
		follow(node, p, point{0, 1})
	}
	return edges
}

func TestWiresLeadWhereTheGraphDoes(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		g := randomGraph(random, 1+random.IntN(24), 1+random.IntN(12))
		want := map[[2]int]bool{}
		for i, n := range g {
			for _, input := range n.Inputs {
				want[[2]int{input, i}] = true
			}
		}
		if drawn := lines(t, g); !maps.Equal(trace(drawn), want) {
			t.Fatalf("seed %d: %v is drawn as\n%s", seed, g, strings.Join(drawn, "\n"))
		}
	}
}

func TestThousandsOfNodes(t *testing.T) {
	var ladder, comb Graph
	rung, spine := ladder.add("Scan", ""), comb.add("Scan", "")
	for range 1500 {
		rung = ladder.add("Union", "", ladder.add("Filter", "", rung), rung)
		spine = comb.add("Join", "", spine, comb.add("Scan", ""))
	}
	for name, g := range map[string]Graph{"ladder": ladder, "comb": comb, "chain": fanOut(1, 5000), "fan": fanOut(3000, 1)} {
		drawn := strings.Join(lines(t, g), "\n")
		if boxes := strings.Count(drawn, "│ Scan") + strings.Count(drawn, "│ Filter") + strings.Count(drawn, "│ Union") + strings.Count(drawn, "│ Join"); boxes != len(g) {
			t.Errorf("%s: %d boxes, want %d", name, boxes, len(g))
		}
	}
	if _, err := randomGraph(rand.New(rand.NewPCG(1, 0)), 5000, 5000).Lines(); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a tangle gives %v, want %v", err, ErrTooLarge)
	}
}

func TestTextStaysText(t *testing.T) {
	g := Graph{{Title: "<b>", Detail: "</text><script>\"a\" &lt; \\N\x00\xff]]>"}}
	const shown = `<b> </text><script>"a" &lt; \N\x00\xff]]>`
	image, err := g.SVG()
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for decoder := xml.NewDecoder(bytes.NewReader(image)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if data, ok := token.(xml.CharData); ok {
			text.Write(data)
		}
	}
	if got := strings.TrimSpace(text.String()); got != shown+shown {
		t.Errorf("the tooltip and label are %q, want %q twice", got, shown)
	}
	if got, want := string(g.DOT()), `[label="<b> </text><script>\"a\" &amp;lt; \\N\\x00\\xff]]>"];`; !strings.Contains(got, want) {
		t.Errorf("got %s, want it to hold %s", got, want)
	}
}
