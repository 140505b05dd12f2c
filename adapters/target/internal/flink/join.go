package flink

import (
	"fmt"
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// pairTime is when the later row of a pair came.
const pairTime = "GREATEST(l.mq_time, r.mq_time)"

func (q *query) join(n *algebra.Node, op *algebra.Join, l, r relation) relation {
	switch {
	case op.Method == algebra.AsOfJoin:
		return q.lack("as-of joins")
	case op.Method == algebra.TableJoin:
		return q.lack("joins with tables")
	case op.Kind != algebra.InnerJoin:
		return q.lack("joins other than inner ones")
	case l.window == nil || r.window == nil:
		return q.lack("a join of more than two streams")
	case l.periodic() != r.periodic():
		return q.lack("a join of a SLIDE or TUMBLING window with another kind")
	}
	var on []string
	for i, key := range op.LeftKeys {
		if key.Type != op.RightKeys[i].Type {
			return q.lack("join keys of different types")
		}
		on = append(on, q.key(key, l.scope("l."))+" = "+q.key(op.RightKeys[i], r.scope("r.")))
	}
	both := scope{slices.Concat(l.values("l."), r.values("r.")), pairTime}
	if op.Cond != nil {
		on = append(on, q.holds(op.Cond, both))
	}
	if l.periodic() {
		return q.joinWindows(n, l, r, on, both)
	}
	return q.joinIntervals(n, l, r, on, both)
}

// joinWindows gives each left row, in order, with its partners in theirs.
func (q *query) joinWindows(n *algebra.Node, l, r relation, on []string, both scope) relation {
	order := slices.Concat(l.sequence("l."), r.sequence("r."))
	out := relation{stage: joined, columns: columnsOf(n.Schema), order: typesOf(order)}
	list := out.list(pairTime, order, both.columns)
	out.view = q.define(n.String(), selection{
		Columns: append(list[:len(list)-2], "l.window_start", "l.window_end"),
		From:    fmt.Sprintf("(SELECT * FROM %s) l, (SELECT * FROM %s) r", q.windowed(l), q.windowed(r)),
		Where:   append([]string{"l.window_start = r.window_start", "l.window_end = r.window_end"}, on...),
	})
	return out
}

// joinIntervals has Flink bound the pairs by whole milliseconds, and then tests the nanoseconds.
// Of an instant's pairs, those of new right rows with older left ones come first.
func (q *query) joinIntervals(n *algebra.Node, l, r relation, on []string, both scope) relation {
	stay := func(w *algebra.Window) (nanos, whole int64) {
		if nanos = 1; w.Kind == algebra.RangeWindow {
			nanos = w.Size.Nanos()
		}
		return nanos, (nanos + millisecond - 1) / millisecond * millisecond
	}
	left, leftWhole := stay(l.window)
	right, rightWhole := stay(r.window)
	q.pace = pace{byTime: true, step: millisecond, span: max(left, right), delay: max(leftWhole, rightWhole) / millisecond}
	order := []term{{"l.mq_time >= r.mq_time", batch.Bool}}
	for _, t := range r.ordering("r.") {
		order = append(order, term{"CASE WHEN l.mq_time < r.mq_time THEN " + t.sql + " END", t.typ})
	}
	order = slices.Concat(order, l.sequence("l."), r.sequence("r."))
	out := relation{stage: paired, columns: columnsOf(n.Schema), order: typesOf(order)}
	out.view = q.define(n.String(), selection{
		Columns: out.list(pairTime, order, both.columns), From: l.view + " l, " + r.view + " r",
		Where: append([]string{
			fmt.Sprintf("l.mq_rowtime BETWEEN r.mq_rowtime - %s AND r.mq_rowtime + %s", interval(leftWhole), interval(rightWhole)),
			fmt.Sprintf("l.mq_time - r.mq_time BETWEEN %d AND %d", 1-left, right-1),
		}, on...),
	})
	return out
}
