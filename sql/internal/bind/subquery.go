package bind

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql/internal/syntax"
)

const correlationHint = "a subquery can use the outer query's columns in its own WHERE, if it has no LIMIT, OVER or UNION; " +
	"for the latest row of another stream, write a [NOW] JOIN b [PARTITION BY k ROWS 1]"

// A correlation is what ties a subquery's rows to a row of the query around it.
type correlation struct {
	conditions []*algebra.Expr // over the outer query's slots, and exported
	exported   []*algebra.Expr // the slots of the columns after the select list's
	// empty is set for an aggregate without GROUP BY: its value over no rows. The
	// last exported column is then never NULL.
	empty *algebra.Expr
}

// subquery binds a scalar subquery, EXISTS or IN. Each is a join with a table.
func (b *block) subquery(e *syntax.Expr) *algebra.Expr {
	q := *e.Query
	if limit := q.Limit; e.Kind == syntax.Exists && q.Offset == nil && limit != nil && limit.Kind == syntax.Literal && limit.Value.Int > 0 {
		q.Limit = nil
	}
	link := &correlation{}
	t := b.query(&q, b, link)
	width := len(t.node.Schema) - len(link.exported)
	switch {
	case b.err != nil:
		return null()
	case e.Kind != syntax.Exists && width != 1:
		b.fail(e.Query.Span, "this subquery must give one column, not %d", width)
		return null()
	case t.windowed && (b.windowed() || e.Kind == syntax.Subquery && q.Limit == nil):
		b.fail(e.Query.Span, "a subquery in an expression is read once, as a whole, so its window would not move with the outer rows").
			WithHint("join the two, as in s [NOW] JOIN (SELECT …) [ROWS 1]; to use all of its results, wrap it in SELECT … FROM (…)")
		return null()
	}
	value := b.newSlot(&slot{kind: exportedSlot}, t.node.Schema[0].Type, e.Span)
	switch {
	case e.Kind == syntax.Exists && link.empty != nil:
		return boolean(true)
	case e.Kind == syntax.Exists:
		return b.joinSlot(algebra.MarkJoin, t, link, value, nil, e.Span)
	case e.Kind == syntax.Subquery:
		return b.joinSlot(algebra.SingleJoin, t, link, value, nil, e.Span)
	case link.empty != nil:
		return b.equals(e, b.joinSlot(algebra.SingleJoin, t, link, value, nil, e.Span))
	}
	return b.joinSlot(algebra.MarkJoin, t, link, value, b.equals(e, value), e.Span)
}

// equals compares the operand of IN with a value of its subquery.
func (b *block) equals(e *syntax.Expr, value *algebra.Expr) *algebra.Expr {
	args := []*algebra.Expr{b.expr(e.Args[0]), value}
	unified, _, err := algebra.Unify(args, b.zone)
	if b.checked(nil, err, e, args); b.err != nil {
		return null()
	}
	return b.op("=", unified...)
}

// joinSlot returns the slot for what a join with t says of each row. value stands for t's first column.
func (b *block) joinSlot(kind algebra.JoinKind, t table, link *correlation, value, test *algebra.Expr, at syntax.Span) *algebra.Expr {
	s := &slot{kind: derivedSlot, name: "a subquery", needs: append(slices.Clone(link.conditions), test)}
	s.provide = func(f *frame) *algebra.Expr {
		// What the outer side needs is computed first, since that may widen it.
		for _, need := range s.needs {
			f.prepare(need)
		}
		own, first := len(f.node.Schema), len(t.node.Schema)-len(link.exported)
		f.at[value.Index] = algebra.Column(own, value.Type)
		for i, ref := range link.exported {
			f.at[ref.Index] = algebra.Column(own+first+i, ref.Type)
		}
		f.add(&algebra.Join{Kind: kind, Cond: f.lower(algebra.And(link.conditions...)), Test: f.lower(test)}, t.node)
		switch {
		case kind == algebra.MarkJoin:
			return f.column(-1)
		case link.empty != nil:
			return f.op("if", f.present(f.column(-1)), f.column(own), link.empty)
		}
		return f.column(own)
	}
	if kind == algebra.MarkJoin {
		return b.newSlot(s, batch.Bool, at)
	}
	return b.newSlot(s, value.Type, at)
}

// prepare adds the operators for those slots of e that the frame can compute.
func (f *frame) prepare(e *algebra.Expr) {
	e.Any(func(x *algebra.Expr) bool {
		if x.Op == algebra.OpColumn && f.slots[x.Index].provide != nil && (f.groupedBy != nil || f.has(x)) {
			f.lower(x)
		}
		return false
	})
}

// correlate moves the conditions that read the outer query out of WHERE and into
// link, and adds what they read of this block to the select list.
func (b *block) correlate(link *correlation) {
	local, tied := split(b.where.Conjuncts(), b.readsOuter)
	if len(tied) == 0 || len(b.overs) > 0 || b.windowed() {
		return
	}
	b.where = algebra.And(local...)
	export := func(e *algebra.Expr) *algebra.Expr {
		b.items = append(b.items, item{Named: algebra.Named{Name: "key", Expr: e}})
		link.exported = append(link.exported, b.newSlot(&slot{kind: exportedSlot}, e.Type, syntax.Span{}))
		return link.exported[len(link.exported)-1]
	}
	lone := b.grouped() && !b.hasGroups
	if lone {
		link.empty = b.overNoRows(b.items[0].Expr)
	}
	for _, c := range tied {
		if b.grouped() && b.readsRows(c) && !b.tiesKey(c) || lone && b.having != nil {
			outer := b.find(c, func(s *slot) bool { return s.owner != b })
			b.fail(b.places[outer], "a subquery with an aggregate can only test the outer query's columns for equality, and needs GROUP BY for HAVING").
				WithHint("use an aggregate with OVER, or a join and GROUP BY")
		}
		link.conditions = append(link.conditions, c.Replace(func(x *algebra.Expr) *algebra.Expr {
			if !reads(x) || b.readsOuter(x) {
				return nil
			}
			if b.grouped() && !slices.ContainsFunc(b.keys, x.Equal) {
				b.keys = append(b.keys, x)
			}
			return export(x)
		}))
	}
	if lone {
		export(boolean(true))
	}
}

// tiesKey reports whether c says that something of this block equals something of the outer one.
func (b *block) tiesKey(c *algebra.Expr) bool {
	if c.Op != algebra.OpCall || c.Name != "=" {
		return false
	}
	x, y := c.Args[0], c.Args[1]
	return !b.readsOuter(x) && !b.readsRows(y) || !b.readsOuter(y) && !b.readsRows(x)
}

// overNoRows returns the value of an expression of aggregates where there are no rows.
func (b *block) overNoRows(e *algebra.Expr) *algebra.Expr {
	return e.Replace(func(x *algebra.Expr) *algebra.Expr {
		if x.Op != algebra.OpColumn {
			return nil
		}
		i := slices.IndexFunc(b.measures, func(m measure) bool { return m.ref.Equal(x) })
		if i >= 0 && b.measures[i].function.IsCount() {
			return integer(0)
		} else if s := b.slots[x.Index]; s.kind == derivedSlot || s.kind == unnestSlot {
			b.fail(b.places[x], "%s cannot be used beside the aggregate of a correlated subquery", s.name).WithHint("move it to the outer query")
		}
		return algebra.Const(batch.NullOf(x.Type))
	})
}
