package planner

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
)

// pushFilters moves conditions toward the sources, so that fewer rows are sorted, kept and joined.
//
//	Filter mote = 3 ← Window [TUMBLING 1h] ← Sort ← Scan   →   Window ← Sort ← Filter mote = 3 ← Scan
//
// They stay above an operator whose other rows depend on the ones dropped:
//
//	SELECT avg(temp) FROM s [ROWS 10] WHERE mote = 3
func (r rules) pushFilters(n *algebra.Node) *algebra.Node { return r.push(n, nil) }

// push returns n filtered by the conditions, which are tested in their order.
func (r rules) push(n *algebra.Node, conditions []*algebra.Expr) *algebra.Node {
	n, conditions = underFilters(n, conditions)
	switch op := n.Op.(type) {
	case *algebra.Join:
		return r.pushIntoJoin(n, op, conditions)
	case *reference:
		return algebra.Filtered(n, conditions...)
	}
	var below, above []*algebra.Expr
	_, projects := n.Op.(*algebra.Project)
	for i, c := range conditions {
		if projects && i == maxCarried {
			above = append(above, conditions[i:]...)
			break
		}
		// A condition that can fail stays behind those that may be guarding it.
		if moved := beneath(n, c); moved != nil && !r.stopsFilters(n) && (len(above) == 0 || !moved.MayFail()) {
			below = append(below, moved.Conjuncts()...)
		} else {
			above = append(above, c)
		}
	}
	return algebra.Filtered(n.MapInputs(func(input *algebra.Node) *algebra.Node { return r.push(input, below) }), above...)
}

// maxCarried bounds the conditions that pass a projection, or a long chain of filters and projections would take quadratic time.
const maxCarried = 64

// underFilters returns the first node from n down that is no Filter, and all that is tested of its rows.
func underFilters(n *algebra.Node, conditions []*algebra.Expr) (*algebra.Node, []*algebra.Expr) {
	groups := [][]*algebra.Expr{conditions}
	for op, ok := n.Op.(*algebra.Filter); ok; op, ok = n.Op.(*algebra.Filter) {
		groups, n = append(groups, op.Cond.Conjuncts()), n.Input()
	}
	slices.Reverse(groups)
	return n, withoutRepeats(slices.Concat(groups...))
}

// stopsFilters keeps what differs between running queries above the work that they could share.
func (r rules) stopsFilters(n *algebra.Node) bool {
	switch n.Op.(type) {
	case *algebra.Report:
		return r.running && (!r.opensJoins || !keepsEveryRow(n.Input()))
	case *algebra.Aggregate, *algebra.Apply, *algebra.Over:
		return r.running
	}
	return r.running && algebra.CallsRegistered(n.Op)
}

func withoutRepeats(conditions []*algebra.Expr) []*algebra.Expr {
	var once algebra.ExprList
	for _, c := range conditions {
		once.Add(c)
	}
	return once.Exprs
}

// beneath returns the condition that does on n's inputs what c does on its output, or nil if there is none.
func beneath(n *algebra.Node, c *algebra.Expr) *algebra.Expr {
	passes := false
	switch op := n.Op.(type) {
	case *algebra.Project:
		return inlined(c, algebra.Exprs(op.Columns))
	case *algebra.Aggregate:
		if keys := len(op.Keys); keys > 0 && !c.Reads(keys, len(n.Schema)) && !c.ReadsTime() {
			return inlined(c, algebra.Exprs(op.Keys))
		}
	case *algebra.Sort:
		passes = op.Top == 0
	case *algebra.Union:
		passes = op.Tie == nil
	case *algebra.Apply:
		passes = readsOnly(c, op.Keys) && (op.KeepAll || !c.MayFail())
	case *algebra.Window:
		passes = !op.Observed && (op.ByTime() || readsOnly(c, op.PartitionBy))
	case *algebra.Report:
		passes = !c.Reads(len(n.Schema)-2, len(n.Schema)) && !c.ReadsTime()
	case *algebra.Unnest:
		passes = !c.Reads(len(n.Schema)-1, len(n.Schema)) && !c.MayFail()
	case *algebra.Distinct:
		passes = readsOnly(c, op.Keys)
	case *algebra.Over:
		passes = readsOnly(c, op.PartitionBy)
	}
	if !passes {
		return nil
	}
	return c
}

// readsOnly reports whether c is the same for all rows with equal keys.
func readsOnly(c *algebra.Expr, keys []*algebra.Expr) bool {
	if slices.ContainsFunc(keys, c.Equal) {
		return true
	}
	return c.Op != algebra.OpColumn && c.Op != algebra.OpEventTime && c.Op != algebra.OpVariable &&
		!slices.ContainsFunc(c.Args, func(arg *algebra.Expr) bool { return !readsOnly(arg, keys) })
}

// maxInlined bounds the operators and operands that writing out definitions may add to an expression.
const maxInlined = 64

// maxInlinedDepth stops an expression from growing at each of a long chain of definitions.
const maxInlinedDepth = 16

// inlined returns e over the input of some definitions, or nil if that would repeat much work.
func inlined(e *algebra.Expr, definitions []*algebra.Expr) *algebra.Expr {
	added := 0
	costly := e.Any(func(x *algebra.Expr) bool {
		return x.Op == algebra.OpColumn && len(definitions[x.Index].Args) > 0 && definitions[x.Index].Any(func(part *algebra.Expr) bool {
			added++
			return added > maxInlined || part.User != nil
		})
	})
	if costly || added > 0 && e.Deeper(maxInlinedDepth) {
		return nil
	}
	return e.Inline(definitions)
}
