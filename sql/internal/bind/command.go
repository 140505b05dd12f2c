package bind

import (
	"cmp"
	"errors"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/sql/internal/graph"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// Bind parses and binds a statement. An error is a *syntax.Error. The function
// returned with the command gives an error in carrying it out its place.
func Bind(statement string, args []batch.Value, zone string, source meta.SchemaSource) (*meta.Command, func(error) error, error) {
	tree, _, err := graph.Parse(statement)
	if err != nil {
		return nil, nil, err
	}
	b := newBinder(source, statement, zone, args)
	c, at := b.command(tree)
	if b.err != nil {
		return nil, nil, b.err
	}
	return c, func(err error) error { return b.failWith(at.of(err), err) }, nil
}

// of returns the place of the option that err is about, or else that of the statement's subject.
func (p definitionPlaces) of(err error) syntax.Span {
	fault, ok := errors.AsType[*algebra.OptionError](err)
	switch {
	case !ok:
		return p.name
	case fault.InName:
		return p.option(fault.Name).Name.Span
	}
	return p.value(fault.Name, 0)
}

func (b *binder) command(tree syntax.Statement) (*meta.Command, definitionPlaces) {
	var at definitionPlaces
	c := &meta.Command{}
	switch tree.(type) {
	case *syntax.Query, *syntax.Subscribe, *syntax.Insert, *syntax.Copy:
		b.running = true
	}
	switch s := tree.(type) {
	case *syntax.Rebalance:
		c.Verb = meta.Rebalance
	case *syntax.Query:
		c.Verb, c.Plan = meta.Query, b.query(s, nil, nil).node
	case *syntax.Explain:
		at.name, c = s.Path.Span, b.explain(s)
	case *syntax.Graph:
		at.name, c = s.Sinks[0].Span, b.derive(aqlLanguage, s.Sinks, func() []table { return b.sinks(s) })
	case *syntax.Pipeline:
		at.name, c = s.Name.Span, b.derive(pipelineLanguage, []syntax.Name{s.Name}, func() []table { return []table{b.pipeline(s.Body)} })
	case *syntax.Control:
		at.name, c = cmp.Or(s.Path.Span, s.Name.Span), b.control(s)
	case *syntax.Topology:
		at, c = definitionPlaces{name: syntax.Span{From: s.Name.Span.From, To: max(s.Name.Span.To, s.To.Span.To)}, options: s.Options}, topology(s)
	case *syntax.Typing:
		at.name, c = s.Name.Span, b.typing(s)
	case *syntax.Placing:
		at, c = definitionPlaces{name: cmp.Or(s.Path.Span, s.Query.Span), options: s.Options}, b.placing(s)
	case *syntax.Analyze:
		at.name, c = s.Name.Span, b.analyze(s)
	case *syntax.Change:
		at.name, c = s.Name.Span, b.change(s)
	case *syntax.Alter:
		at = definitionPlaces{name: s.Name.Span, options: s.Set}
		c = b.alter(s)
	case *syntax.Subscribe:
		b.live = true
		at.name, c.Verb, c.Plan = s.Query.Span, meta.Subscribe, b.query(s.Query, nil, nil).node
	case *syntax.Upkeep:
		at.name, c.Verb, c.Name = s.Path.Span, meta.Upkeep, b.absolute(s.Path)
	case *syntax.SetVariable:
		at.name, c.Verb, c.Name = s.Name.Span, meta.SetVariable, s.Name.Text
		c.Plan = b.query(selecting(nil, nil, syntax.Item{Expr: s.Value}), nil, nil).node
	case *syntax.Standing:
		at.name, c = s.Name.Span, b.standing(s)
	case *syntax.Describe:
		c.Verb, c.Plan = meta.Query, b.describe(b.query(s.Query, nil, nil))
	case *syntax.Show:
		c = b.show(s)
	case *syntax.Create:
		at = definitionPlaces{name: s.Name.Span, options: s.Options}
		c = b.create(s, at)
	case *syntax.Drop:
		at.name, c = s.Name.Span, b.drop(s)
	case *syntax.Insert:
		at.name, c = s.Name.Span, b.insert(s)
	case *syntax.Copy:
		at = definitionPlaces{name: s.Path.Span, options: s.Options}
		c = &meta.Command{Verb: meta.Copy, Plan: b.query(s.Query, nil, nil).node, Name: b.absolute(s.Path), Options: optionsOf(s.Options)}
	case *syntax.Set:
		s.Name.Text = strings.ToLower(s.Name.Text)
		at.options = []syntax.Option{{Name: s.Name, Values: []syntax.Name{s.Value}}}
		c = &meta.Command{Verb: meta.Set, Name: s.Name.Text, Options: optionsOf(at.options)}
	}
	return c, at
}

func optionsOf(written []syntax.Option) algebra.Options {
	options := algebra.Options{}
	for _, o := range written {
		for _, v := range o.Values {
			options[o.Name.Text] = append(options[o.Name.Text], v.Text)
		}
	}
	return options
}

// changeable finds a definition that is the user's, or fails.
func (b *binder) changeable(name syntax.Name) *meta.Stream {
	if strings.HasPrefix(strings.ToLower(name.Text), systemPrefix) {
		b.fail(name.Span, "the system tables cannot be changed").WithHint("they show the definitions; a node or link is changed by CREATE OR REPLACE, with all its options")
		return nil
	}
	return b.lookUp(name)
}

func (b *binder) drop(d *syntax.Drop) *meta.Command {
	if _, exists := b.Stream(d.Name.Text); d.IfExists && !exists {
		return &meta.Command{}
	}
	s := b.changeable(d.Name)
	if s != nil && s.Standing != "" {
		b.fail(d.Name.Span, "%s is a query, not a %s", s.Name, d.Kind).WithHint("use DROP QUERY")
	} else if s != nil && s.Kind != d.Kind && (s.Kind != "view" || d.Kind != "stream") {
		b.fail(d.Name.Span, "%s is a %s, not a %s", s.Name, s.Kind, d.Kind).WithHint("use DROP " + strings.ToUpper(s.Kind))
	}
	return &meta.Command{Verb: meta.Drop, Stream: s}
}
