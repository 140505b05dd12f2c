package bind

import (
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// subquery binds a scalar subquery, EXISTS or IN. Each is a join with a table.
func (b *block) subquery(e *syntax.Expr) *algebra.Expr {
	// One that GROUP BY repeats must be known for the same.
	written := b.text[min(e.Span.From, len(b.text)):min(e.Span.To, len(b.text))]
	if b.subqueries[written] == nil || b.clause != overItems || b.inAQL || strings.Contains(written, "?") {
		b.subqueries[written] = b.newSubquery(e)
	}
	return b.placed(b.subqueries[written], e.Span)
}

func (b *block) newSubquery(e *syntax.Expr) *algebra.Expr {
	b.spendWidening(e.Span)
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
	case e.Kind != syntax.Subquery && link.mayBeEmpty:
		b.fail(e.Query.Span, "under EXISTS or IN, a correlated aggregate needs GROUP BY for its HAVING").WithHint("compare it as a value, as in (SELECT count(*) …) > 3")
		return null()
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
		if link.forDomain != nil {
			t.node = link.forDomain(f.domain(link.domain, at))
		}
		if f.err != nil {
			return null()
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
			return f.op("if", f.present(f.column(-1)), f.column(own), f.lower(link.empty))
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
