package bind

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/suggest"
	"github.com/moteql/moteql/sql/internal/syntax"
)

func (b *block) bindJoin(from *syntax.From) *source {
	j, first := from.Join, len(b.columns)
	s := &source{span: from.Span, left: b.bindFrom(j.Left), outer: j.Kind != syntax.InnerJoin}
	middle := len(b.columns)
	s.right = b.bindFrom(j.Right)
	b.within(first, func() { s.on = b.forbid(b.perRow(b.condition(j.On), "ON"), "ON", boundSlot) })
	left, right := b.columns[first:middle], b.columns[middle:]
	shared := j.Using
	for _, c := range left {
		if j.Natural && !c.merged && len(matching(right, "", c.name)) > 0 {
			shared = append(shared, syntax.Name{Text: c.name, Span: from.Span})
		}
	}
	if j.Natural && len(shared) == 0 {
		b.fail(from.Span, "the two sides of this NATURAL JOIN have no column name in common").WithHint("use JOIN … ON")
	}
	b.refuseRepeats(shared)
	for _, name := range shared {
		s.on = algebra.And(s.on, b.merge(name, left, right, j.Kind == syntax.RightJoin))
	}
	if s.outer && (s.right.array != nil || s.left.array != nil && j.Kind == syntax.RightJoin) {
		b.fail(s.right.span, "UNNEST cannot be in an outer join").WithHint("join it with a comma")
	}
	if j.Kind == syntax.RightJoin {
		s.left, s.right = s.right, s.left
	}
	b.noteJoin(s)
	return s
}

func (b *block) noteJoin(s *source) {
	b.hasOuterJoin = b.hasOuterJoin || s.outer
	b.keepsTableRows = b.keepsTableRows || s.outer && !s.left.timed() && s.right.timed()
}

// merge makes one column of the two that USING names, and returns the test that they are equal.
func (b *block) merge(name syntax.Name, left, right []column, keepRight bool) *algebra.Expr {
	var pair []*column
	for i, side := range [][]column{left, right} {
		found := matching(side, "", name.Text)
		if len(found) == 0 {
			var names []string
			for _, c := range side {
				names = append(names, c.name)
			}
			b.fail(name.Span, "the join's %s side has no column %s", [...]string{"left", "right"}[i], name.Text).WithHint(suggest.Hint(name.Text, names))
			return nil
		} else if len(found) > 1 {
			b.ambiguous(name.Span, found)
		}
		pair = append(pair, found[0])
	}
	equal, err := algebra.NewCall(algebra.FunctionNamed("="), []*algebra.Expr{pair[0].expr, pair[1].expr}, b.zone)
	if err != nil {
		b.failWith(name.Span, err)
	}
	if keepRight {
		// The column keeps the left one's place under *.
		*pair[0], *pair[1] = *pair[1], *pair[0]
	}
	pair[1].merged = true
	return equal
}

func (b *block) openJoin(s *source) *frame {
	left := b.open(s.left)
	if s.right.array != nil {
		left.addUnnest(s.right)
		left.filter(s.on)
		return left
	}
	right, op := b.open(s.right), &algebra.Join{}
	switch {
	case !right.node.Timed:
	case !left.node.Timed && !s.outer:
		left, right = right, left
	default:
		op.Method = algebra.WindowJoin
		left.asRelation()
		right.asRelation()
		left.reportsAll = left.node.Periodic || right.node.Periodic
		// An aggregate over sliding windows sees a row without a partner for as long as it has none.
		op.Deferred = s.outer && !b.compared && (!b.windowed() || !b.grouped() || left.reportsAll)
	}
	if s.outer {
		left.prepare(s.on)
		right.prepare(s.on)
	}
	for index, e := range right.at {
		left.at[index] = e.Shift(len(left.node.Schema))
	}
	if s.outer {
		before := left.node
		if op.Kind, op.Cond = algebra.LeftJoin, left.lower(s.on); left.node != before {
			b.fail(s.span, "a subquery in the ON of an outer join can read only one of its sides")
		}
	}
	if left.add(op, right.node); !s.outer {
		left.filter(s.on)
	}
	if op.Method == algebra.WindowJoin && !b.windowed() {
		left.add(&algebra.Report{Mode: algebra.ReportNew})
	}
	return left
}

// asRelation gives rows without a window one that they never leave.
func (f *frame) asRelation() {
	switch {
	case f.node.Relation:
	case f.node.Timed:
		f.node = algebra.New(&algebra.Window{Kind: algebra.UnboundedWindow, Observed: f.compared, Implied: true}, algebra.InTimeOrder(f.node))
	default:
		f.add(&algebra.Window{Kind: algebra.WholeWindow})
	}
}

// checkJoinedWindows refuses windows that do not fire together.
func (b *block) checkJoinedWindows() {
	if b.streams < 2 && !b.keepsTableRows {
		return
	}
	for _, s := range b.windows {
		if s.window.Scoped() {
			b.fail(s.windowSpan, "this window fires for one key at a time, so only a table can be joined to it").
				WithHint("put it in a subquery, and give that a window such as [NOW] or [PARTITION BY k ROWS 1]")
		}
	}
	i := slices.IndexFunc(b.windows, func(s *source) bool { return s.window.Kind == algebra.PeriodicWindow })
	if i < 0 {
		return
	}
	leader := b.windows[i]
	hint := "give each stream " + b.spelling(leader.windowSpan) + ", or aggregate one in a subquery and join that with [ROWS 1]"
	for _, s := range b.windows {
		if !s.window.FiresWith(leader.window) {
			b.fail(s.windowSpan, "SLIDE and TUMBLING windows must be equal on both sides of a join").WithHint(hint)
		}
	}
	if len(b.windows) < b.streams {
		b.fail(leader.windowSpan, "SLIDE and TUMBLING windows must be equal on both sides of a join, and one stream has no window").WithHint(hint)
	}
}
