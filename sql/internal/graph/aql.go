package graph

import (
	"strconv"

	"github.com/moteql/moteql/sql/internal/syntax"
	"github.com/moteql/moteql/sql/internal/token"
)

const aqlForm = `a statement with a colon is AQL, as in motes : Filter("temp > 30") : hot`

// graph reads sources and operators, and if it is a whole statement, sinks.
func (p *parser) graph(whole bool) *syntax.Graph {
	first, g := p.pos, &syntax.Graph{}
	for more := true; more; more = p.accept(",") {
		g.Sources = append(g.Sources, p.source())
	}
	if !p.accept(":") {
		p.expected("a comma or :", aqlForm)
	}
	for more := !p.at(":"); more; more = p.accept(",") {
		g.Operators = append(g.Operators, p.aqlOperator())
	}
	if !p.accept(":") && whole {
		p.expected("a comma, or : and the name of a sink", aqlForm)
	}
	for more := whole; more; more = p.accept(",") {
		p.checkListed(len(g.Sinks), "the statement", "sinks")
		g.Sinks = append(g.Sinks, p.name("the name of a sink", aqlForm))
	}
	g.Span = p.since(first)
	return g
}

func (p *parser) source() syntax.GraphSource {
	if p.accept("(") {
		nested := p.graph(false)
		p.expect(")", "a source in parentheses has no sinks")
		return syntax.GraphSource{Graph: nested}
	}
	time := p.at("TIME") && token.Hyphenated(p.tokens, p.pos) == p.pos
	return syntax.GraphSource{Name: p.name("the name of a stream, TIME or (", aqlForm), Time: time}
}

func (p *parser) aqlOperator() syntax.Operator {
	first, input := p.pos, 0
	if t := p.peek(); t.Kind == token.Parameter {
		if input, _ = strconv.Atoi(t.Raw(p.text)[1:]); input < 1 {
			p.expected("the number of an input, from $1", "")
		}
		p.pos = min(p.pos+1, len(p.tokens)-1)
		p.expect(".", `as in $1.Filter("temp > 30")`)
	}
	op := p.operator("(", `in AQL an operator is written Name(…), as in Filter("temp > 30") or Union()`)
	op.Input, op.Span = input, p.since(first)
	return op
}
