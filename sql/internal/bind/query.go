package bind

import (
	"errors"
	"slices"
	"strconv"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// A table is a bound query or source, with or without event times.
type table struct {
	node     *algebra.Node
	why      []string // for each column, as algebra.SourceColumn.Why
	windowed bool     // its own FROM has a window
	sink     *sink    // of a pipeline
}

func tableOf(node *algebra.Node) table {
	return table{node: node, why: make([]string, len(node.Schema))}
}

// standIn takes the place of a table that could not be bound.
func standIn() table { return tableOf(noColumns()) }

// A namedQuery is an entry of WITH.
type namedQuery struct {
	name  string
	table table
	items int // what each use costs
}

// query binds a query inside outer, which may be nil. If link is not nil, it may read outer's columns.
func (b *binder) query(q *syntax.Query, outer *block, link *correlation) table {
	defer b.define(q.With, outer)()
	k := b.newBlock(outer)
	var t table
	switch {
	case b.err != nil:
		return standIn()
	case q.Report != syntax.DefaultReport:
		t = b.report(q, outer)
	case q.Select != nil:
		k.bindSelect(q.Select)
		if k.bindOrder(q); link != nil && b.err == nil && !k.windowed() {
			return k.correlate(link, b.limit(q))
		}
		return limited(k.lowerSelect(), b.limit(q))
	case q.Values != nil:
		t = b.values(q.Values, nil)
	default:
		t = b.union(q, outer)
	}
	if len(q.OrderBy) > 0 && b.err == nil {
		windowed := t.windowed
		k.from = k.addSource(t, "", q.Span)
		k.selectStar(&syntax.Expr{Span: q.Span})
		k.bindOrder(q)
		t = k.lowerSelect()
		t.windowed = windowed
	}
	return limited(t, b.limit(q))
}

// define binds the entries of WITH, and returns the function that forgets them.
func (b *binder) define(entries []syntax.With, outer *block) (forget func()) {
	known, defined := len(b.with), map[string]bool{}
	for _, w := range entries {
		if defined[caseless(w.Name.Text)] {
			b.fail(w.Name.Span, "WITH defines %s twice", w.Name.Text)
		} else if len(b.with) == syntax.MaxWith {
			b.fail(w.Name.Span, "WITH defines more than the limit of %d queries", syntax.MaxWith)
		}
		if defined[caseless(w.Name.Text)] = true; b.err != nil {
			break
		}
		before := b.spent.items
		t := b.renamed(b.query(w.Query, outer, nil), w.Columns)
		b.with, b.spent.items = append(b.with, namedQuery{w.Name.Text, t, b.spent.items - before}), before
	}
	return func() { b.with = b.with[:known] }
}

var noLimit = algebra.Limit{Count: -1}

func (b *binder) limit(q *syntax.Query) algebra.Limit {
	count := func(e *syntax.Expr, what string, otherwise int64) int64 {
		if e == nil {
			return otherwise
		}
		v := b.newBlock(nil).constant(e, what, batch.Int)
		if v.Int < 0 {
			b.fail(e.Span, "%s must be zero or more", what)
		} else if !v.Valid {
			return otherwise
		}
		return v.Int
	}
	return algebra.Limit{Count: count(q.Limit, "LIMIT", -1), Offset: count(q.Offset, "OFFSET", 0)}
}

func limited(t table, limit algebra.Limit) table {
	if limit != noLimit {
		t.node = algebra.New(&limit, t.node)
	}
	return t
}

// values binds VALUES. With a schema, the cells are converted to its types.
func (b *binder) values(rows [][]*syntax.Expr, schema batch.Schema) table {
	k, op := b.newBlock(nil), &algebra.Values{Schema: schema}
	for _, row := range rows {
		cells := k.exprs(row)
		switch i := slices.IndexFunc(cells, (*algebra.Expr).Varies); {
		case i >= 0:
			b.fail(row[i].Span, "VALUES holds only constants").WithHint("use SELECT")
		case schema != nil && len(row) != len(schema):
			b.wrongWidth(syntax.Span{From: row[0].Span.From, To: row[len(row)-1].Span.To}, len(row), schema)
		case len(row) != len(rows[0]):
			b.fail(row[0].Span, "this row has %d values, and the first has %d", len(row), len(rows[0]))
		}
		if b.err != nil {
			return standIn()
		}
		for i, f := range schema {
			cells[i] = b.assign(cells[i], f, row[i].Span)
		}
		op.Rows = append(op.Rows, cells)
	}
	for c := 0; schema == nil && c < len(rows[0]); c++ {
		t := b.unifyColumn(op.Rows, c, func(row int) syntax.Span { return rows[row][c].Span })
		op.Schema = append(op.Schema, batch.Field{Name: "col" + strconv.Itoa(c), Type: t})
	}
	return tableOf(algebra.New(op))
}

// unifyColumn brings one column of some rows to one type.
func (b *binder) unifyColumn(rows [][]*algebra.Expr, c int, place func(row int) syntax.Span) batch.Type {
	cells := make([]*algebra.Expr, len(rows))
	for i, row := range rows {
		cells[i] = row[c]
	}
	cells, t, err := algebra.Unify(cells, b.zone)
	if err != nil {
		row := 0
		if fault, ok := errors.AsType[*algebra.TypeError](err); ok {
			row = max(fault.Arg, 0)
		}
		mistake := b.failWith(place(row), err)
		mistake.Message = "column " + strconv.Itoa(c+1) + ": " + mistake.Message
	}
	for i, cell := range cells {
		rows[i][c] = cell
	}
	return t
}

func (b *binder) union(q *syntax.Query, outer *block) table {
	var arms []*algebra.Node
	var t table
	for _, arm := range q.Union {
		bound := b.query(arm, outer, nil)
		if arms = append(arms, bound.node); len(arms) == 1 {
			t = bound
		}
		t.windowed = t.windowed || bound.windowed
	}
	if t.node = b.unite(arms, spansOf(q.Union)); q.Distinct {
		t.node = algebra.New(&algebra.Distinct{Keys: algebra.Columns(t.node.Schema)}, t.node)
	}
	return t
}

func spansOf(queries []*syntax.Query) (spans []syntax.Span) {
	for _, q := range queries {
		spans = append(spans, q.Span)
	}
	return spans
}

// unite gives the rows of all arms, under the first one's names.
func (b *binder) unite(arms []*algebra.Node, places []syntax.Span) *algebra.Node {
	first := arms[0].Schema
	var rows [][]*algebra.Expr
	for i, arm := range arms {
		if len(arm.Schema) != len(first) {
			b.fail(places[i], "the queries of a UNION must have the same number of columns, and these have %d and %d", len(first), len(arm.Schema))
		}
		rows = append(rows, algebra.Columns(arm.Schema))
	}
	if len(arms) == 1 || b.err != nil {
		return arms[0]
	}
	for c := range first {
		b.unifyColumn(rows, c, func(arm int) syntax.Span { return places[arm] })
	}
	inputs := make([]*algebra.Node, len(arms))
	for i, arm := range arms {
		columns := algebra.NamedColumns(first)
		for c := range columns {
			columns[c].Expr = rows[i][c]
		}
		inputs[i] = algebra.Projected(arm, columns)
	}
	return algebra.New(&algebra.Union{}, inputs...)
}
