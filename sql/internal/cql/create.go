package cql

import (
	"strconv"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/sql/internal/syntax"
	"github.com/moteql/moteql/sql/internal/token"
)

func (p *parser) create() *syntax.Create {
	c := &syntax.Create{OrReplace: p.acceptClause("OR", "REPLACE"), Kind: p.oneOf(kinds...)}
	if c.OrReplace && p.at("IF") {
		p.failAt(p.pos, "OR REPLACE and IF NOT EXISTS cannot go together")
	}
	c.IfNotExists = p.acceptClause("IF", "NOT", "EXISTS")
	c.Name = p.streamName("a name for the " + c.Kind)
	switch {
	case c.Kind != "view" && p.accept("OF"):
		c.Of = p.name(aTypeName)
	case c.Kind == "sink" && !p.atAny("(", "WITH"):
		p.expected("WITH", "WITH").WithHint("write CREATE SINK name WITH (connector = …), and fill it with CREATE QUERY")
	case p.accept("AS"):
		c.As = p.query()
		return c
	case c.Kind == "view":
		p.expected("AS").WithHint("write CREATE VIEW name AS SELECT …, and name the columns in the select list")
	case !p.atAny("(", "WITH"):
		p.expected("a list of columns, WITH or AS", "WITH")
	}
	if p.at("(") && c.Of.Text == "" {
		p.parenthesised(func() {
			if c.Key == nil && p.accept("PRIMARY", "KEY") {
				c.Key = p.columnNames()
			} else {
				c.Columns = append(c.Columns, p.columnDef())
			}
		})
	}
	if p.accept("WITH") {
		c.Options = p.options()
	}
	switch {
	case p.at("AS"):
		p.failAt(p.pos, "a %s defined by a query takes no list of columns and no options", c.Kind).
			WithHint("name and cast the columns in the select list")
	case p.peek().Kind != token.End && !p.at(";") && c.Options == nil:
		p.expected("WITH or the end of the statement", "WITH")
	}
	return c
}

func (p *parser) columnDef() syntax.ColumnDef {
	if p.at("PRIMARY", "KEY") {
		p.failAt(p.pos, "there can be only one primary key")
	} else if p.at("UNIQUE", "(") {
		p.refuse(p.pos, foreignColumnClauses)
	}
	def := syntax.ColumnDef{Name: p.label("a column name"), Type: p.typeName()}
	def.PrimaryKey = p.accept("PRIMARY", "KEY")
	p.refuse(p.pos, foreignColumnClauses)
	switch {
	case p.accept("FROM"):
		p.columnOrigin(&def)
	case p.accept("AS"):
		p.expect("(")
		def.Computed = p.expr()
		p.expect(")")
	case !p.atAny(",", ")", ";") && p.peek().Kind != token.End:
		p.expected("FROM, AS, a comma or )", "FROM")
	}
	return def
}

func (p *parser) columnOrigin(def *syntax.ColumnDef) {
	t := p.peek()
	position, err := strconv.ParseInt(t.Raw(p.text), 10, 32)
	switch {
	case p.atAny("ARRIVAL", "TOPIC", "RETAINED"):
		def.Envelope = algebra.Envelope(strings.ToUpper(p.take().Text))
		if level, err := strconv.Atoi(p.peek().Raw(p.text)); err == nil && level > 0 && def.Envelope == algebra.Topic {
			def.Level = level
			p.skip(1)
		}
		return
	case (t.Kind == token.String || t.Kind == token.Quoted) && t.Value(p.text) != "":
		def.From = t.Value(p.text)
	case err == nil && position > 0:
		def.Position = int(position)
	default:
		p.expected("a header name or JSON path in single quotes, a position from 1, ARRIVAL, TOPIC or RETAINED")
	}
	p.skip(1)
}

func (p *parser) options() (options []syntax.Option) {
	given := map[string]bool{}
	p.parenthesised(func() {
		option := syntax.Option{Name: p.label("the name of an option")}
		option.Name.Text = strings.ToLower(option.Name.Text)
		if given[option.Name.Text] {
			p.fail(option.Name.Span, "the option %s is given twice", Shorten(option.Name.Text))
		}
		given[option.Name.Text] = true
		if !p.accept("=") {
			p.expected("=").WithHint("write each option as name = value")
		}
		value := func() { option.Values = append(option.Values, p.optionValue()) }
		if p.at("(") {
			p.parenthesised(value)
		} else {
			value()
		}
		options = append(options, option)
	})
	return options
}

func (p *parser) optionValue() syntax.Name {
	first := p.pos
	var value syntax.Name
	switch kind := p.peek().Kind; {
	case p.signWidth() > 0:
		value.Text = p.take().Text + p.take().Text
	case p.atAny("TRUE", "FALSE"):
		value.Text = strings.ToLower(p.take().Text)
	case kind == token.String || p.atWord() || p.numberAt(p.pos):
		value.Text = p.take().Text
	case kind == token.Variable || kind == token.Parameter:
		p.failAt(p.pos, "an option or setting cannot be a parameter or a variable")
	default:
		p.expected("a value")
	}
	if p.peek().Kind != token.End && !p.atAny(",", ")", ";") && p.token(first).Kind != token.String && !p.hasAt(p.pos+1, "=") {
		p.failAt(p.pos, "expected the end of the value, found %s", p.describe(p.pos)).WithHint("put the whole value in single quotes")
	}
	value.Span = p.span(p.since(first))
	return value
}
