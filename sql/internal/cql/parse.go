// Package cql turns the text of a CQL statement into a syntax tree.
//
// The TiDB parser builds the tree of every SELECT block, expression, ORDER BY
// list and OVER clause. One pass over the tokens stands in front of it and writes
// a draft in MySQL's dialect, in which each name, literal and subquery is a
// numbered placeholder, and each operator is one of MySQL's that has the right
// precedence. So MySQL's reserved words, literals and special functions never
// matter. Converting TiDB's tree puts back what was lifted out, and finds each
// node's place in the user's text from the places of its leaves.
//
// Statement heads, options and windows are read straight from the tokens. So are
// WITH, UNION and VALUES, which only string queries or rows together: TiDB's tree
// loses a WITH inside parentheses to one outside them, and has no room for ISTREAM.
package cql

import (
	"strconv"

	"github.com/moteql/moteql/sql/internal/syntax"
	"github.com/moteql/moteql/sql/internal/token"
)

// parser is a cursor over a statement's tokens. It keeps the first mistake and
// then stands at the end, so that all loops stop and callers need not check.
// What is built after a mistake is never used.
type parser struct {
	text   string
	tokens []token.Token
	pos    int
	err    *syntax.Error

	parameters     map[int]int // a Parameter's index, by its token
	parameterCount int
	bareAlias      int // the token last taken as an alias without AS, which may be a misspelt keyword
	windows        windowScope
	size           size
}

// Parse parses one statement, and says how many parameters it takes. An error is a *syntax.Error.
func Parse(text string) (stmt syntax.Statement, parameters int, err error) {
	p, err := newParser(text)
	if err != nil {
		return nil, 0, err
	}
	stmt = p.statement()
	if p.accept(";") && p.peek().Kind != token.End {
		p.failAt(p.pos, "expected one statement, found a second")
	}
	if err := p.finish("the end of the statement"); err != nil {
		return nil, 0, err
	}
	return stmt, p.parameterCount, nil
}

// ParseExpr parses one expression. An error is a *syntax.Error.
func ParseExpr(text string) (*syntax.Expr, error) {
	p, err := newParser(text)
	if err != nil {
		return nil, err
	}
	e := p.expr()
	if err := p.finish("an operator or the end of the expression"); err != nil {
		return nil, err
	}
	return e, nil
}

func newParser(text string) (*parser, error) {
	tokens, err := token.Scan(text)
	if err != nil {
		return nil, err
	}
	p := &parser{text: text, tokens: tokens, bareAlias: -1}
	p.numberParameters()
	return p, nil
}

func (p *parser) finish(end string) error {
	if p.peek().Kind != token.End {
		p.expected(end, followers...)
	}
	p.resolveWindows()
	if p.err != nil {
		return p.err
	}
	return nil
}

func (p *parser) numberParameters() {
	p.parameters = map[int]int{}
	var style byte
	for i, t := range p.tokens {
		if t.Kind != token.Parameter {
			continue
		}
		raw := t.Raw(p.text)
		if style != 0 && style != raw[0] {
			p.failAt(i, "a statement cannot have both ? and numbered parameters")
			return
		}
		style = raw[0]
		number := p.parameterCount + 1
		if style == '$' {
			var err error
			if number, err = strconv.Atoi(raw[1:]); err != nil || number < 1 || number > maxParameter {
				p.failAt(i, "expected a parameter from $1 to $%d, found %s", maxParameter, p.describe(i))
				return
			}
		}
		p.parameters[i], p.parameterCount = number-1, max(p.parameterCount, number)
	}
}
