// Package glyph prepares users' text for showing: it spells out characters that
// would act on a terminal or reorder what stands around them, and measures and
// cuts text in terminal cells.
package glyph

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// The default condition follows the locale, and under some would count the
// characters that tables and charts are ruled with as two cells.
var cells = runewidth.Condition{StrictEmojiNeutral: true}

// Acts reports whether r does something other than show itself.
func Acts(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7F
	}
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control, unicode.Noncharacter_Code_Point)
}

// Escape returns s as one line, with \n, \x1b, \u202e and the like in place of
// characters that act and of bytes that are not UTF-8.
func Escape(s string) string { return escape(s, "") }

// EscapeLines is Escape for text that is laid out with newlines and tabs.
func EscapeLines(s string) string { return escape(s, "\n\t") }

func escape(s, kept string) string {
	var out strings.Builder
	done := 0
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		if r == utf8.RuneError && size == 1 || Acts(r) && !strings.ContainsRune(kept, r) {
			quoted := strconv.Quote(s[i : i+size])
			out.WriteString(s[done:i])
			out.WriteString(quoted[1 : len(quoted)-1])
			done = i + size
		}
		i += size
	}
	if done == 0 {
		return s
	}
	return out.String() + s[done:]
}

// Width returns the number of cells that escaped text takes.
func Width(s string) int { return cells.StringWidth(s) }

// Cut shortens escaped text to at most width cells, ending it with … if it does.
func Cut(s string, width int) string { return cells.Truncate(s, max(width, 1), "…") }

// PadRight adds blanks after s up to width cells.
func PadRight(s string, width int) string { return cells.FillRight(s, width) }

// PadLeft adds blanks before s up to width cells.
func PadLeft(s string, width int) string { return cells.FillLeft(s, width) }
