package layout

import (
	"io"
	"strings"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/draw/glyph"
)

// Lines prints a result of one TEXT column as it is.
type Lines struct {
	W io.Writer
	// Indent starts each line. Four blanks make a code block in Markdown, and
	// unlike a fence, nothing in the text can end it.
	Indent string
}

// Write prints each row as a line.
func (l Lines) Write(b *batch.Batch) error {
	var out strings.Builder
	for row := range b.N {
		out.WriteString(l.Indent + strings.ReplaceAll(b.Cols[0].View(row), "\n", "\n"+l.Indent) + "\n")
	}
	_, err := io.WriteString(l.W, out.String())
	return err
}

// Close has nothing to add.
func (Lines) Close() error { return nil }

// Escaped passes text on with every character spelt out that could act on a
// terminal. It holds back an unfinished line, which may end inside a character.
type Escaped struct {
	W    io.Writer
	rest string
}

func (e *Escaped) Write(p []byte) (int, error) {
	text := e.rest + string(p)
	end := strings.LastIndexByte(text, '\n') + 1
	e.rest = text[end:]
	_, err := io.WriteString(e.W, glyph.EscapeLines(text[:end]))
	return len(p), err
}

// Wrap breaks text between words into lines of at most width cells, each of
// which starts with indent.
func Wrap(text, indent string, width int) string {
	var out strings.Builder
	line := indent
	for word := range strings.FieldsSeq(text) {
		switch {
		case line == indent:
			line += word
		case glyph.Width(line+" "+word) > width:
			out.WriteString(line + "\n")
			line = indent + word
		default:
			line += " " + word
		}
	}
	return out.String() + line + "\n"
}

// Fold indents code, and breaks its lines that are wider than width at blanks
// outside quotes, so that it means the same when it is copied from the screen.
// What is carried over is indented further.
func Fold(code, indent string, width int) string {
	var lines []string
	for rest := range strings.SplitSeq(code, "\n") {
		lead := indent
		for glyph.Width(lead+rest) > width {
			at := foldPoint(rest, width-glyph.Width(lead))
			if at == 0 {
				break
			}
			lines = append(lines, lead+strings.TrimRight(rest[:at], " "))
			lead, rest = indent+"    ", strings.TrimLeft(rest[at:], " ")
		}
		lines = append(lines, lead+rest)
	}
	return strings.Join(lines, "\n")
}

// foldPoint returns the last of the blanks within room that are in the fewest
// brackets, else the first blank past it, else 0.
func foldPoint(line string, room int) (at int) {
	var quote rune
	depth, atDepth := 0, 0
	for i, r := range line {
		switch {
		case quote != 0:
			if r == quote {
				quote = 0
			}
		case r == '\'' || r == '"':
			quote = r
		case r == '(' || r == '[':
			depth++
		case r == ')' || r == ']':
			depth--
		case r != ' ':
		case at > 0 && glyph.Width(line[:i]) > room:
			return at
		case at == 0 || depth <= atDepth:
			at, atDepth = i, depth
		}
	}
	return at
}
