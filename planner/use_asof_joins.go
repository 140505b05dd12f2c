package planner

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// useAsOfJoins joins [NOW] with each key's latest row by a table of those rows.
//
//	Join on a.k = b.k ← (Window [NOW] ← a, Window [PARTITION BY k ROWS 1] ← b)   →   Window [NOW] ← Join (as-of) ← (a, b)
//
// A row must not be able to meet more than one partition:
//
//	SELECT * FROM a [NOW] JOIN b [PARTITION BY k ROWS 1] ON a.x = b.x
func useAsOfJoins(plan *algebra.Node) *algebra.Node {
	return rewrite(plan, func(n *algebra.Node) *algebra.Node {
		j, ok := n.Op.(*algebra.Join)
		if !ok || j.Method != algebra.WindowJoin {
			return n
		}
		if fast := asOf(j, n.Inputs[0], n.Inputs[1]); fast != nil {
			return fast
		}
		if j.Kind != algebra.InnerJoin {
			return n
		}
		left, right := len(n.Inputs[0].Schema), len(n.Inputs[1].Schema)
		swapped := func(i int) int { return (i + right) % (left + right) }
		fast := asOf(&algebra.Join{LeftKeys: j.RightKeys, RightKeys: j.LeftKeys, Cond: j.Cond.Renumber(swapped)}, n.Inputs[1], n.Inputs[0])
		if fast == nil {
			return n
		}
		columns := algebra.NamedColumns(n.Schema)
		for i, c := range columns {
			columns[i].Expr = c.Expr.Renumber(swapped)
		}
		return algebra.Projected(fast, columns)
	})
}

// asOf returns nil where the rule does not apply.
func asOf(j *algebra.Join, left, right *algebra.Node) *algebra.Node {
	var tests []*algebra.Expr
	if filter, ok := right.Op.(*algebra.Filter); ok {
		tests, right = append(tests, filter.Cond.Shift(len(left.Schema))), right.Input()
	}
	now, _ := left.Op.(*algebra.Window)
	latest, _ := right.Op.(*algebra.Window)
	if now == nil || now.Kind != algebra.NowWindow || now.Observed ||
		latest == nil || latest.Kind != algebra.RowsWindow || latest.Size.Count != 1 || latest.Slide.Count > 1 {
		return nil
	}
	fast := &algebra.Join{Kind: j.Kind, Method: algebra.AsOfJoin}
	for i, key := range j.RightKeys {
		if slices.ContainsFunc(latest.PartitionBy, key.Equal) {
			fast.LeftKeys, fast.RightKeys = append(fast.LeftKeys, j.LeftKeys[i]), append(fast.RightKeys, key)
		} else {
			sides := []*algebra.Expr{j.LeftKeys[i], key.Shift(len(left.Schema))}
			tests = append(tests, &algebra.Expr{Op: algebra.OpCall, Type: batch.Bool, Name: "=", Args: sides})
		}
	}
	for _, key := range latest.PartitionBy {
		if !slices.ContainsFunc(fast.RightKeys, key.Equal) {
			return nil
		}
	}
	fast.Cond = algebra.And(append(tests, j.Cond)...)
	return algebra.New(now, algebra.New(fast, left.Input(), right.Input()))
}
