package cql

import (
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql/internal/syntax"
	"github.com/moteql/moteql/sql/internal/token"
)

func constant(v batch.Value, at syntax.Span) *syntax.Expr {
	return &syntax.Expr{Kind: syntax.Literal, Span: at, Value: v}
}

func (p *parser) numberAt(i int) bool {
	return p.token(i).Kind == token.Number || p.token(i).Kind == token.Quantity
}

// signWidth is 1 if the next token is the sign of a number, else 0.
func (p *parser) signWidth() int {
	if p.atAny("-", "+") && p.numberAt(p.pos+1) {
		return 1
	}
	return 0
}

func (p *parser) acceptSign() (negative bool) {
	negative = p.at("-") && p.signWidth() > 0
	p.skip(p.signWidth())
	return negative
}

// literal reads a constant or a parameter, or returns nil if something else is next.
func (p *parser) literal() *syntax.Expr {
	t := p.token(p.pos + p.signWidth())
	var value batch.Value
	switch {
	case t.Kind == token.Number:
		value = p.number()
	case t.Kind == token.Quantity:
		return p.duration()
	case t.Kind == token.String:
		value = batch.BytesOf(batch.Text, p.take().Text)
	case t.Kind == token.Blob:
		bytes, err := hex.DecodeString(p.take().Text)
		if err != nil {
			p.fail(t.Span(), "a BLOB is written as pairs of hexadecimal digits").WithHint("as in x'0A1F'")
		}
		value = batch.BytesOf(batch.Blob, string(bytes))
	case t.Kind == token.Parameter:
		index := p.parameters[p.pos]
		p.skip(1)
		return &syntax.Expr{Kind: syntax.Parameter, Index: index}
	case p.accept("TRUE") || p.accept("FALSE"):
		value = batch.BoolOf(t.Key == "TRUE")
	case p.accept("NULL"):
	case t.Kind == token.Word && t.Key != "INTERVAL" && p.token(p.pos+p.typeWords()).Kind == token.String:
		return p.typedLiteral()
	default:
		return nil
	}
	return constant(value, t.Span())
}

// number reads a Number with its sign, without which the least INT would overflow.
func (p *parser) number() batch.Value {
	first, sign := p.pos, ""
	if p.acceptSign() {
		sign = "-"
	}
	digits, base := strings.ReplaceAll(strings.ToLower(p.take().Text), "_", ""), 10
	if rest, found := strings.CutPrefix(digits, "0x"); found {
		digits, base = rest, 16
	}
	at := p.span(p.since(first))
	if base == 10 && strings.ContainsAny(digits, ".e") {
		x, err := strconv.ParseFloat(sign+digits, 64)
		if err != nil {
			p.fail(at, "%s is too large for a DOUBLE", Shorten(p.text[at.From:at.To]))
		}
		return batch.DoubleOf(x)
	}
	n, err := strconv.ParseInt(sign+digits, base, 64)
	if err != nil {
		written := Shorten(p.text[at.From:at.To])
		if tooLarge := p.fail(at, "%s does not fit in the 64 bits of an INT", written); base == 10 {
			tooLarge.Hint = "add a decimal point to make it a DOUBLE: " + written + ".0"
		}
	}
	return batch.IntOf(batch.Int, n)
}

// typedLiteral reads TIMESTAMP '…' and its like, or returns nil if the word is no type.
func (p *parser) typedLiteral() *syntax.Expr {
	date := p.at("DATE")
	t, known := batch.TypeNamed(p.peek().Key)
	switch {
	case date:
		t = batch.Timestamp
	case !known && (foreignTypes[p.peek().Key] != "" || p.meant(p.pos, []string{"TIMESTAMP", "DURATION", "INTERVAL"}) != ""):
		p.typeName()
	case !known:
		return nil
	}
	p.skip(p.typeWords())
	text := p.take()
	if date && strings.Contains(text.Text, ":") {
		p.fail(text.Span, "a DATE has no time of day").WithHint("write TIMESTAMP '…'")
	}
	return &syntax.Expr{Kind: syntax.Cast, Type: t, Args: []*syntax.Expr{constant(batch.BytesOf(batch.Text, text.Text), text.Span)}}
}
