package planner

import "github.com/moteql/moteql/internal/algebra"

// limitSorts lets a sort keep only the rows that a LIMIT will take.
//
//	Limit 10 ← Project ← Sort temp   →   Limit 10 ← Project ← Sort temp (top 10)
//
// It does not look through a filter, which may need any number of rows:
//
//	SELECT * FROM s QUALIFY temp > lag(temp) OVER () LIMIT 10
func limitSorts(plan *algebra.Node) *algebra.Node {
	return rewrite(plan, func(n *algebra.Node) *algebra.Node {
		if limit, ok := n.Op.(*algebra.Limit); ok && limit.Count >= 0 {
			return n.WithInput(keepingTop(n.Input(), max(1, algebra.AddTime(limit.Offset, limit.Count))))
		}
		return n
	})
}

func keepingTop(n *algebra.Node, rows int64) *algebra.Node {
	switch op := n.Op.(type) {
	case *algebra.Project:
		return n.WithInput(keepingTop(n.Input(), rows))
	case *algebra.Sort:
		return algebra.New(&algebra.Sort{Keys: op.Keys, Top: rows}, n.Input())
	}
	return n
}
