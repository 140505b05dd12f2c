package jsonl

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/moteql/moteql/internal/literal"
)

// These functions take an offset in a chunk and return the offset after a
// token, or invalid. None passes a line break, and a chunk ends with one and
// then has slack, so none needs to look for its end.

const invalid = -1

const (
	ones  = 0x0101010101010101
	highs = 0x80 * ones
)

func load(text []byte, at int) uint64 { return binary.LittleEndian.Uint64(text[at : at+8 : at+8]) }

func skipSpace(text []byte, at int) int {
	for c := text[at]; c <= ' ' && (c == ' ' || c == '\t' || c == '\r'); c = text[at] {
		at++
	}
	return at
}

// plainEnd returns the first quote, backslash or control character.
func plainEnd(text []byte, at int) int {
	for ; ; at += 8 {
		w := load(text, at)
		// Flipping one bit moves the quote to just above the control characters.
		if found := (((w ^ 2*ones) - '!'*ones) | ((w ^ '\\'*ones) - ones)) &^ w & highs; found != 0 {
			return at + bits.TrailingZeros64(found)>>3
		}
	}
}

// stringEnd takes the offset after a string's opening quote.
func stringEnd(text []byte, at int) (end int, escaped bool) {
	for {
		switch at = plainEnd(text, at); {
		case text[at] == '"':
			return at + 1, escaped
		case text[at] != '\\':
			return invalid, false
		case text[at+1] == 'u' && hexRune(text[at+2:]) >= 0:
			at += 6
		case unescaped[text[at+1]] != 0:
			at += 2
		default:
			return invalid, false
		}
		escaped = true
	}
}

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

func hexRune(text []byte) rune {
	var r rune
	for _, c := range text[:4] {
		switch {
		case c-'0' <= 9:
			r = r<<4 | rune(c-'0')
		case c|0x20-'a' <= 5:
			r = r<<4 | rune(c|0x20-'a'+10)
		default:
			return invalid
		}
	}
	return r
}

// appendUnescaped decodes the inside of a valid string. Half a surrogate pair becomes U+FFFD.
func appendUnescaped(dst, text []byte) []byte {
	for {
		plain, rest, found := bytes.Cut(text, []byte{'\\'})
		if dst = append(dst, plain...); !found {
			return dst
		}
		if rest[0] != 'u' {
			dst, text = append(dst, unescaped[rest[0]]), rest[1:]
			continue
		}
		r := hexRune(rest[1:])
		if text = rest[5:]; utf16.IsSurrogate(r) && bytes.HasPrefix(text, []byte(`\u`)) {
			if pair := utf16.DecodeRune(r, hexRune(text[2:])); pair != utf8.RuneError {
				r, text = pair, text[6:]
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
}

func digitsEnd(text []byte, at int) int {
	for ; ; at += 8 {
		if found := literal.NonDigits(load(text, at) ^ literal.Zeros); found != 0 {
			return at + bits.TrailingZeros64(found)>>3
		}
	}
}

func scalarEnd(text []byte, at int) int {
	if end := numberEnd(text, at); end != invalid {
		return end
	}
	return wordEnd(text, at)
}

func numberEnd(text []byte, first int) int {
	if text[first] == '-' {
		first++
	}
	at := digitsEnd(text, first)
	if at == first || text[first] == '0' && at > first+1 {
		return invalid
	}
	if text[at] == '.' {
		if first, at = at+1, digitsEnd(text, at+1); at == first {
			return invalid
		}
	}
	if text[at]|0x20 == 'e' {
		if first = at + 1; text[first] == '+' || text[first] == '-' {
			first++
		}
		if at = digitsEnd(text, first); at == first {
			return invalid
		}
	}
	return at
}

func wordEnd(text []byte, at int) int {
	for _, word := range [...]string{"true", "false", "null", "NaN", "Infinity", "-Infinity", "nan", "-nan", "inf", "-inf"} {
		if text[at] == word[0] && string(text[at:at+len(word)]) == word {
			return at + len(word)
		}
	}
	return invalid
}
