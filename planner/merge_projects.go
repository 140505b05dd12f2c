package planner

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
)

// mergeProjects makes one projection of two, and drops one that changes nothing.
//
//	Project f + 32 AS f ← Project temp * 1.8 AS f   →   Project temp * 1.8 + 32 AS f
//
// Nothing is computed twice for it:
//
//	SELECT d + 1, d - 1 FROM (SELECT sqrt(temp) AS d FROM s)
func mergeProjects(plan *algebra.Node, keepsAll func(*algebra.Node) bool) *algebra.Node {
	return rewrite(plan, func(n *algebra.Node) *algebra.Node {
		outer, ok := n.Op.(*algebra.Project)
		if !ok {
			return n
		}
		if inner, ok := n.Input().Op.(*algebra.Project); ok && !repeatsWork(outer, inner) && !tooDeep(inner) && !keepsAll(n.Input()) {
			definitions := algebra.Exprs(inner.Columns)
			outer = algebra.WithExprs(outer, func(e *algebra.Expr) *algebra.Expr { return e.Inline(definitions) }).(*algebra.Project)
			n = algebra.New(outer, n.Input().Input())
		}
		in := n.Input()
		if slices.Equal(n.Schema, in.Schema) && slices.EqualFunc(algebra.Exprs(outer.Columns), algebra.Columns(in.Schema), (*algebra.Expr).Equal) {
			return in
		}
		return n
	})
}

// tooDeep keeps a chain of projections from becoming one expression, deeper than any that a statement may have.
func tooDeep(inner *algebra.Project) bool {
	const levels = 256
	return slices.ContainsFunc(inner.Columns, func(c algebra.Named) bool { return c.Expr.Deeper(levels) })
}

func repeatsWork(outer, inner *algebra.Project) bool {
	used := make([]bool, len(inner.Columns))
	return slices.ContainsFunc(outer.Columns, func(c algebra.Named) bool {
		return c.Expr.Any(func(x *algebra.Expr) bool {
			if x.Op != algebra.OpColumn || len(inner.Columns[x.Index].Expr.Args) == 0 {
				return false
			}
			again := used[x.Index]
			used[x.Index] = true
			return again
		})
	})
}
