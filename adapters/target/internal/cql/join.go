package cql

import (
	"cmp"

	"github.com/moteql/moteql/adapters/target/internal/foreign"
	"github.com/moteql/moteql/internal/algebra"
)

func (s *script) join(n *algebra.Node, j *algebra.Join) *block {
	if j.Kind != algebra.InnerJoin && j.Kind != algebra.LeftJoin {
		s.Refuse("subqueries in expressions")
		return &block{columns: algebra.Columns(n.Schema)}
	}
	outer := j.Kind == algebra.LeftJoin
	var left, right *block
	switch j.Method {
	case algebra.AsOfJoin:
		left = s.window(n.Inputs[0], &algebra.Window{Kind: algebra.NowWindow})
		latest := &algebra.Window{Kind: algebra.RowsWindow, Size: algebra.Extent{Count: 1, Unit: algebra.Rows}, PartitionBy: j.RightKeys}
		right = s.window(n.Inputs[1], latest)
	case algebra.WindowJoin:
		left, right = s.rows(n.Inputs[0]), s.rows(n.Inputs[1])
		if left.grouped || right.grouped || right.joined || outer && !right.computesNothing() {
			s.Refuse("a view of a window's contents")
		}
		if left.reportsAll = n.Periodic; outer {
			left.outer = append(left.outer, j.Deferred)
		}
	default:
		left = s.rowsIf(n.Inputs[0], func(b *block) bool { return !b.grouped && !b.distinct && (n.Relation || !b.windowed) })
		right = s.rowsIf(n.Inputs[1], (*block).bare)
		if n.Inputs[1].Timed {
			s.Refuse("an end of input, which a join with all of a stream waits for,")
		}
	}
	left.columns, left.joined = append(left.columns, right.columns...), true
	on := right.where
	if test := foreign.On(n, j); test != nil {
		s.ScreenExpr(test)
		on = append(on, s.inline(left, test)...)
	}
	word := "JOIN"
	if outer {
		word = "LEFT JOIN"
	}
	left.from += "\n  " + word + " " + right.from + " ON " + cmp.Or(sql(algebra.And(on...)), "TRUE")
	return left
}
