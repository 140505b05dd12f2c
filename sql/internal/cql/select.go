package cql

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/moteql/moteql/sql/internal/syntax"
	"github.com/moteql/moteql/sql/internal/token"
)

// selectBlock reads from SELECT up to any ORDER BY.
func (p *parser) selectBlock() (*syntax.Select, syntax.Report) {
	first, s := p.pos, &syntax.Select{}
	d := p.newDraft("")
	d.pass("SELECT")
	report := d.liftSelectList(s)
	if d.pass("FROM") {
		d.liftFrom()
	} else {
		// MySQL orders the clauses otherwise when there is no FROM.
		d.write("FROM")
		d.hold(lifted{})
	}
	if d.pass("WHERE") {
		d.liftExpr()
	}
	if p.acceptClause("GROUP", "BY") {
		if p.at("GROUPING", "SETS") || p.at("ROLLUP", "(") || p.at("CUBE", "(") {
			p.failAt(p.pos, "grouping sets are not supported").WithHint("use UNION ALL of one query for each grouping")
		}
		if s.GroupByAll = p.accept("ALL"); !s.GroupByAll {
			d.write("GROUP BY")
			d.liftList(d.liftExpr)
		}
	}
	if p.at("FILL") {
		s.Fill = p.fill()
	}
	if d.pass("HAVING") {
		d.liftExpr()
	}
	if p.accept("WINDOW") {
		p.list(p.namedWindow)
	}
	if p.accept("QUALIFY") {
		s.Qualify = p.expr()
	}
	s.Span = p.span(p.since(first))
	if stmt := d.parse(); stmt != nil {
		d.convertSelect(stmt, s)
	}
	return s, report
}

func (d *draft) liftSelectList(s *syntax.Select) syntax.Report {
	s.Distinct = d.acceptDistinct()
	report := reports[d.peek().Key]
	if report == syntax.DefaultReport || !d.hasAt(d.pos+1, "(") {
		d.liftItems()
		return syntax.DefaultReport
	}
	name := d.peek().Key
	d.skip(2)
	s.Distinct = d.acceptDistinct() || s.Distinct
	d.liftItems()
	d.closeList(")")
	if d.atAny(",", "AS") {
		d.failAt(d.pos, "%s(…) must hold the whole select list", name)
	}
	return report
}

func (d *draft) liftItems() {
	n := 0
	d.liftList(func() {
		if n++; n > syntax.MaxColumns {
			d.failAt(d.pos, "the query gives more than the limit of %d columns", syntax.MaxColumns)
		}
		d.liftItem()
	})
}

func (p *parser) acceptDistinct() bool {
	if p.at("DISTINCT", "ON") {
		p.fail(p.span(tokenRange{p.pos, p.pos + 1}), "DISTINCT ON is not supported").
			WithHint("use QUALIFY row_number() OVER (PARTITION BY … ORDER BY …) = 1")
	}
	return !p.accept("ALL") && p.accept("DISTINCT")
}

func (d *draft) liftItem() {
	if d.liftStar() {
		d.refuse(d.pos, foreignStarClauses)
		return
	}
	if d.at("TOP") && d.token(d.pos+1).Kind == token.Number {
		d.failAt(d.pos, "TOP is not supported").WithHint("end the query with LIMIT n")
	}
	d.liftExpr()
	var alias syntax.Name
	switch {
	case !d.accept("AS"):
		alias = d.acceptBareAlias()
	case d.at("FROM"):
		d.expectedName("a name after AS")
	case d.peek().Kind == token.String && d.peek().Value(d.text) != "":
		alias = d.take()
	default:
		alias = d.label("a name after AS")
	}
	if alias.Text != "" {
		d.hold(lifted{name: alias})
	}
}

// liftStar reads * or name.*, if that is next.
func (d *draft) liftStar() bool {
	first, star := d.pos, &syntax.Expr{Kind: syntax.Star}
	if d.atWord() && d.hasAt(d.pos+1, ".", "*") {
		star.Qualifier = d.take()
		d.skip(1)
	}
	found := d.accept("*")
	if found {
		d.holdExpr(first, star)
	}
	return found
}

func (d *draft) convertSelect(stmt *ast.SelectStmt, s *syntax.Select) {
	for _, field := range stmt.Fields.Fields {
		item := syntax.Item{Expr: d.convert(field.Expr).expr}
		if field.AsName.O != "" {
			item.Alias = d.held(field.AsName).name
		}
		s.Items = append(s.Items, item)
	}
	s.From, _ = d.convertFrom(stmt.From.TableRefs)
	if stmt.Where != nil {
		s.Where = d.convert(stmt.Where).expr
	}
	if stmt.GroupBy != nil {
		s.GroupBy = d.convertKeys(stmt.GroupBy.Items)
	}
	if stmt.Having != nil {
		s.Having = d.convert(stmt.Having.Expr).expr
	}
}

func (d *draft) convertKeys(items []*ast.ByItem) (keys []*syntax.Expr) {
	for _, item := range items {
		keys = append(keys, d.convert(item.Expr).expr)
	}
	return keys
}

func (p *parser) fill() *syntax.Fill {
	methods := []string{"NULL", "PREVIOUS", "LINEAR"}
	first, fill := p.pos, &syntax.Fill{Method: "value"}
	p.expect("FILL", "(")
	switch {
	case p.atAny(methods...):
		fill.Method = strings.ToLower(p.take().Text)
	case p.at(")") || p.atName() && !p.hasAt(p.pos+1, "("):
		p.expected("NULL, PREVIOUS, LINEAR or a number", methods...)
	default:
		fill.Value = p.expr()
	}
	if p.accept(",") {
		fill.MaxGap = p.amount()
	}
	p.expect(")")
	fill.Span = p.span(p.since(first))
	return fill
}
