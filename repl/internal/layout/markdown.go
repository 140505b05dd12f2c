package layout

import (
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/draw/glyph"
	"github.com/moteql/moteql/internal/literal"
)

// Markdown prints a table in GitHub's dialect, in which values render as the
// text that they are. NULL is in italics, which no value can be.
type Markdown struct {
	w    io.Writer
	zone *time.Location
}

// NewMarkdown prints the header.
func NewMarkdown(w io.Writer, schema batch.Schema, zone *time.Location) (*Markdown, error) {
	names, rules := "|", "|"
	for _, f := range schema {
		names += " " + escapeMarkdown(f.Name) + " |"
		if alignsRight(f.Type) {
			rules += " ---: |"
		} else {
			rules += " --- |"
		}
	}
	_, err := io.WriteString(w, names+"\n"+rules+"\n")
	return &Markdown{w: w, zone: zone}, err
}

// Write prints rows.
func (m *Markdown) Write(b *batch.Batch) error {
	var out, text []byte
	for row := range b.N {
		out = append(out, '|')
		for _, v := range b.Cols {
			cell := "*NULL*"
			if !v.IsNull(row) {
				text = literal.AppendText(text[:0], v, row, m.zone)
				cell = escapeMarkdown(string(text))
			}
			out = append(out, " "+cell+" |"...)
		}
		out = append(out, '\n')
	}
	_, err := m.w.Write(out)
	return err
}

// Close has nothing to add.
func (m *Markdown) Close() error { return nil }

var markdownNames = map[rune]string{'&': "&amp;", '<': "&lt;", '>': "&gt;", '\n': "<br>", '\t': "&#9;"}

func escapeMarkdown(s string) string {
	text := []rune(glyph.EscapeLines(strings.ReplaceAll(s, "\r\n", "\n")))
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && (unicode.IsLetter(text[i]) || unicode.IsDigit(text[i]))
	}
	var out strings.Builder
	for i, r := range text {
		switch name, named := markdownNames[r]; {
		case named:
			out.WriteString(name)
		case r == '_' && inWord(i-1) && inWord(i+1): // marks nothing there
			out.WriteRune(r)
		case strings.ContainsRune("\\|*_`[]~$", r):
			out.WriteString(`\` + string(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
