package bind

import (
	"slices"
	"strconv"

	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/sql/internal/graph"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// The values of meta.Stream.Language, which is empty for CQL.
const (
	aqlLanguage      = "aql"
	pipelineLanguage = "pipeline"
)

// derive defines the names as views of the whole statement, which bind binds.
func (b *binder) derive(language string, names []syntax.Name, bind func() []table) *meta.Command {
	c := &meta.Command{Verb: meta.Define}
	for _, name := range names {
		b.refuseDot(name, "stream")
		if slices.ContainsFunc(b.views, func(other string) bool { return sameName(other, name.Text) }) {
			b.fail(name.Span, "two sinks are called %s", name.Text).WithHint("to put two outputs together, use Union()")
		}
		b.views = append(b.views, name.Text)
	}
	tables := bind()
	for _, name := range names {
		if old, exists := b.Stream(name.Text); exists && old.Kind != "view" {
			b.fail(name.Span, "the %s %s exists already", old.Kind, old.Name).WithHint("only a derived stream can be defined anew; choose another name")
		}
		s := &meta.Stream{Kind: "view", Language: language, Query: b.storedText(syntax.Span{To: len(b.text)})}
		s.Name, s.Zone, c.Streams = name.Text, b.zone, append(c.Streams, s)
	}
	if b.err == nil {
		c.Plan = tables[0].node
	}
	return c
}

// view binds a view's stored text, in whatever language.
func (b *binder) view(s *meta.Stream) table {
	statement, _, _ := graph.Parse(s.Query)
	switch tree := statement.(type) {
	case *syntax.Query:
		return b.query(tree, nil, nil)
	case *syntax.Pipeline:
		return b.pipeline(tree.Body)
	case *syntax.Graph:
		i := slices.IndexFunc(tree.Sinks, func(sink syntax.Name) bool { return sameName(sink.Text, s.Name) })
		if tables := b.sinks(tree); i >= 0 && i < len(tables) {
			return tables[i]
		}
	}
	b.fail(syntax.Span{}, "its text defines no stream of that name")
	return standIn()
}

func (b *binder) control(written *syntax.Control) *meta.Command {
	if written.Verb == "load" {
		b.fail(written.Path.Span, "load runs only as a statement of a script")
		return nil
	}
	if _, taken := b.Stream(written.Name.Text); written.Verb == "visualize" && sameName(written.Name.Text, "network") && !taken {
		return &meta.Command{Verb: meta.VisualizeNetwork, Name: b.absolute(written.Path)}
	}
	c := &meta.Command{Stream: b.changeable(written.Name)}
	if b.err != nil {
		return nil
	}
	if verb, ok := map[string]string{"exec": "start", "kill": "stop"}[written.Verb]; ok && c.Stream.Standing != "" {
		return b.standing(&syntax.Standing{Verb: verb, Name: written.Name})
	}
	switch written.Verb {
	case "print":
		return b.show(&syntax.Show{What: "create", Name: written.Name})
	case "kill":
		c.Verb = meta.Kill
	case "status":
		c.Verb = meta.Status
	case "visualize":
		c.Verb, c.Plan, c.Name = meta.Visualize, b.read(c.Stream, written.Name.Span).node, b.absolute(written.Path)
		b.marking, *b.spent = true, spending{}
		c.Marked = b.read(c.Stream, written.Name.Span).node
	case "exec":
		b.live, b.running = true, true
		t := b.read(c.Stream, written.Name.Span)
		if c.Verb, c.Plan = meta.Exec, t.node; t.sink != nil {
			b.live = false
			c.Sink = t.sink.command(b, t, syntax.Name{Text: c.Stream.Name, Span: written.Name.Span})
		}
	}
	return c
}

func (b *binder) explain(written *syntax.Explain) *meta.Command {
	c := &meta.Command{Verb: meta.Explain, Plan: b.query(written.Query, nil, nil).node}
	switch {
	case written.Analyze:
		c.Verb = meta.Analyze
	case written.Path.Text != "":
		c.Verb, c.Name = meta.Visualize, b.absolute(written.Path)
	case written.AQL:
		c.Verb, c.Name = meta.ExplainAQL, "result"
		for n := 2; ; n++ {
			if _, taken := b.Stream(c.Name); !taken {
				break
			}
			c.Name = "result_" + strconv.Itoa(n)
		}
	}
	return c
}
