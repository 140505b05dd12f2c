package shard

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
)

// A section is all from one window, through one aggregate, to their report.
type section struct {
	window, aggregate, report *algebra.Node
	// before has the operators between the window and the aggregate, and after those from there to the report, in the order that rows pass.
	before, after []*algebra.Node
}

// sectionOf returns nil for a report of any other shape, or of operators that cannot leave this process.
func sectionOf(report *algebra.Node) *section {
	s := &section{report: report}
	if s.after, s.aggregate = chain(report.Input()); !is[*algebra.Aggregate](s.aggregate) {
		return nil
	} else if s.before, s.window = chain(s.aggregate.Input()); !is[*algebra.Window](s.window) {
		return nil
	}
	all := slices.Concat(s.before, s.after, []*algebra.Node{s.window, s.aggregate})
	if slices.ContainsFunc(s.after, is[*algebra.Previous]) || slices.ContainsFunc(all, func(n *algebra.Node) bool { return !algebra.Portable(n) }) {
		return nil
	}
	return s
}

func is[T algebra.Operator](n *algebra.Node) bool {
	_, ok := n.Op.(T)
	return ok
}

// chain returns the operators on single rows that end in n, from the first on, and what they read.
func chain(n *algebra.Node) (operators []*algebra.Node, under *algebra.Node) {
	for ; n.RowByRow() || is[*algebra.Previous](n); n = n.Input() {
		operators = append(operators, n)
	}
	slices.Reverse(operators)
	return operators, n
}

// traced returns an expression on a chain's output as one on its input, or nil if it reads what the chain adds.
func traced(e *algebra.Expr, operators []*algebra.Node) *algebra.Expr {
	for _, n := range slices.Backward(operators) {
		if p, ok := n.Op.(*algebra.Project); ok {
			e = e.Inline(algebra.Exprs(p.Columns))
		} else if e.Reads(len(n.Input().Schema), len(n.Schema)) {
			return nil
		}
	}
	return e
}

func indexOf(exprs []*algebra.Expr, e *algebra.Expr) int {
	return slices.IndexFunc(exprs, func(other *algebra.Expr) bool { return other != nil && e != nil && other.Equal(e) })
}

func tracedAll(exprs []*algebra.Expr, operators []*algebra.Node) []*algebra.Expr {
	return algebra.MapExprs(exprs, func(e *algebra.Expr) *algebra.Expr { return traced(e, operators) })
}

func (s *section) windowOp() *algebra.Window       { return s.window.Op.(*algebra.Window) }
func (s *section) aggregateOp() *algebra.Aggregate { return s.aggregate.Op.(*algebra.Aggregate) }
func (s *section) reportOp() *algebra.Report       { return s.report.Op.(*algebra.Report) }

// groupKeys returns the aggregate's keys on the window's input. One that cannot be told there is nil.
func (s *section) groupKeys() []*algebra.Expr {
	return tracedAll(algebra.Exprs(s.aggregateOp().Keys), s.before)
}

// hashKeys returns the grouping keys by which every operator of the section keeps rows apart.
func (s *section) hashKeys() (keys []*algebra.Expr) {
	var others [][]*algebra.Expr
	if w := s.windowOp(); !w.ByTime() {
		others = append(others, w.PartitionBy)
	}
	for i, n := range s.before {
		if p, ok := n.Op.(*algebra.Previous); ok {
			others = append(others, tracedAll(p.Keys, s.before[:i]))
		}
	}
	// ISTREAM and DSTREAM let equal rows cancel, whatever their groups.
	r := s.reportOp()
	compared := tracedAll(algebra.Columns(s.report.Schema[:r.Compared]), s.after)
	for i, key := range s.groupKeys() {
		if unfit(key) || slices.ContainsFunc(others, func(other []*algebra.Expr) bool { return indexOf(other, key) < 0 }) {
			continue
		}
		if r.Mode != algebra.IStream && r.Mode != algebra.DStream || indexOf(compared, algebra.Column(i, key.Type)) >= 0 {
			keys = append(keys, key)
		}
	}
	return keys
}

// filterFirst moves the filters that may come before the window there, as no rule will carry them across the marks.
func (s *section) filterFirst() {
	for w := s.windowOp(); w.ByTime() && !w.Observed && len(s.before) > 0 && is[*algebra.Filter](s.before[0]); s.before = s.before[1:] {
		s.window = s.window.WithInput(s.before[0].WithInput(s.window.Input()))
	}
}

// over builds the section on other rows, which may have more columns. group is
// to make the aggregate, and whatever columns it adds come after the report's.
func (s *section) over(in *algebra.Node, group func(relation *algebra.Node) *algebra.Node) *algebra.Node {
	n := carrying(s.window, in)
	for _, next := range s.before {
		n = carrying(next, n)
	}
	n = group(n)
	for _, next := range s.after {
		n = carrying(next, n)
	}
	return carrying(s.report, n)
}
