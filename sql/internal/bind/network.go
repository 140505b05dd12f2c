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
	} else if s := b.standingView(written.Name.Text); s != nil {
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
// A window runs with the operator that reads it, so hints inside one are passed on to that.
func (b *binder) marked(op syntax.Operator, inputs []flow, lower func([]flow) []flow) []flow {
	hint, hinted := b.hintOf(op, inputs)
	if b.err != nil || !hinted {
		return lower(inputs)
	}
	wanted := b.marking || b.running && b.Pins()
	inputs = slices.Clone(inputs)
	for i, f := range inputs {
		// The rows of a window with a hint have their mark.
		if inputs[i].hint = nil; wanted && f.node != nil && f.hint == nil {
			inputs[i].node = markedBelow(f.node)
		}
	}
	outputs := lower(inputs)
	for i := 0; i < len(outputs) && b.err == nil; i++ {
		if outputs[i].node.Relation {
			outputs[i].hint = &hint
		} else if wanted {
			outputs[i].node = algebra.New(&algebra.Mark{Hint: hint}, outputs[i].node)
		}
	}
	return outputs
}

// hintOf gathers node and work from an operator and its windows, and reports whether any has them.
func (b *binder) hintOf(op syntax.Operator, inputs []flow) (hint algebra.Hint, hinted bool) {
	hint.Operator = cmp.Or(op.Name.Text, "the split")
	add := func(node string, work int64) {
		if node != "" && hint.Node != "" && !sameName(node, hint.Node) {
			b.fail(op.Span, "a window runs where the operator that reads it does, so they cannot be on both %s and %s", hint.Node, node).WithHint("give node to one of them")
		}
		hint.Node, hint.Work, hinted = cmp.Or(hint.Node, node), algebra.AddTime(hint.Work, work), true
	}
	for _, f := range inputs {
		if f.hint != nil {
			add(f.hint.Node, f.hint.Work)
		}
	}
	parts := []syntax.Operator{op}
	for _, arg := range op.Args {
		if arg.Nested != nil {
			parts = append(parts, *arg.Nested)
		}
	}
	for _, part := range parts {
		part.Args = slices.DeleteFunc(slices.Clone(part.Args), func(arg syntax.Argument) bool { return !slices.Contains(placementParams, arg.Name.Text) })
		if len(part.Args) == 0 {
			continue
		}
		a := b.arguments(part, hint.Operator+" with node and work once each", "", placementParams...)
		if add(a.get("node"), a.duration("work")); a.has("node") {
			b.NamesNode(hint.Operator, a.get("node"))
		}
	}
	return hint, hinted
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
