package planner

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// noteFilters tells each part that n reads of the conditions that it is read under, other than those that can fail.
func noteFilters(n *algebra.Node, above *algebra.Expr) {
	switch op := n.Op.(type) {
	case *reference:
		op.to.filters = append(op.to.filters, slices.DeleteFunc(above.Conjuncts(), (*algebra.Expr).MayFail))
	case *algebra.Filter:
		noteFilters(n.Input(), op.Cond)
	default:
		for _, input := range n.Inputs {
			noteFilters(input, nil)
		}
	}
}

// filtered spares a shared part the rows that none of its readers wants.
//
//	(Filter mote = 1 ← #1, Filter mote = 2 ← #1)   →   the same, with #1 = … ← Filter mote = 1 OR mote = 2 ← s
//
// One reader without a filter needs them all:
//
//	SELECT * FROM v WHERE mote = 1 UNION ALL SELECT * FROM v
func (p *part) filtered() *algebra.Node {
	if len(p.filters) == 0 {
		return p.tree
	}
	common := slices.DeleteFunc(slices.Clone(p.filters[0]), func(c *algebra.Expr) bool {
		return slices.ContainsFunc(p.filters, func(other []*algebra.Expr) bool { return !slices.ContainsFunc(other, c.Equal) })
	})
	var choices []*algebra.Expr
	for _, conditions := range p.filters {
		own := slices.DeleteFunc(slices.Clone(conditions), func(c *algebra.Expr) bool {
			return slices.ContainsFunc(common, c.Equal) || !p.sinks(c)
		})
		choices = append(choices, algebra.And(own...))
	}
	common = slices.DeleteFunc(common, func(c *algebra.Expr) bool { return !p.sinks(c) })
	if either := anyOf(choices); either != nil {
		common = append(common, either)
	}
	return algebra.Filtered(p.tree, common...)
}

// sinks reports whether c gets under the part's nearest operator that does more than pick or compute columns.
func (p *part) sinks(c *algebra.Expr) bool {
	for n := p.tree; c != nil; n = n.Input() {
		switch n.Op.(type) {
		case *algebra.Join, *reference:
			return true
		case *algebra.Filter:
		case *algebra.Project, *algebra.Report:
			if c = beneath(n, c); c != nil && algebra.CallsRegistered(n.Op) {
				return true
			}
		default:
			return beneath(n, c) != nil
		}
	}
	return false
}

// maxEither bounds the operators and operands of anyOf, which could otherwise double at each nested part.
const maxEither = 256

// anyOf returns the OR of some conditions, or nil if one is nil or they are too large.
func anyOf(conditions []*algebra.Expr) *algebra.Expr {
	if slices.Contains(conditions, nil) {
		return nil
	}
	either, size := &algebra.Expr{Op: algebra.OpOr, Type: batch.Bool, Args: conditions}, 0
	if either.Any(func(*algebra.Expr) bool { size++; return size > maxEither }) {
		return nil
	}
	return either
}
