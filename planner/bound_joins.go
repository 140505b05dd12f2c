package planner

import (
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// boundJoins forgets a row of an unbounded stream once the join's condition says that no later row can be its partner.
//
//	Report new rows ← Join where b.ts <= a.ts + 3s ← (Window [UNBOUNDED] ← a, …)   →   … (Window [RANGE 3s] ← a, …)
//
// A LEFT JOIN keeps its left rows, to report the unmatched ones when the input ends:
//
//	SELECT * FROM a LEFT JOIN b ON b.ts <= a.ts + 3s
func boundJoins(plan *algebra.Node) *algebra.Node {
	return rewrite(plan, func(n *algebra.Node) *algebra.Node {
		// RSTREAM would show the instants at which the rows leave.
		if r, ok := n.Op.(*algebra.Report); !ok || r.Mode == algebra.RStream {
			return n
		}
		return n.WithInput(boundJoinUnder(n.Input(), reportedJoin(n) != nil))
	})
}

// boundByWhere is for a running query, whose WHERE has stayed above its joins so that others can share them.
func (r rules) boundByWhere(plan *algebra.Node) *algebra.Node {
	if !anywhere(keepsEveryRow)(plan) {
		return plan
	}
	r.opensJoins = true
	return boundJoins(r.pushFilters(plan))
}

// boundJoinUnder bounds the join that a relation comes of. With onlyNew, nothing sees how long its pairs stay.
func boundJoinUnder(n *algebra.Node, onlyNew bool) *algebra.Node {
	if _, groups := n.Op.(*algebra.Aggregate); groups || n.RowByRow() {
		return n.WithInput(boundJoinUnder(n.Input(), onlyNew))
	}
	j, ok := n.Op.(*algebra.Join)
	if !ok {
		return n
	}
	gaps, kept := gapsOf(n), n.Inputs[0].Origin()
	var bound func(*algebra.Node) *algebra.Node
	bound = func(under *algebra.Node) *algebra.Node {
		if under.RowByRow() {
			return under.WithInput(bound(under.Input()))
		} else if under == n || isInnerJoin(under) && j.Kind == algebra.InnerJoin {
			return under.MapInputs(bound)
		}
		w, ok := under.Op.(*algebra.Window)
		if !ok || w.Kind != algebra.UnboundedWindow || j.Kind != algebra.InnerJoin && under == kept {
			return under
		}
		stay := gaps.stay(under, onlyNew)
		if stay == batch.EndOfTime {
			return under
		}
		// A column that rises with the event time can be a nanosecond ahead of it, as window_end is.
		size := algebra.Extent{Count: algebra.AddTime(max(stay, 0), 2*int64(len(gaps.inputs)-1))}
		return algebra.New(&algebra.Window{Kind: algebra.RangeWindow, Size: size, OnChange: true, Observed: w.Observed}, under.Input())
	}
	return bound(n)
}

// reportedJoin returns the join of windows of which n reports only the new rows, or nil.
func reportedJoin(n *algebra.Node) *algebra.Node {
	if r, ok := n.Op.(*algebra.Report); !ok || r.Mode != algebra.ReportNew {
		return nil
	}
	join := n.Input().Origin()
	if j, ok := join.Op.(*algebra.Join); !ok || j.Kind != algebra.InnerJoin && !j.Deferred {
		return nil
	}
	return join
}

func isInnerJoin(n *algebra.Node) bool {
	j, ok := n.Op.(*algebra.Join)
	return ok && j.Kind == algebra.InnerJoin
}

// keepsEveryRow reports whether a relation is a join with a stream that has no window.
func keepsEveryRow(n *algebra.Node) bool {
	n = n.Origin()
	if _, joins := n.Op.(*algebra.Join); !joins {
		return false
	}
	for _, input := range n.Inputs {
		if input.Windowless() || keepsEveryRow(input) {
			return true
		}
	}
	return false
}
