package foreign

import (
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// Flatten reads the filters and maps from n down as one: the columns of n and the conditions
// on its rows, both over the columns of the first node beneath that is neither.
func Flatten(n *algebra.Node) (columns, conditions []*algebra.Expr, beneath *algebra.Node) {
	switch op := n.Op.(type) {
	case *algebra.Filter:
		columns, conditions, beneath = Flatten(n.Input())
		return columns, append(conditions, op.Cond.Inline(columns)), beneath
	case *algebra.Project:
		columns, conditions, beneath = Flatten(n.Input())
		return Inline(algebra.Exprs(op.Columns), columns), conditions, beneath
	}
	return algebra.Columns(n.Schema), nil, n
}

// Inline replaces the columns in each expression by their definitions.
func Inline(exprs, definitions []*algebra.Expr) []*algebra.Expr {
	return algebra.MapExprs(exprs, func(e *algebra.Expr) *algebra.Expr { return e.Inline(definitions) })
}

// On returns all that a join tests, over the left columns followed by the right ones, or nil.
func On(n *algebra.Node, j *algebra.Join) *algebra.Expr {
	var tests []*algebra.Expr
	for i, left := range j.LeftKeys {
		sides := []*algebra.Expr{left, j.RightKeys[i].Shift(len(n.Input().Schema))}
		tests = append(tests, &algebra.Expr{Op: algebra.OpCall, Type: batch.Bool, Name: "=", Args: sides})
	}
	return algebra.And(append(tests, j.Cond)...)
}
