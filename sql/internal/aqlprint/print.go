// Package aqlprint writes a bound plan as an AQL statement. It knows what the
// binder makes of each AQL operator, and looks for those shapes. It does not prove
// that it found the right ones: for that, bind its text again and compare the plans.
package aqlprint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/sql/internal/cql"
)

// Print returns a statement that defines sink as the plan, which is not optimised.
func Print(plan *algebra.Node, sink string) (string, error) {
	p := &printer{above: map[*algebra.Node][]algebra.Named{}}
	f := p.flow(plan)
	if p.err == nil {
		p.complete(f)
	}
	if p.err != nil {
		return "", p.err
	}
	if len(f.operators) == 0 {
		f.add("Map", quote("*"))
	}
	return f.String() + "\n: " + cql.QuoteName(sink) + ";", nil
}

// A printer keeps its first failure. After one, flows are nil.
type printer struct {
	// above has, for an Aggregate, the select list and the conditions that read its columns.
	above map[*algebra.Node][]algebra.Named
	err   error
}

func (p *printer) fail(what, hint string) *flow {
	if hint != "" {
		hint = "\nhint: " + hint
	}
	p.err = cmp.Or(p.err, fmt.Errorf("AQL cannot express %s%s", what, hint))
	return nil
}

func (p *printer) refuse(n *algebra.Node, hint string) *flow {
	return p.fail("the operator "+n.String(), hint)
}

const readWithSQL = "leave it out, and apply it in a SELECT that reads the AQL statement's sink"

func (p *printer) flow(n *algebra.Node) *flow {
	if p.err != nil {
		return nil
	}
	if f := p.whole(n); p.err != nil {
		return nil
	} else if f != nil {
		return f
	}
	if hint, refused := inexpressible(n); refused {
		return p.refuse(n, hint)
	}
	f := p.flow(n.Input())
	if f == nil {
		return nil
	}
	switch op := n.Op.(type) {
	case *algebra.Filter:
		p.filter(f, op.Cond)
	case *algebra.Project:
		p.project(f, op.Columns)
	case *algebra.Window:
		p.window(f, n, op)
	case *algebra.Aggregate:
		p.aggregate(f, n, op)
	case *algebra.Report:
		p.report(f, n)
	case *algebra.Join:
		p.join(f, n, op)
	case *algebra.Over:
		p.over(f, op)
	case *algebra.Apply:
		p.kernelOver(f, op)
	case *algebra.Unnest:
		p.compute(f, op.Array.Name, func() string { return "unnest(" + p.sql(f, op.Array.Expr) + ")" })
		p.settle(f)
	case *algebra.Number:
		f.addMissing(n, rowNumbers)
	case *algebra.Previous:
		f.addMissing(n, "the operator "+n.String())
	}
	if p.err != nil {
		return nil
	}
	return f
}

// whole prints the shapes that are more than an operator on a flow, or returns nil.
func (p *printer) whole(n *algebra.Node) *flow {
	switch op := n.Op.(type) {
	case *algebra.Scan:
		return p.stream(n, op.Source)
	case *algebra.Union:
		return p.union(n, op)
	case *algebra.Project:
		for _, shape := range []func(*algebra.Node) *flow{p.transform, p.merge, p.resample, p.kernel, p.summary} {
			if f := shape(n); f != nil || p.err != nil {
				return f
			}
		}
		p.noteAbove(n, op)
	}
	return nil
}

// inexpressible picks the operators that AQL neither has nor implies.
func inexpressible(n *algebra.Node) (hint string, refused bool) {
	switch op := n.Op.(type) {
	case *algebra.Aggregate:
		return "it is the DISTINCT of a query with GROUP BY; " + readWithSQL, op.Calls == nil && isGrouped(n.Input())
	case *algebra.Filter, *algebra.Project, *algebra.Over, *algebra.Apply, *algebra.Unnest,
		*algebra.Number, *algebra.Previous, *algebra.Reorder:
		return "", false
	case *algebra.Sort:
		if _, filled := n.Input().Op.(*algebra.Fill); filled {
			return "", false // it is the Fill that is refused
		}
		implied := op.Keys[0].Expr.Op == algebra.OpEventTime || n.Input().Ordered
		return "AQL gives rows in time order; " + readWithSQL, !implied || !n.Ordered || len(op.Keys) > 1
	case *algebra.Distinct:
		if op.Within > 1 && op.Keys[0].ReadsTime() {
			return "only a pipeline's Sense has an interval; in AQL, Resample makes readings even", true
		}
		return "an Aggregate with group-by gives each key once", !isUnique(n)
	case *algebra.Window:
		if op.Kind == algebra.LatestWindow {
			return "in AQL, window_start and window_end are known only after an Aggregate", true
		}
		return "AQL's windows are by time, by rows or by value", op.Kind == algebra.SessionWindow
	case *algebra.Report:
		return readWithSQL, op.Mode >= algebra.IStream
	case *algebra.Join:
		return "write the subquery as a join", op.Kind > algebra.LeftJoin
	case *algebra.Values:
		return "AQL reads named streams and tables; make one with CREATE TABLE … AS", true
	case *algebra.Limit:
		return readWithSQL, true
	}
	return "", true
}

// isGrouped reports whether the rows of a relation are groups.
func isGrouped(n *algebra.Node) bool {
	for ; n.Relation; n = n.Input() {
		switch n.Op.(type) {
		case *algebra.Aggregate:
			return true
		case *algebra.Window:
			return false
		}
	}
	return false
}

// isUnique reports whether a Distinct is the option unique of the stream under it.
func isUnique(distinct *algebra.Node) bool {
	for n := distinct.Input(); ; n = n.Input() {
		switch op := n.Op.(type) {
		case *algebra.Sort, *algebra.Reorder:
		case *algebra.Scan:
			return op.Source.Options.Has("unique")
		default:
			return false
		}
	}
}

func (p *printer) stream(n *algebra.Node, source *algebra.Source) *flow {
	name := cql.QuoteName(source.Name)
	switch {
	case source.Options.Has("path") && (strings.Contains(source.Name, ".") || source.Name == "-"):
		path := "'" + strings.ReplaceAll(source.Name, "'", "''") + "'"
		return p.fail("a Scan of the file "+path+", which has no name", "name it with CREATE STREAM name WITH (path = "+path+"), and read that")
	case strings.EqualFold(name, "TIME"):
		name = `"` + name + `"`
	}
	f := &flow{sources: []string{name}, node: source.Options.Get("node_column")}
	f.gives(n.Schema.Names())
	return f
}

func (p *printer) filter(f *flow, cond *algebra.Expr) {
	if f.joining != nil && !f.joining.outer {
		f.joining.conditions = append(f.joining.conditions, cond)
		return
	}
	if f.joining != nil && f.joining.relation {
		f.joining.later = append(f.joining.later, cond)
		return
	}
	p.close(f)
	if slices.ContainsFunc(f.terms, term.computed) {
		p.settle(f)
	}
	// The binder makes a Filter of each conjunct.
	if last := len(f.operators) - 1; last >= 0 && f.tested != nil {
		f.operators, cond = f.operators[:last], algebra.And(f.tested, cond)
	}
	f.add("Filter", quote(p.sql(f, cond)))
	f.tested = cond
}

// project leaves the Map unwritten, since the next one may take it in.
func (p *printer) project(f *flow, columns []algebra.Named) {
	p.close(f)
	uses := make([]int, len(f.terms))
	inlines := !slices.ContainsFunc(columns, func(c algebra.Named) bool {
		return c.Expr.Any(func(x *algebra.Expr) bool {
			if x.Op != algebra.OpColumn || !f.terms[x.Index].computed() {
				return false
			}
			uses[x.Index]++
			return uses[x.Index] > 1 || x != c.Expr && !f.terms[x.Index].call
		})
	})
	if !inlines {
		p.settle(f)
	}
	terms := make([]term, len(columns))
	for i, c := range columns {
		if terms[i] = f.termOf(c.Expr); terms[i] == (term{}) {
			terms[i].text = p.sql(f, c.Expr)
		}
		terms[i].name = c.Name
	}
	f.terms, f.formulas, f.tested = terms, nil, nil
}
