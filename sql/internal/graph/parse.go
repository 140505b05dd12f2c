// Package graph parses the two languages that describe dataflow graphs, AQL and
// pipelines, and tells their statements from CQL's. The SQL inside an operator's
// quotes stays text: only the binder knows which arguments hold any.
package graph

import (
	"fmt"
	"slices"
	"strings"

	"github.com/moteql/moteql/sql/internal/cql"
	"github.com/moteql/moteql/sql/internal/syntax"
	"github.com/moteql/moteql/sql/internal/token"
)

const (
	// maxOperators bounds a statement, and with it the depth of its plan.
	maxOperators = 2000
	// maxListed bounds an operator's arguments, and the sinks, each of which keeps the whole statement.
	maxListed = 256
)

// Parse parses a statement in any of the three languages, and says how many parameters it takes.
func Parse(text string) (_ syntax.Statement, parameters int, _ error) {
	if cql.Begins(text) {
		return cql.Parse(text)
	}
	tokens, err := token.ScanGraph(text)
	if err != nil {
		return nil, 0, err
	}
	p := &parser{text: text, tokens: tokens}
	var statement syntax.Statement
	switch first := tokens[0].Key; {
	case first != "QUERY" && slices.ContainsFunc(tokens, func(t token.Token) bool { return t.Key == ":" }), first == "QUERY" && p.namesSource():
		statement = p.graph(true)
	case first == "QUERY":
		statement = p.pipeline()
	case slices.Contains(cql.Commands, first):
		statement = p.control()
	default:
		return cql.Parse(text)
	}
	if p.accept(";"); p.peek().Kind != token.End {
		p.expected("the end of the statement", "")
	}
	if p.err != nil {
		return nil, 0, p.err
	}
	return statement, 0, nil
}

// parser keeps the first mistake and then stands at the end, so that all loops stop.
type parser struct {
	text      string
	tokens    []token.Token
	pos       int
	operators int
	err       *syntax.Error
}

func (p *parser) token(i int) token.Token { return p.tokens[min(i, len(p.tokens)-1)] }

func (p *parser) peek() token.Token { return p.token(p.pos) }

func (p *parser) at(key string) bool { return p.peek().Key == key }

func (p *parser) namesSource() bool { return p.token(1).Key == ":" || p.token(1).Key == "," }

func (p *parser) accept(key string) bool {
	found := p.at(key)
	if found {
		p.pos++
	}
	return found
}

func (p *parser) expect(key, hint string) {
	if !p.accept(key) {
		p.expected(key, hint)
	}
}

func (p *parser) fail(at syntax.Span, message, hint string) {
	if p.err == nil {
		p.err = &syntax.Error{Span: at, Message: message, Hint: hint}
	}
	p.pos = len(p.tokens) - 1
}

func (p *parser) expected(what, hint string) {
	found := "the end of the text"
	if t := p.peek(); t.Kind != token.End {
		found = cql.Shorten(t.Raw(p.text))
	}
	p.fail(p.peek().Span(), "expected "+what+", found "+found, hint)
}

// since returns the place of the tokens from first up to the cursor.
func (p *parser) since(first int) syntax.Span {
	return syntax.Span{From: int(p.token(first).From), To: int(p.token(max(first, p.pos-1)).To)}
}

// name reads a name, which may have hyphens.
func (p *parser) name(what, hint string) syntax.Name {
	first, t := p.pos, p.peek()
	if !token.BeginsName(p.tokens, first) && t.Kind != token.Quoted || t.Value(p.text) == "" {
		p.expected(what, hint)
		return syntax.Name{}
	}
	if p.pos++; t.Kind == token.Quoted {
		return syntax.Name{Text: t.Value(p.text), Span: t.Span()}
	}
	p.pos = token.Hyphenated(p.tokens, first) + 1
	span := p.since(first)
	return syntax.Name{Text: p.text[span.From:span.To], Span: span}
}

// operator reads an operator's name and, between the given brackets, its arguments.
func (p *parser) operator(open, hint string) syntax.Operator {
	first := p.pos
	if p.operators++; p.operators > maxOperators {
		p.fail(p.peek().Span(), fmt.Sprintf("the statement has more than the limit of %d operators", maxOperators), "define parts of it as streams of their own")
	}
	op := syntax.Operator{Name: p.name("an operator", hint)}
	if other := map[string]string{"(": "[", "[": "("}[open]; p.at(other) || open == "(" && !p.at(open) {
		p.expected(open, hint)
	}
	if p.at(open) {
		op.Args = p.arguments()
	}
	op.Span = p.since(first)
	return op
}

// arguments reads a list in brackets.
func (p *parser) arguments() (args []syntax.Argument) {
	end := int(p.peek().Partner)
	for p.pos++; p.pos < end && p.err == nil; {
		p.checkListed(len(args), "the operator", "arguments")
		if args = append(args, p.argument(end)); p.pos < end && (!p.accept(",") || p.pos == end) {
			p.expected(map[bool]string{false: "a comma or " + p.token(end).Key, true: "an argument after the comma"}[p.pos == end], "")
		}
	}
	p.accept(p.token(end).Key)
	return args
}

// checkListed fails if a list of n has no room for another.
func (p *parser) checkListed(n int, owner, things string) {
	if n == maxListed {
		p.fail(p.peek().Span(), fmt.Sprintf("%s has more than the limit of %d %s", owner, maxListed, things), "")
	}
}

func (p *parser) argument(end int) (arg syntax.Argument) {
	first := p.pos
	switch t := p.peek(); {
	case t.Key == "#" && p.token(first+1).Kind == token.Number:
		p.pos += 2
		arg.Name = syntax.Name{Text: "#" + p.token(first+1).Raw(p.text), Span: p.since(first)}
		p.expect("=", `write each output as #1="condition"`)
	case t.Kind == token.Word && p.token(token.Hyphenated(p.tokens, first)+1).Key == "=":
		arg.Name = p.name("a parameter", "")
		p.expect("=", "")
	case t.Kind == token.Word && p.token(first+1).Key == "(" && strings.HasPrefix(t.Key, "WINDOW"):
		nested := p.operator("(", "")
		return syntax.Argument{Span: nested.Span, Name: syntax.Name{Text: strings.ToLower(nested.Name.Text), Span: nested.Name.Span}, Nested: &nested}
	}
	arg.Name.Text = strings.ToLower(arg.Name.Text)
	arg.Value, arg.Quoted = p.value(end)
	arg.Span = p.since(first)
	return arg
}

// value reads a text in quotes, or else tokens with no blank between them, as they are written.
func (p *parser) value(end int) (_ syntax.Name, quoted bool) {
	first, t := p.pos, p.peek()
	switch {
	case first >= end || t.Key == ",":
		p.expected("a value", "")
	case t.Kind == token.Quoted || t.Kind == token.String:
		p.pos++
		return syntax.Name{Text: t.Value(p.text), Span: t.Span()}, true
	}
	for p.err == nil && (p.pos == first || p.pos < end && !p.at(",") && p.peek().From == p.token(p.pos-1).To) {
		p.pos = max(p.pos, int(p.peek().Partner)) + 1
	}
	if next := p.token(p.pos + 1); p.pos < end && !p.at(",") && (p.peek().Kind != token.Word || next.Key != "=") {
		p.expected("the end of the value", "put the whole value in double quotes")
	}
	span := p.since(first)
	return syntax.Name{Text: p.text[span.From:span.To], Span: span}, false
}
