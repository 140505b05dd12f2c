package cql

import (
	"strings"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql/internal/syntax"
	"github.com/moteql/moteql/sql/internal/token"
)

func call(name string, nameAt, at syntax.Span, args ...*syntax.Expr) *syntax.Expr {
	return &syntax.Expr{Kind: syntax.Call, Span: at, Name: syntax.Name{Text: name, Span: nameAt}, Args: args}
}

// holdCall writes a placeholder as the name of a function, has rest read the
// remainder of the call, and notes where that ends.
func (d *draft) holdCall(name string, rest func(*lifted)) {
	first := d.pos
	l := lifted{node: node{call(name, d.peek().Span(), syntax.Span{}), tokenRange{first, first}}}
	number := d.hold(l)
	d.write("(")
	d.skip(1)
	rest(&l)
	d.write(")")
	l.tokenRange = d.since(first)
	l.expr.Span = d.span(l.tokenRange)
	d.lifted[number] = l
}

func (d *draft) liftArray() {
	d.holdCall("list_value", func(*lifted) {
		if !d.at("]") {
			d.liftList(d.liftExpr)
		}
		d.closeList("]")
	})
}

func (d *draft) liftCall() {
	name := strings.ToLower(d.peek().Value(d.text))
	// Operators are calls too, under names that only quotes could spell.
	if QuoteName(name) != name {
		d.failAt(d.pos, "%s is not the name of a function", d.describe(d.pos))
	}
	d.holdCall(name, func(l *lifted) {
		d.expect("(")
		switch {
		case name == "cast" || name == "try_cast":
			d.liftExpr()
			d.expect("AS")
			*l.expr = syntax.Expr{Kind: syntax.Cast, Type: d.typeName(), Try: name == "try_cast"}
			d.expect(")")
			return
		case name == "extract":
			d.liftExtract(l)
		case name == "position":
			d.liftPosition(l)
		case name == "substring" || name == "substr":
			d.liftSubstring()
		case name == "trim":
			d.liftTrim(l)
		case !d.at(")"):
			d.liftArguments(l.expr)
		}
		d.closeList(")")
		d.callSuffixes(l.expr)
	})
}

func (d *draft) liftArguments(e *syntax.Expr) {
	e.Distinct = d.acceptDistinct()
	if e.Name.Text != "count" || !d.liftStar() {
		d.liftList(d.liftExpr)
	}
	if d.at("ORDER", "BY") {
		d.failAt(d.pos, "ORDER BY inside a call is not supported").WithHint("first and last go by event time; for another order use arg_min(value, by) or arg_max")
	}
	d.nullTreatment(e)
}

func (p *parser) nullTreatment(e *syntax.Expr) {
	if p.accept("IGNORE", "NULLS") {
		e.IgnoreNulls = true
	} else {
		p.accept("RESPECT", "NULLS")
	}
}

func (p *parser) callSuffixes(e *syntax.Expr) {
	// Before a closing bracket, IGNORE NULLS belongs to the call around this one.
	if !e.IgnoreNulls && !p.hasAt(p.pos+2, ")") {
		p.nullTreatment(e)
	}
	if p.accept("FILTER", "(") {
		p.accept("WHERE")
		e.Filter = p.expr()
		p.expect(")")
	}
	if p.at("OVER") {
		e.Over = p.over()
	}
}

// separate reads a keyword that stands between two arguments, if it is next.
func (d *draft) separate(key string) bool {
	found := d.at(key)
	if found {
		d.write(",")
		d.skip(1)
	}
	return found
}

func (d *draft) liftMoreArguments() {
	if d.pass(",") {
		d.liftList(d.liftExpr)
	}
}

func (d *draft) liftExtract(l *lifted) {
	l.expr.Name.Text = "date_part"
	if !d.atName() && d.peek().Kind != token.String {
		d.expected("a part of a timestamp, such as hour")
	}
	first := d.pos
	part := d.take()
	d.holdExpr(first, constant(batch.BytesOf(batch.Text, strings.ToLower(part.Text)), part.Span))
	if !d.separate("FROM") {
		d.expect("FROM")
	}
	d.liftExpr()
}

func (d *draft) liftPosition(l *lifted) {
	d.liftUpTo("IN")
	if !d.separate("IN") {
		d.expected("IN").WithHint("write position(part IN text), or strpos(text, part)")
	}
	d.liftExpr()
	l.expr.Name.Text, l.swapped = "strpos", true
}

func (d *draft) liftSubstring() {
	d.liftExpr()
	switch {
	case d.separate("FROM"):
		d.liftExpr()
	case d.at("FOR"):
		d.write(",")
		d.holdExpr(d.pos, constant(batch.IntOf(batch.Int, 1), syntax.Span{}))
	default:
		d.liftMoreArguments()
		return
	}
	if d.separate("FOR") {
		d.liftExpr()
	}
}

var trims = map[string]string{"BOTH": "trim", "LEADING": "ltrim", "TRAILING": "rtrim"}

func (d *draft) liftTrim(l *lifted) {
	if name := trims[d.peek().Key]; name != "" && !d.hasAt(d.pos+1, ")") && !d.hasAt(d.pos+1, ",") {
		l.expr.Name.Text = name
		d.skip(1)
	}
	bare := d.accept("FROM")
	d.liftExpr()
	if l.swapped = !bare && d.separate("FROM"); l.swapped {
		d.liftExpr()
	} else {
		d.liftMoreArguments()
	}
}
