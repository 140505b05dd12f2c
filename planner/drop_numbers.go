package planner

import (
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// dropUnusedNumbers stops counting rows where nothing reads the count, which frees filters to pass.
//
//	Project temp ← Filter mote = 3 ← Number ← s   →   Project temp ← Filter mote = 3 ← Project *, NULL AS row ← s
//
// The branches of a pipeline are put together again by it:
//
//	Union ties by row ← (…, …) ← Number ← s
func dropUnusedNumbers(plan *algebra.Node) *algebra.Node {
	if !anywhere(isNumber)(plan) {
		return plan
	}
	trial, done := newPruner(never), map[*algebra.Node]*algebra.Node{}
	trial.pruneColumns(plan)
	var drop func(n *algebra.Node) *algebra.Node
	drop = func(n *algebra.Node) *algebra.Node {
		switch {
		case done[n] != nil:
		case !isNumber(n) || trial.used[n]:
			done[n] = n.MapInputs(drop)
		default:
			in := drop(n.Input())
			count := algebra.Named{Name: n.Schema[len(in.Schema)].Name, Expr: algebra.Const(batch.NullOf(batch.Int))}
			done[n] = algebra.Projected(in, append(algebra.NamedColumns(in.Schema), count))
		}
		return done[n]
	}
	return drop(plan)
}

func isNumber(n *algebra.Node) bool {
	_, is := n.Op.(*algebra.Number)
	return is
}
