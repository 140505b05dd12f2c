package c

import (
	"fmt"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// mostCells bounds a joined table, which is code in flash.
const mostCells = 1024

// pairing defines a function that takes a row of each side, and gives their pair at a time if they match. A right one
// that is NULL stands for no partner. The function returns whether it gave the pair.
func (s *step) pairing(n *algebra.Node, op *algebra.Join, left, right, out *stream) string {
	if op.Kind > algebra.LeftJoin {
		s.lacks("subqueries")
	}
	name, width, b := s.name("pair"), len(left.columns), s.over()
	b.time, b.column = "l->t", func(i int) string {
		if i < width {
			return fmt.Sprint("l->c", i)
		}
		return fmt.Sprint("r->c", i-width)
	}
	for i, key := range op.LeftKeys {
		other := op.RightKeys[i].Shift(width)
		equal := &algebra.Expr{Op: algebra.OpCall, Name: "=", Type: batch.Bool, Args: []*algebra.Expr{key, other}}
		b.add("if (%s != 1) return false;", b.value(equal))
	}
	if op.Cond != nil {
		b.add("if (%s != 1) return false;", b.value(op.Cond))
	}
	if op.Cond.ReadsTime() || slices.ContainsFunc(op.RightKeys, (*algebra.Expr).ReadsTime) {
		s.lacks("the event time in a join's condition")
	}
	var nulls []string
	for i, k := range right.columns {
		nulls = append(nulls, fmt.Sprintf("o.c%d = %s;", width+i, null(k)))
	}
	s.emit("pairing", args{
		"name": name, "what": comment(n.String()), "left": left.name, "right": right.name, "out": out.name, "test": b.String(),
		"own": copies("o.", 0, "l->", width), "other": copies("o.", width, "r->", len(right.columns)), "nulls": strings.Join(nulls, "\n"),
	})
	return name
}

func alone(op *algebra.Join, pair string) string {
	if op.Kind != algebra.LeftJoin {
		return "(void)paired;"
	}
	return "if (!paired) " + pair + "(r, NULL, r->t);"
}

func (s *step) tableJoin(n *algebra.Node, op *algebra.Join, in *stream) *stream {
	values, ok := n.Inputs[1].Op.(*algebra.Values)
	if !ok || len(values.Rows)*max(1, len(values.Schema)) > mostCells {
		return s.refused(n, "the room for a table of more than %d cells, or for one that is not the base's", mostCells)
	}
	right, name, rows := s.like(in, s.kinds(values.Schema)), s.name("table"), s.over()
	for i, row := range values.Rows {
		rows.add("case %d: {", i)
		rows.assign("r->", "c", row)
		rows.add("break;\n}")
	}
	s.emit("table", args{"name": name, "type": right.name, "rows": rows.String()})
	out, b := s.widened(in, right.columns), s.over()
	out.keys = func(keys []*algebra.Expr) float64 {
		own := slices.DeleteFunc(slices.Clone(keys), func(e *algebra.Expr) bool { return e.Reads(len(in.columns), len(out.columns)) })
		if len(own) == len(keys) {
			return in.keys(own)
		} else if len(op.LeftKeys) == 0 {
			return in.keys(own) * float64(len(values.Rows)+1)
		}
		return in.keys(own) * min(float64(len(values.Rows)+1), in.keys(op.LeftKeys)*mostAlike(values, op.RightKeys))
	}
	pair := s.pairing(n, op, in, right, out)
	b.add("%s", fill("look up", args{"table": name, "type": right.name, "n": fmt.Sprint(len(values.Rows)), "pair": pair, "alone": alone(op, pair)}))
	return s.rule(n, in, out, b)
}

// mostAlike bounds how many rows of a table have one key.
func mostAlike(values *algebra.Values, keys []*algebra.Expr) (most float64) {
	counts := map[string]float64{}
	for _, row := range values.Rows {
		text := ""
		for _, key := range keys {
			if key.Op == algebra.OpColumn {
				text += row[key.Index].Format(nil) + ","
			}
		}
		counts[text]++
		most = max(most, counts[text])
	}
	return max(1, most)
}

func (s *step) streamJoin(n *algebra.Node, op *algebra.Join) (out *stream) {
	if op.Method == algebra.AsOfJoin {
		return s.asOfJoin(n, op)
	}
	var chains [2][]*algebra.Node // each from its window up
	for i, side := range n.Inputs {
		for ; side.RowByRow() && side.Relation; side = side.Input() {
			chains[i] = append(chains[i], side)
		}
		if _, ok := side.Op.(*algebra.Window); !ok {
			return s.refused(n, "a join of anything but two windows")
		}
		chains[i] = append(chains[i], side)
		slices.Reverse(chains[i])
	}
	specs := [2]*algebra.Window{chains[0][0].Op.(*algebra.Window), chains[1][0].Op.(*algebra.Window)}
	if op.Kind != algebra.InnerJoin || n.Periodic && (specs[0].Kind != algebra.PeriodicWindow || !specs[1].FiresWith(specs[0])) || !n.Periodic && (specs[0].ReportsAll() || specs[1].ReportsAll()) {
		return s.refused(n, "an outer join of windows, or one of windows that slide differently")
	}
	s.align(s.ordered(n, chains[0][0].Input(), chains[1][0].Input()), nil, func(aligned []*stream) string {
		var sides [2]*stream
		var tables, sweeps [2]string
		for i, in := range aligned {
			w := sides[0].sharedWindow(n.Periodic)
			if w == nil {
				w = s.window(specs[i], in)
			}
			sides[i] = s.enter(w, in, i == 1 || !n.Periodic)
			for _, above := range chains[i][1:] {
				sides[i] = s.unary(above, sides[i])
			}
			room := w.partitions * w.rows
			if n.Periodic {
				room = in.within(w.Size.Nanos())
			}
			tables[i] = s.hold(sides[i], w, room)
			sweeps[i] = w.sweep(tables[i])
		}
		left, right := sides[0], sides[1]
		out = s.widened(left, right.columns)
		out.follows(sides[:])
		with := args{"left": tables[0], "right": tables[1], "pair": s.pairing(n, op, left, right, out), "w": left.window.name, "expire": ""}
		if n.Periodic {
			s.take(left.window, sweeps[0]+sweeps[1], fill("pair all", with))
			return ""
		}
		for i, side := range sides {
			if s.take(side.window, sweeps[i], ""); side.window.ByTime() {
				with["expire"] += fmt.Sprintf("%s_limit = t;\n%[1]s_expire();\n", side.window.name)
			}
		}
		out.window = &window{Window: &algebra.Window{Kind: algebra.NowWindow}, name: s.name("w"), taken: true}
		s.variable(out.window.name+"_start", intKind, "MQ_NULL_i")
		s.variable(out.window.name+"_end", intKind, "")
		with["w"] = out.window.name
		return fill("pair new", with)
	})
	return out
}

// sharedWindow returns that of the left side, if there is one yet and the right side is to share it.
func (s *stream) sharedWindow(periodic bool) *window {
	if s == nil || !periodic {
		return nil
	}
	return s.window
}

// hold keeps the rows of a window in a table, whose name it returns.
func (s *step) hold(in *stream, w *window, room float64) string {
	name := s.name("held")
	s.table(name, s.wrapped(name+"_entry", in.record, append(slices.Clone(w.partition), field{"until", intKind}, field{"fresh", boolKind})...), room)
	s.emit("operator", args{"name": name, "what": "A side of a join", "in": in.name,
		"body": fmt.Sprintf("%s_entry wanted;\nwanted.row = *r;\nwanted.fresh = 1;\n%s\nmq_insert(MQ_TABLE(%[1]s), &wanted, NULL, false);", name, w.stamp())})
	in.feeds(name+"_row", "")
	return name
}

// asOfJoin takes the right side's rows of an instant first, so that the left's meet them.
func (s *step) asOfJoin(n *algebra.Node, op *algebra.Join) (out *stream) {
	s.align(s.ordered(n, n.Inputs[1], n.Input()), nil, func(aligned []*stream) string {
		right, left, name, keep, b := aligned[0], aligned[1], s.name("latest"), s.over(), s.over()
		keep.add("%s_entry wanted, *e;", name)
		by := keep.assign("wanted.", "k", op.RightKeys)
		entry := s.wrapped(name+"_entry", right.record, by...)
		s.table(name, entry, right.keys(op.RightKeys))
		keep.add("wanted.row = *r;\nif ((e = mq_insert(MQ_TABLE(%s), &wanted, %s, true))) e->row = *r;", name, s.comparison(name+"_order", entry, by))
		s.emit("operator", args{"name": name, "what": "The latest row of each key", "in": right.name, "body": keep.String()})
		right.feeds(name+"_row", "")
		out = s.widened(left, right.columns)
		pair := s.pairing(n, op, left, right, out)
		b.add("bool paired = false;\nuint16_t i;\nfor (i = 0; i < %s_n; i++) paired |= %s(r, &%[1]s[i].row, r->t);\n%[3]s", name, pair, alone(op, pair))
		s.rule(n, left, out, b)
		return ""
	})
	return out
}
