// Package layout prints results for people to read: as a table that fits a
// terminal, as Markdown, or as bare lines.
package layout

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/draw/glyph"
	"github.com/moteql/moteql/internal/literal"
)

const (
	// pageRows are measured together before any of them is printed.
	pageRows = 1000
	// narrowest is how far a column of text is cut before columns are left out.
	narrowest = 12
	separator = " │ "
	gap       = 3 // the width of separator
)

// Style is a terminal's way of showing text. The zero Style has no colour.
type Style struct{ Coloured bool }

// Bold returns text that stands out.
func (s Style) Bold(text string) string { return s.with("1", text) }

// Faint returns text that stands back.
func (s Style) Faint(text string) string { return s.with("2", text) }

// Alarm returns text in red.
func (s Style) Alarm(text string) string { return s.with("1;31", text) }

// Caution returns text in yellow.
func (s Style) Caution(text string) string { return s.with("33", text) }

func (s Style) with(code, text string) string {
	if !s.Coloured {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Table prints rows in columns, a page at a time. Columns only grow: when a page
// needs more room than those before it, it gets a header of its own. Only text
// is ever cut, so a number or a time cannot be read as another.
type Table struct {
	// Null is how NULL is shown.
	Null string

	w      io.Writer
	schema batch.Schema
	zone   *time.Location
	width  int
	style  Style

	page   [][]string
	needs  []int // of the widest value in each column so far
	widths []int // of the columns under the last header
	cut    bool
	fewest int // columns that any page has shown
}

// null cannot be a value's text, which is escaped.
const null = "\x00"

// NewTable returns a table for a terminal of the given width, or with 0 for no limit.
func NewTable(w io.Writer, schema batch.Schema, zone *time.Location, width int, style Style) *Table {
	return &Table{Null: "NULL", w: w, schema: schema, zone: zone, width: width, style: style, needs: make([]int, len(schema)), fewest: len(schema)}
}

// Write holds rows back until they fill a page.
func (t *Table) Write(b *batch.Batch) error {
	var text []byte
	for row := range b.N {
		cells := make([]string, len(b.Cols))
		for i, v := range b.Cols {
			cells[i] = null
			if !v.IsNull(row) {
				text = literal.AppendText(text[:0], v, row, t.zone)
				if cells[i] = glyph.Escape(string(text)); strings.TrimSpace(cells[i]) == "NULL" {
					cells[i] = `"` + cells[i] + `"`
				}
			}
			t.needs[i] = max(t.needs[i], glyph.Width(t.shown(cells[i])))
		}
		if t.page = append(t.page, cells); len(t.page) == pageRows {
			if err := t.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *Table) shown(cell string) string {
	if cell == null {
		return t.Null
	}
	return cell
}

// Flush prints the rows that are held back.
func (t *Table) Flush() error {
	if len(t.page) == 0 {
		return nil
	}
	return t.printPage()
}

// Close prints what is left, or a header if there was no row.
func (t *Table) Close() error { return t.printPage() }

func (t *Table) printPage() error {
	var out strings.Builder
	if widths := t.fit(); !slices.Equal(widths, t.widths) {
		if t.widths != nil {
			out.WriteByte('\n')
		}
		t.widths, t.fewest = widths, min(t.fewest, len(widths))
		t.header(&out)
	}
	for _, cells := range t.page {
		t.row(&out, cells, Style{}.Bold)
	}
	t.page = t.page[:0]
	_, err := io.WriteString(t.w, out.String())
	return err
}

func (t *Table) header(out *strings.Builder) {
	names := make([]string, len(t.widths))
	rules := make([]string, len(t.widths))
	for i, width := range t.widths {
		names[i], rules[i] = glyph.Escape(t.schema[i].Name), strings.Repeat("─", width)
	}
	t.row(out, names, t.style.Bold)
	if len(t.widths) < len(t.schema) {
		rules = append(rules, "─")
	}
	out.WriteString(t.style.Faint(strings.Join(rules, "─┼─")) + "\n")
}

func (t *Table) row(out *strings.Builder, cells []string, dress func(string) string) {
	for i, width := range t.widths {
		if i > 0 {
			out.WriteString(t.style.Faint(separator))
		}
		text := t.shown(cells[i])
		room := width - glyph.Width(text)
		if room < 0 {
			text, t.cut = glyph.Cut(text, width), true
			room = width - glyph.Width(text)
		}
		if text = dress(text); cells[i] == null {
			text = t.style.Faint(text)
		}
		switch blanks := strings.Repeat(" ", room); {
		case alignsRight(t.schema[i].Type):
			out.WriteString(blanks + text)
		case i == len(t.schema)-1:
			out.WriteString(text)
		default:
			out.WriteString(text + blanks)
		}
	}
	if len(t.widths) < len(t.schema) {
		out.WriteString(t.style.Faint(separator + "…"))
	}
	out.WriteByte('\n')
}

func alignsRight(t batch.Type) bool { return t.Numeric() || t == batch.Duration }

// fit returns the widths of as many leading columns as fit, and of at least one.
func (t *Table) fit() []int {
	widths, least := make([]int, len(t.schema)), make([]int, len(t.schema))
	for i, f := range t.schema {
		widths[i] = max(t.needs[i], glyph.Width(glyph.Escape(f.Name)), 1)
		least[i] = min(widths[i], narrowest)
		if f.Type.Layout() != batch.BytesLayout {
			least[i] = max(least[i], t.needs[i])
		}
	}
	if t.width == 0 {
		return widths
	}
	n := len(widths)
	excess := func(limit int) int {
		total := gap * (n - 1)
		if n < len(t.schema) {
			total += gap + 1
		}
		for i := range n {
			total += max(min(widths[i], limit), least[i])
		}
		return total - t.width
	}
	for n > 1 && excess(0) > 0 {
		n--
	}
	// The widest columns give way first.
	limit := t.width
	for limit > 0 && excess(limit) > 0 {
		limit--
	}
	for i := range n {
		widths[i] = max(min(widths[i], limit), least[i])
	}
	return widths[:n]
}

// Omissions says what the table has not shown, or is "" if it has shown all.
func (t *Table) Omissions() string {
	var parts []string
	if names := t.schema.Names()[t.fewest:]; len(names) > 0 {
		const listed = 8
		list := strings.Join(names[:min(len(names), listed)], ", ")
		if len(names) > listed {
			list += ", …"
		}
		parts = append(parts, fmt.Sprintf("%d of %d columns left out (%s)", len(names), len(t.schema), glyph.Escape(list)))
	}
	if t.cut {
		parts = append(parts, "long text cut at …")
	}
	return strings.Join(parts, "; ")
}
