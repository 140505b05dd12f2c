package cql

import (
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/suggest"
	"github.com/moteql/moteql/sql/internal/token"
)

// foreignTypes says what stands in for the types of other systems.
var foreignTypes = map[string]string{
	"DECIMAL": "DOUBLE", "NUMERIC": "DOUBLE", "NUMBER": "DOUBLE",
	"SMALLINT": "INT", "TINYINT": "INT", "LONG": "INT", "HUGEINT": "INT",
	"STRING": "TEXT", "CHAR": "TEXT", "UUID": "TEXT", "BYTEA": "BLOB",
	"DATETIME": "TIMESTAMP", "TIME": "TIMESTAMP or DURATION",
	"DATE": "TIMESTAMP; date_trunc('day', ts) gives a timestamp's day",
}

func (p *parser) typeName() batch.Type {
	first, name := p.pos, p.peek().Key
	if p.peek().Kind != token.Word || reserved[name] {
		p.expected("a type").WithHint(suggest.Hint("", batch.TypeNames()))
		return batch.Null
	}
	p.skip(p.typeWords())
	if p.accept("[", "]") {
		name += "[]"
	}
	t, known := batch.TypeNamed(name)
	switch {
	case !known && foreignTypes[name] != "":
		p.failAt(first, "there is no type %s", name).WithHint("use " + foreignTypes[name])
	case !known:
		p.fail(p.span(p.since(first)), "unknown type %s", Shorten(name)).WithHint(suggest.Hint(name, batch.TypeNames()))
	case p.at("("):
		p.failAt(p.pos, "%s takes no length or precision", name).WithHint("write " + name + " alone")
	}
	return t
}

// typeWords returns the number of words in the type name at the cursor.
func (p *parser) typeWords() int {
	switch {
	case p.at("DOUBLE", "PRECISION"):
		return 2
	case p.at("TIMESTAMP", "WITH", "TIME", "ZONE"):
		return 4
	}
	return 1
}
