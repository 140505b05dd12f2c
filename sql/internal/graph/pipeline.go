package graph

import (
	"strings"

	"github.com/moteql/moteql/sql/internal/syntax"
	"github.com/moteql/moteql/sql/internal/token"
)

const pipelineForm = `as in query Hot = Sense[stream=motes] -> Threshold[field=temp, value=30]`

func (p *parser) pipeline() *syntax.Pipeline {
	p.expect("QUERY", "")
	out := &syntax.Pipeline{Name: p.name("a name for the query", pipelineForm)}
	p.expect("=", pipelineForm)
	if out.Body = p.branches(); p.peek().Kind != token.End && !p.at(";") {
		p.expected("->, | or the end of the statement", "")
	}
	return out
}

func (p *parser) branches() *syntax.Stage {
	first, stage := p.pos, &syntax.Stage{}
	for more := true; more; more = p.accept("|") {
		stage.Branches = append(stage.Branches, p.chain())
	}
	stage.Span = p.since(first)
	return stage
}

func (p *parser) chain() *syntax.Stage {
	first, stage := p.pos, &syntax.Stage{}
	for more := true; more; more = p.accept("->") {
		stage.Chain = append(stage.Chain, p.term())
	}
	stage.Span = p.since(first)
	return stage
}

func (p *parser) term() *syntax.Stage {
	first := p.pos
	if !p.accept("(") {
		op := p.operator("[", "in a pipeline an operator is written Name or Name[parameter=value, …]")
		return &syntax.Stage{Span: op.Span, Operator: &op}
	}
	var split *syntax.Operator
	if p.at("[") {
		split = &syntax.Operator{Name: syntax.Name{Text: "a split", Span: p.peek().Span()}, Args: p.arguments()}
		split.Span = p.since(first + 1)
	}
	stage := p.branches()
	if !p.accept(")") {
		p.expected("->, | or )", "")
	}
	stage.Split, stage.Span = split, p.since(first)
	return stage
}

func (p *parser) control() *syntax.Control {
	c := &syntax.Control{Verb: strings.ToLower(p.peek().Key)}
	if p.pos++; c.Verb != "load" {
		c.Name = p.name("the name of a query or derived stream", "")
	}
	if c.Verb == "load" || c.Verb == "visualize" && p.accept("TO") {
		t := p.peek()
		if t.Kind != token.Quoted && t.Kind != token.String || t.Value(p.text) == "" {
			p.expected("a file name in quotes", "")
			return c
		}
		c.Path, p.pos = syntax.Name{Text: t.Value(p.text), Span: t.Span()}, p.pos+1
	}
	return c
}
