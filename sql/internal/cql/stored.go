package cql

import (
	"strings"

	"github.com/moteql/moteql/sql/internal/syntax"
	"github.com/moteql/moteql/sql/internal/token"
)

const aQueryName = "the name of a query"

// stored reads a statement on stored rows or on running queries, or returns nil if there is none here.
func (p *parser) stored() syntax.Statement {
	switch {
	case p.acceptClause("DELETE", "FROM"):
		return &syntax.Change{Name: p.streamName(aStreamName), Where: p.where()}
	case p.accept("UPDATE"):
		return p.update()
	case p.accept("ALTER"):
		p.oneOf("STREAM", "TABLE")
		alter := &syntax.Alter{Name: p.streamName(aStreamName)}
		if p.atAny("SET", "RESET") {
			return p.alterOptions(alter)
		} else if !p.accept("ADD") {
			p.expected("ADD COLUMN, SET or RESET", "ADD", "SET", "RESET").WithHint("for other changes, create a new stream and fill it with INSERT … SELECT")
		}
		p.accept("COLUMN")
		alter.IfNotExists, alter.Column = p.acceptClause("IF", "NOT", "EXISTS"), p.columnDef()
		return alter
	case p.accept("SUBSCRIBE"):
		p.accept("TO")
		return &syntax.Subscribe{Query: p.subject()}
	case p.acceptClause("BACKUP", "TO"):
		return &syntax.Upkeep{Path: p.path()}
	case p.accept("REBALANCE"):
		return &syntax.Rebalance{}
	case p.accept("CHECKPOINT"):
		return &syntax.Upkeep{}
	case p.at("SET") && p.token(p.pos+1).Kind == token.Variable:
		p.skip(1)
		set := &syntax.SetVariable{Name: p.variable()}
		p.oneOf("=", "TO")
		set.Value = p.expr()
		return set
	case p.at("CREATE", "QUERY") || p.at("CREATE", "OR", "REPLACE", "QUERY"):
		return p.createQuery()
	case p.at("DROP", "QUERY") || p.atAny("START", "STOP", "REFRESH"):
		return p.controlQuery()
	}
	return nil
}

func (p *parser) alterOptions(alter *syntax.Alter) *syntax.Alter {
	for range 2 {
		if alter.Set == nil && p.accept("SET") {
			alter.Set = p.options()
		} else if alter.Reset == nil && p.accept("RESET") {
			p.parenthesised(func() {
				name := p.label("the name of an option")
				alter.Reset = append(alter.Reset, syntax.Name{Text: strings.ToLower(name.Text), Span: name.Span})
			})
		}
	}
	return alter
}

func (p *parser) variable() syntax.Name {
	t := p.peek()
	p.skip(1)
	return syntax.Name{Text: strings.ToLower(t.Raw(p.text)[1:]), Span: t.Span()}
}

func (p *parser) where() *syntax.Expr {
	if !p.accept("WHERE") {
		return nil
	}
	return p.expr()
}

func (p *parser) update() *syntax.Change {
	c := &syntax.Change{Name: p.streamName(aStreamName)}
	p.expect("SET")
	p.list(func() {
		name := p.label("a column name")
		p.expect("=")
		c.Set = append(c.Set, syntax.Item{Alias: name, Expr: p.expr()})
	})
	c.Where = p.where()
	return c
}

func (p *parser) createQuery() *syntax.Standing {
	p.skip(1)
	s := &syntax.Standing{Verb: "create", OrReplace: p.accept("OR", "REPLACE")}
	if p.skip(1); s.OrReplace && p.at("IF") {
		p.failAt(p.pos, "OR REPLACE and IF NOT EXISTS cannot go together")
	}
	s.Lenient, s.Name = p.acceptClause("IF", "NOT", "EXISTS"), p.streamName(aQueryName)
	for p.atAny("FROM", "WITH") {
		if p.accept("WITH") {
			s.Options = append(s.Options, p.options()...)
		} else {
			s.FromBeginning = p.acceptClause("FROM", "BEGINNING")
		}
	}
	p.expect("AS")
	first := p.pos
	if !p.accept("INSERT", "INTO") {
		p.expected("INSERT INTO", "INSERT").WithHint("a running query needs a stream for its rows; to watch them, use SUBSCRIBE")
	}
	s.Insert = p.insert()
	s.Body = p.span(p.since(first))
	return s
}

func (p *parser) controlQuery() *syntax.Standing {
	s := &syntax.Standing{Verb: p.oneOf("DROP", "START", "STOP", "REFRESH")}
	p.expect("QUERY")
	s.Lenient = s.Verb == "drop" && p.acceptClause("IF", "EXISTS")
	if s.Name = p.streamName(aQueryName); s.Verb == "refresh" {
		p.expect("FROM")
		s.From = p.expr()
		p.expect("TO")
		s.To = p.expr()
	}
	return s
}
