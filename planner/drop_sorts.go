package planner

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
)

// An order says how much of the order of a node's rows can show in the answer.
type order uint8

const (
	noOrder   order = iota
	tieOrder        // only that among rows of the same time
	fullOrder       // all of it
)

// dropSorts removes the sorts whose order nothing looks at, and those of rows that are in order already.
//
//	Aggregate avg(temp) ← Window whole input ← Sort by time ← Scan   →   Aggregate ← Window ← Scan
//
// Under a LIMIT the order decides which rows count:
//
//	SELECT avg(temp) FROM (SELECT * FROM s ORDER BY temp LIMIT 10)
func dropSorts(n *algebra.Node) *algebra.Node { return relax(n, fullOrder) }

func relax(n *algebra.Node, need order) *algebra.Node {
	switch op := n.Op.(type) {
	case *reference:
		return op.relax(n, need)
	case *algebra.Sort:
		return relaxSort(n, op, need)
	case *algebra.Filter, *algebra.Project, *algebra.Unnest:
	case *algebra.Union:
		if op.Tie != nil {
			need = fullOrder
		}
	case *algebra.Aggregate:
		need = fullOrder
		if w, ok := n.Input().Origin().Op.(*algebra.Window); ok && w.Kind == algebra.WholeWindow {
			need = orderFor(op, n.Input().Origin().Input().Timed)
		}
	case *algebra.Window:
		if op.Kind != algebra.WholeWindow {
			need = fullOrder
		}
	case *algebra.Join:
		if op.Method != algebra.TableJoin {
			need = fullOrder
		} else if need == noOrder || op.Kind == algebra.MarkJoin {
			return algebra.New(op, relax(n.Inputs[0], need), relax(n.Inputs[1], noOrder))
		} else {
			return algebra.New(op, relax(n.Inputs[0], need), relax(n.Inputs[1], fullOrder))
		}
	case *algebra.Distinct:
		if need != noOrder || op.Within > 0 || !slices.EqualFunc(op.Keys, algebra.Columns(n.Schema), (*algebra.Expr).Equal) {
			need = fullOrder
		}
	default:
		need = fullOrder
	}
	return n.MapInputs(func(input *algebra.Node) *algebra.Node { return relax(input, need) })
}

func orderFor(a *algebra.Aggregate, timed bool) order {
	need := noOrder
	for _, c := range a.Calls {
		if c.Function.NeedsOrder() || c.Function.ByTime() && !timed {
			return fullOrder
		} else if c.Function.ByTime() {
			need = tieOrder
		}
	}
	return need
}

func relaxSort(n *algebra.Node, op *algebra.Sort, need order) *algebra.Node {
	byTime := n.Ordered && len(op.Keys) == 1
	switch in := n.Input(); {
	case op.Top > 0:
	case need == noOrder || byTime && (need == tieOrder || in.Ordered):
		return relax(in, need)
	case in.Ordered || byTime:
		// One sort can do the work of two, if it breaks ties by time.
		relaxed := relax(in, tieOrder)
		if !relaxed.Ordered && !slices.ContainsFunc(algebra.SortExprs(op.Keys), in.Rises) {
			op = &algebra.Sort{Keys: append(slices.Clone(op.Keys), algebra.SortKey{Expr: algebra.EventTime()})}
		}
		return algebra.New(op, relaxed)
	}
	return n.MapInputs(dropSorts)
}
