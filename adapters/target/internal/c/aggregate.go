package c

import (
	"fmt"
	"slices"
	"strings"

	"github.com/moteql/moteql/adapters/internal/mote"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// A fold is how a call's state is made and used. A state has a count n, and fields f0, f1, … as the engine's own has.
type fold struct {
	kind kind
	// one gives the fields for a row, from its arguments $1 and $2.
	one []string
	// merge adds the newer b to a, where neither is empty, before their counts are added. result is of s, which is not empty.
	merge, result string
	// flag says that the count stays 1, and keepsNull that a NULL first argument takes part.
	flag, keepsNull bool
	// holistic says that each row has a state of its own, and that the result is of all from the entry low to high.
	holistic bool
}

const (
	mergeMoments = "mq_real gap = b->f0 - a->f0, share = (mq_real)b->n / (mq_real)(a->n + b->n), weight = (mq_real)a->n * share;\n" +
		"a->f0 += gap * share;\na->f1 += b->f1 + gap * gap * weight;"
	mergeComoments = "\nmq_real other = b->f2 - a->f2;\na->f2 += other * share;\na->f3 += b->f3 + other * other * weight;\na->f4 += b->f4 + gap * other * weight;"
)

func (p *program) foldOf(call algebra.Call, phase algebra.Phase) fold {
	name, k := call.Function.Name, intKind
	if len(call.Args) > 0 && name != "count" {
		k = p.kindOf(call.Args[0].Type)
	}
	switch {
	case call.Distinct || call.Function.NewStates != nil:
	case name == "count":
		return fold{kind: "()"}
	case name == "sum" && k == realKind, name == "avg" && k == realKind:
		return fold{kind: "(r)", one: []string{"0 + $1"}, merge: "a->f0 += b->f0;", result: map[string]string{"sum": "s->f0", "avg": "s->f0 / (mq_real)s->n"}[name]}
	case name == "sum", name == "avg" && call.Field.Type == batch.Double:
		return fold{kind: "(" + mote.WideSum + ")", one: []string{"$1"}, merge: "a->f0 = mq_null_i(a->f0) || mq_null_i(b->f0) ? MQ_NULL_i : mq_add(a->f0, b->f0);",
			result: map[string]string{"sum": "s->f0", "avg": "mq_null_i(s->f0) ? MQ_NULL_r : (mq_real)s->f0 / (mq_real)s->n"}[name]}
	case slices.Contains([]string{"min", "max", "bool_and", "bool_or"}, name):
		sign := map[bool]string{true: ">", false: "<"}[name == "max" || name == "bool_or"]
		return fold{kind: "(" + k + ")", one: []string{"$1"}, merge: fmt.Sprintf("if (mq_order_%s(b->f0, a->f0) %s 0) a->f0 = b->f0;", k, sign), result: "s->f0", flag: true}
	case slices.Contains([]string{"stddev", "stddev_pop", "variance", "var_pop"}, name):
		result := map[bool]string{true: "s->f1 / (mq_real)s->n", false: "mq_divide(s->f1, (mq_real)(s->n - 1))"}[strings.HasSuffix(name, "_pop")]
		if strings.HasPrefix(name, "stddev") {
			result = "sqrt(" + result + ")"
		}
		return fold{kind: "(rr)", one: []string{"$1", "fabs($1) * 0"}, merge: mergeMoments, result: result}
	case name == "corr" || name == "regr_slope" || name == "regr_intercept":
		return fold{kind: "(rrrrr)", one: []string{"$2", "fabs($2) * 0", "$1", "fabs($1) * 0", "0"}, merge: mergeMoments + mergeComoments, result: "mq_null_r(s->f3) ? MQ_NULL_r : " + map[string]string{
			"corr": "mq_within_one(mq_divide(s->f4, sqrt(s->f1) * sqrt(s->f3)))", "regr_slope": "mq_divide(s->f4, s->f1)", "regr_intercept": "s->f2 - mq_divide(s->f0 * s->f4, s->f1)",
		}[name]}
	case name == "area":
		return fold{kind: "(rrii)", one: []string{"0", "$1", "$2", "$2"}, result: "s->f0",
			merge: "if (b->f2 > a->f3) a->f0 += a->f1 * ((mq_real)(b->f2 - a->f3) / 1e9);\na->f0 += b->f0;\na->f1 = b->f1;\na->f3 = b->f3;"}
	case (name == "median" || name == "quantile") && k == realKind:
		share := "0.5"
		if name == "quantile" {
			share = p.constant(call.Args[1].Value)
		}
		return fold{kind: "(r)", one: []string{"$1"}, holistic: true, result: "mq_quantile(&low->$a.n, &low->$a.f0, high - low + 1, sizeof *low, " + share + ")"}
	case picks(call):
		return p.pick(call, k, phase)
	}
	p.lacks("this form of the function %s", name)
	return fold{kind: "()"}
}

func picks(call algebra.Call) bool {
	return call.BreaksTies() || call.Function.Name == "first_value" || call.Function.Name == "last_value"
}

// pick takes the value of the row with the least or greatest key. Between nodes it also has the row's origin, $3, for ties.
func (p *program) pick(call algebra.Call, k kind, phase algebra.Phase) fold {
	name, by := call.Function.Name, p.kindOf(call.Args[1].Type)
	latest, sign := strings.HasPrefix(name, "last"), "<"
	if latest || name == "arg_max" {
		sign = ">"
	}
	f := fold{kind: "(" + k + by + ")", one: []string{"$1", "$2"}, result: "s->f0", flag: true, keepsNull: call.Function.Kind == algebra.OverKind && !call.IgnoreNulls}
	tie := fmt.Sprint(latest)
	if phase != algebra.WholePhase {
		f.kind, f.one, tie = "("+k+by+"i)", append(f.one, "$3"), map[bool]string{true: "b->f2 >= a->f2", false: "b->f2 < a->f2"}[latest]
		if f.keepsNull {
			p.lacks("a partial %s", name)
		} else if strings.HasPrefix(name, "arg_") { // its key is not the time, which is to count before the node
			f.one[2] = "(r->t & ~(mq_int)0xffff) | $3"
		}
	}
	f.merge = fmt.Sprintf("int8_t order = mq_order_%s(b->f1, a->f1);\nif (order %s 0 || (order == 0 && %s)) *a = *b;", by, sign, tie)
	return f
}

// stateOf declares the state x of the row alone, in a branch that is left open, unless the call passes over the row.
func (b *block) stateOf(call algebra.Call, f fold, origin *algebra.Expr) {
	values, present := []string{"", "", "0"}, "1"
	for i, arg := range call.Args {
		if values[i] = b.value(arg); i > 0 || !f.keepsNull {
			present += " && !" + isNull(b.kindOf(arg.Type), values[i])
		}
	}
	if origin != nil {
		values[2] = b.value(origin)
	}
	b.add("if (%s) {\n%s x;\nx.n = 1;", present, f.kind.ctype())
	for i, one := range f.one {
		b.add("x.f%d = %s;", i, strings.NewReplacer("$1", values[0], "$2", values[1], "$3", values[2]).Replace(one))
	}
}

// aggregate keeps a state for each group and pane, and merges a group's at each firing.
func (s *step) aggregate(n *algebra.Node, op *algebra.Aggregate, in *stream) *stream {
	w, keys := in.window, algebra.Exprs(op.Keys)
	if w.Window == nil || w.taken || op.Emit == algebra.EmitChanges {
		return s.refused(n, "an aggregate of a join or of another's changes")
	}
	name, add, give := s.name("o"), s.over(), s.over()
	add.add("%s_table_entry wanted, *e;\nmemset(&wanted, 0, sizeof wanted);\n%s", name, w.stamp())
	by := add.assign("wanted.", "k", keys)
	holistic := slices.ContainsFunc(op.Calls, func(c algebra.Call) bool { return s.foldOf(c, op.Phase).holistic })
	add.add("if (!(e = mq_insert(MQ_TABLE(%s_table), &wanted, %[1]s_order, %t))) return;\ne->fresh = 1;", name, !holistic)
	var kinds, states []kind
	for i, f := range by {
		kinds = append(kinds, f.kind)
		give.add("o.c%d = first->%s;", i, f.name)
	}
	var merges []string
	for i, call := range op.Calls {
		f, merge, column := s.foldOf(call, op.Phase), fmt.Sprintf("%s_merge%d", name, i), len(keys)+i
		s.emit("merge", args{"name": merge, "type": f.kind.ctype(), "merge": f.merge, "counts": map[bool]string{false: "yes"}[f.flag]})
		if states, merges = append(states, f.kind), append(merges, fmt.Sprintf("%s(&sum.a%d, &e->a%[2]d);", merge, i)); op.Phase.TakesStates() {
			add.add("%s(&e->a%d, &r->c%d);", merge, i, column)
		} else {
			add.stateOf(call, f, op.Origin)
			add.add("%s(&e->a%d, &x);\n}", merge, i)
		}
		switch k := f.kind; {
		case op.Phase.GivesStates():
			kinds = append(kinds, k)
			give.add("o.c%d = sum.a%d;", column, i)
		case f.result == "":
			kinds = append(kinds, intKind)
			give.add("o.c%d = sum.a%d.n;", column, i)
		default:
			k = s.kindOf(call.Field.Type)
			kinds = append(kinds, k)
			give.add("o.c%d = sum.a%d.n == 0 ? %s : %s;", column, i, null(k), strings.NewReplacer("s->", fmt.Sprintf("sum.a%d.", i), "$a", fmt.Sprint("a", i)).Replace(f.result))
		}
	}
	groups, spans := in.keys(keys), spansPartitions(n, op)
	if spans && !w.Scoped() && slices.ContainsFunc(op.Calls, func(c algebra.Call) bool { return picks(c) || c.Function.Name == "area" }) {
		s.lacks("the order of a group's rows across partitions")
	}
	order := slices.Concat(by, w.partition, []field{{"until", intKind}})
	entry := s.record(name+"_table_entry", slices.Concat(order, []field{{"fresh", boolKind}}, numbered("a", states))...)
	pairs := groups // of a group and a partition
	if spans {
		pairs *= w.partitions
	}
	room := pairs * w.panes
	rows := w.partitions * w.rows
	if w.Kind == algebra.RowsWindow && w.Size.Count%max(1, w.Slide.Count) != 0 {
		rows += w.partitions * float64(w.Slide.Count)
	}
	if holistic {
		room = rows
	} else if w.Kind != algebra.PeriodicWindow { // there is no more than an entry for each row
		room = min(room, rows)
	}
	s.table(name+"_table", entry, room)
	s.comparison(name+"_order", entry, order)

	out, scope := s.like(in, kinds), "1"
	if w.Scoped() {
		scope = w.ownPartition()
	}
	s.take(w, w.sweep(name+"_table"), fill("fire groups", args{
		"table": name + "_table", "same": s.comparison(name+"_group", entry, by), "out": out.name, "w": w.name, "scope": scope,
		"due": map[bool]string{true: "1", false: "e->fresh"}[op.Emit == algebra.EmitAll], "merges": strings.Join(merges, "\n"), "give": give.String(),
	}))
	return s.rule(n, in, out, add)
}

// spansPartitions reports whether a group may have rows of several of its window's partitions.
func spansPartitions(n *algebra.Node, op *algebra.Aggregate) bool {
	keys := algebra.Exprs(op.Keys)
	for n = n.Input(); ; n = n.Input() {
		switch under := n.Op.(type) {
		case *algebra.Project:
			keys = algebra.MapExprs(keys, func(e *algebra.Expr) *algebra.Expr { return e.Inline(algebra.Exprs(under.Columns)) })
		case *algebra.Window:
			return under.Kind == algebra.RowsWindow && slices.ContainsFunc(under.PartitionBy, func(e *algebra.Expr) bool { return !slices.ContainsFunc(keys, e.Equal) })
		}
	}
}
