package shard

import (
	"github.com/moteql/moteql/internal/algebra"
)

// Cores is the Spread over so many cores, of a plan that no more rules will see.
type Cores int

// Each row's share is worked out once, for all copies.
func (cores Cores) copies(_ string, rows *algebra.Node, keys []*algebra.Expr, build func(*algebra.Node) *algebra.Node) []*algebra.Node {
	shared, all := algebra.New(&algebra.Share{Keys: keys, Of: int(cores)}, rows), make([]*algebra.Node, cores)
	for i := range all {
		share := algebra.Filtered(shared, equals(lastColumn(shared), i))
		all[i] = build(algebra.Projected(share, algebra.NamedColumns(rows.Schema)))
	}
	return all
}

func (Cores) byNumber(copies []*algebra.Node) *algebra.Node {
	return inPairs(&algebra.Collate{By: []int{len(copies[0].Schema) - 1}}, copies)
}

func (Cores) byColumns(copies []*algebra.Node, report *algebra.Node, order []int) *algebra.Node {
	return algebra.Projected(inPairs(&algebra.Collate{By: order}, copies), algebra.NamedColumns(report.Schema))
}

// inPairs makes a tree, whose branches run side by side.
func inPairs(op algebra.Operator, copies []*algebra.Node) *algebra.Node {
	if half := len(copies) / 2; half > 0 {
		return algebra.New(op, inPairs(op, copies[:half]), inPairs(op, copies[half:]))
	}
	return copies[0]
}
