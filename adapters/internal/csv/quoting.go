package csv

import "github.com/moteql/moteql/adapters/internal/lines"

// quoting follows the quotes of a text a step at a time. A line is regular if each of its quotes
// opens a field, closes one or is doubled inside one, and all are closed. Every line is judged
// alone, so one that is not regular, or is the middle of a record, does not mislead about the next.
type quoting struct {
	inside uint64 // all ones within quotes
	// These are 1 if the last byte was a stop or quote, a closing quote, or a CR after one.
	edge, closed, returned uint64
	lost                   bool // the line is not regular

	// What has been met so far.
	quoted, irregular bool
	doubled           uint64
}

// settle takes away the stops that are in quotes, and those from a line's first fault to its end.
func (q *quoting) settle(found []marks) {
	for i := range found {
		m := &found[i]
		edges := m.stops | m.quotes
		if m.quotes|q.inside|q.closed|q.returned != 0 || q.lost {
			m.stops = q.follow(m, edges)
		}
		q.edge = edges >> 63
	}
}

func (q *quoting) follow(m *marks, edges uint64) (stops uint64) {
	q.quoted = true
	for rest := ^uint64(0); ; {
		if q.lost {
			ends := m.breaks & rest
			if ends == 0 {
				return stops
			}
			rest, q.lost = ends^-ends, false // the bits above the lowest
		}
		quotes := m.quotes & rest
		inside := parity(quotes) ^ q.inside
		opening, closing := quotes&inside, quotes&^inside
		afterClosing := closing<<1 | q.closed
		returns := afterClosing & m.returns
		faults := opening&^(edges<<1|q.edge) | afterClosing&^(edges|returns) | (returns<<1|q.returned)&^m.breaks | inside&m.breaks
		q.doubled |= afterClosing & quotes
		outside := m.stops &^ inside & rest
		if faults == 0 {
			q.inside, q.closed, q.returned = -(inside >> 63), closing>>63, returns>>63
			return stops | outside
		}
		rest = faults | -faults // the lowest bit and those above
		stops |= outside &^ rest
		q.inside, q.closed, q.returned, q.lost, q.irregular = 0, 0, 0, true, true
	}
}

// parity gives each bit the sum, modulo two, of itself and those below.
func parity(x uint64) uint64 {
	x ^= x << 1
	x ^= x << 2
	x ^= x << 4
	x ^= x << 8
	x ^= x << 16
	return x ^ x<<32
}

// regularLines returns the length of some first lines of text that are all regular.
func regularLines(text []byte, delimiter byte) int {
	var room [window / step]marks
	q, from := quoting{edge: 1}, 0
	for len(text)-from >= step {
		found := room[:min(window, len(text)-from)/step]
		findMarks(found, text[from:], delimiter)
		if q.settle(found); q.irregular {
			break
		}
		from += len(found) * step
	}
	return lines.CutLines(text[:from])
}
