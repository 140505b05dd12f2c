package shard

import (
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// Nodes is the Spread of a bound plan over the nodes with these names.
type Nodes []string

// The marks keep the input in one place, and each filter apart from its copy, so that it can run where the rows are.
func (nodes Nodes) copies(name string, rows *algebra.Node, keys []*algebra.Expr, build func(*algebra.Node) *algebra.Node) []*algebra.Node {
	shared, all := algebra.New(&algebra.Mark{}, rows), make([]*algebra.Node, len(nodes))
	for i, node := range nodes {
		share := algebra.New(&algebra.Mark{}, algebra.Filtered(shared, equals(shareOf(keys, len(nodes)), i)))
		all[i] = algebra.New(&algebra.Mark{Hint: algebra.Hint{Operator: name, Node: node}}, build(share))
	}
	return all
}

// shareOf says which of so many copies has some keys, and says the same in every release.
func shareOf(keys []*algebra.Expr, copies int) *algebra.Expr {
	var hash *algebra.Expr
	for _, key := range keys {
		own := &algebra.Expr{Op: algebra.OpCoalesce, Type: batch.Int, Args: []*algebra.Expr{call("stable_hash", batch.Int, key), constant(0)}}
		if hash != nil {
			// Without the second hash, two keys that are equal would cancel.
			own = call("xor", batch.Int, call("stable_hash", batch.Int, hash), own)
		}
		hash = own
	}
	return call("%", batch.Int, hash, constant(copies))
}

func equals(e *algebra.Expr, n int) *algebra.Expr { return call("=", batch.Bool, e, constant(n)) }

func constant(n int) *algebra.Expr { return algebra.Const(batch.IntOf(batch.Int, int64(n))) }

func call(name string, result batch.Type, args ...*algebra.Expr) *algebra.Expr {
	return &algebra.Expr{Op: algebra.OpCall, Type: result, Name: name, Args: args}
}

func (Nodes) byNumber(copies []*algebra.Node) *algebra.Node {
	return algebra.New(&algebra.Union{Tie: lastColumn(copies[0])}, copies...)
}

func lastColumn(n *algebra.Node) *algebra.Expr { return algebra.Column(len(n.Schema)-1, batch.Int) }

func (Nodes) byColumns(copies []*algebra.Node, report *algebra.Node, order []int) *algebra.Node {
	all, columns := algebra.New(&algebra.Union{}, copies...), algebra.NamedColumns(report.Schema)
	instant := algebra.New(&algebra.Window{Kind: algebra.NowWindow, Closing: report.Input().Closes}, all)
	sorted := algebra.New(&algebra.Report{Mode: algebra.RStream, OrderBy: order}, instant)
	// This window_end equals the copies', and is known to follow time.
	columns[len(columns)-1].Expr = algebra.Column(len(sorted.Schema)-1, batch.Timestamp)
	return algebra.Projected(sorted, columns)
}
