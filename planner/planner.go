// Package planner rewrites a query's algebra into a plan that gives the same
// answer faster, and explains plans. Each rule has a file.
package planner

import (
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// Evaluator computes an expression that reads no row.
type Evaluator func(*algebra.Expr) (batch.Value, error)

// Optimize applies the rules. Without fastPaths it keeps the general windows,
// aggregates and joins, which is for checking the special ones against.
func Optimize(n *algebra.Node, evaluate Evaluator, fastPaths bool) *algebra.Node {
	return applyRules(n, evaluate, fastPaths, never)
}

// OptimizeRunning is Optimize for a running query, whose operators other
// statements may come to share. Those that are worth sharing keep all their
// columns, and so are the same whichever of them a query reads.
func OptimizeRunning(n *algebra.Node, evaluate Evaluator) *algebra.Node {
	return applyRules(n, evaluate, true, func(n *algebra.Node) bool { return stateful(n) || callsRegistered(n) })
}

func never(*algebra.Node) bool { return false }

func applyRules(n *algebra.Node, evaluate Evaluator, fastPaths bool, keepsAll func(*algebra.Node) bool) *algebra.Node {
	n = pushFilters(dropUnusedNumbers(foldConstants(n, evaluate)))
	n = limitSorts(dropSorts(n))
	if fastPaths {
		n = pushFilters(dropIdleWindows(useAsOfJoins(n)))
		n = chooseMethods(boundJoins(n))
	}
	return mergeProjects(newPruner(keepsAll).pruneColumns(n), keepsAll)
}

// rewrite applies a rule to every node, from the sources up.
func rewrite(n *algebra.Node, rule func(*algebra.Node) *algebra.Node) *algebra.Node {
	return rule(n.MapInputs(func(input *algebra.Node) *algebra.Node { return rewrite(input, rule) }))
}

// withInput returns n's operator on a new first input.
func withInput(n, first *algebra.Node) *algebra.Node {
	return algebra.New(n.Op, append([]*algebra.Node{first}, n.Inputs[1:]...)...)
}

// rowByRow reports whether each output row of n comes of one row of its first
// input alone, and enters and leaves with it.
func rowByRow(n *algebra.Node) bool {
	switch op := n.Op.(type) {
	case *algebra.Filter, *algebra.Project, *algebra.Unnest:
		return true
	case *algebra.Join:
		return op.Method == algebra.TableJoin
	}
	return false
}

// origin returns the nearest node at or under n that is not rowByRow.
func origin(n *algebra.Node) *algebra.Node {
	for rowByRow(n) {
		n = n.Input()
	}
	return n
}

// withOrigin returns n with another node, of the same columns, in its origin's place.
func withOrigin(n, other *algebra.Node) *algebra.Node {
	if !rowByRow(n) {
		return other
	}
	return withInput(n, withOrigin(n.Input(), other))
}
