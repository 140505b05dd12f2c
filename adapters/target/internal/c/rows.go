package c

import (
	"fmt"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// A step compiles one plan.
type step struct {
	*program
	receive func(input int, columns []kind) *stream
	// states has the kinds of the partial states that the plan takes.
	states []kind
	done   map[*algebra.Node]*stream
}

func (p *program) compile(plan *algebra.Node, receive func(input int, columns []kind) *stream) *stream {
	s := &step{program: p, receive: receive, done: map[*algebra.Node]*stream{}}
	for _, n := range plan.Operators() {
		if op, ok := n.Op.(*algebra.Aggregate); ok && op.Phase.TakesStates() {
			for _, call := range op.Calls {
				s.states = append(s.states, p.foldOf(call, op.Phase).kind)
			}
		}
	}
	return s.output(plan)
}

func (s *step) kinds(schema batch.Schema) (all []kind) {
	for i, f := range schema {
		if state := i - len(schema) + len(s.states); state >= 0 && f.Type == batch.Blob {
			all = append(all, s.states[state])
		} else {
			all = append(all, s.kindOf(f.Type))
		}
	}
	return all
}

func (s *step) output(n *algebra.Node) *stream {
	if s.done[n] == nil {
		s.done[n] = s.operator(n)
	}
	return s.done[n]
}

func (s *step) operator(n *algebra.Node) *stream {
	switch op := n.Op.(type) {
	case *algebra.Receive:
		return s.receive(op.Input, s.kinds(n.Schema))
	case *algebra.Union:
		return s.union(n, op)
	case *algebra.Merge:
		return s.merge(n)
	case *algebra.Join:
		if op.Method != algebra.TableJoin {
			return s.streamJoin(n, op)
		}
	}
	if len(n.Inputs) == 0 {
		return s.refused(n, "the operator %s here", strings.ToLower(n.Name()))
	}
	return s.unary(n, s.output(n.Input()))
}

// refused returns a stand-in for the operator's output.
func (s *step) refused(n *algebra.Node, format string, a ...any) *stream {
	s.lacks(format, a...)
	return s.like(&stream{window: &window{}, keys: func([]*algebra.Expr) float64 { return 1 }}, slices.Repeat([]kind{intKind}, len(n.Schema)))
}

func (s *step) unary(n *algebra.Node, in *stream) *stream {
	switch op := n.Op.(type) {
	case *algebra.Filter:
		b := s.over()
		b.add("if (%s != 1) return;", b.value(op.Cond))
		return s.passing(n, in, b)
	case *algebra.Project:
		return s.project(n, op, in)
	case *algebra.Number:
		b, count := s.over(), s.name("count")
		s.variable(count, intKind, "")
		return s.adding(n, in, b, count+"++")
	case *algebra.Limit:
		return s.limit(n, op, in)
	case *algebra.Until:
		b := s.over()
		return s.ending(n, in, b, b.value(op.Cond)+" == 1")
	case *algebra.Apply:
		return s.apply(n, op, in)
	case *algebra.Previous:
		return s.previous(n, op, in)
	case *algebra.Over:
		return s.overRows(n, op, in)
	case *algebra.Distinct:
		return s.distinct(n, op, in)
	case *algebra.Window:
		if op.OnChange { // which an inner join, that has a rule of its own, need not see
			s.lacks("a window that fires whenever it changes")
		}
		return s.enter(s.window(op, in), in, true)
	case *algebra.Aggregate:
		return s.aggregate(n, op, in)
	case *algebra.Report:
		return s.report(n, op, in)
	case *algebra.Join:
		return s.tableJoin(n, op, in)
	}
	return s.refused(n, "the operator %s", strings.ToLower(n.Name()))
}

// rule defines the function that takes an operator's rows. Its watermarks go straight on.
func (s *step) rule(n *algebra.Node, in, out *stream, body fmt.Stringer) *stream {
	name := s.name("o")
	s.emit("operator", args{"name": name, "what": comment(n.String()), "in": in.name, "body": body.String()})
	in.feeds(name+"_row", out.name+"_mark")
	return out
}

// passing gives on the rows for which a block does not return.
func (s *step) passing(n *algebra.Node, in *stream, b *block) *stream {
	out := s.alias(in)
	b.add("%s_row(r);", out.name)
	return s.rule(n, in, out, b)
}

// alias returns a new stream with the row type of another.
func (p *program) alias(in *stream) *stream {
	out := *in
	out.name, out.rows, out.marks = p.name("s"), nil, nil
	p.types, p.streams = append(p.types, fmt.Sprintf("typedef %s %s;", in.name, out.name)), append(p.streams, &out)
	return &out
}

// adding is passing with more columns.
func (s *step) adding(n *algebra.Node, in *stream, b *block, values ...string) *stream {
	out := s.widened(in, s.kinds(n.Schema[len(in.columns):]))
	b.add("%s o;\no.t = r->t;\n%s", out.name, copies("o.", 0, "r->", len(in.columns)))
	for i, value := range values {
		b.add("o.c%d = %s;", len(in.columns)+i, value)
	}
	b.add("%s_row(&o);", out.name)
	return s.rule(n, in, out, b)
}

// unknownKeys is the room for the values of a column that a step has made itself.
const unknownKeys = 14

func (p *program) widened(in *stream, added []kind) *stream {
	out := p.like(in, slices.Concat(in.columns, added))
	out.keys = func(keys []*algebra.Expr) float64 {
		old := slices.DeleteFunc(slices.Clone(keys), func(e *algebra.Expr) bool { return e.Reads(len(in.columns), len(out.columns)) })
		if len(old) < len(keys) {
			return in.keys(old) * unknownKeys
		}
		return in.keys(old)
	}
	return out
}

func (s *step) project(n *algebra.Node, op *algebra.Project, in *stream) *stream {
	b, exprs := s.over(), algebra.Exprs(op.Columns)
	var kinds []kind
	var lines []string
	for i, e := range exprs {
		if e.Op == algebra.OpColumn {
			kinds, lines = append(kinds, in.columns[e.Index]), append(lines, fmt.Sprintf("o.c%d = r->c%d;", i, e.Index))
		} else {
			kinds, lines = append(kinds, s.kindOf(e.Type)), append(lines, fmt.Sprintf("o.c%d = %s;", i, b.value(e)))
		}
	}
	out := s.like(in, kinds)
	out.keys = func(keys []*algebra.Expr) float64 {
		return in.keys(algebra.MapExprs(keys, func(e *algebra.Expr) *algebra.Expr { return e.Inline(exprs) }))
	}
	b.add("%s o;\no.t = r->t;\n%s\n%[1]s_row(&o);", out.name, strings.Join(lines, "\n"))
	return s.rule(n, in, out, b)
}

func (s *step) limit(n *algebra.Node, op *algebra.Limit, in *stream) *stream {
	b, count := s.over(), s.name("count")
	s.variable(count, intKind, "")
	if b.add("if (++%s <= INT64_C(%d)) return;", count, op.Offset); op.Count == 0 {
		b.add("return;")
	}
	return s.ending(n, in, b, fmt.Sprintf("%s - INT64_C(%d) == INT64_C(%d)", count, op.Offset, op.Count))
}

// ending passes rows up to and with one for which a condition holds.
func (s *step) ending(n *algebra.Node, in *stream, b *block, last string) *stream {
	out, name := s.alias(in), s.name("o")
	s.variable(name+"_ended", boolKind, "")
	s.emit("ending", args{"name": name, "what": comment(n.String()), "in": in.name, "out": out.name, "body": b.String(), "last": last})
	in.feeds(name+"_row", name+"_mark")
	return out
}
