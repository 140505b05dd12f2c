package cql

import (
	"maps"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/moteql/moteql/internal/suggest"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// windowScope holds a SELECT block's named windows. The WINDOW clause comes
// after most of their uses, which wait here until the block ends.
type windowScope struct {
	named map[string]overClause
	uses  []overClause
}

// overClause is an OVER clause or the definition of a named window.
type overClause struct {
	over *syntax.Over
	base syntax.Name // the named window that it builds on
	tokenRange
}

func (p *parser) over() *syntax.Over {
	first := p.pos
	p.expect("OVER")
	clause := overClause{over: &syntax.Over{}, tokenRange: tokenRange{p.pos, p.pos}}
	if p.at("(") {
		clause = p.windowSpec()
	} else {
		clause.base = p.name("( or the name of a window")
	}
	if clause.base.Text != "" {
		p.windows.uses = append(p.windows.uses, clause)
	}
	clause.over.Span = p.span(p.since(first))
	return clause.over
}

func (p *parser) namedWindow() {
	name := p.name("a name for the window")
	key := strings.ToLower(name.Text)
	if _, taken := p.windows.named[key]; taken {
		p.fail(name.Span, "the window %s is defined twice", Shorten(name.Text))
	}
	p.expect("AS")
	uses := len(p.windows.uses)
	clause := p.windowSpec()
	if len(p.windows.uses) > uses {
		// The window could otherwise come to hold itself.
		p.fail(p.windows.uses[uses].base.Span, "a window's definition cannot call a window function")
	}
	if clause.base.Text != "" {
		p.inherit(clause)
	}
	if p.windows.named == nil {
		p.windows.named = map[string]overClause{}
	}
	p.windows.named[key] = clause
}

// resolveWindows fills in the uses of named windows, and ends their scope.
func (p *parser) resolveWindows() {
	for _, use := range p.windows.uses {
		if p.err == nil {
			p.inherit(use)
		}
	}
	p.windows = windowScope{}
}

func (p *parser) inherit(clause overClause) {
	name, over := clause.base, clause.over
	base, found := p.windows.named[strings.ToLower(name.Text)]
	switch {
	case !found:
		hint := suggest.Hint(name.Text, slices.Sorted(maps.Keys(p.windows.named)))
		if hint == "" {
			hint = "define it with WINDOW " + Shorten(name.Text) + " AS (…), before any ORDER BY"
		}
		p.fail(name.Span, "unknown window %s", Shorten(name.Text)).WithHint(hint)
		return
	case over.PartitionBy != nil, over.OrderBy != nil && base.over.OrderBy != nil, over.Frame != nil && base.over.Frame != nil:
		p.fail(name.Span, "a window built on %s can only add an ORDER BY or a frame that it lacks", Shorten(name.Text))
	}
	p.repeat(clause.first, base.tokenRange, 1)
	over.PartitionBy = base.over.PartitionBy
	if over.OrderBy == nil {
		over.OrderBy = base.over.OrderBy
	}
	if over.Frame == nil {
		over.Frame = base.over.Frame
	}
}

// windowSpec reads the parentheses after OVER.
func (p *parser) windowSpec() overClause {
	parts := []string{"PARTITION", "ORDER", "ROWS", "RANGE"}
	first, clause := p.pos, overClause{over: &syntax.Over{}}
	d := p.newDraft("SELECT RANK() OVER")
	d.require("(")
	if p.atName() && !p.atAny(parts...) && !p.at("GROUPS") && !p.hasAt(p.pos+1, "BY") {
		clause.base = p.take()
	}
	if d.pass("PARTITION") {
		d.require("BY")
		d.liftList(d.liftExpr)
	}
	if d.pass("ORDER") {
		d.require("BY")
		d.liftOrderings()
	}
	frame := p.pos
	if d.pass("ROWS") || d.pass("RANGE") {
		d.liftFrame()
	}
	frameAt := p.span(p.since(frame))
	if p.at("GROUPS") {
		p.failAt(p.pos, "GROUPS frames are not supported").WithHint("use ROWS or RANGE")
	}
	if !d.pass(")") {
		p.expected("PARTITION BY, ORDER BY, a frame or ), in that order", append(parts, "DESC", "NULLS")...)
	}
	clause.tokenRange = p.since(first)
	if stmt := d.parse(); stmt != nil {
		d.convertOver(stmt.Fields.Fields[0].Expr, clause.over, frameAt)
	}
	return clause
}

func (d *draft) liftFrame() {
	if d.pass("BETWEEN") {
		d.liftBound()
		d.require("AND")
		d.liftBound()
		return
	}
	// MySQL's short form cannot say FOLLOWING, which deserves a plainer message than it would get.
	d.write("BETWEEN")
	d.liftBound()
	d.write("AND CURRENT ROW")
}

func (d *draft) liftBound() {
	switch first := d.pos; {
	case d.pass("CURRENT"):
		d.require("ROW")
		return
	case d.pass("UNBOUNDED"):
	case d.meant(first, []string{"UNBOUNDED", "CURRENT"}) != "":
		d.expected("UNBOUNDED, CURRENT ROW or an offset", "UNBOUNDED", "CURRENT")
	default:
		// Only as an interval can MySQL's offset be anything but a number.
		d.write("INTERVAL")
		offset := d.amount()
		d.hold(lifted{node: node{offset, d.since(first)}})
		d.write("SECOND")
	}
	d.write(d.oneOf("PRECEDING", "FOLLOWING"))
}

func (d *draft) convertOver(tree ast.ExprNode, over *syntax.Over, frameAt syntax.Span) {
	function, ok := tree.(*ast.WindowFuncExpr)
	if !ok {
		d.unknownNode()
		return
	}
	spec := function.Spec
	if spec.PartitionBy != nil {
		over.PartitionBy = d.convertKeys(spec.PartitionBy.Items)
	}
	if spec.OrderBy != nil {
		over.OrderBy = d.orderings(spec.OrderBy)
	}
	if spec.Frame == nil {
		return
	}
	start, end := d.convertBound(spec.Frame.Extent.Start), d.convertBound(spec.Frame.Extent.End)
	if start.Kind > end.Kind || start.Kind == syntax.UnboundedFollowing || end.Kind == syntax.UnboundedPreceding {
		d.fail(frameAt, "the frame ends before it starts").WithHint("write the earlier bound first, as in BETWEEN 5 PRECEDING AND CURRENT ROW")
	}
	over.Frame = &syntax.Frame{Range: spec.Frame.Type == ast.Ranges, Start: start, End: end}
}

func (d *draft) convertBound(bound ast.FrameBound) syntax.Bound {
	switch {
	case bound.Type == ast.CurrentRow:
		return syntax.Bound{Kind: syntax.CurrentRow}
	case bound.UnBounded && bound.Type == ast.Preceding:
		return syntax.Bound{Kind: syntax.UnboundedPreceding}
	case bound.UnBounded:
		return syntax.Bound{Kind: syntax.UnboundedFollowing}
	case bound.Type == ast.Preceding:
		return syntax.Bound{Kind: syntax.Preceding, Offset: d.convert(bound.Expr).expr}
	}
	return syntax.Bound{Kind: syntax.Following, Offset: d.convert(bound.Expr).expr}
}
