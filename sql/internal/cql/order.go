package cql

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/moteql/moteql/sql/internal/syntax"
)

func (p *parser) orderBy(q *syntax.Query) {
	if !p.acceptClause("ORDER", "BY") {
		return
	}
	if p.accept("ALL") {
		q.OrderByAll, q.OrderBy = true, []syntax.Ordering{p.directionAt(p.pos)}
		p.skipDirection()
		return
	}
	d := p.newDraft("SELECT 1 ORDER BY")
	d.liftOrderings()
	if stmt := d.parse(); stmt != nil {
		q.OrderBy = d.orderings(stmt.OrderBy)
	}
}

// directionAt returns what the words from the i-th token on say about an order.
func (p *parser) directionAt(i int) syntax.Ordering {
	o := syntax.Ordering{Descending: p.hasAt(i, "DESC")}
	if o.Descending || p.hasAt(i, "ASC") {
		i++
	}
	o.NullsFirst = p.hasAt(i, "NULLS", "FIRST")
	return o
}

func (p *parser) skipDirection() {
	if p.atAny("ASC", "DESC") {
		p.skip(1)
	}
	if p.accept("NULLS") {
		p.oneOf("FIRST", "LAST")
	}
}

func (d *draft) liftOrderings() {
	d.liftList(func() {
		d.liftExpr()
		d.skipDirection()
	})
}

func (d *draft) orderings(clause *ast.OrderByClause) (orderings []syntax.Ordering) {
	for _, item := range clause.Items {
		n := d.convert(item.Expr)
		o := d.directionAt(n.last + 1)
		o.Expr = n.expr
		orderings = append(orderings, o)
	}
	return orderings
}
