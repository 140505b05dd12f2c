package aqlprint

import (
	"cmp"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/sql/internal/cql"
)

// A formula is an aggregate as users write it, over the columns of an Aggregate.
type formula struct {
	expr *algebra.Expr
	name string
	// function is integral or time_avg, which the binder spells out around a call of Area, or else empty.
	function string
	call     int // the column of its call, or of that of Area
}

// noteAbove lets an Aggregate under a select list see what is made of its columns.
func (p *printer) noteAbove(n *algebra.Node, op *algebra.Project) {
	read := slices.Clone(op.Columns)
	for {
		switch n = n.Input(); under := n.Op.(type) {
		case *algebra.Filter:
			read = append(read, algebra.Named{Expr: under.Cond})
		case *algebra.Report:
		case *algebra.Aggregate:
			p.above[n] = read
			return
		default:
			return
		}
	}
}

// sensorFormula recognises integral and time_avg.
func sensorFormula(e *algebra.Expr, op *algebra.Aggregate) (formula, bool) {
	area := func(x *algebra.Expr) (formula, bool) {
		if isCall(x, "+") && isCall(x.Args[0], "+") && x.Args[0].Args[0].Op == algebra.OpCase {
			x = x.Args[0].Args[1] // between what the readings at the window's edges add
		}
		call := x.Index - len(op.Keys)
		return formula{expr: e, function: "integral", call: x.Index},
			x.Op == algebra.OpColumn && call >= 0 && call < len(op.Calls) && op.Calls[call].Function == algebra.Area
	}
	if e.Op != algebra.OpCoalesce || !isCall(e.Args[0], "/") {
		return area(e)
	}
	mean, ok := area(e.Args[0].Args[0])
	mean.function = "time_avg"
	return mean, ok
}

// formulas lists the aggregates to write, in the order of their calls.
func (p *printer) formulas(n *algebra.Node, op *algebra.Aggregate) (all []formula) {
	add := func(found formula) {
		if !slices.ContainsFunc(all, func(known formula) bool { return known.expr.Equal(found.expr) }) {
			all = append(all, found)
		}
	}
	if !slices.ContainsFunc(op.Calls, func(c algebra.Call) bool { return c.Function == algebra.Area }) || p.above[n] == nil {
		for _, e := range algebra.Columns(n.Schema)[len(op.Keys):] {
			add(formula{expr: e, call: e.Index})
		}
		return all
	}
	for _, c := range p.above[n] {
		c.Expr.Replace(func(x *algebra.Expr) *algebra.Expr {
			if found, ok := sensorFormula(x, op); ok {
				add(found)
				return x
			} else if x.Op == algebra.OpColumn && x.Index >= len(op.Keys) && x.Index < len(n.Schema) {
				add(formula{expr: x, call: x.Index})
			}
			return nil
		})
	}
	slices.SortStableFunc(all, func(a, b formula) int { return a.call - b.call })
	return all
}

// increased returns x if a call is what the binder makes of increase(x), and otherwise nil.
func increased(c algebra.Call, rows *algebra.Node) *algebra.Expr {
	if len(c.Args) != 1 || c.Args[0].Op != algebra.OpCase {
		return nil
	}
	if w, ok := rows.Op.(*algebra.Window); ok && w.Kind == algebra.WholeWindow {
		rows = rows.Input()
	}
	previous := isPresent(c.Args[0].Args[0])
	for ; previous != nil && previous.Op == algebra.OpColumn; rows = rows.Input() {
		op, ok := rows.Op.(*algebra.Previous)
		if !ok {
			break
		} else if previous.Index == len(rows.Input().Schema) {
			return op.Value
		}
	}
	return nil
}

func (p *printer) aggregate(f *flow, n *algebra.Node, op *algebra.Aggregate) {
	if f.joining != nil && f.joining.relation {
		p.fail("the operator "+n.String()+" inside the windows of a Join, since AQL's Join ends them", "join in a subquery, and put the window on that")
		return
	}
	p.settle(f)
	var names []string
	if _, w := windowUnder(n); w.Kind != algebra.WholeWindow {
		names = []string{algebra.WindowStart, algebra.WindowEnd}
	}
	// A column gets the name that the select list has for it.
	name := func(e *algebra.Expr, otherwise string) string {
		if i := slices.IndexFunc(p.above[n], func(c algebra.Named) bool { return c.Expr.Equal(e) }); i >= 0 {
			otherwise = cmp.Or(p.above[n][i].Name, otherwise)
		}
		names = append(names, freeName(names, otherwise))
		return names[len(names)-1]
	}
	terms := make([]term, len(n.Schema))
	var keys, items []string
	for i, key := range op.Keys {
		t := f.termOf(key.Expr)
		t.text, t.name = p.sql(f, key.Expr), name(algebra.Column(i, key.Expr.Type), cmp.Or(t.column, "key"))
		keys, terms[i] = append(keys, t.item()), plain(t.name)
	}
	for i, c := range op.Calls {
		terms[len(keys)+i] = term{name: c.Field.Name, missing: "the operator " + n.String()}
	}
	var sensors []formula
	for _, m := range p.formulas(n, op) {
		c := op.Calls[m.call-len(keys)]
		function, arg := m.function, increased(c, n.Input())
		if function != "" {
			arg = unconverted(c.Args[0])
		} else if arg != nil {
			function = "increase"
		} else if c.Function == algebra.Area {
			p.refuse(n, "compute integral and time_avg in a subquery of their own")
		}
		var text string
		if function != "" {
			text = function + "(" + p.sql(f, arg) + ")"
		} else {
			text = p.call(f, c)
		}
		if m.name = name(m.expr, cmp.Or(function, c.Function.Name)); m.expr.Op == algebra.OpColumn {
			terms[m.call] = plain(m.name)
		} else {
			sensors = append(sensors, m)
		}
		if m.name != text {
			text += " AS " + cql.QuoteName(m.name)
		}
		items = append(items, text)
	}
	if len(items) == 0 {
		// AQL insists on an aggregate. No plan computes one that nothing reads.
		names = append(names, freeName(names, "n"))
		items = []string{"count(*) AS " + names[len(names)-1]}
	}
	f.add("Aggregate", quote(strings.Join(items, ", ")), named("group-by", strings.Join(keys, ", ")), f.takeWindow("window"))
	f.names, f.terms, f.formulas = names, terms, sensors
}
