package sql

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"

	"github.com/moteql/moteql/internal/connector"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// An excerpt has at most this many characters before the mistake, and from it on.
const (
	shownBefore = 70
	shownAfter  = 50
)

// searched is how far from a mistake secrets are looked for. In all of a large statement that would take seconds.
const searched = 64 << 10

// widths ignores the locale, so that a message is the same everywhere.
var widths = runewidth.Condition{StrictEmojiNeutral: true}

// Error is a mistake in a statement.
type Error struct {
	File         string // empty if the text came from no file
	Line, Column int    // from 1; a column is a character
	Message      string
	Hint         string // what would work; may be empty

	excerpt, carets string
}

// Error gives the place and the message, the line with carets under the mistake, and the hint.
func (e *Error) Error() string {
	place := fmt.Sprintf("line %d, column %d", e.Line, e.Column)
	if e.File != "" {
		place = fmt.Sprintf("%s:%d:%d", e.File, e.Line, e.Column)
	}
	text := printable(place + ": " + e.Message)
	if e.excerpt != "" {
		text += "\n  " + e.excerpt + "\n  " + e.carets
	}
	if e.Hint != "" {
		text += "\nhint: " + printable(e.Hint)
	}
	return text
}

// locate turns a mistake at an offset in s into an *Error, and leaves other errors as they are.
func (s Statement) locate(err error) error {
	var mistake *syntax.Error
	if !errors.As(err, &mistake) {
		return err
	}
	from := min(max(mistake.Span.From, 0), len(s.Text))
	e := &Error{File: s.File, Message: mistake.Message, Hint: mistake.Hint}
	e.Line, e.Column = s.position(from)
	start, end := max(from-searched, 0), min(from+searched, len(s.Text))
	e.excerpt, e.carets = excerpt(masked(s.Text[start:end]), from-start, max(mistake.Span.To-from, 0))
	return e
}

// secrets finds what a statement should not have in it, and an error must not repeat.
var secrets = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)://([^/'"\s]*:[^'"\s]*|[^/'"\s]+)@|[(,]\s*(?:password|token)\s*=\s*('(?:[^']|'')*'?|[^\s,)]+)`)
})

// masked keeps every byte's place.
func masked(text string) string {
	out := []byte(text)
	for _, match := range secrets().FindAllStringSubmatchIndex(text, -1) {
		for i := max(match[2], match[4]); i < max(match[3], match[5]); i++ {
			out[i] = '*'
		}
	}
	for _, span := range connector.SecretParameters(text) {
		copy(out[span[0]:], strings.Repeat("*", span[1]-span[0]))
	}
	return string(out)
}

// excerpt returns the line around text[from:from+length], and the line to print under it.
func excerpt(text string, from, length int) (line, carets string) {
	start := from
	for n := 0; n < shownBefore && start > 0 && !isLineBreak(text[start-1]); n++ {
		_, size := utf8.DecodeLastRuneInString(text[:start])
		start -= size
	}
	end := from
	for n := 0; n < shownAfter && end < len(text) && !isLineBreak(text[end]); n++ {
		_, size := utf8.DecodeRuneInString(text[end:])
		end += size
	}
	before, after := printable(text[start:from]), printable(text[from:end])
	if start > 0 && !isLineBreak(text[start-1]) {
		before = "…" + before
	}
	if end < len(text) && !isLineBreak(text[end]) {
		after += "…"
	}
	marked := printable(text[from:min(from+length, end)])
	return before + after, strings.Repeat(" ", widths.StringWidth(before)) + strings.Repeat("^", max(widths.StringWidth(marked), 1))
}

func isLineBreak(c byte) bool { return c == '\n' || c == '\r' }

// printable escapes whatever a terminal would act on or hide. A tab becomes
// blanks, because its width would depend on the terminal.
func printable(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\t':
			out.WriteString("    ")
		case !unicode.IsGraphic(r) || r == utf8.RuneError && size == 1:
			out.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		default:
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}
