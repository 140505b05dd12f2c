// Package shard splits a keyed section of a bound plan into copies that each take some of the
// keys, and puts their rows together again in the order that the whole section gave them.
package shard

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
)

// A Spread says how rows get to the copies of a section, and how their results come together.
type Spread interface {
	// copies builds the section of some name several times, each over a share of the rows' keys.
	copies(name string, rows *algebra.Node, keys []*algebra.Expr, build func(in *algebra.Node) *algebra.Node) []*algebra.Node
	// byNumber unites copies whose last column numbers the row that caused each of theirs.
	byNumber(copies []*algebra.Node) *algebra.Node
	// byColumns unites copies of a stream's report, and orders the rows of each instant as a firing orders
	// its groups. The copies have the report's columns first, and it gives only those.
	byColumns(copies []*algebra.Node, report *algebra.Node, order []int) *algebra.Node
}

func inNumberOrder(over Spread, copies []*algebra.Node) *algebra.Node {
	all := over.byNumber(copies)
	return algebra.Projected(all, algebra.NamedColumns(all.Schema[:len(all.Schema)-1]))
}

func inColumnOrder(over Spread, copies []*algebra.Node, report *algebra.Node, order []int) *algebra.Node {
	if report.Timed {
		return over.byColumns(copies, report, order)
	}
	all := algebra.New(&algebra.Union{}, copies...)
	var keys []algebra.SortKey
	for _, c := range order {
		keys = append(keys, algebra.SortKey{Expr: algebra.Column(c, all.Schema[c].Type)})
	}
	return algebra.Projected(algebra.New(&algebra.Sort{Keys: keys}, all), algebra.NamedColumns(report.Schema))
}

// Split returns the split form of the section that ends in n, or n itself if it has none.
func Split(n *algebra.Node, over Spread) *algebra.Node {
	var split *algebra.Node
	if _, reports := n.Op.(*algebra.Report); reports {
		split = splitAggregate(n, over)
	} else if !n.Relation {
		split = splitRowOperator(n, over)
	}
	// Later operators run without end only if they still know which columns follow time.
	if split == nil || !slices.Equal(split.Rising, n.Rising) || split.Ordered != n.Ordered {
		return n
	}
	return split
}

// splitRowOperator is for the operators that give rows in the order of those that caused them.
func splitRowOperator(n *algebra.Node, over Spread) *algebra.Node {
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
	return inNumberOrder(over, over.copies(n.Name(), numbered, keys, func(in *algebra.Node) *algebra.Node { return carrying(n, in) }))
}

// unfit reports whether a key cannot be computed ahead of the filters that may guard it, or would tell no rows apart.
func unfit(key *algebra.Expr) bool {
	return key == nil || !key.Varies() || key.MayFail() || key.ReadsTime()
}
