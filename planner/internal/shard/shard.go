// Package shard splits a keyed section of a bound plan into copies that each take some of the
// keys, and puts their rows together again in the order that the whole section gave them.
package shard

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// Split returns the split form of the section that ends in n, or n itself if it has none.
func Split(n *algebra.Node, nodes []string) *algebra.Node {
	var split *algebra.Node
	if _, reports := n.Op.(*algebra.Report); reports {
		split = splitAggregate(n, nodes)
	} else if !n.Relation {
		split = splitRowOperator(n, nodes)
	}
	// Later operators run without end only if they still know which columns follow time.
	if split == nil || !slices.Equal(split.Rising, n.Rising) || split.Ordered != n.Ordered {
		return n
	}
	return split
}

// splitRowOperator is for the operators that give rows in the order of those that caused them.
func splitRowOperator(n *algebra.Node, nodes []string) *algebra.Node {
	var keys []*algebra.Expr
	switch op := n.Op.(type) {
	case *algebra.Apply:
		keys = op.Keys
	case *algebra.Over:
		keys = op.PartitionBy
	case *algebra.Previous:
		keys = op.Keys
	case *algebra.Distinct:
		keys = op.Keys
	}
	if keys = slices.DeleteFunc(slices.Clone(keys), unfit); len(keys) == 0 || !n.Ordered || !algebra.Portable(n) {
		return nil
	}
	numbered := algebra.New(&algebra.Number{}, n.Input())
	return byNumber(copies(n.Name(), numbered, keys, nodes, func(in *algebra.Node) *algebra.Node { return carrying(n, in) }))
}

// unfit reports whether a key cannot be computed ahead of the filters that may guard it, or would tell no rows apart.
func unfit(key *algebra.Expr) bool {
	return key == nil || !key.Varies() || key.MayFail() || key.ReadsTime()
}

// copies builds a section once for each node, over that node's share of the rows. The marks keep the
// input in one place, and each filter apart from its copy, so that it can run where the rows are.
func copies(name string, rows *algebra.Node, keys []*algebra.Expr, nodes []string, build func(in *algebra.Node) *algebra.Node) []*algebra.Node {
	shared, all := algebra.New(&algebra.Mark{}, rows), make([]*algebra.Node, len(nodes))
	for i, node := range nodes {
		share := algebra.New(&algebra.Mark{}, algebra.Filtered(shared, inShare(keys, i, len(nodes))))
		all[i] = algebra.New(&algebra.Mark{Hint: algebra.Hint{Operator: name, Node: node}}, build(share))
	}
	return all
}

// inShare is true of the keys that go to one of so many copies.
func inShare(keys []*algebra.Expr, share, of int) *algebra.Expr {
	constant := func(n int) *algebra.Expr { return algebra.Const(batch.IntOf(batch.Int, int64(n))) }
	call := func(name string, result batch.Type, args ...*algebra.Expr) *algebra.Expr {
		return &algebra.Expr{Op: algebra.OpCall, Type: result, Name: name, Args: args}
	}
	var hash *algebra.Expr
	for _, key := range keys {
		own := &algebra.Expr{Op: algebra.OpCoalesce, Type: batch.Int, Args: []*algebra.Expr{call("stable_hash", batch.Int, key), constant(0)}}
		if hash != nil {
			// Without the second hash, two keys that are equal would cancel.
			own = call("xor", batch.Int, call("stable_hash", batch.Int, hash), own)
		}
		hash = own
	}
	return call("=", batch.Bool, call("%", batch.Int, hash, constant(of)), constant(share))
}
