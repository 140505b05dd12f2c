package bind

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// A relation is a query as ISTREAM, DSTREAM and RSTREAM see it.
type relation struct {
	// node's first columns tell rows apart. The rest are GROUP BY's keys, which order them.
	node     *algebra.Node
	compared int
	order    []int
	shrinks  bool // rows may leave it
	// items are over the compared columns, and over the bounds as startColumn and endColumn.
	items []algebra.Named
}

const (
	startColumn = -2
	endColumn   = -1
)

var reportModes = map[syntax.Report]algebra.ReportMode{
	syntax.IStream: algebra.IStream, syntax.DStream: algebra.DStream, syntax.RStream: algebra.RStream,
}

func (b *binder) report(q *syntax.Query, outer *block) table {
	r := b.relation(q, outer)
	if b.err != nil {
		return standIn()
	}
	if q.Report == syntax.DStream && !r.shrinks {
		b.Warn("this DSTREAM has no window that a row could leave, so it gives nothing; a window inside a view or subquery does not count")
	}
	node := algebra.New(&algebra.Report{Mode: reportModes[q.Report], Compared: r.compared, OrderBy: r.order}, r.node)
	for i, it := range r.items {
		r.items[i].Expr = it.Expr.Renumber(func(c int) int { return (c + len(node.Schema)) % len(node.Schema) })
	}
	t := tableOf(algebra.Projected(node, r.items))
	t.windowed = true
	return t
}

// relation binds the body of q, without its report and its other clauses.
func (b *binder) relation(q *syntax.Query, outer *block) relation {
	if q.Select != nil {
		k := b.newBlock(outer)
		k.compared = true
		before := b.spent.items
		if k.bindSelect(q.Select); k.streams == 0 {
			b.refuseTableReport(q.Span)
		}
		if b.err != nil {
			return relation{}
		}
		return k.lowerRelation(b.spent.items-before, q.Span)
	}
	var arms []relation
	for _, arm := range q.Union {
		arms = append(arms, b.arm(arm, outer))
	}
	if len(arms) == 0 {
		b.refuseTableReport(q.Span)
	}
	if b.err != nil {
		return relation{}
	}
	r := arms[0]
	if len(arms) > 1 {
		r = b.uniteRelations(arms, q.Union)
	}
	if q.Distinct && b.err == nil {
		r.dropRepeats()
	}
	return r
}

func (b *binder) refuseTableReport(at syntax.Span) {
	b.fail(at, "ISTREAM, DSTREAM and RSTREAM need a query that changes with time, and this one reads no stream").
		WithHint("read a stream, or leave the operator out")
}

func (b *binder) arm(q *syntax.Query, outer *block) relation {
	if q.Report == syntax.DefaultReport && q.OrderBy == nil && q.Limit == nil && q.Offset == nil {
		defer b.define(q.With, outer)()
		return b.relation(q, outer)
	}
	if q.Report == syntax.DefaultReport {
		b.fail(q.Span, "ORDER BY and LIMIT apply to the whole result, so they cannot stand inside ISTREAM, DSTREAM or RSTREAM").
			WithHint("put them outside; for the top N of each instant use QUALIFY row_number() OVER (ORDER BY …) <= N")
	}
	t := b.query(q, outer, nil)
	node := algebra.New(&algebra.Window{Kind: algebra.UnboundedWindow, Observed: true, Implied: true}, algebra.InTimeOrder(t.node))
	return relation{node: node, compared: len(node.Schema), items: algebra.NamedColumns(node.Schema)}
}

func (b *binder) uniteRelations(arms []relation, written []*syntax.Query) relation {
	first := arms[0]
	alike := func(x, y algebra.Named) bool {
		return x.Expr.Equal(y.Expr) || x.Expr.Op == algebra.OpColumn && y.Expr.Op == algebra.OpColumn && x.Expr.Index == y.Expr.Index
	}
	var nodes []*algebra.Node
	for i, arm := range arms {
		if len(arm.items) != len(first.items) {
			b.fail(written[i].Span, "the queries of a UNION must have the same number of columns, and these have %d and %d", len(first.items), len(arm.items))
		} else if !slices.EqualFunc(arm.items, first.items, alike) {
			b.fail(written[i].Span, "the queries of this UNION must use window_start and window_end alike").WithHint("select them in the same places")
		}
		nodes = append(nodes, algebra.Projected(arm.node, algebra.NamedColumns(arm.node.Schema[:arm.compared])))
	}
	r := relation{node: b.unite(nodes, spansOf(written)), compared: first.compared, items: first.items}
	r.shrinks = slices.ContainsFunc(arms, func(arm relation) bool { return arm.shrinks })
	for i, it := range r.items {
		if it.Expr.Op == algebra.OpColumn && it.Expr.Index >= 0 {
			r.items[i].Expr = algebra.Column(it.Expr.Index, r.node.Schema[it.Expr.Index].Type)
		}
	}
	return r
}

func (r *relation) dropRepeats() {
	r.node = algebra.New(&algebra.Aggregate{Keys: algebra.NamedColumns(r.node.Schema[:r.compared]), Emit: algebra.EmitChanges}, r.node)
	r.order = count(0, r.compared)
}

func count(from, to int) (out []int) {
	for i := from; i < to; i++ {
		out = append(out, i)
	}
	return out
}

// lowerRelation builds the block as a changing relation. It reads so many items of FROM.
func (b *block) lowerRelation(items int, at syntax.Span) relation {
	var standing *algebra.Window // set where the relation is made of what the block reports by default
	switch {
	case b.filling != nil || len(b.windows) > 0 && b.windows[0].window.Scoped():
		standing = b.latestWindow()
	case len(b.windows) == 0 && b.inputs == 1 && !b.grouped() && len(b.overs) > 0 && !b.readsBounds(b.where) && !b.readsBounds(b.qualify) &&
		!slices.ContainsFunc(b.overs, func(o overCall) bool { return !b.looksOnlyBack(o) || b.readsBounds(o.ref) }):
		standing = &algebra.Window{Kind: algebra.UnboundedWindow, Observed: true, Implied: true}
	}
	b.compared = standing == nil
	r, parts := b.separate()
	parts = append(parts, b.keys...)
	f, conditions := b.openGroups()
	project := func() {
		columns := f.named(parts)
		f.node = algebra.Projected(f.node, columns)
	}
	switch {
	case standing != nil:
		f.reportByDefault()
		f.finishRows(conditions)
		project()
		f.node = algebra.New(standing, algebra.InTimeOrder(f.node))
	case len(b.overs) == 0 && !slices.ContainsFunc(slices.Concat(conditions, parts), b.readsBounds):
		f.filter(conditions...)
		project()
	default:
		// The rest of the block needs the instant, so it runs on all rows at each one.
		b.spendItems(items, at)
		changing := f.node
		f.report(&algebra.Report{Mode: algebra.RStream, OrderBy: count(0, len(b.keys))})
		f.finishRows(conditions)
		project()
		f.node = b.snapshots(f.node, changing)
	}
	r.shrinks = len(b.windows) > 0 || b.grouped() || b.hasOuterJoin || len(b.overs) > 0 || len(conditions) > 0
	r.node, r.order = f.node, count(r.compared, len(parts))
	if b.distinct {
		r.dropRepeats()
	}
	return r
}

// latestWindow holds the rows of one firing of the block's window, and has the same bounds.
func (b *block) latestWindow() *algebra.Window {
	latest := &algebra.Window{Kind: algebra.LatestWindow, Observed: true}
	if len(b.windows) == 0 {
		return latest
	}
	switch w := b.windows[0].window; {
	case w.Kind == algebra.SessionWindow:
		latest.Closing = true
	case w.Kind == algebra.PeriodicWindow || w.Kind == algebra.RangeWindow && b.streams == 1:
		latest.Size, latest.Slide, latest.Zone = w.Size, w.Slide, w.Zone
	}
	return latest
}

// snapshots makes a relation of rows that are given in full at each instant at which another changes.
func (b *block) snapshots(rows, changing *algebra.Node) *algebra.Node {
	// An instant with no rows must empty the relation, so each instant gets one row that does not count.
	instants := algebra.New(&algebra.Report{Mode: algebra.RStream}, algebra.New(&algebra.Aggregate{Emit: algebra.EmitChanges}, changing))
	columns, blanks := algebra.NamedColumns(rows.Schema), algebra.NamedColumns(rows.Schema)
	for i, f := range rows.Schema {
		blanks[i].Expr = algebra.Const(batch.NullOf(f.Type))
	}
	all := algebra.New(&algebra.Union{},
		algebra.Projected(rows, append(columns, algebra.Named{Name: "counts", Expr: boolean(true)})),
		algebra.Projected(instants, append(blanks, algebra.Named{Name: "counts", Expr: boolean(false)})))
	latest := algebra.Filtered(algebra.New(b.latestWindow(), all), algebra.Column(len(columns), batch.Bool))
	return algebra.Projected(latest, columns)
}

// separate parts the select list into what is compared, and how the items are made of that and the window's bounds.
func (b *block) separate() (r relation, parts []*algebra.Expr) {
	// A session's start is the time of one of its rows, and so counts as they do.
	startCounts := len(b.windows) > 0 && b.windows[0].window.Kind == algebra.SessionWindow
	isBound := func(x *algebra.Expr) bool { return x.Equal(b.end) || x.Equal(b.start) && !startCounts }
	for i, name := range b.outputNames() {
		whole := b.items[i].Expr
		r.items = append(r.items, algebra.Named{Name: name, Expr: whole.Replace(func(x *algebra.Expr) *algebra.Expr {
			switch {
			case x.Equal(b.end):
				return algebra.Column(endColumn, x.Type)
			case isBound(x):
				return algebra.Column(startColumn, x.Type)
			case x.Any(isBound) || x != whole && !x.Varies():
				return nil
			}
			parts = append(parts, x)
			return algebra.Column(len(parts)-1, x.Type)
		})})
	}
	r.compared = len(parts)
	return r, parts
}
