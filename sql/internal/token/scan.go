package token

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/moteql/moteql/sql/internal/syntax"
)

const (
	byteOrderMark = '\uFEFF'
	shortSymbols  = "(),;[]+-*/%^=<>.:|&!~{}#"
	decimalDigits = "0123456789"
	hexDigits     = "0123456789abcdefABCDEF"
)

// longSymbols has each symbol before those that begin it.
var longSymbols = []string{"->>", "->", "::", "||", "//", "**", "==", "!=", "<>", "<=", ">=", "<<", ">>", "&&"}

// SkipBlanks returns the first offset from at on that is not in a blank or a
// comment. It stops before a block comment that is never closed.
func SkipBlanks(text string, at int) int {
	for at < len(text) {
		r, size := utf8.DecodeRuneInString(text[at:])
		switch {
		case unicode.IsSpace(r) || r == byteOrderMark:
			at += size
		case strings.HasPrefix(text[at:], "--") || strings.HasPrefix(text[at:], "/*"):
			end, closed := regionEnd(text, at, 2)
			if !closed {
				return at
			}
			at = end
		default:
			return at
		}
	}
	return at
}

// IsWord reports whether text would be scanned as one Word.
func IsWord(text string) bool {
	return text != "" && !isDigit(text, 0) && wordEnd(text, 0) == len(text)
}

func scanOne(text string, at int) (Token, error) {
	rest := text[at:]
	upTo := func(kind Kind, end int) Token { return Token{Kind: kind, From: int32(at), To: int32(end)} }
	switch c := rest[0]; {
	case c == '\'':
		return scanQuoted(text, at, at, String)
	case c == '"':
		return scanQuoted(text, at, at, Quoted)
	case strings.HasPrefix(rest, "x'") || strings.HasPrefix(rest, "X'"):
		return scanQuoted(text, at, at+1, Blob)
	case isDigit(rest, 0) || c == '.' && isDigit(rest, 1):
		end := numberEnd(text, at)
		if suffix := suffixEnd(text, end); suffix > end {
			return upTo(Quantity, suffix), nil
		}
		return upTo(Number, end), nil
	case c == '?':
		return upTo(Parameter, at+1), nil
	case c == '$':
		return upTo(Parameter, wordEnd(text, at+1)), nil
	case c == '@':
		return upTo(Variable, wordEnd(text, at+1)), nil
	case strings.HasPrefix(rest, "/*"):
		return Token{}, syntax.Errorf(syntax.Span{From: at, To: at + 2}, "this comment is never closed").
			WithHint("end it with */; comments nest, so each /* inside it needs one too")
	case strings.IndexByte(shortSymbols, c) >= 0:
		symbol := symbolAt(rest)
		t := upTo(Symbol, at+len(symbol))
		t.Key = symbol
		return t, nil
	}
	t := upTo(Word, wordEnd(text, at))
	if t.To == t.From {
		return t, strayCharacter(text, at)
	}
	t.Key = strings.ToUpper(t.Raw(text))
	return t, nil
}

func symbolAt(rest string) string {
	for _, symbol := range longSymbols {
		if symbol[0] == rest[0] && strings.HasPrefix(rest, symbol) {
			return symbol
		}
	}
	return rest[:1]
}

func scanQuoted(text string, from, quote int, kind Kind) (Token, error) {
	// A doubled quote ends one region and begins the next.
	end := quote
	for end < len(text) && text[end] == text[quote] {
		var closed bool
		if end, closed = regionEnd(text, end, 1); !closed {
			mark := text[quote : quote+1]
			return Token{}, syntax.Errorf(syntax.Span{From: quote, To: quote + 1}, "this quote is never closed").
				WithHint("add the missing " + mark + "; inside the quotes, write " + mark + mark + " for one")
		}
	}
	t := Token{Kind: kind, From: int32(from), To: int32(end)}
	if !utf8.ValidString(t.Raw(text)) {
		return t, syntax.Errorf(t.Span(), "the quoted text is not UTF-8").WithHint("save the script as UTF-8")
	}
	return t, nil
}

func strayCharacter(text string, at int) error {
	r, size := utf8.DecodeRuneInString(text[at:])
	span := syntax.Span{From: at, To: at + size}
	if r == utf8.RuneError && size == 1 {
		return syntax.Errorf(span, "the byte 0x%02X is not UTF-8", text[at]).WithHint("save the script as UTF-8")
	}
	err := syntax.Errorf(span, "unexpected character %q", r)
	if r == '`' || unicode.Is(unicode.Quotation_Mark, r) {
		err.Hint = `write a string as 'text' and a name as "name"`
	} else if r == '\\' {
		err.Hint = "backslash commands belong to the shell; a script has SHOW STREAMS, DESCRIBE and the like"
	}
	return err
}

func isDigit(text string, at int) bool { return at < len(text) && '0' <= text[at] && text[at] <= '9' }

// wordEnd takes in signs such as ° as well as letters, since headers have them.
func wordEnd(text string, at int) int {
	for at < len(text) {
		r, size := utf8.DecodeRuneInString(text[at:])
		sign := size > 1 && unicode.In(r, unicode.Mark, unicode.Number, unicode.So)
		if !sign && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			break
		}
		at += size
	}
	return at
}

// digitsEnd allows single underscores between digits.
func digitsEnd(text string, at int, digits string) int {
	digit := func(i int) bool { return i < len(text) && strings.IndexByte(digits, text[i]) >= 0 }
	for digit(at) {
		at++
		if digit(at+1) && text[at] == '_' {
			at++
		}
	}
	return at
}

func numberEnd(text string, at int) int {
	if strings.HasPrefix(text[at:], "0x") || strings.HasPrefix(text[at:], "0X") {
		if end := digitsEnd(text, at+2, hexDigits); end > at+2 {
			return end
		}
	}
	at = digitsEnd(text, at, decimalDigits)
	if at < len(text) && text[at] == '.' {
		at = digitsEnd(text, at+1, decimalDigits)
	}
	if at+1 < len(text) && (text[at] == 'e' || text[at] == 'E') {
		exponent := at + 1
		if text[exponent] == '+' || text[exponent] == '-' {
			exponent++
		}
		if isDigit(text, exponent) {
			return digitsEnd(text, exponent, decimalDigits)
		}
	}
	return at
}

// suffixEnd passes over what follows the first number in 1h30.5min.
func suffixEnd(text string, at int) int {
	end := wordEnd(text, at)
	for end > at && isDigit(text, end+1) && text[end] == '.' {
		end = wordEnd(text, end+1)
	}
	return end
}
