package edit

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/moteql/moteql/internal/draw/glyph"
)

const listedRows = 8

// complete adds as much as all candidates share, and lists them if there are
// several. At the start of a line it indents.
func (e *Editor) complete(en entry) entry {
	if strings.TrimSpace(string(en.text[en.home().cursor:en.cursor])) == "" {
		return en.replace(0, "  ")
	}
	word, candidates := e.config.Complete(string(en.text[:en.cursor]), string(en.text[en.cursor:]))
	if len(candidates) == 0 {
		return en
	}
	typed, shared := utf8.RuneCountInString(word), sharedStart(candidates)
	if len(candidates) > 1 {
		width, _ := e.config.Size()
		e.under = inColumns(candidates, width)
		if len(shared) <= typed {
			return en
		}
	}
	return en.replace(typed, string(shared))
}

// sharedStart ignores letter case, and takes it from the first.
func sharedStart(words []string) []rune {
	shared := []rune(words[0])
	for _, word := range words[1:] {
		n := 0
		for _, r := range word {
			if n == len(shared) || unicode.ToLower(r) != unicode.ToLower(shared[n]) {
				break
			}
			n++
		}
		shared = shared[:n]
	}
	return shared
}

func inColumns(words []string, width int) []string {
	widest := 0
	for _, word := range words {
		widest = max(widest, glyph.Width(glyph.Escape(word))+2)
	}
	across := max(width/widest, 1)
	var rows []string
	for i, word := range words {
		if i == across*listedRows {
			return append(rows, fmt.Sprintf("and %d more", len(words)-i))
		}
		if i%across == 0 {
			rows = append(rows, "")
		}
		rows[len(rows)-1] += glyph.PadRight(glyph.Escape(word), widest)
	}
	return rows
}
