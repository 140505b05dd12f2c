package cql

import (
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/sql/internal/syntax"
	"github.com/moteql/moteql/sql/internal/token"
)

// Commands begin the statements of the pipeline language.
var Commands = []string{"QUERY", "EXEC", "KILL", "STATUS", "PRINT", "VISUALIZE", "LOAD"}

// Begins reports whether a text begins with a keyword that makes it CQL, and not with a stream of that name.
func Begins(text string) bool {
	text = text[token.SkipBlanks(text, 0):]
	rest := strings.TrimLeftFunc(text, func(r rune) bool { return token.IsWord("x" + string(r)) })
	next := rest[token.SkipBlanks(rest, 0):]
	return slices.Contains(statementHeads, strings.ToUpper(text[:len(text)-len(rest)])) &&
		!strings.HasPrefix(next, ":") && !strings.HasPrefix(next, ",") && !strings.HasPrefix(rest, "-")
}

// Embedded is SQL inside an argument of AQL or a pipeline. There $1 is a name, && is AND and ! is NOT.
type Embedded struct {
	// Text has the SQL where it stands in its statement, and blanks before it, so that places carry over.
	Text string
	// BarsAreOr makes || mean OR.
	BarsAreOr bool
}

// Embed returns the SQL that begins at an offset in its statement.
func Embed(sql string, offset int, barsAreOr bool) Embedded {
	return Embedded{strings.Repeat(" ", offset) + sql, barsAreOr}
}

func (e Embedded) parser() (*parser, error) {
	tokens, err := token.Scan(e.Text)
	if err != nil {
		return nil, err
	}
	for i, t := range tokens {
		switch {
		case t.Kind == token.Parameter && t.Raw(e.Text) != "?":
			tokens[i].Kind, tokens[i].Key = token.Word, t.Raw(e.Text)
		case t.Key == "&&":
			tokens[i].Key = "AND"
		case t.Key == "!":
			tokens[i].Key = "NOT"
		case t.Key == "||" && e.BarsAreOr:
			tokens[i].Key = "OR"
		case t.Kind == token.End && i == 0:
			tokens[i].From, tokens[i].To = int32(len(e.Text)), int32(len(e.Text))
		}
	}
	p := &parser{text: e.Text, tokens: tokens, bareAlias: -1}
	p.numberParameters()
	return p, nil
}

// Expr parses one expression.
func (e Embedded) Expr() (*syntax.Expr, error) {
	p, err := e.parser()
	if err != nil {
		return nil, err
	}
	return p.expr(), p.finish("an operator or the end of the expression")
}

// Items parses a select list.
func (e Embedded) Items() ([]syntax.Item, error) {
	p, err := e.parser()
	if err != nil {
		return nil, err
	}
	d, s := p.newDraft("SELECT"), &syntax.Select{}
	d.liftList(d.liftItem)
	d.write("FROM")
	d.hold(lifted{})
	if stmt := d.parse(); stmt != nil {
		d.convertSelect(stmt, s)
	}
	return s.Items, p.finish("a comma or the end of the list")
}

// Extent parses a length of time that is more than zero, such as 10min or 2 DAYS.
func (e Embedded) Extent() (algebra.Extent, error) {
	p, err := e.parser()
	if err != nil {
		return algebra.Extent{}, err
	}
	return p.timeSize(), p.finish("the end of the length of time")
}
