package cql

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/moteql/moteql/sql/internal/syntax"
	"github.com/moteql/moteql/sql/internal/token"
)

func (d *draft) liftFrom() {
	c := d.beginChain()
	defer c.end()
	d.liftList(func() {
		for d.liftSource(); d.liftJoin(); {
			c.link()
		}
		c.link()
	})
}

// liftJoin reads a join's keywords, right side and condition, if they are next.
func (d *draft) liftJoin() bool {
	if !d.atAny("NATURAL", "CROSS", "INNER", "LEFT", "RIGHT", "JOIN") {
		return false
	}
	natural := d.pass("NATURAL")
	cross := !natural && d.accept("CROSS")
	outer := !cross && !d.accept("INNER") && (d.pass("LEFT") || d.pass("RIGHT"))
	if outer {
		d.accept("OUTER")
	}
	d.require("JOIN")
	d.liftSource()
	switch {
	case (natural || cross) && d.atAny("ON", "USING"):
		d.failAt(d.pos, "a NATURAL or CROSS join takes no %s", d.peek().Key).WithHint("write JOIN alone")
	case natural:
	case d.pass("ON"):
		d.liftExpr()
	case d.pass("USING"):
		d.write("(")
		for i, name := range d.columnNames() {
			if i > 0 {
				d.write(",")
			}
			d.hold(lifted{name: name, node: node{tokenRange: d.since(d.pos - 1)}})
		}
		d.write(")")
	case outer:
		d.expected("ON or USING", "USING")
	default:
		// Without a condition TiDB would take the joins that follow as this one's right side.
		d.write("ON")
		d.hold(lifted{node: node{tokenRange: d.since(d.pos - 1)}})
	}
	return true
}

func (d *draft) liftSource() {
	if !d.at("(") || d.queryAt(d.pos) || d.meant(d.pos+1, []string{"SELECT"}) != "" && !d.hasBefore("JOIN", int(d.peek().Partner)) {
		first := d.pos
		from := d.source()
		d.hold(lifted{from: from, node: node{tokenRange: d.since(first)}})
		return
	}
	d.pass("(")
	d.liftFrom()
	d.require(")")
	if at := d.pos; d.atAny("AS", "[") || d.acceptBareAlias().Text != "" {
		d.failAt(at, "parentheses around a join take no alias or window").WithHint("make it a subquery: (SELECT … FROM …)")
	}
}

// source reads an item of FROM that is no join, with its alias and window.
func (p *parser) source() *syntax.From {
	first, from := p.pos, &syntax.From{}
	switch {
	case p.at("("):
		from.Query = p.subquery()
	case reports[p.peek().Key] != syntax.DefaultReport && p.hasAt(p.pos+1, "("):
		from.Query = p.arm()
	case p.accept("UNNEST", "("):
		from.Unnest = p.expr()
		p.expect(")")
	case p.at("LATERAL") && (p.hasAt(p.pos+1, "(") || p.hasAt(p.pos+2, "(")):
		p.failAt(p.pos, "LATERAL is not supported").WithHint("UNNEST(x) sees the items before it without LATERAL; for a subquery, use JOIN … ON")
	case p.at("VALUES", "("):
		p.failAt(p.pos, "VALUES in FROM needs parentheses").WithHint("write FROM (VALUES (1, 2), (3, 4)) AS t(a, b)")
	case p.atTransformer():
		from = p.transformer()
	case p.atName() && p.hasAt(p.pos+1, "("):
		p.failAt(p.pos, "table functions such as %s are not supported", p.describe(p.pos)).
			WithHint("read a file as FROM 'file', and put a window after it, as in [TUMBLING 1 MINUTE]")
	default:
		from = p.namedSource()
	}
	if p.at("[") {
		from.Window = p.window()
	}
	if p.accept("AS") {
		from.Alias = p.name("a name after AS")
	} else {
		from.Alias = p.acceptBareAlias()
	}
	if from.Alias.Text != "" && p.at("(") && (p.bareAlias != p.pos-1 || p.meant(p.bareAlias, []string{"WHERE", "FILL"}) == "") {
		from.Columns = p.columnNames()
	}
	if p.at("[") && from.Window == nil {
		from.Window = p.window()
	}
	if p.at("[") {
		p.failAt(p.pos, "an item of FROM takes one window").WithHint("put the first window in a subquery")
	}
	from.Span = p.span(p.since(first))
	return from
}

func (p *parser) namedSource() *syntax.From {
	if p.peek().Kind == token.String {
		file := p.path()
		return &syntax.From{Span: file.Span, File: file}
	}
	first := p.pos
	name := p.streamName("a stream, a table, a 'file' or a subquery")
	if p.atAny("/", ".", "-") {
		p.fail(p.span(tokenRange{first, p.pos}), "expected a name, found %s after it", p.describe(p.pos)).
			WithHint(`write a file as 'logs/day.csv', and an unusual name as "my-stream"`)
	}
	return &syntax.From{Span: name.Span, Name: name}
}

// convertFrom also returns the item's tokens, with any parentheses around it.
func (d *draft) convertFrom(tree ast.ResultSetNode) (*syntax.From, tokenRange) {
	switch tree := tree.(type) {
	case *ast.TableSource:
		return d.convertFrom(tree.Source)
	case *ast.TableName:
		item := d.held(tree.Name)
		return item.from, item.tokenRange
	case *ast.Join:
		from, r := d.convertFrom(tree.Left)
		if tree.Right != nil {
			from, r = d.convertJoin(tree, from, r)
		}
		for tree.ExplicitParens && d.hasAt(r.first-1, "(") && int(d.token(r.first-1).Partner) == r.last+1 {
			r = tokenRange{r.first - 1, r.last + 1}
		}
		return from, r
	}
	return nil, d.unknownNode().tokenRange
}

func (d *draft) convertJoin(tree *ast.Join, left *syntax.From, r tokenRange) (*syntax.From, tokenRange) {
	right, rightRange := d.convertFrom(tree.Right)
	join := &syntax.Join{Left: left, Right: right, Natural: tree.NaturalJoin}
	r.last = rightRange.last
	switch tree.Tp {
	case ast.CrossJoin, 0: // TiDB leaves the type of NATURAL JOIN unset
	case ast.LeftJoin:
		join.Kind = syntax.LeftJoin
	case ast.RightJoin:
		join.Kind = syntax.RightJoin
	default:
		d.unknownNode()
	}
	if tree.On != nil {
		on := d.convert(tree.On.Expr)
		join.On, r.last = on.expr, on.last
	}
	for _, column := range tree.Using {
		held := d.held(column.Name)
		join.Using, r.last = append(join.Using, held.name), held.last
	}
	return &syntax.From{Span: d.span(r), Join: join}, r
}
