package edit

import "slices"

// An entry is the text being edited. Its methods are the moves that readline
// lacks because it knows of one line only.
type entry struct {
	text   []rune
	cursor int
	// recalled is set until an entry from the history is touched, so that Up goes
	// on to the one before it and not through each of its lines.
	recalled bool
}

// replace puts text in place of the n characters before the cursor.
func (e entry) replace(n int, text string) entry {
	added := []rune(text)
	return entry{text: slices.Concat(e.text[:e.cursor-n], added, e.text[e.cursor:]), cursor: e.cursor - n + len(added)}
}

func (e entry) delete() entry {
	if e.cursor == len(e.text) {
		return e
	}
	e.cursor++
	return e.replace(1, "")
}

func (e entry) home() entry {
	for e.cursor > 0 && e.text[e.cursor-1] != '\n' {
		e.cursor--
	}
	return e
}

func (e entry) end() entry {
	for e.cursor < len(e.text) && e.text[e.cursor] != '\n' {
		e.cursor++
	}
	return e
}

func (e entry) up() entry { return e.inLineAt(e.home().cursor - 1) }

func (e entry) down() entry { return e.inLineAt(e.end().cursor + 1) }

// inLineAt moves to the line that holds a position, keeping the column if it can.
func (e entry) inLineAt(position int) entry {
	column := e.cursor - e.home().cursor
	e.cursor = position
	e.cursor = min(e.home().cursor+column, e.end().cursor)
	return e
}
