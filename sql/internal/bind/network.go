package bind

import (
	"cmp"
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/internal/network"
	"github.com/moteql/moteql/sql/internal/syntax"
)

func topology(t *syntax.Topology) *meta.Command {
	d := network.Definition{Kind: network.Kind(t.Kind), Name: t.Name.Text, To: t.To.Text, Options: optionsOf(t.Options), Drop: t.Drop}
	c := &meta.Command{Verb: meta.ChangeNetwork, Network: []network.Definition{d}}
	if d.Name, d.To = d.To, d.Name; t.Both {
		c.Network = append(c.Network, d)
	}
	if t.OrReplace {
		c.Conflict = network.Replace
	} else if t.Lenient {
		c.Conflict = network.Skip
	}
	return c
}

// networkTable returns system.nodes or system.links as INSERT sees it, or nil. Its
// columns are TEXT, so that each takes all that the option of its name does.
func networkTable(name string) (*meta.Stream, network.Kind) {
	s := &meta.Stream{Kind: "table", Source: algebra.Source{Name: name}}
	add := func(name, _ string) {
		s.Columns = append(s.Columns, algebra.SourceColumn{Name: name, Type: batch.Text})
	}
	kind := network.NodeKind
	switch {
	case sameName(name, "system.nodes"):
		add("name", "")
	case sameName(name, "system.links"):
		kind = network.LinkKind
		add("sender", "")
		add("receiver", "")
	default:
		return nil, ""
	}
	network.Options(kind, add)
	return s, kind
}

func (b *binder) placing(written *syntax.Placing) *meta.Command {
	verbs := map[string]meta.Verb{
		"placement": meta.ExplainPlacement, "delay": meta.ExplainDelay, "simulate": meta.Simulate, "for": meta.ExplainFor, "export": meta.Export,
	}
	b.marking, b.exporting = true, written.Verb == "for" || written.Verb == "export"
	c := &meta.Command{Verb: verbs[written.Verb], Node: written.Node.Text, Marked: b.query(written.Query, nil, nil).node}
	if s, ok := b.Stream(written.Name.Text); ok {
		c.Name = s.Name
	}
	if written.Path.Text != "" {
		c.Sink = &meta.Command{Verb: meta.Copy, Name: b.absolute(written.Path), Options: optionsOf(written.Options)}
	}
	return c
}

func (b *binder) analyze(written *syntax.Analyze) *meta.Command {
	s := b.changeable(written.Name)
	if s == nil {
		return nil
	} else if s.Kind == "view" {
		b.fail(written.Name.Span, "%s is defined by a query, and has no statistics of its own", s.Name).WithHint("analyse the streams that it reads")
	}
	b.marking = true // a file is not replayed for this
	return &meta.Command{Verb: meta.AnalyzeStream, Stream: s, Plan: b.read(s, written.Name.Span).node}
}

// marked lowers an operator, between marks if it has hints and they are wanted.
func (b *binder) marked(op syntax.Operator, inputs []flow, lower func([]flow) []flow) []flow {
	op.Args = slices.DeleteFunc(slices.Clone(op.Args), func(arg syntax.Argument) bool { return !slices.Contains(placementParams, arg.Name.Text) })
	if !b.marking && (!b.running || !b.Pins()) || b.err != nil || len(op.Args) == 0 {
		return lower(inputs)
	}
	a := b.arguments(op, "", "", placementParams...)
	hint := algebra.Hint{Operator: cmp.Or(op.Name.Text, "the split"), Node: a.get("node"), Work: a.duration("work")}
	inputs = slices.Clone(inputs)
	for i := range inputs {
		if inputs[i].node != nil {
			inputs[i].node = markedBelow(inputs[i].node)
		}
	}
	outputs := lower(inputs)
	for i := 0; i < len(outputs) && b.err == nil; i++ {
		if outputs[i].node.Relation {
			b.fail(op.Span, "a window runs where the operator that reads it does").WithHint("give node and work to that Aggregate or Join")
		}
		outputs[i].node = algebra.New(&algebra.Mark{Hint: hint}, outputs[i].node)
	}
	return outputs
}

// markedOne is marked for an operator with one input and one output.
func (b *binder) markedOne(op syntax.Operator, f flow, lower func(flow) flow) flow {
	return b.marked(op, []flow{f}, func(in []flow) []flow { return []flow{lower(in[0])} })[0]
}

// markedBelow puts a mark on a stream, or under the window of a relation.
func markedBelow(n *algebra.Node) *algebra.Node {
	if n.Relation {
		return n.WithInput(markedBelow(n.Input()))
	}
	return algebra.New(&algebra.Mark{}, n)
}
