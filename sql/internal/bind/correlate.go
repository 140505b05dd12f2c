package bind

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql/internal/syntax"
)

const correlationHint = "a subquery with no window or UNION can use the outer query's columns anywhere but in its FROM; " +
	"for the latest row of another stream, write a [NOW] JOIN b [PARTITION BY k ROWS 1]"

// A correlation is what ties a subquery's rows to a row of the query around it.
type correlation struct {
	conditions []*algebra.Expr // over the outer query's slots, and exported
	exported   []*algebra.Expr // the slots of the columns after the select list's
	// empty is set for an aggregate without GROUP BY: its value over no rows. The
	// last exported column is then never NULL.
	empty      *algebra.Expr
	mayBeEmpty bool // such an aggregate has HAVING

	// forDomain, unless nil, builds the subquery for a table of all the values that the slots of domain take.
	forDomain func(*algebra.Node) *algebra.Node
	domain    []*algebra.Expr
}

// outerSlots lists the slots of the blocks around b that some expressions read.
func (b *block) outerSlots(exprs ...*algebra.Expr) (refs []*algebra.Expr) {
	var visit func(*algebra.Expr) bool
	visit = func(x *algebra.Expr) bool {
		if x.Op != algebra.OpColumn {
			return false
		}
		switch s := b.slots[x.Index]; {
		case s.owner == b:
			for _, need := range s.needs {
				need.Any(visit)
			}
		case s.kind != exportedSlot && !slices.ContainsFunc(refs, x.Equal):
			refs = append(refs, x)
		}
		return false
	}
	for _, e := range exprs {
		e.Any(visit)
	}
	return refs
}

// correlate builds a subquery that may read the outer query, and says in link how to join it.
func (b *block) correlate(link *correlation, limit algebra.Limit) table {
	others := slices.Concat(b.itemExprs(), b.keys, algebra.SortExprs(b.order), []*algebra.Expr{b.having, b.qualify})
	for _, c := range b.calls {
		others = append(others, c.Args...)
	}
	local, tied := split(b.where.Conjuncts(), b.readsOuter)
	domain := b.outerSlots(slices.Concat(tied, others)...)
	if len(domain) == 0 {
		return limited(b.lowerSelect(), limit)
	}
	lone := b.grouped() && !b.hasGroups
	if lone {
		if link.mayBeEmpty = b.having != nil || limit.Count == 0 || limit.Offset > 0; link.mayBeEmpty {
			kept := algebra.And(b.having, boolean(limit.Count != 0 && limit.Offset == 0))
			b.items[0].Expr, b.having = b.when(kept, b.items[0].Expr), nil
		}
		link.empty, limit = b.overNoRows(b.items[0].Expr), noLimit
	}
	plain := len(b.outerSlots(others...)) == 0 && len(b.overs) == 0 && limit == noLimit
	if plain && (!b.grouped() || !slices.ContainsFunc(tied, func(c *algebra.Expr) bool { return b.readsRows(c) && !b.tiesKey(c) })) {
		b.where = algebra.And(local...)
		b.pullUp(tied, link)
	} else {
		b.joinDomain(domain, limit, link)
	}
	if lone {
		b.export(boolean(true), link)
	}
	if link.forDomain == nil {
		return b.lowerSelect()
	}
	shape := &algebra.Values{}
	for _, it := range b.items {
		shape.Schema = append(shape.Schema, batch.Field{Name: it.Name, Type: it.Expr.Type})
	}
	return tableOf(algebra.New(shape))
}

// export adds e to the select list, and returns the slot by which the outer query reads it.
func (b *block) export(e *algebra.Expr, link *correlation) *algebra.Expr {
	if b.grouped() && e.Varies() {
		b.groupBy(e)
	}
	b.items = append(b.items, item{Named: algebra.Named{Name: "key", Expr: e}})
	link.exported = append(link.exported, b.newSlot(&slot{kind: exportedSlot}, e.Type, syntax.Span{}))
	return link.exported[len(link.exported)-1]
}

// pullUp leaves some conditions of WHERE for the join to test.
func (b *block) pullUp(tied []*algebra.Expr, link *correlation) {
	for _, c := range tied {
		link.conditions = append(link.conditions, c.Replace(func(x *algebra.Expr) *algebra.Expr {
			if !x.Varies() || b.readsOuter(x) {
				return nil
			}
			return b.export(x, link)
		}))
	}
}

// tiesKey reports whether c says that something of this block equals something of the outer one.
func (b *block) tiesKey(c *algebra.Expr) bool {
	if c.Op != algebra.OpCall || c.Name != "=" {
		return false
	}
	x, y := c.Args[0], c.Args[1]
	return !b.readsOuter(x) && !b.readsRows(y) || !b.readsOuter(y) && !b.readsRows(x)
}

// joinDomain runs the block for all values of the outer slots at once, by joining FROM with a table of them.
func (b *block) joinDomain(domain []*algebra.Expr, limit algebra.Limit, link *correlation) {
	first := len(b.items)
	for _, ref := range domain {
		link.conditions = append(link.conditions, b.op("not", b.op("is distinct from", ref, b.export(ref, link))))
	}
	values := &source{refs: domain}
	link.domain, b.apart, b.from = domain, domain, &source{left: b.from, right: values}
	link.forDomain = func(node *algebra.Node) *algebra.Node {
		values.node = node
		node = b.lowerSelect().node
		if limit == noLimit {
			return node
		}
		number := algebra.Call{Function: algebra.FunctionNamed("row_number"), Field: batch.Field{Name: "place", Type: batch.Int}}
		numbered := algebra.New(&algebra.Over{Call: number, PartitionBy: algebra.Columns(node.Schema)[first:]}, node)
		place := b.op("-", algebra.Column(len(node.Schema), batch.Int), integer(limit.Offset))
		wanted := []*algebra.Expr{b.op(">", place, integer(0))}
		if limit.Count >= 0 {
			wanted = append(wanted, b.op("<=", place, integer(limit.Count)))
		}
		return algebra.Projected(algebra.Filtered(numbered, wanted...), algebra.NamedColumns(node.Schema))
	}
}

// domain returns a table of the values that some slots take in the frame.
func (f *frame) domain(refs []*algebra.Expr, at syntax.Span) *algebra.Node {
	columns := f.named(refs)
	rows := f.node
	if f.spendItems(scans(rows, maxItems+1), at); rows.Relation {
		rows = algebra.New(&algebra.Report{Mode: algebra.ReportNew}, rows)
	}
	whole := algebra.New(&algebra.Window{Kind: algebra.WholeWindow}, rows)
	return algebra.New(&algebra.Report{Mode: algebra.ReportNew}, algebra.New(&algebra.Aggregate{Keys: columns, Emit: algebra.EmitAll}, whole))
}

// scans counts the sources that a plan reads, up to about most.
func scans(n *algebra.Node, most int) (count int) {
	for _, input := range n.Inputs {
		if count < most {
			count += scans(input, most-count)
		}
	}
	return max(count, 1)
}

// overNoRows returns the value of an expression of aggregates where there are no rows.
func (b *block) overNoRows(e *algebra.Expr) *algebra.Expr {
	return e.Replace(func(x *algebra.Expr) *algebra.Expr {
		if x.Op != algebra.OpColumn || b.slots[x.Index].owner != b {
			return nil
		}
		i := slices.IndexFunc(b.measures, func(m measure) bool { return m.ref.Equal(x) })
		if i >= 0 && b.measures[i].function.IsCount() {
			return integer(0)
		} else if s := b.slots[x.Index]; s.kind > measureSlot {
			b.fail(b.places[x], "%s cannot be used beside the aggregate of a correlated subquery", s.name).WithHint("move it to the outer query")
		}
		return algebra.Const(batch.NullOf(x.Type))
	})
}
