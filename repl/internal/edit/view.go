package edit

import (
	"fmt"
	"io"
	"strings"

	"github.com/moteql/moteql/internal/draw/glyph"
)

// A view keeps the terminal showing an entry.
type view struct {
	config *Config
	shown  string
	row    int  // of the cursor, within what is shown
	atEnd  bool // the cursor follows what is shown
}

// A row is a line of the terminal, with the codes that lead to the next.
type row struct{ text, end string }

type place struct{ row, column int }

const (
	newRow = "\r\n"
	// wrapRow lets the terminal wrap, so that text copied from it stays one line.
	wrapRow = " \r"
)

// print has nobody to tell of a failure, which the next read will meet too.
func (v *view) print(text string) { _, _ = io.WriteString(v.config.Out, text) }

func (v *view) layOut(e entry, width int) (rows []row, cursor place) {
	var text strings.Builder
	used := 0
	endRow := func(end string) {
		rows, used = append(rows, row{text.String(), end}), 0
		text.Reset()
	}
	put := func(s string) {
		for _, r := range s {
			cells := glyph.Width(string(r))
			if used+cells > width {
				text.WriteByte(' ')
				endRow(wrapRow)
			}
			text.WriteRune(r)
			if used += cells; used >= width {
				endRow(wrapRow)
			}
		}
	}
	put(v.config.Prompt)
	cursor = place{len(rows), used}
	for i, r := range e.text {
		switch r {
		case '\n':
			endRow(newRow)
			put(v.config.More)
		case '\t':
			put("    ")
		default:
			put(glyph.Escape(string(r)))
		}
		if i+1 == e.cursor {
			cursor = place{len(rows), used}
		}
	}
	endRow("")
	return rows, cursor
}

// draw shows the entry with some lines under it. The cursor cannot go above the
// screen, so of a taller entry it shows the part around the cursor.
func (v *view) draw(e entry, under []string) {
	width, height := v.config.Size()
	rows, cursor := v.layOut(e, width)
	under = under[:min(len(under), height/2)]
	room := height - len(under)
	top := max(min(cursor.row-room/2, len(rows)-room), 0)
	rows, cursor.row = rows[top:min(top+room, len(rows))], cursor.row-top
	for _, line := range under {
		rows[len(rows)-1].end = newRow
		rows = append(rows, row{text: glyph.Cut(glyph.Escape(line), width-1)})
	}
	v.show(rows, cursor, e.cursor == len(e.text) && len(under) == 0)
}

func (v *view) show(rows []row, cursor place, atEnd bool) {
	var frame strings.Builder
	rows[len(rows)-1].end = ""
	for _, r := range rows {
		frame.WriteString(r.text + r.end)
	}
	out, extends := strings.CutPrefix(frame.String(), v.shown)
	if !extends || !v.atEnd && v.shown != "" {
		out = "\r" + move(v.row, 'A') + "\x1b[J" + frame.String()
	}
	if !atEnd {
		out += "\r" + move(len(rows)-1-cursor.row, 'A') + move(cursor.column, 'C')
	}
	v.print(out)
	v.shown, v.row, v.atEnd = frame.String(), cursor.row, atEnd
}

func move(cells int, direction rune) string {
	if cells == 0 {
		return ""
	}
	return fmt.Sprintf("\x1b[%d%c", cells, direction)
}

// leave shows all of the entry and a mark after it, and goes to a fresh line.
func (v *view) leave(e entry, mark string) {
	width, _ := v.config.Size()
	rows, cursor := v.layOut(e, width)
	v.show(rows, cursor, true)
	v.print(mark + newRow)
	*v = view{config: v.config}
}

func (v *view) clearScreen() {
	v.print("\x1b[H\x1b[2J")
	*v = view{config: v.config}
}
