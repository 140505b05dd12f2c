package cql

import (
	"github.com/moteql/moteql/sql/internal/syntax"
	"github.com/moteql/moteql/sql/internal/token"
)

const aTypeName = "the name of a type"

var (
	typingKinds = []string{"TYPE", "TRANSFORMER"}
	// foreignReaders are the table functions of other systems that take a path, as a transformer may.
	foreignReaders = wordSet("READ_CSV READ_CSV_AUTO READ_JSON READ_JSON_AUTO READ_NDJSON READ_PARQUET")
)

func (p *parser) atTyping() bool {
	for _, kind := range typingKinds {
		if p.at("CREATE", kind) || p.at("CREATE", "OR", "REPLACE", kind) || p.at("DROP", kind) {
			return true
		}
	}
	return false
}

func (p *parser) typing() *syntax.Typing {
	t := &syntax.Typing{Drop: p.oneOf("CREATE", "DROP") == "drop", OrReplace: p.accept("OR", "REPLACE"), Kind: p.oneOf(typingKinds...)}
	if t.OrReplace && p.at("IF") {
		p.failAt(p.pos, "OR REPLACE and IF NOT EXISTS cannot go together")
	}
	t.Lenient = t.Drop && p.acceptClause("IF", "EXISTS") || !t.Drop && p.acceptClause("IF", "NOT", "EXISTS")
	switch t.Name = p.name("the name of a " + t.Kind); {
	case t.Drop:
	case t.Kind == "type":
		p.parenthesised(func() {
			t.Attributes = append(t.Attributes, syntax.ColumnDef{Name: p.label("the name of an attribute"), Type: p.typeName()})
		})
	default:
		p.parenthesised(func() {
			in := syntax.Input{Type: p.name(aTypeName)}
			if p.atName() && !p.at("RETURNS") {
				in.Label, in.Type = in.Type, p.take()
			}
			t.Inputs = append(t.Inputs, in)
		})
		p.expect("RETURNS")
		t.Returns = p.name(aTypeName)
		p.expect("FROM")
		if t.Path = p.path(); p.accept("WITH") {
			t.Options = p.options()
		}
	}
	return t
}

// atTransformer tells name(stream, …) from a table function of another system.
func (p *parser) atTransformer() bool {
	first := p.token(p.pos + 2)
	return p.atName() && p.hasAt(p.pos+1, "(") && !foreignReaders[p.peek().Key] &&
		(first.Kind == token.Word || first.Kind == token.Quoted || first.Kind == token.String || first.Key == "(")
}

func (p *parser) transformer() *syntax.From {
	c := p.beginChain()
	defer c.end()
	from := &syntax.From{Name: p.take()}
	p.parenthesised(func() {
		if p.atAny("SELECT", "WITH") {
			p.failAt(p.pos, "a query that is an input needs parentheses of its own").WithHint("as in " + Shorten(from.Name.Text) + "((SELECT …))")
		}
		input := p.source()
		if input.Window != nil || input.Unnest != nil {
			p.fail(input.Span, "a transformer's input is a stream, a 'file' or a subquery, without a window").WithHint("put this in a subquery")
		}
		from.Inputs = append(from.Inputs, input)
	})
	return from
}

// IsTransformerName reports whether name(…) in FROM is read as the use of a transformer.
func IsTransformerName(name string) bool {
	statement, _, err := Parse("SELECT * FROM " + name + "(s)")
	q, ok := statement.(*syntax.Query)
	return err == nil && ok && token.IsWord(name) && q.Select.From.Inputs != nil
}
