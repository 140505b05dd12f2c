package planner

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// pushIntoJoin is pushFilters at a join. A condition on one side goes into that
// side, an equality between the sides becomes a key, and the join tests the rest.
//
//	Filter s.mote = r.mote AND temp > 30 ← Join   →   Join on s.mote = r.mote ← (Filter temp > 30, rooms)
//
// Nothing from above goes into the side that a LEFT JOIN fills with NULL:
//
//	SELECT * FROM s LEFT JOIN rooms USING (mote) WHERE room IS NULL
func (r rules) pushIntoJoin(n *algebra.Node, op *algebra.Join, conditions []*algebra.Expr) *algebra.Node {
	j := joinParts{Join: *op, node: n, width: len(n.Inputs[0].Schema)}
	j.LeftKeys, j.RightKeys = slices.Clone(op.LeftKeys), slices.Clone(op.RightKeys)
	inner := op.Kind == algebra.InnerJoin
	// Rows that never leave are reported as of the last arrival, of whichever row.
	sealed := op.Deferred && n.Inputs[0].Lingers
	for _, c := range op.Cond.Conjuncts() {
		j.place(c, inner, !sealed)
	}
	var above []*algebra.Expr
	for _, c := range conditions {
		switch {
		case c.ReadsTime() || len(above) > 0 && c.MayFail():
			above = append(above, c)
		case inner:
			j.place(c, true, true)
		case !sealed && !j.readsRight(c):
			j.sides[0] = append(j.sides[0], c)
		default:
			above = append(above, c)
		}
	}
	if j.Cond = algebra.And(j.rest...); j.Test != nil && j.Cond == nil && len(j.LeftKeys) == 0 && j.addKey(j.Test) {
		j.Test, j.KeyIsTest = nil, true
	}
	return algebra.Filtered(algebra.New(&j.Join, r.push(n.Inputs[0], j.sides[0]), r.push(n.Inputs[1], j.sides[1])), above...)
}

type joinParts struct {
	algebra.Join
	node  *algebra.Node
	width int // of the left side
	sides [2][]*algebra.Expr
	rest  []*algebra.Expr
}

func (j *joinParts) readsLeft(e *algebra.Expr) bool { return e.Reads(0, j.width) }

func (j *joinParts) readsRight(e *algebra.Expr) bool {
	return e.Reads(j.width, j.width+len(j.node.Inputs[1].Schema))
}

// place deals with a condition on pairs, given the sides whose rows may be dropped for it.
func (j *joinParts) place(c *algebra.Expr, intoLeft, intoRight bool) {
	switch {
	case intoLeft && !j.readsRight(c) && j.safeIn(0, c):
		j.sides[0] = append(j.sides[0], c)
	case j.Method == algebra.AsOfJoin:
		// Its keys and all of its right rows decide which row is the latest.
		j.rest = append(j.rest, c)
	case intoRight && !j.readsLeft(c) && j.safeIn(1, c):
		j.sides[1] = append(j.sides[1], c.Shift(-j.width))
	case !j.addKey(c):
		j.rest = append(j.rest, c)
	}
}

// safeIn reports whether c may meet rows that the join would have dropped. An
// equality or a bound on time for an earlier join takes that risk, to spare it a cross product.
func (j *joinParts) safeIn(side int, c *algebra.Expr) bool {
	_, joins := j.node.Inputs[side].Op.(*algebra.Join)
	return !c.MayFail() || joins && isEquality(c) && c.Args[1].Op != algebra.OpConst || comparesTimes(c) && anywhere(keepsEveryRow)(j.node.Inputs[side])
}

func isEquality(c *algebra.Expr) bool { return c.Op == algebra.OpCall && c.Name == "=" }

// addKey makes a key of an equality between the sides, and reports whether that says all that c does.
func (j *joinParts) addKey(c *algebra.Expr) bool {
	nullsMatch := c.Op == algebra.OpCall && c.Name == "not" && c.Args[0].Op == algebra.OpCall && c.Args[0].Name == "is distinct from"
	if nullsMatch {
		c = c.Args[0]
	} else if !isEquality(c) {
		return false
	}
	left, right := c.Args[0], c.Args[1]
	if j.readsRight(left) {
		left, right = right, left
	}
	if j.readsRight(left) || j.readsLeft(right) || !j.readsRight(right) || c.MayFail() && len(j.rest) > 0 {
		return false
	}
	right = right.Shift(-j.width)
	exact := left.Type == right.Type
	if !exact {
		// Some integers share a DOUBLE, so the pairs are tested again.
		left, right = asDouble(left), asDouble(right)
	}
	if nullsMatch {
		j.addKeyPair(isNull(left), isNull(right))
		left, right = orZero(left), orZero(right)
	}
	j.addKeyPair(left, right)
	return exact
}

func (j *joinParts) addKeyPair(left, right *algebra.Expr) {
	if i := slices.IndexFunc(j.LeftKeys, left.Equal); i < 0 || !j.RightKeys[i].Equal(right) {
		j.LeftKeys, j.RightKeys = append(j.LeftKeys, left), append(j.RightKeys, right)
	}
}

func isNull(e *algebra.Expr) *algebra.Expr {
	return &algebra.Expr{Op: algebra.OpCall, Type: batch.Bool, Name: "is null", Args: []*algebra.Expr{e}}
}

func orZero(e *algebra.Expr) *algebra.Expr {
	zero := algebra.Const(batch.Value{Type: e.Type, Valid: true})
	return &algebra.Expr{Op: algebra.OpCoalesce, Type: e.Type, Args: []*algebra.Expr{e, zero}}
}

func asDouble(e *algebra.Expr) *algebra.Expr {
	if e.Type == batch.Double {
		return e
	}
	return &algebra.Expr{Op: algebra.OpCast, Type: batch.Double, Args: []*algebra.Expr{e}}
}
