package cql

import (
	"strings"

	"github.com/moteql/moteql/sql/internal/syntax"
	"github.com/moteql/moteql/sql/internal/token"
)

func (p *parser) atTopology() bool {
	kind := p.token(p.pos + 1)
	if p.at("CREATE", "OR", "REPLACE") {
		kind = p.token(p.pos + 3)
	}
	return p.atAny("CREATE", "DROP") && (kind.Key == "NODE" || kind.Key == "LINK")
}

func (p *parser) topology() *syntax.Topology {
	t := &syntax.Topology{Drop: p.oneOf("CREATE", "DROP") == "drop", OrReplace: p.accept("OR", "REPLACE"), Kind: p.oneOf("NODE", "LINK")}
	// A node may be called type.
	if next := p.token(p.pos + 1); t.Kind == "node" && next.Kind != token.End && next.Key != ";" && next.Key != "WITH" && p.accept("TYPE") {
		t.Kind = "node type"
	}
	if t.OrReplace && p.at("IF") {
		p.failAt(p.pos, "OR REPLACE and IF NOT EXISTS cannot go together")
	}
	t.Lenient = t.Drop && p.acceptClause("IF", "EXISTS") || !t.Drop && p.acceptClause("IF", "NOT", "EXISTS")
	t.Both = t.Kind == "link" && p.accept("BETWEEN")
	if t.Name = p.nodeName(); t.Both {
		p.expect("AND")
	} else if t.Kind == "link" {
		p.expect("TO")
	}
	if t.Kind == "link" {
		t.To = p.nodeName()
	}
	if !t.Drop && p.accept("WITH") {
		t.Options = p.options()
	}
	return t
}

// nodeName also takes a string or a whole number, as nodes are often numbered.
func (p *parser) nodeName() syntax.Name {
	if t := p.peek(); t.Kind == token.String || t.Kind == token.Number && strings.Trim(t.Raw(p.text), "0123456789") == "" {
		return p.take()
	}
	return p.streamName("a name")
}

// atPlacing leaves EXPLAIN delay to explain a stream of that name.
func (p *parser) atPlacing(i int) bool {
	next := p.token(i + 2)
	return p.hasAt(i, "SIMULATE") ||
		(p.hasAt(i, "EXPLAIN", "PLACEMENT") || p.hasAt(i, "EXPLAIN", "DELAY")) && next.Kind != token.End && next.Key != ";" && next.Key != ")"
}

func (p *parser) placing() *syntax.Placing {
	p.accept("EXPLAIN")
	placing := &syntax.Placing{Verb: p.oneOf("PLACEMENT", "DELAY", "SIMULATE", "FOR", "EXPORT")}
	if placing.Verb == "for" {
		placing.Node = p.nodeName()
	}
	bare := p.atStreamName() && !p.atAny(queryHeads...)
	if placing.Query = p.subject(); bare && p.err == nil {
		placing.Name = placing.Query.Select.From.Name
	}
	if placing.Verb == "export" {
		placing.Path, placing.Options = p.destination()
	}
	return placing
}
