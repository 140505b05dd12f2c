// Package token cuts a statement's text into words, literals and symbols, and
// pairs its brackets. It knows no keywords: what a word means depends on where
// it stands, which is for the front ends to say.
package token

import (
	"slices"
	"strings"

	"github.com/moteql/moteql/sql/internal/syntax"
)

// The limits on one statement.
const (
	MaxBytes   = 32 << 20
	MaxTokens  = 4_000_000
	MaxNesting = 200
)

// Kind is the kind of a token.
type Kind uint8

// The kinds of token.
const (
	End       Kind = iota // stands after the last token
	Word                  // a keyword or a bare name
	Quoted                // "a name"
	String                // 'text'
	Blob                  // x'0A'
	Number                // 12, 1.5e3, 0x1F
	Quantity              // a number that runs into letters: 10min, 1h30min, 1GiB
	Parameter             // ? or $1
	Variable              // @name
	Symbol
)

// Token is a piece of a statement.
type Token struct {
	Kind     Kind
	From, To int32
	Partner  int32  // for an opening bracket, the index of the one that closes it
	Key      string // a Word in upper case, or a Symbol; empty for other kinds
}

// Span returns the token's place.
func (t Token) Span() syntax.Span { return syntax.Span{From: int(t.From), To: int(t.To)} }

// Raw returns the token as it was written in text.
func (t Token) Raw(text string) string { return text[t.From:t.To] }

// Value returns the token without any quotes.
func (t Token) Value(text string) string {
	raw := t.Raw(text)
	switch t.Kind {
	case Blob:
		return raw[2 : len(raw)-1]
	case String:
		return strings.ReplaceAll(raw[1:len(raw)-1], "''", "'")
	case Quoted:
		return strings.ReplaceAll(raw[1:len(raw)-1], `""`, `"`)
	}
	return raw
}

// TooLong is the error for a statement of more than MaxBytes.
func TooLong() *syntax.Error {
	return syntax.Errorf(syntax.Span{}, "the statement is longer than the limit of %d MiB", MaxBytes>>20).
		WithHint("look for a missing ; or closing quote, or read the rows from a file")
}

// Scan returns the tokens of text, the last of which is an End. All brackets are paired.
func Scan(text string) ([]Token, error) {
	tokens, err := ScanGraph(text)
	if i := slices.IndexFunc(tokens, func(t Token) bool { return t.Kind == Quoted && t.To-t.From == 2 }); i >= 0 {
		return nil, syntax.Errorf(tokens[i].Span(), "a name cannot be empty").WithHint("the empty string is ''")
	}
	return tokens, err
}

// ScanGraph is Scan for the graph languages, in which double quotes hold values, and may be empty.
func ScanGraph(text string) ([]Token, error) {
	if len(text) > MaxBytes {
		return nil, TooLong()
	}
	var tokens []Token
	var open []int
	end := 0
	for at := SkipBlanks(text, 0); at < len(text); at = SkipBlanks(text, end) {
		t, err := scanOne(text, at)
		if err != nil {
			return nil, err
		}
		if len(tokens) == MaxTokens {
			return nil, syntax.Errorf(t.Span(), "the statement has more than the limit of %d words, values and symbols", MaxTokens).
				WithHint("split it, or read the rows from a file")
		}
		switch t.Key {
		case "(", "[":
			if len(open) == MaxNesting {
				return nil, syntax.Errorf(t.Span(), "brackets are nested deeper than the limit of %d", MaxNesting)
			}
			open = append(open, len(tokens))
		case ")", "]":
			if len(open) == 0 {
				return nil, syntax.Errorf(t.Span(), "this %s closes nothing", t.Key)
			}
			opener := &tokens[open[len(open)-1]]
			if closerOf(*opener) != t.Key {
				return nil, syntax.Errorf(t.Span(), "expected %s to close the %s before it, found %s", closerOf(*opener), opener.Key, t.Key)
			}
			opener.Partner, open = int32(len(tokens)), open[:len(open)-1]
		}
		if len(tokens) == cap(tokens) {
			// Left to append, a large INSERT would be copied five times over.
			tokens = slices.Grow(tokens, len(tokens))
		}
		tokens, end = append(tokens, t), int(t.To)
	}
	if len(open) > 0 {
		opener := tokens[open[len(open)-1]]
		return nil, syntax.Errorf(opener.Span(), "this %s is never closed", opener.Key).WithHint("add the missing " + closerOf(opener))
	}
	return append(tokens, Token{From: int32(end), To: int32(end)}), nil
}

func closerOf(opener Token) string {
	if opener.Key == "(" {
		return ")"
	}
	return "]"
}

// BeginsName reports whether a name that may have hyphens begins at first: with a Word, or as 3d-scan and 3-axis do.
func BeginsName(tokens []Token, first int) bool {
	switch tokens[first].Kind {
	case Word:
		return true
	case Number, Quantity:
		last := Hyphenated(tokens, first)
		return last > first && slices.ContainsFunc(tokens[first:last+1], func(t Token) bool { return t.Kind == Word || t.Kind == Quantity })
	}
	return false
}

// Hyphenated returns the last token of a name that begins at first and may go on after hyphens, as time-t does.
func Hyphenated(tokens []Token, first int) (last int) {
	for last = first; tokens[last+1].Key == "-" && tokens[last+1].From == tokens[last].To; last += 2 {
		if next := tokens[last+2]; next.From != tokens[last+1].To || next.Kind != Word && next.Kind != Number && next.Kind != Quantity {
			break
		}
	}
	return last
}
