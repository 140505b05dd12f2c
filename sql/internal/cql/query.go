package cql

import (
	"slices"

	"github.com/moteql/moteql/sql/internal/syntax"
)

var reports = map[string]syntax.Report{"ISTREAM": syntax.IStream, "DSTREAM": syntax.DStream, "RSTREAM": syntax.RStream}

// queryAt reports whether the i-th token opens parentheses that hold a query,
// and not an expression or a join that merely begins with one.
func (p *parser) queryAt(i int) bool {
	if !p.hasAt(i, "(") {
		return false
	}
	first := p.token(i + 1)
	switch {
	case first.Key == "(":
		after := p.token(int(first.Partner) + 1).Key
		return slices.Contains([]string{")", "UNION", "EXCEPT", "INTERSECT", "ORDER", "LIMIT", "OFFSET"}, after) && p.queryAt(i+1)
	case first.Key == "VALUES" || reports[first.Key] != syntax.DefaultReport:
		return p.hasAt(i+2, "(")
	}
	return first.Key == "SELECT" || first.Key == "WITH"
}

// subquery reads a query in parentheses.
func (p *parser) subquery() *syntax.Query {
	p.expect("(")
	q := p.query()
	if !p.accept(")") {
		p.expected("the ) that ends the query", followers...)
	}
	return q
}

func (p *parser) query() *syntax.Query {
	first, outer := p.pos, p.windows
	p.windows = windowScope{}
	with := p.withClause()
	q := p.union()
	if with != nil || p.atAny("ORDER", "LIMIT", "OFFSET") {
		q = withRoom(q)
		q.With = with
		p.orderBy(q)
		p.limits(q)
	}
	if p.at("UNION") {
		p.failAt(p.pos, "UNION cannot follow ORDER BY, LIMIT or OFFSET").WithHint("put the query before it in parentheses")
	}
	p.resolveWindows()
	p.windows = outer
	q.Span = p.span(p.since(first))
	return q
}

// withRoom returns q, or a query around it if q has clauses of its own.
func withRoom(q *syntax.Query) *syntax.Query {
	if q.With == nil && q.OrderBy == nil && q.Limit == nil && q.Offset == nil {
		return q
	}
	return &syntax.Query{Span: q.Span, Union: []*syntax.Query{q}}
}

func (p *parser) withClause() (tables []syntax.With) {
	if !p.accept("WITH") {
		return nil
	}
	if p.at("RECURSIVE") && !p.hasAt(p.pos+1, "AS") {
		p.failAt(p.pos, "WITH RECURSIVE is not supported").WithHint("for a running value, use an aggregate with OVER (ORDER BY …)")
	}
	p.list(func() {
		if len(tables) == syntax.MaxWith {
			p.failAt(p.pos, "WITH defines more than the limit of %d queries", syntax.MaxWith)
		}
		with := syntax.With{Name: p.name("a name for the query")}
		if p.at("(") && !p.queryAt(p.pos) {
			with.Columns = p.columnNames()
		}
		p.expect("AS")
		with.Query = p.subquery()
		tables = append(tables, with)
	})
	return tables
}

// union reads one arm, or several. A run of the same kind of UNION is one node.
func (p *parser) union() *syntax.Query {
	first := p.pos
	c := p.beginChain()
	defer c.end()
	q := p.arm()
	for open := false; p.accept("UNION"); open = true {
		distinct := !p.accept("ALL")
		if distinct {
			p.accept("DISTINCT")
		}
		if p.at("BY", "NAME") {
			p.failAt(p.pos, "UNION BY NAME is not supported").WithHint("list the columns in the same order on both sides")
		}
		if !open || q.Distinct != distinct {
			q = &syntax.Query{Union: []*syntax.Query{q}, Distinct: distinct}
		}
		c.link()
		p.resolveWindows()
		q.Union = append(q.Union, p.arm())
		p.resolveWindows()
		q.Span = p.span(p.since(first))
	}
	return q
}

func (p *parser) arm() *syntax.Query {
	first, q := p.pos, &syntax.Query{}
	switch report := reports[p.peek().Key]; {
	case p.at("SELECT"):
		q.Select, q.Report = p.selectBlock()
	case p.accept("VALUES"):
		q.Values = p.rows()
	case p.at("("):
		return p.subquery()
	case report != syntax.DefaultReport:
		p.skip(1)
		if q = withRoom(p.subquery()); q.Report != syntax.DefaultReport {
			q = &syntax.Query{Union: []*syntax.Query{q}}
		}
		q.Report = report
	default:
		p.expected("a query", queryHeads...)
	}
	q.Span = p.span(p.since(first))
	return q
}

func (p *parser) rows() (rows [][]*syntax.Expr) {
	width := 0
	p.list(func() {
		first, row := p.pos, make([]*syntax.Expr, 0, width)
		p.parenthesised(func() { row = append(row, p.cell()) })
		if rows != nil && len(row) != width {
			p.fail(p.span(p.since(first)), "the rows of VALUES differ in length: the first has %d, and this one %d", width, len(row))
		}
		rows, width = append(rows, row), len(row)
	})
	if p.at("(") {
		p.expected("a comma between the rows")
	}
	return rows
}

// cell reads an expression of VALUES. Nearly all are constants, which need no draft.
func (p *parser) cell() *syntax.Expr {
	first := p.pos
	if e := p.literal(); e != nil && p.atAny(",", ")") {
		e.Span = p.span(p.since(first))
		return e
	}
	if p.err == nil {
		p.pos = first
	}
	return p.expr()
}

// limits reads LIMIT and OFFSET, in either order.
func (p *parser) limits(q *syntax.Query) {
	if p.accept("OFFSET") {
		q.Offset = p.expr()
	}
	if p.accept("LIMIT") && !p.accept("ALL") {
		q.Limit = p.expr()
		if p.at(",") {
			p.failAt(p.pos, "LIMIT takes one number").WithHint("write LIMIT count OFFSET skipped")
		}
	}
	if q.Offset == nil && p.accept("OFFSET") {
		q.Offset = p.expr()
	}
}
