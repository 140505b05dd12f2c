package bind

import (
	"cmp"
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// pipeline binds the body of query name = …, and notes its Sink.
func (b *binder) pipeline(body *syntax.Stage) table {
	last := body
	for last.Operator == nil && len(last.Branches) <= 1 {
		all := slices.Concat(last.Branches, last.Chain)
		last = all[len(all)-1]
	}
	p := &piping{binder: b, last: last.Operator}
	f := p.head(body, false)
	if b.err != nil {
		return standIn()
	}
	t := f.table()
	t.sink = p.sink
	return t
}

type piping struct {
	*binder
	last *syntax.Operator // the one that may be a Sink
	sink *sink
	read []string // the stream of each Sense so far
}

// head binds a stage that has no input. With numbered, each row says which one of its source caused it.
func (p *piping) head(s *syntax.Stage, numbered bool) flow {
	switch {
	case p.err != nil:
		return flow{}
	case s.Split != nil:
		p.fail(s.Split.Span, "at the head of a query | merges sources, so there is nothing to split").WithHint("put a Sense and -> before the parentheses")
		return flow{}
	case s.Operator != nil:
		return p.sense(*s.Operator, numbered)
	case s.Chain != nil:
		before := p.spent.items
		if t := p.combiner(s.Chain); t != nil && s.Chain[0].Split == nil {
			return p.chain(s.Chain[2:], p.combineHeads(t, s.Chain, numbered), before)
		}
		return p.chain(s.Chain[1:], p.head(s.Chain[0], numbered), before)
	case len(s.Branches) == 1:
		return p.head(s.Branches[0], numbered)
	}
	first := len(p.read)
	var flows []flow
	for _, branch := range s.Branches {
		flows = append(flows, p.head(branch, true))
	}
	if p.err != nil {
		return flow{}
	}
	// Only rows of one stream have an order among them.
	f := p.merge(flows, s, !slices.ContainsFunc(p.read[first:], func(name string) bool { return !sameName(name, p.read[first]) }))
	if !numbered {
		f = f.withoutOrigin()
	}
	return f
}

// chain applies stages in turn. The items of FROM that f reads have been spent since before.
func (p *piping) chain(stages []*syntax.Stage, f flow, before int) flow {
	for ; len(stages) > 0; stages = stages[1:] {
		switch s, t := stages[0], p.combiner(stages); {
		case p.err != nil:
		case t != nil:
			f, stages = p.combine(t, stages, p.split(s, f, before), f.origins()), stages[1:]
		case s.Operator != nil:
			f = p.step(s.Operator, f)
		case s.Chain != nil:
			f = p.chain(s.Chain, f, before)
		default:
			f = p.splitJoin(s, f, before)
		}
	}
	return f
}

func (p *piping) step(op *syntax.Operator, f flow) flow {
	switch library, transformer := p.libraryOperator(op.Name.Text), p.findTransformer(op.Name.Text); {
	case transformer != nil:
		return p.pipeThrough(transformer, op, []flow{f}, f.origins())
	case library != nil:
		return p.applyLibrary(library, *op, f)
	case sameName(op.Name.Text, "Sink") && op == p.last:
		p.sink = p.bindSink(*op)
		return p.markedOne(*op, f, func(f flow) flow { return f })
	case sameName(op.Name.Text, "Sink"):
		p.fail(op.Span, "Sink gives no rows, so it stands only at the very end").WithHint("for a second destination, define another query that reads this one with Sense[stream=…]")
	case sameName(op.Name.Text, "Sense"):
		p.fail(op.Span, "Sense takes no input, so it stands only at the head").WithHint("merge sources with |, as in (Sense[…] | Sense[…]) -> …")
	default:
		p.unknownOperator(op.Name, []string{"Sense", "Sink"})
	}
	return f
}

func (p *piping) splitJoin(s *syntax.Stage, f flow, before int) flow {
	flows := p.split(s, f, before)
	if p.err != nil {
		return f
	} else if len(flows) == 1 {
		return flows[0]
	}
	return p.merge(flows, s, true).withoutOrigin()
}

// split binds each branch. If there are several, their last column says which row of f caused each of theirs.
func (p *piping) split(s *syntax.Stage, f flow, before int) []flow {
	duplicate := false
	if s.Split != nil {
		a := p.arguments(*s.Split, `([type="duplicate"] A | B)`, "type", slices.Concat([]string{"type"}, placementParams)...)
		duplicate = a.choice("type", "round-robin", "roundrobin", "duplicate") == 2
	}
	if len(s.Branches) == 1 {
		return []flow{p.chain(s.Branches, f, before)}
	}
	f = p.markedOne(*cmp.Or(s.Split, &syntax.Operator{}), f, flow.withOrigin)
	var flows []flow
	for i, branch := range s.Branches {
		own := f
		if !duplicate {
			own.node = algebra.Filtered(f.node, p.turn(f.column(len(f.fields)-1), i, len(s.Branches)))
		}
		flows = append(flows, p.chain([]*syntax.Stage{branch}, own, before))
	}
	return flows
}

// turn is the test that a row's number makes it the turn of branch i of n.
func (b *binder) turn(number *algebra.Expr, i, n int) *algebra.Expr {
	return b.op("=", b.op("%", number, integer(int64(n))), integer(int64(i)))
}

// turns returns the n of a test that turn made, or else 1.
func turns(cond *algebra.Expr) int64 {
	if c, ok := cond.AsComparison(); ok && c.Operator == "=" && c.Operand.Name == "%" && c.Operand.Args[1].Value.Int > 0 {
		return c.Operand.Args[1].Value.Int
	}
	return 1
}

// merge joins branches by time. With byOrigin, ties go by their last column.
func (p *piping) merge(flows []flow, s *syntax.Stage, byOrigin bool) flow {
	for i := range flows {
		flows[i].span = s.Branches[i].Span
	}
	var tie *algebra.Expr
	if byOrigin {
		tie = algebra.Column(len(flows[0].fields)-1, batch.Int)
	}
	f := p.uniteFlows(flows, "the branches of |", tie)
	// A column is the node's only if it is so in every branch.
	if i := f.find(nodeField); i >= 0 && slices.ContainsFunc(flows, func(o flow) bool { return o.find(nodeField) != i }) {
		f.fields = slices.Clone(f.fields)
		f.fields[i].role = valueField
	}
	return f
}

func (f flow) withOrigin() flow {
	f.fields = append(slices.Clone(f.fields), field{name: "row", role: originField, number: -1})
	return f.on(algebra.New(&algebra.Number{}, f.node))
}

func (f flow) withoutOrigin() flow {
	if f.node == nil {
		return f
	}
	return f.made(f.pieces()[:len(f.fields)-1], f.node)
}
