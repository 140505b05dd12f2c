package cql

import (
	"github.com/moteql/moteql/sql/internal/syntax"
	"github.com/moteql/moteql/sql/internal/token"
)

// expr reads an expression.
func (p *parser) expr() *syntax.Expr { return p.parsed((*draft).liftExpr) }

// operand reads an expression that has no operator outside brackets.
func (p *parser) operand() *syntax.Expr { return p.parsed((*draft).liftOperand) }

func (p *parser) parsed(lift func(*draft)) *syntax.Expr {
	d := p.newDraft("SELECT")
	lift(d)
	// A lone placeholder leaves TiDB nothing to do.
	if len(d.marks) == 1 && len(d.lifted) == 1 {
		return d.lifted[0].expr
	}
	stmt := d.parse()
	if stmt == nil {
		return &syntax.Expr{}
	}
	return d.convert(stmt.Fields.Fields[0].Expr).expr
}

// liftExpr copies an expression to the draft.
func (d *draft) liftExpr() { d.liftUpTo("") }

// liftUpTo copies operands and operators for as long as they alternate, or up to
// the operator stop. Knowing which of the two is due is what lets most keywords
// serve as names. How they group is left to TiDB.
func (d *draft) liftUpTo(stop string) {
	c := d.beginChain()
	defer c.end()
	openBetweens := 0
	for operandDue := true; ; c.link() {
		if operandDue {
			for d.signWidth() == 0 && (d.pass("NOT") || d.pass("-") || d.pass("+")) {
				c.link()
			}
			for d.liftOperand(); d.liftPostfix(); {
				c.link()
			}
		}
		op, found := d.operatorAt(d.pos)
		if !found || op.keys[0] == stop {
			break
		}
		d.write(op.standIn)
		d.skip(len(op.keys))
		operandDue = op.standIn != asTest && op.standIn != asIn
		switch {
		case op.standIn == asIn:
			d.liftInList()
		case op.standIn == asBetween:
			openBetweens++
		case op.keys[0] == "AND" && openBetweens > 0:
			openBetweens--
		}
	}
	switch {
	case d.accept("IS"):
		d.accept("NOT")
		d.acceptClause("DISTINCT", "FROM")
		d.expected("NULL, TRUE, FALSE or DISTINCT FROM", "NULL", "TRUE", "FALSE", "DISTINCT")
	case d.accept("NOT"):
		d.expected("IN, BETWEEN, LIKE or ILIKE after NOT", "BETWEEN", "LIKE", "ILIKE")
	case openBetweens > 0:
		d.expected("the AND of BETWEEN", "AND")
	}
}

func (d *draft) liftInList() {
	d.write("(")
	if first := d.pos; d.queryAt(first) {
		d.holdExpr(first, &syntax.Expr{Kind: syntax.InQuery, Query: d.subquery()})
	} else {
		d.expect("(")
		d.liftList(d.liftExpr)
		d.closeList(")")
	}
	d.write(")")
}

func (d *draft) liftOperand() {
	first := d.pos
	if e := d.literal(); e != nil {
		d.holdExpr(first, e)
		return
	}
	switch {
	case d.queryAt(first):
		d.holdExpr(first, &syntax.Expr{Kind: syntax.Subquery, Query: d.subquery()})
	case d.pass("("):
		d.liftParentheses()
	case d.at("["):
		d.liftArray()
	case d.at("CASE"):
		d.liftCase()
	case d.at("EXISTS", "("):
		d.skip(1)
		d.holdExpr(first, &syntax.Expr{Kind: syntax.Exists, Query: d.subquery()})
	case d.atAny("ANY", "SOME", "ALL") && d.hasAt(first+1, "("):
		d.failAt(first, "%s (…) is not supported", d.peek().Key).WithHint("use IN or EXISTS, or compare with the subquery's min or max")
	case d.at("INTERVAL") && d.liftInterval():
	case d.peek().Kind == token.Variable:
		d.holdExpr(first, &syntax.Expr{Kind: syntax.Variable, Name: d.variable()})
	case !d.atName():
		d.expectedName("an expression")
	case d.hasAt(first+1, "("):
		d.liftCall()
	default:
		d.holdExpr(first, d.column())
	}
}

func (d *draft) liftParentheses() {
	first := d.pos
	d.liftExpr()
	switch {
	case d.pass(")"):
	case d.at(","):
		d.failAt(d.pos, "a list in parentheses is not a value").WithHint("compare the values one by one; an array is written [1, 2]")
	case d.meant(first, []string{"SELECT"}) != "" && d.pos == first+1:
		d.pos = first
		d.expect("SELECT")
	default:
		d.expected("an operator or )", "AND", "BETWEEN", "LIKE")
	}
}

func (p *parser) column() *syntax.Expr {
	e := &syntax.Expr{Kind: syntax.ColumnRef, Name: p.take()}
	if p.accept(".") {
		e.Qualifier, e.Name = e.Name, p.label("a column name after the dot")
		switch {
		case p.at("."):
			p.failAt(p.pos, "a column's name has at most two parts").WithHint("reach into JSON with column->'a'->>'b'")
		case p.at("("):
			p.fail(e.Name.Span, "a function's name has no dot before it").WithHint("write " + Shorten(e.Name.Text) + "(" + Shorten(e.Qualifier.Text) + ")")
		}
	}
	return e
}

func (d *draft) liftCase() {
	d.pass("CASE")
	if !d.at("WHEN") {
		if d.meant(d.pos, []string{"WHEN"}) != "" && d.token(d.pos+1).Kind == token.Word && !reserved[d.token(d.pos+1).Key] {
			d.expect("WHEN")
		}
		d.liftExpr()
	}
	for more := true; more; more = d.at("WHEN") {
		d.require("WHEN")
		d.liftExpr()
		d.require("THEN")
		d.liftExpr()
	}
	if d.pass("ELSE") {
		d.liftExpr()
	}
	if !d.pass("END") {
		d.expected("the END of CASE", "WHEN", "ELSE", "END")
	}
}

// postfix is a form such as ::INT, as an expression that lacks its first argument.
type postfix struct {
	expr *syntax.Expr
	last int
}

// liftPostfix reads a cast, a subscript or a JSON arrow, if one is next. They
// apply from left to right, so j->>'t'::DOUBLE casts the field and not its name.
func (d *draft) liftPostfix() bool {
	if !d.atAny("::", "[", "->", "->>") {
		return false
	}
	first, symbol := d.pos, d.peek()
	d.write(asPostfix)
	d.skip(1)
	var e *syntax.Expr
	switch symbol.Key {
	case "::":
		e = &syntax.Expr{Kind: syntax.Cast, Args: []*syntax.Expr{nil}, Type: d.typeName()}
	case "[":
		if d.atAny(windowKinds...) && d.numberAt(d.pos+1) || d.at("PARTITION", "BY") {
			d.pos = first
			d.expected("an operator or a clause")
		}
		e = call("subscript", symbol.Span(), symbol.Span(), nil, d.expr())
		d.expect("]")
	default:
		e = call(symbol.Key, symbol.Span(), symbol.Span(), nil, d.operand())
	}
	if d.postfixes == nil {
		d.postfixes = map[int]postfix{}
	}
	d.postfixes[first] = postfix{e, d.pos - 1}
	return true
}
