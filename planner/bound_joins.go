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
		join := reportedJoin(n)
		if join == nil {
			return n
		}
		j, inputs := join.Op.(*algebra.Join), [2]*algebra.Node(join.Inputs)
		for side, stay := range longestStays(join, j.Cond) {
			w, ok := inputs[side].Op.(*algebra.Window)
			if ok && w.Kind == algebra.UnboundedWindow && stay != batch.EndOfTime && (side == 1 || j.Kind == algebra.InnerJoin) {
				// A column that rises with the event time can be a nanosecond ahead of it, as window_end is.
				size := algebra.Extent{Count: algebra.AddTime(max(stay, 0), 2)}
				inputs[side] = algebra.New(&algebra.Window{Kind: algebra.RangeWindow, Size: size, OnChange: true}, inputs[side].Input())
			}
		}
		return n.WithInput(withOrigin(n.Input(), algebra.New(j, inputs[:]...)))
	})
}

// reportedJoin returns the join of windows of which n reports only the new rows, or nil.
func reportedJoin(n *algebra.Node) *algebra.Node {
	if r, ok := n.Op.(*algebra.Report); !ok || r.Mode != algebra.ReportNew {
		return nil
	}
	join := origin(n.Input())
	if j, ok := join.Op.(*algebra.Join); !ok || j.Kind != algebra.InnerJoin && !j.Deferred {
		return nil
	}
	return join
}

// longestStays returns, for each side, how much later than one of its rows a partner can be.
func longestStays(join *algebra.Node, cond *algebra.Expr) [2]int64 {
	stays := [2]int64{batch.EndOfTime, batch.EndOfTime}
	atMost := func(lesser, greater *algebra.Expr) {
		terms := []*algebra.Expr{lesser}
		signs := []int64{1}
		if lesser.Op == algebra.OpCall && lesser.Name == "abs" {
			terms, signs = []*algebra.Expr{lesser.Args[0], lesser.Args[0]}, []int64{1, -1}
		}
		for i, term := range terms {
			// The condition is left × left time + right × right time + constant ≤ 0.
			var sum timeSum
			if !sum.add(join, term, signs[i]) || !sum.add(join, greater, -1) {
				continue
			}
			for side := range stays {
				if sum.times[side] == -1 && sum.times[1-side] == 1 {
					stays[side] = min(stays[side], -sum.constant)
				}
			}
		}
	}
	for _, c := range cond.Conjuncts() {
		if c.Orders() && c.Name[0] != '>' {
			atMost(c.Args[0], c.Args[1])
		}
		if c.Orders() && c.Name[0] != '<' {
			atMost(c.Args[1], c.Args[0])
		}
	}
	return stays
}

// A timeSum is so many times each side's event time, plus a duration.
type timeSum struct {
	times    [2]int64
	constant int64
}

// add adds sign × e, and reports whether e is such a sum.
func (s *timeSum) add(join *algebra.Node, e *algebra.Expr, sign int64) bool {
	const century = 100 * 365 * 24 * 3600e9
	switch {
	case e.Op == algebra.OpConst && e.Type == batch.Duration:
		s.constant = algebra.AddTime(s.constant, sign*e.Value.Int)
		return e.Value.Valid && -century < s.constant && s.constant < century
	case e.Op == algebra.OpCall && e.Name == "+":
		return s.add(join, e.Args[0], sign) && s.add(join, e.Args[1], sign)
	case e.Op == algebra.OpCall && e.Name == "-":
		return s.add(join, e.Args[0], sign) && s.add(join, e.Args[1], -sign)
	case e.Op != algebra.OpColumn:
		return false
	}
	side := 0
	if width := len(join.Inputs[0].Schema); e.Index >= width {
		side, e = 1, e.Shift(-width)
	}
	s.times[side] += sign
	w, ok := join.Inputs[side].Op.(*algebra.Window)
	// A window with SLIDE lets rows enter after their time.
	return ok && w.Slide.Count == 0 && join.Inputs[side].Input().Rises(e)
}
