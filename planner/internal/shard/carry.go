package shard

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
)

// carrying applies n's operator to rows that have more columns after those of its own first input.
// It gives n's columns, and then those.
func carrying(n, in *algebra.Node) *algebra.Node {
	width, extra := len(n.Input().Schema), len(in.Schema)-len(n.Input().Schema)
	if p, ok := n.Op.(*algebra.Project); ok {
		return algebra.Projected(in, slices.Concat(p.Columns, algebra.NamedColumns(in.Schema)[width:]))
	}
	op := algebra.WithExprs(n.Op, func(e *algebra.Expr) *algebra.Expr {
		return e.Renumber(func(i int) int {
			if i >= width { // in a join's other input
				return i + extra
			}
			return i
		})
	})
	out := algebra.New(op, append([]*algebra.Node{in}, n.Inputs[1:]...)...)
	if extra == 0 || len(out.Schema) == len(in.Schema) {
		return out
	}
	all := algebra.NamedColumns(out.Schema)
	return algebra.Projected(out, slices.Concat(all[:width], all[width+extra:], all[width:width+extra]))
}
