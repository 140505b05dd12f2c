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
	trial := newPruner(never)
	trial.pruneColumns(plan)
	var drop func(n *algebra.Node) *algebra.Node
	drop = func(n *algebra.Node) *algebra.Node {
		if _, counts := n.Op.(*algebra.Number); !counts || trial.used[n] {
			return n.MapInputs(drop)
		}
		in := drop(n.Input())
		count := algebra.Named{Name: n.Schema[len(in.Schema)].Name, Expr: algebra.Const(batch.NullOf(batch.Int))}
		return algebra.Projected(in, append(algebra.NamedColumns(in.Schema), count))
	}
	return drop(plan)
}
