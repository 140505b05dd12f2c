package c

import (
	"fmt"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// keyed adds to a block what makes e point to the entry for the row's keys. Its other fields begin as 0. It returns the table's name.
func (b *block) keyed(keys []*algebra.Expr, room float64, fields ...field) string {
	name := b.name("keys")
	if len(keys) == 0 {
		entry := b.record(name+"_entry", fields...)
		b.state, b.memory = append(b.state, fmt.Sprintf("static %s %s;", entry.name, name)), b.memory+entry.size
		b.add("%s *e = &%s;", entry.name, name)
		return name
	}
	b.add("%s_entry wanted, *e;\nmemset(&wanted, 0, sizeof wanted);", name)
	by := b.assign("wanted.", "k", keys)
	entry := b.record(name+"_entry", slices.Concat(by, fields)...)
	b.table(name, entry, room)
	b.add("if (!(e = mq_insert(MQ_TABLE(%s), &wanted, %s, true))) return;", name, b.comparison(name+"_order", entry, by))
	return name
}

func (s *step) apply(n *algebra.Node, op *algebra.Apply, in *stream) *stream {
	with := args{}
	switch op.Kernel {
	case algebra.EWMA:
		with = args{"gain": s.constant(op.Params[0]), "rest": s.constant(batch.DoubleOf(1 - op.Params[0].Float)), "initial": ""}
		if op.Params[1].Valid {
			with["initial"] = s.constant(op.Params[1])
		}
	case algebra.Deadband:
		with["band"] = s.constant(op.Params[0])
	case algebra.Ratio, algebra.Delta:
	default:
		return s.refused(n, "the operator %s", strings.ToLower(op.Kernel.Name))
	}
	b := s.over()
	b.add("mq_real x = %s, y = MQ_NULL_r;\nbool gives = %t;\nif (!mq_null_r(x)) {", b.value(op.Value), op.KeepAll)
	b.keyed(op.Keys, in.keys(op.Keys), field{"held", realKind}, field{"set", boolKind})
	b.add("%s}\nif (!gives) return;", fill(strings.ToLower(op.Kernel.Name), with))
	return s.adding(n, in, b, "y")
}

func (s *step) previous(n *algebra.Node, op *algebra.Previous, in *stream) *stream {
	b, k := s.over(), s.kindOf(op.Value.Type)
	b.keyed(op.Keys, in.keys(op.Keys), field{"value", k}, field{"time", intKind}, field{"set", boolKind})
	value, time, x := b.declare(k, "e->set ? e->value : "+null(k)), b.declare(intKind, "e->set ? e->time : MQ_NULL_i"), b.value(op.Value)
	b.add("if (!%s) {\ne->value = %s;\ne->time = r->t;\ne->set = 1;\n}", isNull(k, x), x)
	return s.adding(n, in, b, value, time)
}

func (s *step) overRows(n *algebra.Node, op *algebra.Over, in *stream) *stream {
	b, call, k := s.over(), op.Call, s.kindOf(op.Call.Field.Type)
	switch name := call.Function.Name; {
	case op.Hold != algebra.HoldNone || n.Relation:
		return s.refused(n, "OVER in another order than that of time")
	case name == "row_number":
		b.keyed(op.PartitionBy, in.keys(op.PartitionBy), field{"rows", intKind})
		return s.adding(n, in, b, "++e->rows")
	case name != "lag" || len(call.Args) > 2 || len(call.Args) == 2 && call.Args[1].Value.Int != 1:
		return s.refused(n, "OVER for anything but row_number and the lag of one row")
	}
	b.keyed(op.PartitionBy, in.keys(op.PartitionBy), field{"value", k}, field{"set", boolKind})
	before, x := b.declare(k, "e->set ? e->value : "+null(k)), b.value(call.Args[0])
	b.add("if (%t || !%s) e->value = %s, e->set = 1;", !call.IgnoreNulls, isNull(k, x), x)
	return s.adding(n, in, b, before)
}

func (s *step) distinct(n *algebra.Node, op *algebra.Distinct, in *stream) *stream {
	b := s.over()
	switch {
	case op.Samples():
		b.keyed(op.Keys[1:], in.keys(op.Keys[1:]), field{"period", s.kindOf(op.Keys[0].Type)}, field{"set", boolKind})
		b.add("if (e->set && mq_order_%s(e->period, %s) == 0) return;\ne->period = %[2]s;", s.kindOf(op.Keys[0].Type), b.value(op.Keys[0]))
	case op.Within > 0 && len(op.Keys) > 0:
		name := b.keyed(op.Keys, in.within(op.Within)+1, field{"until", intKind}, field{"set", boolKind})
		b.lines = slices.Insert(b.lines, 0, fill("sweep", args{"table": name, "gone": "e->until < r->t"}))
		b.add("if (e->set) return;\ne->until = mq_later(r->t, INT64_C(%d));", op.Within)
	default:
		return s.refused(n, "the room for all rows that DISTINCT has seen")
	}
	b.add("e->set = 1;")
	return s.passing(n, in, b)
}

// within returns the room for the rows of so many nanoseconds, with some to spare for a sensor that is uneven.
func (s *stream) within(span int64) float64 { return s.burst + 1.25*s.rate*float64(span)/1e9 }
