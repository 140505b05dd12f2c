package aqlprint

import (
	"math"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

// termOf returns the term that e is as a whole, if any.
func (f *flow) termOf(e *algebra.Expr) term {
	if i := slices.IndexFunc(f.formulas, func(known formula) bool { return known.expr.Equal(e) }); i >= 0 {
		return plain(f.formulas[i].name)
	} else if e.Op == algebra.OpColumn {
		return f.terms[e.Index]
	}
	return term{}
}

// sql writes an expression over a node's columns as one over its flow's.
func (p *printer) sql(f *flow, e *algebra.Expr) string {
	// What Format would get wrong goes in as the name of a column.
	var texts []string
	verbatim := func(text string) *algebra.Expr {
		texts = append(texts, text)
		return algebra.Column(len(texts)-1, batch.Null)
	}
	var spell func(e *algebra.Expr) *algebra.Expr
	spell = func(e *algebra.Expr) *algebra.Expr {
		if t := f.termOf(e); t != (term{}) {
			return verbatim(p.read(t))
		}
		switch {
		case e.Op == algebra.OpEventTime:
			p.fail("the event time of rows that have no column for it", "select it, or window_end, in the query that gives those rows")
		case e.Op == algebra.OpConst && !e.Value.Valid && e.Type != batch.Null:
			return verbatim("CAST(NULL AS " + e.Type.String() + ")")
		case e.Op == algebra.OpConst && e.Type == batch.Double && strings.Trim(literal.SQL(e.Value), "-0123456789") == "":
			return verbatim(literal.SQL(e.Value) + ".0")
		case e.Op == algebra.OpCall && e.Name == "||":
			out := withoutImplied(e).MapArgs(spell)
			out.Name = "strict_concat" // in AQL, || is OR
			return out
		}
		return withoutImplied(e).MapArgs(spell)
	}
	return spell(e).Format(texts)
}

func (p *printer) list(f *flow, exprs []*algebra.Expr) string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = p.sql(f, e)
	}
	return strings.Join(texts, ", ")
}

// unconverted undoes a conversion that binding may have added.
func unconverted(e *algebra.Expr) *algebra.Expr {
	switch v := e.Value; {
	case e.Op == algebra.OpCast && e.Type == batch.Double && e.Args[0].Type == batch.Int:
		return e.Args[0]
	case e.Op == algebra.OpConst && !v.Valid:
		return algebra.Const(batch.Value{})
	case e.Op == algebra.OpConst && e.Type == batch.Double && v.Float == math.Trunc(v.Float) && math.Abs(v.Float) < 1e15:
		return algebra.Const(batch.IntOf(batch.Int, int64(v.Float)))
	}
	return e
}

// withoutImplied drops the conversions of e's arguments, if binding would put them all back.
func withoutImplied(e *algebra.Expr) *algebra.Expr {
	bare := e.MapArgs(unconverted)
	var again *algebra.Expr
	var err error
	switch {
	case e.Op == algebra.OpCase:
		again, err = algebra.NewCase(bare.Args, e.Zone)
	case e.Op == algebra.OpCoalesce:
		again, err = algebra.NewCall(algebra.FunctionNamed("coalesce"), bare.Args, e.Zone)
	case e.Op == algebra.OpCall && e.User == nil:
		again, err = algebra.NewCall(algebra.FunctionNamed(e.Name), bare.Args, e.Zone)
	}
	if err != nil || again == nil || !again.Equal(e) {
		return e
	}
	return bare
}

// call writes a call of an aggregate or an OVER function.
func (p *printer) call(f *flow, c algebra.Call) string {
	args, time := c.Args, algebra.EventTime()
	if c.Function.ByTime() {
		args, time = args[:1], args[1]
	}
	bare := algebra.MapExprs(args, unconverted)
	if again, err := algebra.NewAggregate(c.Function, slices.Clone(bare), c.Distinct, time, ""); err == nil && slices.EqualFunc(again.Args, c.Args, (*algebra.Expr).Equal) {
		args = bare
	}
	text := p.list(f, args)
	switch {
	case c.Distinct:
		text = "DISTINCT " + text
	case c.IgnoreNulls:
		text += " IGNORE NULLS"
	case len(args) == 0 && c.Function.Kind == algebra.AggregateKind:
		text = "*"
	}
	return c.Function.Name + "(" + text + ")"
}
