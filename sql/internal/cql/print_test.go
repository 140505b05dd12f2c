package cql

import (
	"fmt"
	"strings"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// printer writes a tree with its grouping made plain, and collects its places.
type printer struct{ spans []syntax.Span }

func join[T any](items []T, print func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = print(item)
	}
	return strings.Join(parts, ", ")
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func (p *printer) name(n syntax.Name) string {
	if n.Text != "" {
		p.spans = append(p.spans, n.Span)
	}
	return n.Text
}

func (p *printer) names(names []syntax.Name) string {
	return when(names != nil, "("+join(names, p.name)+")")
}

func printValue(v batch.Value) string {
	switch v.Type {
	case batch.Null:
		return "null"
	case batch.Bool:
		return fmt.Sprint(v.Int == 1)
	case batch.Int:
		return fmt.Sprint(v.Int)
	case batch.Double:
		return fmt.Sprintf("%gf", v.Float)
	case batch.Duration:
		return time.Duration(v.Int).String()
	case batch.Blob:
		return fmt.Sprintf("x'%X'", v.Bytes)
	}
	return "'" + v.Bytes + "'"
}

func (p *printer) expr(e *syntax.Expr) string {
	p.spans = append(p.spans, e.Span)
	qualifier, args := when(e.Qualifier.Text != "", p.name(e.Qualifier)+"."), join(e.Args, p.expr)
	switch e.Kind {
	case syntax.ColumnRef:
		return qualifier + p.name(e.Name)
	case syntax.Star:
		return qualifier + "*"
	case syntax.Literal:
		return printValue(e.Value)
	case syntax.Parameter:
		return fmt.Sprint("$", e.Index+1)
	case syntax.Cast:
		return when(e.Try, "try ") + e.Type.String() + "(" + args + ")"
	case syntax.Case:
		return "CASE(" + args + ")"
	case syntax.Subquery:
		return p.query(e.Query)
	case syntax.Exists:
		return "EXISTS" + p.query(e.Query)
	case syntax.InQuery:
		return args + " IN" + p.query(e.Query)
	}
	return p.name(e.Name) + "(" + when(e.Distinct, "distinct ") + args + ")" + when(e.IgnoreNulls, " ignore nulls") +
		p.clause("filter", e.Filter) + p.over(e.Over)
}

func (p *printer) clause(word string, e *syntax.Expr) string {
	if e == nil {
		return ""
	}
	return " " + word + " " + p.expr(e)
}

func (p *printer) keys(word string, keys []*syntax.Expr) string {
	return when(keys != nil, " "+word+" "+join(keys, p.expr))
}

func (p *printer) order(orderings []syntax.Ordering) string {
	return when(orderings != nil, " order "+join(orderings, func(o syntax.Ordering) string {
		key := "all"
		if o.Expr != nil {
			key = p.expr(o.Expr)
		}
		return key + when(o.Descending, " desc") + when(o.NullsFirst, " nulls first")
	}))
}

func (p *printer) over(o *syntax.Over) string {
	if o == nil {
		return ""
	}
	p.spans = append(p.spans, o.Span)
	text := p.keys("by", o.PartitionBy) + p.order(o.OrderBy)
	if f := o.Frame; f != nil {
		bound := func(b syntax.Bound) string {
			word := []string{"start", "back", "current", "ahead", "end"}[b.Kind]
			return when(b.Offset == nil, " "+word) + p.clause(word, b.Offset)
		}
		text += when(f.Range, " range") + when(!f.Range, " rows") + bound(f.Start) + bound(f.End)
	}
	return " over(" + strings.TrimSpace(text) + ")"
}

func (p *printer) query(q *syntax.Query) string {
	p.spans = append(p.spans, q.Span)
	text := when(q.With != nil, "with "+join(q.With, func(w syntax.With) string {
		return p.name(w.Name) + p.names(w.Columns) + p.query(w.Query)
	})+" ") + []string{"", "istream ", "dstream ", "rstream "}[q.Report]
	switch {
	case q.Select != nil:
		text += p.block(q.Select)
	case q.Union != nil:
		text += "union " + when(q.Distinct, "distinct ") + join(q.Union, p.query)
	default:
		text += "values " + join(q.Values, func(row []*syntax.Expr) string { return "(" + join(row, p.expr) + ")" })
	}
	return "{" + text + p.order(q.OrderBy) + when(q.OrderByAll, "!") + p.clause("limit", q.Limit) + p.clause("offset", q.Offset) + "}"
}

func (p *printer) block(s *syntax.Select) string {
	p.spans = append(p.spans, s.Span)
	text := when(s.Distinct, "distinct ") + join(s.Items, func(item syntax.Item) string {
		return p.expr(item.Expr) + when(item.Alias.Text != "", " as "+p.name(item.Alias))
	})
	if s.From != nil {
		text += " from " + p.from(s.From)
	}
	text += p.clause("where", s.Where) + p.keys("group", s.GroupBy) + when(s.GroupByAll, " group all")
	if f := s.Fill; f != nil {
		p.spans = append(p.spans, f.Span)
		text += " fill " + f.Method + p.clause("=", f.Value) + p.clause("gap", f.MaxGap)
	}
	return text + p.clause("having", s.Having) + p.clause("qualify", s.Qualify)
}

func (p *printer) from(f *syntax.From) string {
	p.spans = append(p.spans, f.Span)
	text := p.name(f.Name) + when(f.File.Text != "", "'"+p.name(f.File)+"'") + strings.TrimSpace(p.clause("unnest", f.Unnest))
	if f.Query != nil {
		text += p.query(f.Query)
	}
	if j := f.Join; j != nil {
		text += "(" + p.from(j.Left) + when(j.Natural, " natural") + []string{" join ", " left ", " right "}[j.Kind] + p.from(j.Right) +
			p.clause("on", j.On) + when(j.Using != nil, " using"+p.names(j.Using)) + ")"
	}
	return text + p.window(f.Window) + when(f.Alias.Text != "", " as "+p.name(f.Alias)) + p.names(f.Columns)
}

func (p *printer) window(w *syntax.Window) string {
	if w == nil {
		return ""
	}
	p.spans = append(p.spans, w.Span)
	extent := func(e algebra.Extent) string {
		if e.Unit == algebra.Nanoseconds {
			return when(e.Count != 0, " "+time.Duration(e.Count).String())
		}
		return fmt.Sprint(" ", e.Count, []string{"", " days", " weeks", " months", " rows"}[e.Unit])
	}
	return "[" + []string{"range", "now", "unbounded", "rows", "value", "session"}[w.Kind] + extent(w.Size) + extent(w.Slide) +
		p.clause("width", w.Width) + p.clause("on", w.On) + p.keys("by", w.PartitionBy) + "]"
}

func (p *printer) options(options []syntax.Option) string {
	return when(options != nil, " with "+join(options, func(o syntax.Option) string { return p.name(o.Name) + p.names(o.Values) }))
}

func (p *printer) statement(s syntax.Statement) string {
	switch s := s.(type) {
	case *syntax.Query:
		return p.query(s)
	case *syntax.Create:
		text := when(s.OrReplace, "replace ") + when(s.IfNotExists, "ensure ") + s.Kind + " " + p.name(s.Name)
		if s.As != nil {
			text += " " + p.query(s.As)
		}
		return text + when(s.Columns != nil, " ("+join(s.Columns, func(c syntax.ColumnDef) string {
			return p.name(c.Name) + " " + c.Type.String() + when(c.From != "", " '"+c.From+"'") +
				when(c.Position != 0, fmt.Sprint(" #", c.Position)) + p.clause("as", c.Computed)
		})+")") + p.options(s.Options)
	case *syntax.Drop:
		return "drop " + s.Kind + " " + p.name(s.Name) + when(s.IfExists, " if exists")
	case *syntax.Insert:
		return "insert " + p.name(s.Name) + p.names(s.Columns) + " " + p.query(s.Query)
	case *syntax.Copy:
		return "copy " + p.query(s.Query) + " " + p.name(s.Path) + p.options(s.Options)
	case *syntax.Set:
		return "set " + p.name(s.Name) + " " + p.name(s.Value)
	case *syntax.Describe:
		return "describe " + p.query(s.Query)
	case *syntax.Show:
		return "show " + s.What + when(s.Name.Text != "", " "+p.name(s.Name))
	case *syntax.Explain:
		return "explain " + when(s.Analyze, "analyze ") + p.query(s.Query)
	}
	return fmt.Sprintf("%T", s)
}
