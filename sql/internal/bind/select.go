package bind

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// clauseKind says what the expression being bound is computed over, which settles names that mean two things.
type clauseKind uint8

const (
	overRows   clauseKind = iota // FROM, WHERE and the arguments of aggregates
	overItems                    // the select list and GROUP BY
	overGroups                   // HAVING, QUALIFY and ORDER BY
)

// A block is one SELECT. Its expressions are over slots.
type block struct {
	*binder
	outer  *block
	clause clauseKind
	// compared says that ISTREAM, DSTREAM or RSTREAM looks at the block as a changing relation.
	compared bool

	from             *source
	columns          []column
	columnNames      nameIndex
	hidden           int // how many columns stand before those in sight
	windows          []*source
	inputs, streams  int // of FROM's items
	hasOuterJoin     bool
	keepsTableRows   bool // a table is the kept side of an outer join with a stream
	start, end, time *algebra.Expr

	items                  []item
	itemNames              nameIndex
	distinct               bool
	where, having, qualify *algebra.Expr
	order                  []algebra.SortKey

	aggregates bool // the text shows that it is grouped, before that has been bound
	hasGroups  bool
	keys       []*algebra.Expr
	measures   []measure
	calls      []call
	// These have the place of each of the keys, measures and calls.
	keyList, measureList, callList algebra.ExprList

	series     []series
	filling    *filling
	overs      []overCall
	apart      []*algebra.Expr          // the outer slots for whose values the block runs all at once
	needsTime  []syntax.Span            // the OVER clauses that are ordered by event time
	subqueries map[string]*algebra.Expr // by their text
	unnested   *algebra.Expr
	widenings  int
}

func (b *binder) newBlock(outer *block) *block {
	k := &block{binder: b, outer: outer, subqueries: map[string]*algebra.Expr{}}
	k.start = k.newSlot(&slot{kind: boundSlot, name: algebra.WindowStart}, batch.Timestamp, syntax.Span{})
	k.end = k.newSlot(&slot{kind: boundSlot, name: algebra.WindowEnd}, batch.Timestamp, syntax.Span{})
	k.time = k.newSlot(&slot{name: "the event time"}, batch.Timestamp, syntax.Span{})
	return k
}

func (b *block) windowed() bool { return len(b.windows) > 0 || b.compared }

func (b *block) bindSelect(s *syntax.Select) {
	b.from, b.distinct = &source{node: noColumns()}, s.Distinct
	if s.From != nil {
		b.from = b.bindFrom(s.From)
	}
	b.aggregates = len(s.GroupBy) > 0 || s.GroupByAll || s.Having != nil ||
		slices.ContainsFunc(s.Items, func(it syntax.Item) bool { return b.callsAggregate(it.Expr) })
	if s.Fill != nil {
		b.bindFill(s.Fill)
	}
	b.clause = overItems
	b.selectItems(s.Items)
	b.bindKeys(s)
	b.clause = overRows
	b.where = b.perRow(b.condition(s.Where), "WHERE")
	b.clause = overGroups
	b.having = b.forbid(b.condition(s.Having), "HAVING", overSlot, unnestSlot)
	b.qualify = b.forbid(b.condition(s.Qualify), "QUALIFY", unnestSlot)
	switch {
	case s.Qualify != nil && len(b.overs) == 0:
		b.fail(s.Qualify.Span, "QUALIFY tests functions with OVER, and the query has none").WithHint("use WHERE or HAVING")
	case s.Fill != nil && !b.grouped():
		b.fail(s.Fill.Span, "FILL fills aggregates, and the query has none").WithHint("select one, as in avg(temp) or last(temp)")
	}
	b.keySessions()
	b.checkJoinedWindows()
}

// itemAt returns the item that a number in GROUP BY or ORDER BY stands for, or nil for other expressions.
func (b *block) itemAt(e *syntax.Expr, clause string) *item {
	switch {
	case e.Kind != syntax.Literal || b.err != nil:
		return nil
	case e.Value.Type != batch.Int:
		b.fail(e.Span, "a constant in %s has no effect", clause).WithHint("a column's name takes double quotes or none")
		return nil
	case e.Value.Int < 1 || e.Value.Int > int64(len(b.items)):
		b.fail(e.Span, "%s %d is not in the select list, which has the positions 1 to %d", clause, e.Value.Int, len(b.items))
		return nil
	}
	return &b.items[e.Value.Int-1]
}

func (b *block) bindOrder(q *syntax.Query) {
	b.clause = overGroups
	var outputs nameIndex
	if len(q.OrderBy) > 0 {
		names := b.outputNames()
		outputs.cover(len(names), func(i int) string { return names[i] })
	}
	for _, o := range q.OrderBy {
		var keys []*algebra.Expr
		if q.OrderByAll {
			keys = b.itemExprs()
		} else {
			keys = append(keys, b.sortKey(o.Expr, &outputs))
		}
		for _, key := range keys {
			b.order = append(b.order, algebra.SortKey{Expr: key, Descending: o.Descending, NullsFirst: o.NullsFirst})
		}
	}
}

// sortKey takes a bare name for a column of the result before one of FROM.
func (b *block) sortKey(e *syntax.Expr, outputs *nameIndex) *algebra.Expr {
	if it := b.itemAt(e, "ORDER BY"); it != nil {
		return it.Expr
	}
	if e.Kind == syntax.ColumnRef && e.Qualifier.Text == "" {
		if it := b.aliasNamed(e.Name.Text); it != nil {
			return it.Expr
		}
		if i := outputs.first(e.Name.Text); i >= 0 {
			return b.items[i].Expr
		}
	}
	return b.value(e)
}

func (b *block) itemExprs() []*algebra.Expr {
	out := make([]*algebra.Expr, len(b.items))
	for i, it := range b.items {
		out[i] = it.Expr
	}
	return out
}

// openGroups builds the block up to its report: FROM, WHERE and the aggregates.
// It returns the conditions that are still to be tested.
func (b *block) openGroups() (f *frame, remaining []*algebra.Expr) {
	f = b.openFrom()
	early, late := split(b.where.Conjuncts(), b.readsBounds)
	f.filter(early...)
	if b.grouped() {
		var mixed []*algebra.Expr
		late, mixed = split(late, b.readsRows)
		f.group(mixed)
	}
	return f, append(late, b.having.Conjuncts()...)
}

// finishRows takes reported rows up to the select list.
func (f *frame) finishRows(conditions []*algebra.Expr) {
	if f.filling != nil {
		f.fill()
	}
	f.filter(conditions...)
	// One that repeats rows comes last, so that the others see each row once.
	for _, repeats := range []bool{false, true} {
		for _, o := range f.overs {
			if o.repeats() == repeats {
				f.lower(o.ref)
			}
		}
	}
	f.filter(f.qualify)
}

// lowerSelect builds the block with the default report.
func (b *block) lowerSelect() table {
	if b.err != nil {
		return standIn()
	}
	f, conditions := b.openGroups()
	exprs, keys := b.withSortKeys()
	distinct := b.distinct
	if distinct && len(exprs) == len(b.items) && f.node.Timed && f.node.Relation && b.separable(slices.Concat(conditions, exprs)) {
		// Grouping takes each row once, however many windows hold it.
		var early []*algebra.Expr
		early, conditions = split(conditions, b.readsBounds)
		f.filter(early...)
		varying, _ := split(exprs, b.readsBounds)
		f.aggregate(varying, nil)
		distinct = false
	}
	f.reportByDefault()
	f.finishRows(conditions)
	t := f.project(exprs)
	shown := f.node.Schema[:len(b.items)]
	if distinct && b.windowed() {
		f.add(&algebra.Distinct{Keys: append(algebra.Columns(shown), algebra.EventTime()), Within: 1})
	} else if distinct {
		f.add(&algebra.Distinct{Keys: algebra.Columns(shown)})
	}
	if len(keys) > 0 {
		f.add(&algebra.Sort{Keys: keys})
	}
	t.node = algebra.Projected(f.node, algebra.NamedColumns(shown))
	return t
}

// withSortKeys returns the select list, then what only ORDER BY needs, and the keys as columns of that.
func (b *block) withSortKeys() (_ []*algebra.Expr, keys []algebra.SortKey) {
	if len(b.order) == 0 {
		return b.itemExprs(), nil
	}
	computed := algebra.ListOf(b.itemExprs())
	for _, key := range b.order {
		i, _ := computed.Add(key.Expr)
		key.Expr = algebra.Column(i, key.Expr.Type)
		keys = append(keys, key)
	}
	return computed.Exprs, keys
}

// project computes the select list, and any further expressions after it.
func (f *frame) project(exprs []*algebra.Expr) table {
	var columns []algebra.Named
	t := table{windowed: f.windowed()}
	for i, name := range f.outputNames() {
		columns, t.why = append(columns, algebra.Named{Name: name, Expr: f.lower(exprs[i])}), append(t.why, f.whyText(exprs[i]))
	}
	columns = append(columns, f.named(exprs[len(columns):])...)
	f.node = algebra.Projected(f.node, columns)
	t.node = f.node
	return t
}

// separable reports whether each expression can be computed either before the report or from the window's bounds alone.
func (b *block) separable(exprs []*algebra.Expr) bool {
	return len(b.overs) == 0 && b.filling == nil && !slices.ContainsFunc(exprs, b.mixesBounds)
}
