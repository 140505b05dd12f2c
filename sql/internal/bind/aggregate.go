package bind

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// A call is an aggregate for the Aggregate operator to compute.
type call struct {
	algebra.Call
	ref *algebra.Expr
}

// A measure is an aggregate as the user wrote it: a formula of calls, and what FILL fills.
type measure struct {
	function     *algebra.Function
	formula, ref *algebra.Expr
}

// newCall binds the arguments of an aggregate or OVER function, and makes them
// NULL on the rows that FILTER leaves out.
func (b *block) newCall(f *algebra.Function, e *syntax.Expr, time *algebra.Expr) (algebra.Call, bool) {
	list := e.Args
	if f.IsCount() && len(list) == 1 && list[0].Kind == syntax.Star && list[0].Qualifier.Text == "" {
		list = nil
	}
	args := algebra.MapExprs(b.exprs(list), b.folded)
	c, err := algebra.NewAggregate(f, args, e.Distinct, time, b.zone)
	quoted := b.quotedColumn(e)
	switch {
	case err != nil && quoted != "":
		b.failWith(e.Args[0].Span, err).WithHint(quoted)
	case err != nil && f.ByTime() && len(args) == 2:
		b.failWith(e.Span, err).WithHint("it goes by event time; to go by a column, use arg_min(x, by) or arg_max(x, by)")
	case quoted != "":
		b.Warn(quoted)
	}
	if b.checked(nil, err, e, args); b.err != nil {
		return c, false
	}
	if filter := b.condition(e.Filter); filter != nil {
		if len(c.Args) == 0 {
			c.Args = append(c.Args, integer(1))
		}
		c.Args[0] = b.when(filter, c.Args[0])
	}
	c.IgnoreNulls = e.IgnoreNulls
	return c, b.err == nil
}

func (b *block) measure(f *algebra.Function, e *syntax.Expr) *algebra.Expr {
	clause := b.clause
	b.clause = overRows
	c, ok := b.newCall(f, e, b.time)
	if b.clause = clause; !ok {
		return null()
	}
	for _, arg := range c.Args {
		b.perRow(arg, "an aggregate")
	}
	if len(c.Args) > 0 && b.readsOuter(c.Args[0]) && !b.readsRows(c.Args[0]) {
		b.fail(e.Span, "this aggregate reads only the outer query's columns").WithHint("compute it in the outer query")
	}
	var formula *algebra.Expr
	if f.LooksBack() {
		formula = b.sensorFormula(f, c.Args[0], e.Span)
	} else {
		formula = b.computed(c, b.spelling(e.Span), e.Span)
	}
	if b.filling.widens(f, formula.Type) {
		formula = b.coerce(formula, batch.Double, e.Span)
	}
	i, isNew := b.measureList.Add(formula)
	if isNew {
		s := &slot{kind: measureSlot, name: "the aggregate " + f.Name, needs: []*algebra.Expr{formula}}
		s.provide = func(f *frame) *algebra.Expr { return f.lower(formula) }
		b.measures = append(b.measures, measure{f, formula, b.newSlot(s, formula.Type, e.Span)})
	}
	return b.placed(b.measures[i].ref, e.Span)
}

// computed returns the slot of a call, which equal calls share.
func (b *block) computed(c algebra.Call, name string, at syntax.Span) *algebra.Expr {
	asWritten := &algebra.Expr{Op: algebra.OpCall, Name: c.Function.Name, Value: batch.BoolOf(c.Distinct), Args: c.Args}
	if c.Function == algebra.Area {
		asWritten.Name = "" // its name is free for a function from Go
	}
	if i, isNew := b.callList.Add(asWritten); !isNew {
		return b.calls[i].ref
	}
	c.Field.Name = name
	b.calls = append(b.calls, call{c, b.newSlot(&slot{kind: callSlot, name: name}, c.Field.Type, at)})
	return b.calls[len(b.calls)-1].ref
}

// bindKeys binds GROUP BY. A window's bounds are the same for all of a firing, so they are no keys.
func (b *block) bindKeys(s *syntax.Select) {
	var keys []*algebra.Expr
	for _, e := range s.GroupBy {
		if it := b.itemAt(e, "GROUP BY"); it != nil {
			keys = append(keys, it.Expr)
		} else {
			keys = append(keys, b.value(e))
		}
	}
	for _, it := range b.items {
		if s.GroupByAll && b.findOwn(it.Expr, measureSlot, overSlot) == nil && it.Expr.Varies() {
			keys = append(keys, it.Expr)
		}
	}
	for _, key := range keys {
		b.addKey(key, "GROUP BY")
	}
}

func (b *block) addKey(key *algebra.Expr, clause string) {
	key, b.hasGroups = b.perRow(key, clause), true
	if b.readsRows(key) || !b.readsBounds(key) {
		b.groupBy(key)
	}
}

func (b *block) groupBy(key *algebra.Expr) {
	if _, isNew := b.keyList.Add(key); isNew {
		b.keys = append(b.keys, key)
	}
}

func (b *block) grouped() bool { return b.hasGroups || len(b.measures) > 0 || b.having != nil }

// group applies the block's GROUP BY and aggregates, after the conditions that
// compare rows with their window's bounds.
func (f *frame) group(conditions []*algebra.Expr) {
	inputs := slices.Concat(conditions, f.keys)
	for _, c := range f.calls {
		inputs = append(inputs, c.Args...)
	}
	i := slices.IndexFunc(inputs, f.readsBounds)
	if i < 0 {
		f.aggregate(f.keys, f.calls)
		return
	}
	if !f.node.Periodic || f.compared || f.looksBack() {
		bound := f.findOwn(inputs[i], boundSlot)
		f.fail(f.places[bound], "%s is not known before grouping in this query", f.slots[bound.Index].name).
			WithHint("use it outside the aggregates, as in window_end - max(ts); " +
				"plain aggregates over a SLIDE or TUMBLING time window can also use it inside")
		return
	}
	// Each row is repeated for each window that holds it, and then knows its bounds.
	f.node = algebra.Projected(f.node, append(algebra.NamedColumns(f.node.Schema), algebra.Named{Name: "time", Expr: algebra.EventTime()}))
	f.at[f.time.Index] = f.column(-1)
	f.reportByDefault()
	f.filter(conditions...)
	w := *f.windows[0].window
	w.Kind = algebra.LatestWindow
	f.add(&w)
	f.aggregate(f.keys, f.calls)
}

// aggregate groups the frame's rows. Afterwards only the keys and the calls can be read.
func (f *frame) aggregate(keys []*algebra.Expr, calls []call) {
	if f.looksBack() && !f.node.Relation {
		f.node = algebra.InTimeOrder(f.node)
	}
	op, at := &algebra.Aggregate{Keys: f.named(keys)}, map[int]*algebra.Expr{}
	for i, c := range calls {
		c.Args = f.lowerAll(c.Args)
		op.Calls, at[c.ref.Index] = append(op.Calls, c.Call), algebra.Column(len(keys)+i, c.Field.Type)
	}
	if !f.node.Relation {
		f.add(&algebra.Window{Kind: algebra.WholeWindow})
		f.reportsAll = true
	}
	if f.compared {
		op.Emit = algebra.EmitChanges
	} else if f.reportsAll {
		op.Emit = algebra.EmitAll
	}
	f.add(op)
	f.at, f.groupedBy = at, algebra.ListOf(keys)
}
