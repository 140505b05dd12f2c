package shard

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// carrying applies n's operator to rows that have more columns after those of its own first input.
// It gives n's columns, and then those.
func carrying(n, in *algebra.Node) *algebra.Node {
	width, extra := len(n.Input().Schema), len(in.Schema)-len(n.Input().Schema)
	if p, ok := n.Op.(*algebra.Project); ok {
		return algebra.Projected(in, slices.Concat(p.Columns, algebra.NamedColumns(in.Schema)[width:]))
	}
	op := algebra.WithExprs(n.Op, func(e *algebra.Expr) *algebra.Expr {
		return e.Renumber(func(i int) int {
			if i >= width { // in a join's other input
				return i + extra
			}
			return i
		})
	})
	out := algebra.New(op, append([]*algebra.Node{in}, n.Inputs[1:]...)...)
	if extra == 0 || len(out.Schema) == len(in.Schema) {
		return out
	}
	all := algebra.NamedColumns(out.Schema)
	return algebra.Projected(out, slices.Concat(all[:width], all[width+extra:], all[width:width+extra]))
}

// byNumber unites copies whose last column numbers the row that caused each of theirs, and drops it.
func byNumber(copies []*algebra.Node) *algebra.Node {
	last := len(copies[0].Schema) - 1
	all := algebra.New(&algebra.Union{Tie: algebra.Column(last, batch.Int)}, copies...)
	return algebra.Projected(all, algebra.NamedColumns(all.Schema[:last]))
}

// byColumns unites copies of a report, and orders the rows of each instant as a firing
// orders its groups. The copies have the report's columns first, and it gives only those.
func byColumns(copies []*algebra.Node, report *algebra.Node, order []int) *algebra.Node {
	all, columns := algebra.New(&algebra.Union{}, copies...), algebra.NamedColumns(report.Schema)
	if !report.Timed {
		var keys []algebra.SortKey
		for _, c := range order {
			keys = append(keys, algebra.SortKey{Expr: algebra.Column(c, all.Schema[c].Type)})
		}
		return algebra.Projected(algebra.New(&algebra.Sort{Keys: keys}, all), columns)
	}
	instant := algebra.New(&algebra.Window{Kind: algebra.NowWindow, Closing: report.Input().Closes}, all)
	sorted := algebra.New(&algebra.Report{Mode: algebra.RStream, OrderBy: order}, instant)
	// This window_end equals the copies', and is known to follow time.
	columns[len(columns)-1].Expr = algebra.Column(len(sorted.Schema)-1, batch.Timestamp)
	return algebra.Projected(sorted, columns)
}
