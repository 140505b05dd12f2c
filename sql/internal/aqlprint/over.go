package aqlprint

import (
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

func (p *printer) over(f *flow, op *algebra.Over) {
	p.compute(f, op.Call.Field.Name, func() string {
		var order []string
		for _, key := range op.OrderBy {
			if key.Expr.Op == algebra.OpEventTime {
				continue // it is what no ORDER BY means
			}
			text := p.sql(f, key.Expr)
			if key.Descending {
				text += " DESC"
			}
			if key.NullsFirst {
				text += " NULLS FIRST"
			}
			order = append(order, text)
		}
		return p.call(f, op.Call) + p.overClause(f, op.PartitionBy, clause("ORDER BY ", strings.Join(order, ", ")), frame(op))
	})
}

// kernelOver writes a library operator that adds a column.
func (p *printer) kernelOver(f *flow, op *algebra.Apply) {
	name := strings.ToLower(op.Kernel.Name)
	p.settle(f)
	for _, c := range op.Kernel.Out[:len(op.Kernel.Out)-1] {
		f.terms = append(f.terms, term{name: c.Name, missing: "the column " + c.Name + " of " + name})
	}
	p.compute(f, name, func() string {
		args := []*algebra.Expr{unconverted(op.Value)}
		for _, v := range op.Params {
			args = append(args, unconverted(algebra.Const(v)))
		}
		for len(args) > 1 && !args[len(args)-1].Value.Valid {
			args = args[:len(args)-1]
		}
		return name + "(" + p.list(f, args) + ")" + p.overClause(f, op.Keys)
	})
}

func clause(keyword, text string) string {
	if text == "" {
		return ""
	}
	return keyword + text
}

func (p *printer) overClause(f *flow, keys []*algebra.Expr, rest ...string) string {
	parts := append([]string{clause("PARTITION BY ", p.list(f, keys))}, rest...)
	return " OVER (" + strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ") + ")"
}

// frame writes nothing for the one that goes without saying.
func frame(op *algebra.Over) string {
	var usual algebra.Frame
	if len(op.OrderBy) > 0 && op.Call.Function.TakesFrame() {
		usual = algebra.Frame{Range: true, End: batch.IntOf(batch.Int, 0)}
	}
	if op.Frame == usual {
		return ""
	}
	unit := "ROWS"
	if op.Frame.Range {
		unit = "RANGE"
	}
	return unit + " BETWEEN " + frameBound(op.Frame.Start, "PRECEDING") + " AND " + frameBound(op.Frame.End, "FOLLOWING")
}

func frameBound(offset algebra.FrameBound, outward string) string {
	side := " FOLLOWING"
	switch {
	case !offset.Valid:
		return "UNBOUNDED " + outward
	case offset == batch.IntOf(batch.Int, 0):
		return "CURRENT ROW"
	case offset.Int < 0 || offset.Float < 0:
		offset.Int, offset.Float, side = -offset.Int, -offset.Float, " PRECEDING"
	}
	return literal.SQL(offset) + side
}
