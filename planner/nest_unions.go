package planner

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
)

// maxMerged is how many streams one Union merges. It looks at all of them for each run of rows.
const maxMerged = 64

// nestUnions merges very many streams in levels, which keeps the order of their ties.
//
//	Union ← (s1, …, s128)   →   Union ← (Union ← (s1, …, s64), Union ← (s65, …, s128))
//
// Inputs that only follow one another are left as they are:
//
//	SELECT 1 UNION ALL SELECT 2 UNION ALL …
func nestUnions(plan *algebra.Node) *algebra.Node {
	return rewrite(plan, func(n *algebra.Node) *algebra.Node {
		if _, ok := n.Op.(*algebra.Union); !ok || !n.Ordered || n.Relation || len(n.Inputs) <= maxMerged {
			return n
		}
		var groups []*algebra.Node
		for inputs := range slices.Chunk(n.Inputs, maxMerged) {
			if len(inputs) == 1 {
				groups = append(groups, inputs[0])
			} else {
				groups = append(groups, algebra.New(n.Op, inputs...))
			}
		}
		return algebra.New(n.Op, groups...)
	})
}
