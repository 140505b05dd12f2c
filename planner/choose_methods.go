package planner

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
)

// chooseMethods lets aggregates, OVER and joins use what is known of how their rows come and go.
//
//	Aggregate (tree) ← Window [RANGE 10min]   →   Aggregate (sliding) ← Window [RANGE 10min]
//
// The general method stays where a group's rows leave in another order than they came:
//
//	SELECT min(temp) FROM s [PARTITION BY mote ROWS 100]
func chooseMethods(plan *algebra.Node) *algebra.Node {
	return rewrite(plan, func(n *algebra.Node) *algebra.Node {
		switch op := n.Op.(type) {
		case *algebra.Aggregate:
			chosen := *op
			chosen.Combine = combining(n.Input(), algebra.Exprs(op.Keys))
			return algebra.New(&chosen, n.Input())
		case *algebra.Over:
			chosen := *op
			chosen.Hold = holding(n.Input(), op)
			return algebra.New(&chosen, n.Input())
		}
		if join := reportedJoin(n); join != nil {
			chosen := *join.Op.(*algebra.Join)
			chosen.InsertOnly = true
			return n.WithInput(withOrigin(n.Input(), algebra.New(&chosen, join.Inputs...)))
		}
		return n
	})
}

// combining returns the fastest way to aggregate a relation by some keys.
func combining(n *algebra.Node, keys []*algebra.Expr) algebra.Combining {
	switch op := n.Op.(type) {
	case *algebra.Previous:
		return combining(n.Input(), keys)
	case *algebra.Project:
		return combining(n.Input(), algebra.MapExprs(keys, func(key *algebra.Expr) *algebra.Expr { return key.Inline(algebra.Exprs(op.Columns)) }))
	case *algebra.Window:
		spansPartitions := slices.ContainsFunc(op.PartitionBy, func(key *algebra.Expr) bool { return !readsOnly(key, keys) })
		switch {
		case op.Kind == algebra.WholeWindow || op.Kind == algebra.UnboundedWindow:
			return algebra.CombineRunning
		case spansPartitions && !op.Scoped():
			return algebra.CombineTree
		}
		return algebra.CombineQueue
	}
	switch {
	case n.RowByRow():
		return combining(n.Input(), keys)
	case n.Fresh:
		return algebra.CombineQueue
	}
	return algebra.CombineTree
}

func holding(in *algebra.Node, o *algebra.Over) algebra.Holding {
	switch {
	case in.Ordered && slices.ContainsFunc(o.PartitionBy, in.Rises):
		return algebra.HoldInstant
	case len(o.OrderBy) == 0, in.Ordered && len(o.OrderBy) == 1 && in.Rises(o.OrderBy[0].Expr) && !o.OrderBy[0].Descending:
		return algebra.HoldNone
	}
	return algebra.HoldAll
}
