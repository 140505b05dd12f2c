package token

// Region follows text byte by byte and knows whether it is inside quotes or a
// comment. It needs no look-ahead, so it can follow input that is still being
// typed. The zero Region is outside both.
type Region struct {
	closer   byte // the quote or line break that ends the region
	comments int  // open block comments, which nest
	previous byte // the byte before, if it can begin a two-byte mark
}

// Outside reports whether the text so far has closed all its quotes and comments.
func (r *Region) Outside() bool { return r.closer == 0 && r.comments == 0 }

// Step moves over one byte.
func (r *Region) Step(c byte) {
	previous := r.previous
	r.previous = 0
	switch {
	case r.closer != 0:
		if c == r.closer || r.closer == '\n' && c == '\r' {
			r.closer = 0
		}
	case previous == '/' && c == '*':
		r.comments++
	case r.comments > 0 && previous == '*' && c == '/':
		r.comments--
	case r.comments == 0 && (c == '\'' || c == '"'):
		r.closer = c
	case r.comments == 0 && previous == '-' && c == '-':
		r.closer = '\n'
	default:
		r.previous = c
	}
}

// regionEnd returns the end of the quotes or comment whose opening mark is
// text[from:from+mark], and whether it was closed.
func regionEnd(text string, from, mark int) (end int, closed bool) {
	var r Region
	for i := from; i < len(text); i++ {
		r.Step(text[i])
		if i >= from+mark && r.Outside() {
			return i + 1, true
		}
	}
	return len(text), r.closer == '\n'
}
