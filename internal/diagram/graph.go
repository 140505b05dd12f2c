// Package diagram draws a directed acyclic graph from the top down: as lines of
// text, as SVG, or as DOT. The first two share one layout, measured in terminal
// cells, which puts the nodes in rows, orders and places each row, and then routes
// the wires between the rows.
package diagram

import (
	"errors"
	"strings"

	"github.com/moteql/moteql/internal/draw/glyph"
)

// Graph lists each node after its inputs. Every node leads to the last one.
type Graph []Node

// Node is a box. Its text may be anything: it is escaped as each format needs.
type Node struct {
	Title, Detail string
	Inputs        []int
	Site          string // where it runs, if it has been placed
}

// ErrTooLarge says that a drawing would take too much memory. DOT has no such limit.
var ErrTooLarge = errors.New("the graph is too large to draw")

const labelLines = 4

func (n Node) text() string { return glyph.Escape(strings.TrimSpace(n.Title + " " + n.Detail)) }

// label wraps the node's text to a width, and cuts what is left after labelLines. Its site comes last.
func (n Node) label(width int) (lines []string) {
	rest := n.text()
	for len(lines) < labelLines-1 && glyph.Width(rest) > width {
		// The blanks make sure that there is something to cut.
		line := strings.TrimSuffix(glyph.Cut(rest+"  ", width+1), "…")
		if blank := strings.LastIndexByte(line, ' '); blank > 0 && rest[len(line)] != ' ' {
			line = line[:blank]
		}
		lines, rest = append(lines, strings.TrimRight(line, " ")), strings.TrimLeft(rest[len(line):], " ")
	}
	if lines = append(lines, glyph.Cut(rest, width)); n.Site != "" {
		lines = append(lines, glyph.Cut("@ "+glyph.Escape(n.Site), width))
	}
	return lines
}

// consumers returns, for each node, the nodes that read it.
func (g Graph) consumers() [][]int {
	out := make([][]int, len(g))
	for i, n := range g {
		for _, input := range n.Inputs {
			out[input] = append(out[input], i)
		}
	}
	return out
}
