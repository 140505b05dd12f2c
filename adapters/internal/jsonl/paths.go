// Package jsonl reads and writes JSON Lines, one object on each line, and other JSON by way of that. It also
// reads NaN and Infinity, which Python writes although JSON has neither.
package jsonl

import (
	"cmp"
	"strings"

	"github.com/moteql/moteql/adapters/internal/scan"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// node is a place in a row that some column's path leads to or through.
type node struct {
	key           string
	isColumn      bool
	outs          []out
	exact, folded map[string]*node // the children by key, and by key in lower case
	// members are the keys of the last object here, which the next is likely to repeat.
	members []member
}

// out is a decoded column that takes a node's value.
type out struct {
	column int
	raw    bool // as JSON text, so that a string keeps its quotes
}

func pathOf(c algebra.SourceColumn) string { return cmp.Or(c.From, c.Name) }

// newTree has a path for every column of the source, decoded or not, so that
// a key means the same whichever columns a query reads.
func newTree(plan *scan.Plan) *node {
	outs := make([][]out, len(plan.Source.Columns))
	for i, column := range plan.Columns {
		outs[column] = append(outs[column], out{i, plan.Source.Columns[column].Type == batch.JSON})
	}
	root := &node{}
	for i, c := range plan.Source.Columns {
		// A dot may also be part of a key, so each tail of the path is one.
		for n, path, more := root, pathOf(c), true; more; {
			last := n.child(path, true)
			last.isColumn, last.outs = true, append(last.outs, outs[i]...)
			var first string
			if first, path, more = strings.Cut(path, "."); plan.Source.Inferred {
				break
			} else if more {
				n = n.child(first, false)
			}
		}
	}
	return root
}

// child finds or adds a child. Keys that differ in letter case alone are one,
// unless each is a column.
func (n *node) child(key string, isColumn bool) *node {
	c, _ := n.find([]byte(key))
	if c != nil && (c.key == key || !isColumn || !c.isColumn) {
		return c
	}
	if n.exact == nil {
		n.exact, n.folded = map[string]*node{}, map[string]*node{}
	}
	n.exact[key] = &node{key: key}
	if c == nil {
		n.folded[strings.ToLower(key)] = n.exact[key]
	}
	return n.exact[key]
}

// find returns the child for a key, or nil, and whether it is spelled just so.
func (n *node) find(key []byte) (c *node, exact bool) {
	if c := n.exact[string(key)]; c != nil {
		return c, true
	}
	var buffer [64]byte
	lower := buffer[:0]
	for _, b := range key {
		if b >= 0x80 {
			return n.folded[strings.ToLower(string(key))], false
		} else if b >= 'A' && b <= 'Z' {
			b += 'a' - 'A'
		}
		lower = append(lower, b)
	}
	return n.folded[string(lower)], false
}
