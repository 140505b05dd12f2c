package cql

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// convert turns TiDB's tree of a draft's expression into ours. TiDB gives the
// shape. An operator is the one whose tokens stand next to its operand's.
func (d *draft) convert(tree ast.ExprNode) node {
	switch tree := tree.(type) {
	case *ast.ColumnNameExpr:
		return d.held(tree.Name.Name).node
	case *ast.FuncCallExpr:
		l := d.held(tree.FnName)
		l.expr.Args, _ = d.convertAll(tree.Args)
		if l.swapped {
			slices.Reverse(l.expr.Args)
		}
		return l.node
	case *ast.ParenthesesExpr:
		inner := d.convert(tree.Expr)
		return node{inner.expr, tokenRange{inner.first - 1, inner.last + 1}}
	case *ast.SetCollationExpr:
		inner := d.convert(tree.Expr)
		form := d.postfixes[inner.last+1]
		r := tokenRange{inner.first, form.last}
		form.expr.Args[0], form.expr.Span = inner.expr, d.span(r)
		return node{form.expr, r}
	case *ast.UnaryOperationExpr:
		return d.convertPrefix(tree)
	case *ast.BinaryOperationExpr:
		return d.convertInfix(tree)
	case *ast.IsNullExpr:
		return d.convertTest(d.convert(tree.Expr))
	case *ast.PatternInExpr:
		return d.convertIn(tree)
	case *ast.BetweenExpr:
		return d.convertBetween(tree)
	case *ast.CaseExpr:
		return d.convertCase(tree)
	}
	return d.unknownNode()
}

// convertAll also returns the last token of the last expression.
func (d *draft) convertAll(trees []ast.ExprNode) (exprs []*syntax.Expr, last int) {
	for _, tree := range trees {
		n := d.convert(tree)
		exprs, last = append(exprs, n.expr), n.last
	}
	return exprs, last
}

// operatorAfter returns the operator that follows n, and its tokens.
func (d *draft) operatorAfter(n node) (operator, tokenRange) {
	op, _ := d.operatorAt(n.last + 1)
	return op, tokenRange{n.last + 1, n.last + len(op.keys)}
}

// apply calls the operator that follows left, in an expression that ends at the token last.
func (d *draft) apply(left node, last int, args ...*syntax.Expr) node {
	op, symbol := d.operatorAfter(left)
	return d.complete(left, last, call(op.name, d.span(symbol), syntax.Span{}, args...))
}

// complete gives e its place, and any NOT that the operator after left has in it.
func (d *draft) complete(left node, last int, e *syntax.Expr) node {
	r := tokenRange{left.first, last}
	e.Span = d.span(r)
	if op, symbol := d.operatorAfter(left); op.negated {
		e = call("not", d.span(symbol), e.Span, e)
	}
	return node{e, r}
}

func (d *draft) convertPrefix(tree *ast.UnaryOperationExpr) node {
	inner := d.convert(tree.V)
	r := tokenRange{inner.first - 1, inner.last}
	switch symbol := d.token(r.first).Span(); tree.Op {
	case opcode.Not:
		return node{call("not", symbol, d.span(r), inner.expr), r}
	case opcode.Minus:
		return node{call("neg", symbol, d.span(r), inner.expr), r}
	case opcode.Plus:
		return node{inner.expr, r}
	}
	return d.unknownNode()
}

func (d *draft) convertInfix(tree *ast.BinaryOperationExpr) node {
	before, _ := tree.L.(*ast.BinaryOperationExpr)
	if before != nil && before.Op == opcode.NullEQ && tree.Op == opcode.EQ {
		// IS DISTINCT FROM ranks below the comparisons, and MySQL has no rank there.
		compared := &ast.BinaryOperationExpr{Op: tree.Op, L: before.R, R: tree.R}
		return d.convertInfix(&ast.BinaryOperationExpr{Op: before.Op, L: before.L, R: compared})
	}
	left, right := d.convert(tree.L), d.convert(tree.R)
	if before != nil && before.Op == opcode.EQ && tree.Op == opcode.EQ {
		d.failAt(left.last+1, "comparisons cannot be chained").WithHint("write a < b AND b < c, or use BETWEEN")
	}
	return d.apply(left, right.last, left.expr, right.expr)
}

func (d *draft) convertTest(value node) node {
	op, symbol := d.operatorAfter(value)
	if op.name == "is null" {
		return d.apply(value, symbol.last, value.expr)
	}
	truth := d.token(symbol.last)
	return d.apply(value, symbol.last, value.expr, constant(batch.BoolOf(truth.Key == "TRUE"), truth.Span()))
}

func (d *draft) convertIn(tree *ast.PatternInExpr) node {
	value := d.convert(tree.Expr)
	list, last := d.convertAll(tree.List)
	if _, symbol := d.operatorAfter(value); d.queryAt(symbol.last + 1) {
		list[0].Args = []*syntax.Expr{value.expr}
		return d.complete(value, last, list[0])
	}
	return d.apply(value, last+1, slices.Insert(list, 0, value.expr)...)
}

func (d *draft) convertBetween(tree *ast.BetweenExpr) node {
	value, low, high := d.convert(tree.Expr), d.convert(tree.Left), d.convert(tree.Right)
	_, symbol := d.operatorAfter(value)
	d.repeat(symbol.last, value.tokenRange, 1)
	bound := func(name string, limit node) *syntax.Expr {
		return call(name, d.span(symbol), d.span(tokenRange{value.first, limit.last}), value.expr, limit.expr)
	}
	return d.apply(value, high.last, bound(">=", low), bound("<=", high))
}

func (d *draft) convertCase(tree *ast.CaseExpr) node {
	e := &syntax.Expr{Kind: syntax.Case}
	var subject node
	var r tokenRange
	if tree.Value != nil {
		subject = d.convert(tree.Value)
		r.first = subject.first - 1
		d.repeat(r.first, subject.tokenRange, len(tree.WhenClauses)-1)
	}
	for i, clause := range tree.WhenClauses {
		when, then := d.convert(clause.Expr), d.convert(clause.Result)
		if tree.Value != nil {
			when.expr = call("=", d.token(when.first-1).Span(), d.span(when.tokenRange), subject.expr, when.expr)
		} else if i == 0 {
			r.first = when.first - 2
		}
		e.Args, r.last = append(e.Args, when.expr, then.expr), then.last+1
	}
	otherwise := constant(batch.Value{}, d.token(r.last).Span())
	if tree.ElseClause != nil {
		n := d.convert(tree.ElseClause)
		otherwise, r.last = n.expr, n.last+1
	}
	e.Args, e.Span = append(e.Args, otherwise), d.span(r)
	return node{e, r}
}
