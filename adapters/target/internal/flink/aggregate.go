package flink

import (
	"fmt"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

func (q *query) aggregate(n *algebra.Node, op *algebra.Aggregate, r relation) relation {
	from := r.view
	switch {
	case op.Phase != algebra.WholePhase:
		return q.lack("partial states of aggregates")
	case op.Emit == algebra.EmitChanges:
		return q.lack("ISTREAM, DSTREAM and RSTREAM")
	case r.periodic():
		from = q.windowed(r)
	case r.stage != joined:
		return q.lack("aggregates over other windows than SLIDE and TUMBLING")
	}
	out := relation{stage: grouped, columns: columnsOf(n.Schema)}
	var keys []string
	var order []term
	for _, key := range op.Keys {
		sql := q.key(key.Expr, r.scope(""))
		keys, order = append(keys, sql), append(order, term{sql, key.Expr.Type})
	}
	groups := append([]string{"window_start", "window_end"}, keys...)
	for _, c := range op.Calls {
		keys = append(keys, q.call(c, r.scope("")))
	}
	out.order = typesOf(order)
	out.view = q.define(n.String(), selection{Columns: out.list(lastInstant, order, keys), From: from, GroupBy: groups})
	return out
}

// key writes a value that Flink is to hash.
func (q *query) key(e *algebra.Expr, s scope) string {
	if q.needComparable(e.Type); e.Type == batch.Double {
		return "mq_key(" + q.expr(e, s) + ")"
	}
	return q.expr(e, s)
}

// call writes an aggregate. Flink's own sum of integers wraps around, and their mean is an integer.
func (q *query) call(c algebra.Call, s scope) string {
	name := c.Function.Name
	if c.Function.NewStates != nil {
		q.lack("the function " + name)
		return ""
	} else if len(c.Args) == 0 {
		return "COUNT(*)"
	}
	arg, t, distinct := q.expr(c.Args[0], s), c.Args[0].Type, ""
	if c.Distinct {
		arg, distinct = q.key(c.Args[0], s), "DISTINCT "
	}
	count, total := fmt.Sprintf("COUNT(%s%s)", distinct, arg), fmt.Sprintf("SUM(%s%s)", distinct, arg)
	if t == batch.Bool {
		total = fmt.Sprintf("SUM(%sCAST(CAST(%s AS BIGINT) AS DECIMAL(38, 0)))", distinct, arg)
	} else if t != batch.Double {
		total = fmt.Sprintf("SUM(%sCAST(%s AS DECIMAL(38, 0)))", distinct, arg)
	}
	switch {
	case name == "count":
		return count
	case name == "sum" && t == batch.Double:
		return "mq_number(" + total + ")"
	case name == "sum":
		return "mq_total(" + total + ")"
	case name == "avg" && c.Field.Type == batch.Double:
		return fmt.Sprintf("mq_divide(%s, %s)", cast(total, batch.Double), cast(count, batch.Double))
	case name == "avg":
		q.lack("the function avg of a " + t.String())
	case name == "min" || name == "bool_and":
		q.needOrdered(t)
		return "MIN(" + arg + ")"
	case name == "max" || name == "bool_or":
		q.needOrdered(t)
		return "MAX(" + arg + ")"
	}
	q.lack("the function " + name)
	return ""
}
