package cql

import (
	"slices"

	"github.com/moteql/moteql/internal/suggest"
	"github.com/moteql/moteql/sql/internal/syntax"
	"github.com/moteql/moteql/sql/internal/token"
)

// fail records a mistake unless there is one already, and returns it to be given a hint.
func (p *parser) fail(at syntax.Span, format string, args ...any) *syntax.Error {
	err := syntax.Errorf(at, format, args...)
	if p.err == nil {
		p.err = err
	}
	p.pos = len(p.tokens) - 1
	return err
}

func (p *parser) failAt(i int, format string, args ...any) *syntax.Error {
	return p.fail(p.token(i).Span(), format, args...)
}

// describe names a token for a message.
func (p *parser) describe(i int) string {
	switch t := p.token(i); {
	case t.Kind == token.End:
		return "the end of the text"
	case t.Key == ",":
		return "a comma"
	default:
		return Shorten(t.Raw(p.text))
	}
}

// Shorten cuts a text that is to be quoted in a message.
func Shorten(text string) string {
	const shown = 40
	characters := 0
	for i := range text {
		if characters++; characters > shown {
			return text[:i] + "…"
		}
	}
	return text
}

// expected reports that the next token is not what is due, and looks for the
// likely cause. The keywords are those that it may be a misspelling of.
func (p *parser) expected(what string, keywords ...string) *syntax.Error {
	at := p.pos
	// A word taken for an alias shows itself as a mistake only at the next token.
	afterAlias := at > 0 && p.bareAlias == at-1
	switch {
	case p.refuse(at, foreignClauses) || afterAlias && p.refuse(at-1, foreignClauses):
		return &syntax.Error{}
	case p.hasAt(at-1, ",") && (p.peek().Kind == token.End || p.atAny(")", "]", ";", "FROM", "WHERE", "HAVING") || p.atClause()):
		p.failAt(at-1, "expected %s after this comma, found %s", what, p.describe(at)).WithHint("remove the comma")
		return &syntax.Error{}
	case afterAlias && p.meant(at-1, followers) != "":
		return p.failAt(at-1, "expected a keyword, found %s", p.describe(at-1)).WithHint("did you mean " + p.meant(at-1, followers) + "?")
	}
	hint := p.hintAt(at, keywords)
	return p.failAt(at, "expected %s, found %s", what, p.describe(at)).WithHint(hint)
}

func (p *parser) hintAt(at int, keywords []string) string {
	t, before := p.token(at), p.token(at-1)
	switch {
	case before.Kind == token.Number && t.Kind == token.Word && isUnit(t.Key):
		return "write a duration as INTERVAL " + p.describe(at-1) + " " + t.Key + ", or in short as in 10min"
	case slices.Contains(clauses, t.Key) && slices.Equal(keywords, followers):
		return "a query has each clause once, in this order: FROM, WHERE, GROUP BY, FILL, HAVING, WINDOW, QUALIFY, ORDER BY, LIMIT, OFFSET"
	case p.meant(at, keywords) != "":
		return "did you mean " + p.meant(at, keywords) + "?"
	case at > 0 && p.bareAlias == at-1 && (t.Kind == token.Word || t.Kind == token.Quoted):
		return p.describe(at-1) + " was read as an alias; is a comma missing?"
	case t.Key == "[":
		return "a window stands in FROM, after a stream or its alias"
	case t.Key == "SELECT":
		return "end the statement before it with ;, or put a subquery in parentheses"
	}
	return ""
}

// meant returns the keyword of which the i-th token is a misspelling, or "".
func (p *parser) meant(i int, keywords []string) string {
	t := p.token(i)
	if t.Kind != token.Word || len(t.Key) < 3 || reserved[t.Key] || slices.Contains(keywords, t.Key) {
		return ""
	}
	// Short keywords are near to many names, but a slip rarely changes the first letter.
	return suggest.Nearest(t.Key, slices.DeleteFunc(slices.Clone(keywords), func(keyword string) bool {
		return len(keyword) < 6 && keyword[0] != t.Key[0]
	}))
}

// expectedName is expected for a place where a name would do.
func (p *parser) expectedName(what string) {
	t := p.peek()
	err := p.expected(what)
	if reserved[t.Key] && !slices.Contains([]string{"SELECT", "WHERE", "HAVING"}, t.Key) {
		err.Hint = t.Key + " is a keyword; as a name it is written " + QuoteName(t.Raw(p.text))
	}
}
