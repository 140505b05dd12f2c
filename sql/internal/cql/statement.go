package cql

import (
	"slices"
	"strings"

	"github.com/moteql/moteql/sql/internal/syntax"
	"github.com/moteql/moteql/sql/internal/token"
)

var (
	queryHeads     = []string{"SELECT", "WITH", "VALUES", "ISTREAM", "DSTREAM", "RSTREAM"}
	statementHeads = slices.Concat(queryHeads, []string{"CREATE", "DROP", "INSERT", "COPY", "SET", "SHOW", "DESCRIBE", "EXPLAIN", "ANALYZE", "SIMULATE", "EXPORT",
		"UPDATE", "DELETE", "ALTER", "SUBSCRIBE", "START", "STOP", "REFRESH", "BACKUP", "CHECKPOINT", "REBALANCE"})
	kinds = []string{"STREAM", "TABLE", "VIEW", "SINK"}
)

const aStreamName = "the name of a stream or table"

func (p *parser) statement() syntax.Statement {
	if p.refuse(p.pos, foreignStatements) {
		return nil
	} else if s := p.stored(); s != nil {
		return s
	}
	switch {
	case p.atAny(queryHeads...) || p.at("(") && p.queryAt(p.pos):
		return p.query()
	case p.atTopology():
		return p.topology()
	case p.atTyping():
		return p.typing()
	case p.atPlacing(p.pos) || p.at("EXPORT") || p.hasAt(p.pos, "EXPLAIN", "FOR"):
		return p.placing()
	case p.accept("ANALYZE"):
		p.skipKind()
		return &syntax.Analyze{Name: p.streamName(aStreamName)}
	case p.accept("CREATE"):
		return p.create()
	case p.accept("DROP"):
		return &syntax.Drop{Kind: p.oneOf(kinds...), IfExists: p.acceptClause("IF", "EXISTS"), Name: p.streamName(aStreamName)}
	case p.acceptClause("INSERT", "INTO"):
		return p.insert()
	case p.accept("COPY"):
		return p.copyTo()
	case p.accept("SET"):
		return p.set()
	case p.accept("SHOW"):
		return p.show()
	case p.accept("DESCRIBE") || p.accept("DESC"):
		p.skipKind()
		return &syntax.Describe{Query: p.subject()}
	case p.accept("EXPLAIN"):
		if p.at("AQL") && p.token(p.pos+1).Kind != token.End && p.accept("AQL") {
			return &syntax.Explain{AQL: true, Query: p.subject()}
		}
		return &syntax.Explain{Analyze: p.accept("ANALYZE"), Query: p.subject()}
	}
	p.unknownStatement()
	return nil
}

func (p *parser) unknownStatement() {
	switch {
	case p.at("("):
		p.query()
	case p.at("FROM"):
		p.expected("SELECT").WithHint("begin with SELECT * FROM")
	default:
		if err := p.expected("a statement", slices.Concat(statementHeads, Commands)...); err.Hint == "" {
			err.Hint = "begin with one of " + strings.Join(slices.Concat(statementHeads, Commands), ", ") + ", or write AQL with colons"
		}
	}
}

// skipKind passes over the STREAM in DESCRIBE STREAM name.
func (p *parser) skipKind() {
	if next := p.token(p.pos + 1).Kind; p.atAny(kinds...) && (next == token.Word || next == token.Quoted) {
		p.skip(1)
	}
}

// subject reads a query, or a stream or file as the query of all its columns.
func (p *parser) subject() *syntax.Query {
	after := p.token(p.pos + 1)
	if p.atHyphenated() && !p.atAny(queryHeads...) {
		after = p.token(token.Hyphenated(p.tokens, p.pos) + 1)
	}
	alone := after.Kind == token.End || after.Key == ")" || after.Key == ";" || after.Key == "." || after.Key == "TO"
	if p.peek().Kind != token.String && (!p.atStreamName() || !alone) {
		return p.query()
	}
	from := p.namedSource()
	all := &syntax.Expr{Kind: syntax.Star, Span: from.Span}
	return &syntax.Query{Span: from.Span, Select: &syntax.Select{Span: from.Span, Items: []syntax.Item{{Expr: all}}, From: from}}
}

func (p *parser) insert() *syntax.Insert {
	insert := &syntax.Insert{Name: p.streamName(aStreamName)}
	if p.at("(") && !p.queryAt(p.pos) {
		insert.Columns = p.columnNames()
	}
	insert.Query = p.query()
	return insert
}

func (p *parser) copyTo() syntax.Statement {
	if p.at("(") && p.atPlacing(p.pos+1) {
		p.skip(1)
		placing := p.placing()
		p.expect(")")
		placing.Path, placing.Options = p.destination()
		return placing
	}
	if p.accept("(", "EXPLAIN") || p.accept("(", "VISUALIZE") {
		drawing := &syntax.Explain{Query: p.subject()}
		p.expect(")", "TO")
		drawing.Path = p.path()
		return drawing
	}
	if p.atName() && p.hasAt(p.pos+1, "FROM") {
		p.failAt(p.pos+1, "COPY … FROM is not supported").WithHint("use INSERT INTO name SELECT * FROM 'file'")
	}
	if !p.at("(") && !p.atName() && p.peek().Kind != token.String {
		p.expected("a query in parentheses or " + aStreamName).WithHint("write COPY (SELECT …) TO 'file'")
	}
	c := &syntax.Copy{Query: p.subject()}
	c.Path, c.Options = p.destination()
	return c
}

func (p *parser) destination() (path syntax.Name, options []syntax.Option) {
	p.expect("TO")
	if path = p.path(); p.accept("WITH") || p.at("(") {
		options = p.options()
	}
	return path, options
}

func (p *parser) path() syntax.Name {
	switch {
	case p.peek().Kind != token.String:
		p.expected("a file name in single quotes")
	case p.peek().Value(p.text) == "":
		p.failAt(p.pos, "the file name is empty")
	}
	return p.take()
}

func (p *parser) set() *syntax.Set {
	if first := p.pos; p.accept("TIME", "ZONE") {
		return &syntax.Set{Name: syntax.Name{Text: "timezone", Span: p.span(p.since(first))}, Value: p.optionValue()}
	}
	name := p.label("the name of a setting")
	name.Text = strings.ToLower(name.Text)
	p.oneOf("=", "TO")
	return &syntax.Set{Name: name, Value: p.optionValue()}
}

func (p *parser) show() *syntax.Show {
	if p.accept("NODE", "TYPES") {
		return &syntax.Show{What: "node_types"}
	}
	show := &syntax.Show{What: p.oneOf("STREAMS", "TABLES", "VIEWS", "QUERIES", "SOURCES", "SINKS", "WORKERS", "STEPS", "NODES", "LINKS", "TYPES", "TRANSFORMERS", "CREATE")}
	if show.What == "create" {
		if p.skipKind(); p.at("QUERY") && p.token(p.pos+1).Kind != token.End {
			p.skip(1)
		} else if next := p.token(p.pos + 1).Kind; p.atAny(typingKinds...) && (next == token.Word || next == token.Quoted) {
			show.Kind = p.oneOf(typingKinds...)
		}
		show.Name = p.streamName(aStreamName)
	}
	return show
}
