package cql

import (
	"slices"
	"strings"

	"github.com/moteql/moteql/sql/internal/syntax"
	"github.com/moteql/moteql/sql/internal/token"
)

// tokenRange is a run of tokens, with both ends.
type tokenRange struct{ first, last int }

// token returns the i-th token, or the End past them.
func (p *parser) token(i int) token.Token { return p.tokens[min(max(i, 0), len(p.tokens)-1)] }

func (p *parser) peek() token.Token { return p.token(p.pos) }

func (p *parser) skip(n int) { p.pos = min(p.pos+n, len(p.tokens)-1) }

// hasAt reports whether these keywords or symbols stand from the i-th token on.
func (p *parser) hasAt(i int, keys ...string) bool {
	for n, key := range keys {
		if p.token(i+n).Key != key {
			return false
		}
	}
	return true
}

func (p *parser) at(keys ...string) bool { return p.hasAt(p.pos, keys...) }

func (p *parser) atAny(keys ...string) bool { return slices.Contains(keys, p.peek().Key) }

// hasBefore reports whether a keyword stands between the cursor and the token end.
func (p *parser) hasBefore(key string, end int) bool {
	return slices.ContainsFunc(p.tokens[min(p.pos, end):end], func(t token.Token) bool { return t.Key == key })
}

func (p *parser) accept(keys ...string) bool {
	found := p.at(keys...)
	if found {
		p.skip(len(keys))
	}
	return found
}

func (p *parser) expect(keys ...string) {
	for _, key := range keys {
		if !p.accept(key) {
			p.expected(key, key)
		}
	}
}

// acceptClause reads a clause's keywords. The first one commits to the rest.
func (p *parser) acceptClause(keys ...string) bool {
	found := p.at(keys[0])
	if found {
		p.expect(keys...)
	}
	return found
}

// oneOf reads one of the keywords and returns it in lower case.
func (p *parser) oneOf(keys ...string) string {
	key := p.peek().Key
	if !p.atAny(keys...) {
		p.expected(strings.Join(keys[:len(keys)-1], ", ")+" or "+keys[len(keys)-1], keys...)
	}
	p.skip(1)
	return strings.ToLower(key)
}

// list reads items with commas between them.
func (p *parser) list(item func()) {
	for item(); p.accept(","); {
		item()
	}
}

// parenthesised reads a list in parentheses.
func (p *parser) parenthesised(item func()) {
	p.expect("(")
	p.list(item)
	p.closeList(")")
}

func (p *parser) closeList(closer string) {
	if !p.accept(closer) {
		p.expected("a comma or " + closer)
	}
}

// since returns the tokens from first up to the cursor.
func (p *parser) since(first int) tokenRange { return tokenRange{first, max(first, p.pos-1)} }

func (p *parser) span(r tokenRange) syntax.Span {
	return syntax.Span{From: int(p.token(r.first).From), To: int(p.token(r.last).To)}
}

// take reads any token as a Name.
func (p *parser) take() syntax.Name {
	t := p.peek()
	p.skip(1)
	return syntax.Name{Text: t.Value(p.text), Span: t.Span()}
}

func (p *parser) atWord() bool { return p.peek().Kind == token.Word || p.peek().Kind == token.Quoted }

// atName reports whether the next token can be a name where a name is due.
func (p *parser) atName() bool { return p.atWord() && !reserved[p.peek().Key] && !p.atClause() }

// atClause reports whether a word that may also be a name surely begins a clause.
func (p *parser) atClause() bool {
	next := p.token(p.pos + 1)
	return p.atAny("GROUP", "ORDER") && next.Key == "BY" || p.at("TO") && next.Kind == token.String || p.at("WITHIN", "GROUP") ||
		p.atAny("LIMIT", "OFFSET") && (next.Kind == token.Number || next.Kind == token.Parameter)
}

func (p *parser) name(what string) syntax.Name {
	if !p.atName() {
		p.expectedName(what)
	}
	return p.take()
}

// label reads a name at a place where even a reserved word can only be a name.
func (p *parser) label(what string) syntax.Name {
	if !p.atWord() {
		p.expectedName(what)
	}
	return p.take()
}

func (p *parser) columnNames() (names []syntax.Name) {
	p.parenthesised(func() { names = append(names, p.label("a column name")) })
	return names
}

func (p *parser) atHyphenated() bool {
	return p.pos < len(p.tokens) && token.BeginsName(p.tokens, p.pos)
}

func (p *parser) atStreamName() bool {
	return p.atName() || p.peek().Kind != token.Word && p.atHyphenated()
}

// streamName reads a name that may have hyphens, or two parts as system.streams has.
func (p *parser) streamName(what string) syntax.Name {
	first := p.pos
	var name syntax.Name
	if p.peek().Kind == token.Word || !p.atHyphenated() {
		name = p.name(what)
	}
	if p.err == nil && token.BeginsName(p.tokens, first) {
		p.pos = token.Hyphenated(p.tokens, first) + 1
		name.Span = p.span(p.since(first))
		name.Text = p.text[name.Span.From:name.Span.To]
	}
	if p.accept(".") {
		second := p.label("a name after the dot")
		name.Text, name.Span.To = name.Text+"."+second.Text, second.Span.To
	}
	return name
}

// acceptBareAlias reads an alias that has no AS, if there is one.
func (p *parser) acceptBareAlias() syntax.Name {
	if !p.atName() || notAliases[p.peek().Key] || p.at("FILL", "(") {
		return syntax.Name{}
	}
	p.bareAlias = p.pos
	return p.take()
}
