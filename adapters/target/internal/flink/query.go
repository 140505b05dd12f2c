package flink

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// A query is the SQL of one job: filters, maps and unions, then at most one step with windows, then filters and maps.
// Its watermarks therefore come back by one way, and tell which results are complete.
type query struct {
	Views []view
	// Result is the last view. It has the columns of Output: the event time, those of the order, and the plan's.
	Result string
	Output table

	plan   *algebra.Node
	inputs []table
	order  []batch.Type // of the result
	pace   pace
	// lacking, unless "", is the first thing found that Flink cannot run. The rest then means nothing.
	lacking string

	prefix string
	source func(input int) relation
}

type table struct {
	Name    string
	Columns []column
}

type view struct {
	Name, Comment string
	Selects       []selection
}

type selection struct {
	Columns        []string
	From           string
	Where, GroupBy []string
}

// A stage is what a view's rows are, and so which of Flink's time columns they have.
type stage uint8

const (
	arriving stage = iota // no window has been applied; they have a rowtime
	joined                // pairs of SLIDE or TUMBLING windows, with Flink's window_start and window_end
	grouped               // groups of such windows, likewise
	paired                // pairs of RANGE or NOW windows
	reported
)

var stageColumns = map[stage][]string{arriving: {rowtime}, joined: {"window_start", "window_end"}, grouped: {"window_start", "window_end"}}

// A relation is the view of an operator's rows.
type relation struct {
	view    string
	stage   stage
	columns []column
	// order has the types of the columns that order the rows of an instant.
	order []batch.Type
	// window is yet to be applied. Filters and maps are done first, which makes no difference to a window of time.
	window *algebra.Window
}

// A term is an expression in SQL.
type term struct {
	sql string
	typ batch.Type
}

// translate writes a plan for the table named output, which may be "".
// source gives the view and the order of each input.
func translate(plan *algebra.Node, output string, source func(input int) relation) *query {
	q := &query{plan: plan, prefix: cmp.Or(output, "step"), source: source}
	r := q.relation(plan)
	if q.lacking != "" {
		return q
	}
	q.Output, q.order = r.table(output), r.order
	q.Result = q.define("Result", selection{Columns: r.list(eventTime, r.ordering(""), r.values(""))[:len(q.Output.Columns)], From: r.view})
	return q
}

func (q *query) lack(what string) relation {
	q.lacking = cmp.Or(q.lacking, what)
	return relation{}
}

// relation applies the rule of a node's operator.
func (q *query) relation(n *algebra.Node) relation {
	in := make([]relation, len(n.Inputs))
	for i, input := range n.Inputs {
		if in[i] = q.relation(input); q.lacking != "" {
			return relation{}
		}
	}
	switch op := n.Op.(type) {
	case *algebra.Receive:
		return q.receive(n, op)
	case *algebra.Filter:
		return q.derive(n, in[0], in[0].values(""), q.holds(op.Cond, in[0].scope("")))
	case *algebra.Project:
		return q.derive(n, in[0], q.exprs(algebra.Exprs(op.Columns), in[0].scope("")))
	case *algebra.Union:
		return q.union(n, op, in)
	case *algebra.Window:
		return q.window(n, op, in[0])
	case *algebra.Aggregate:
		return q.aggregate(n, op, in[0])
	case *algebra.Join:
		return q.join(n, op, in[0], in[1])
	case *algebra.Report:
		return q.report(n, op, in[0])
	case *algebra.Values:
		return q.lack("tables of constants")
	}
	return q.lack("the operator " + strings.ToLower(n.Name()))
}

func (q *query) define(what string, selects ...selection) (name string) {
	name = fmt.Sprint(q.prefix, "_", len(q.Views)+1)
	q.Views = append(q.Views, view{name, comment(what), selects})
	return name
}

func (q *query) receive(n *algebra.Node, op *algebra.Receive) relation {
	r := q.source(op.Input)
	r.columns = columnsOf(n.Schema)
	for len(q.inputs) <= op.Input {
		q.inputs = append(q.inputs, table{})
	}
	q.inputs[op.Input] = r.table(r.view)
	return r
}

// derive gives rows new columns or drops some, and leaves all else about them.
func (q *query) derive(n *algebra.Node, r relation, values []string, where ...string) relation {
	r.columns = columnsOf(n.Schema)
	r.view = q.define(n.String(), selection{Columns: r.list(eventTime, r.ordering(""), values), From: r.view, Where: where})
	return r
}

func (q *query) union(n *algebra.Node, op *algebra.Union, in []relation) relation {
	switch {
	case n.Relation:
		return q.lack("a union of windows")
	case !n.Ordered:
		return q.lack("a union of rows that are not in time order")
	case slices.ContainsFunc(in, func(r relation) bool { return r.stage != arriving }):
		return q.lack("a union after a window in one job")
	}
	q.pace.byTime = true
	out, selects := relation{columns: columnsOf(n.Schema)}, make([]selection, len(in))
	for i, r := range in {
		var order []term
		if op.Tie != nil {
			order = append(order, term{q.expr(op.Tie, r.scope("")), batch.Int})
		}
		order = append(order, term{cast(fmt.Sprint(i), batch.Int), batch.Int})
		for j, other := range in {
			for _, t := range other.ordering("") {
				if j != i {
					t.sql = cast("NULL", t.typ)
				}
				order = append(order, t)
			}
		}
		out.order, selects[i] = typesOf(order), selection{Columns: out.list(eventTime, order, r.values("")), From: r.view}
	}
	out.view = q.define(n.String(), selects...)
	return out
}

func typesOf(terms []term) (types []batch.Type) {
	for _, t := range terms {
		types = append(types, t.typ)
	}
	return types
}

// counted is the table of that name, whose one column of order counts its rows.
func counted(name string) relation { return relation{view: name, order: []batch.Type{batch.Int}} }

// table has r's columns, without Flink's own.
func (r relation) table(name string) table {
	columns := []column{{eventTime, batch.Timestamp}}
	for i, t := range r.order {
		columns = append(columns, column{orderName(i), t})
	}
	return table{name, append(columns, r.columns...)}
}

// values refers to the plan's columns. The qualifier is "" or ends in a dot.
func (r relation) values(qualifier string) (names []string) {
	for _, c := range r.columns {
		names = append(names, qualifier+quoted(c.Name))
	}
	return names
}

func (r relation) scope(qualifier string) scope {
	return scope{r.values(qualifier), qualifier + eventTime}
}

func (r relation) ordering(qualifier string) (order []term) {
	for i, t := range r.order {
		order = append(order, term{qualifier + orderName(i), t})
	}
	return order
}

// sequence is the whole of the rows' order.
func (r relation) sequence(qualifier string) []term {
	return append([]term{{qualifier + eventTime, batch.Timestamp}}, r.ordering(qualifier)...)
}

// list returns the select list that makes r's rows.
func (r relation) list(time string, order []term, values []string) (list []string) {
	add := func(sql, name string) {
		if sql != name {
			sql += " AS " + name
		}
		list = append(list, sql)
	}
	add(time, eventTime)
	for i, t := range order {
		add(t.sql, orderName(i))
	}
	for i, sql := range values {
		add(sql, quoted(r.columns[i].Name))
	}
	return append(list, stageColumns[r.stage]...)
}
