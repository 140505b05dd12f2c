package aqlprint

import (
	"slices"
	"strconv"

	"github.com/moteql/moteql/internal/algebra"
)

// A joining is a Join that is not written yet, since more inputs and conditions may come.
type joining struct {
	inputs            []*flow
	outer, relation   bool
	conditions, later []*algebra.Expr // later ones test the rows of a left join
}

func (p *printer) join(f *flow, n *algebra.Node, op *algebra.Join) {
	right, outer := p.flow(n.Inputs[1]), op.Kind == algebra.LeftJoin
	if right == nil {
		return
	}
	inputs := []*flow{right}
	if f.joining == nil || f.joining.outer || outer {
		left := *f
		inputs = []*flow{&left, right}
		*f = flow{node: f.node, joining: &joining{outer: outer}}
	}
	j := f.joining
	for _, input := range inputs {
		if input.joining != nil && input.joining.relation {
			p.fail("the operator "+n.String()+" inside the windows of another Join, since AQL's Join ends them", "put one of the joins in a subquery")
			return
		}
		p.settle(input)
		j.inputs, f.terms = append(j.inputs, input), append(f.terms, input.terms...)
	}
	j.conditions, j.relation = append(j.conditions, op.Cond.Conjuncts()...), n.Relation
}

// close writes the flow's Join, if it has one waiting.
func (p *printer) close(f *flow) {
	j := f.joining
	if j == nil {
		return
	}
	// Columns that were added after the inputs' are all missing ones.
	added, qualified := f.terms, &flow{}
	f.joining, f.terms = nil, nil
	args := []string{""}
	for i, input := range j.inputs {
		number := strconv.Itoa(i + 1)
		for _, t := range input.terms {
			out := t
			if t.missing == "" {
				name := t.name
				for hasName(f.names, name) {
					name += "_" + number
				}
				f.names, out, t.text = append(f.names, name), plain(name), "$"+number+"."+t.text
			}
			f.terms, qualified.terms = append(f.terms, out), append(qualified.terms, t)
		}
		args, f.sources = append(args, input.takeWindow("window"+number)), append(f.sources, input.source())
	}
	added = added[len(f.terms):]
	f.terms, qualified.terms = append(f.terms, added...), append(qualified.terms, added...)
	if cond := algebra.And(j.conditions...); cond != nil {
		args[0] = quote(p.sql(qualified, cond))
	}
	if j.outer {
		args = append(args, named("type", "left"))
	}
	f.add("Join", args...)
	for _, cond := range j.later {
		p.filter(f, cond)
	}
}

// combined returns a flow with the nodes as its sources, and the terms of the first.
func (p *printer) combined(inputs []*algebra.Node) *flow {
	out := &flow{}
	for i, n := range inputs {
		f := p.flow(n)
		if f == nil {
			return nil
		}
		if p.complete(f); i == 0 {
			out.terms, out.node = f.terms, f.node
		}
		out.sources = append(out.sources, f.source())
	}
	return out
}

func (p *printer) union(n *algebra.Node, op *algebra.Union) *flow {
	if op.Tie != nil {
		return p.refuse(n, "a pipeline puts rows of one time in the order of the rows that caused them, and AQL's Union in the order of its inputs")
	}
	// The binder puts a projection on each input, to give them all the same names and types.
	arms := slices.Clone(n.Inputs)
	for i, arm := range arms {
		if _, ok := arm.Op.(*algebra.Project); ok && len(arm.Schema) == len(arm.Input().Schema) {
			arms[i] = arm.Input()
		}
	}
	f := p.combined(arms)
	if f != nil {
		f.add("Union")
		f.givesRest(n)
	}
	return f
}

// merge finds a Merge under the projection that names its columns and adds TIME.
func (p *printer) merge(n *algebra.Node) *flow {
	merge := n.Input()
	if _, ok := merge.Op.(*algebra.Merge); !ok {
		return nil
	}
	f := p.combined(merge.Inputs)
	if f == nil {
		return nil
	}
	columns, inputs := n.Op.(*algebra.Project).Columns, merge.Inputs
	for at := 0; len(columns) > 0; at++ {
		if columns[0].Expr.Op == algebra.OpEventTime {
			f.sources, columns = slices.Insert(f.sources, at, "TIME"), columns[1:]
		} else {
			columns, inputs = columns[len(inputs[0].Schema):], inputs[1:]
		}
	}
	f.add("Merge")
	f.gives(n.Schema.Names())
	return f
}
