// Package lines reads the formats that have a record on each line. It cuts
// files into chunks of whole records, has the format split those into cells, and
// turns the cells into typed columns or into a guess at their types.
package lines

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/moteql/moteql/adapters/internal/input"
	"github.com/moteql/moteql/adapters/internal/scan"
	"github.com/moteql/moteql/internal/algebra"
)

// MaxRecord is the most bytes that a record may have.
const MaxRecord = 16 << 20

// Slack is the spare capacity after every chunk, so that it can be loaded a word at a time.
const Slack = 64

// headBytes is how much of a file a format looks at to find its layout.
const headBytes = 64 << 10

// Cutter returns the length of the whole records at the start of text.
type Cutter func(text []byte) int

// CutLines is the Cutter for records that hold no line breaks.
func CutLines(text []byte) int { return bytes.LastIndexByte(text, '\n') + 1 }

// Text is one open file.
type Text struct {
	input.File
	First bool // of its source's files
	// Line is the number of the next line, until chunks are taken.
	Line int64
	// Found collects the options that a format had to settle by itself.
	Found algebra.Options

	peeks, numbered, bareCR bool
	alerts                  []scan.Remark
	reader                  io.Reader
	stream                  *input.Stream
	unread, store           []byte
	err                     error // what follows unread
}

func openText(ctx context.Context, files *input.Files, f input.File, options algebra.Options, peek bool) (*Text, error) {
	stream, err := files.OpenText(ctx, f, options.Get("encoding"), peek)
	if err != nil {
		return nil, err
	}
	return &Text{File: f, First: f == files.List[0], Line: 1, Found: algebra.Options{}, stream: stream, reader: stream, peeks: peek}, nil
}

// begin finds how lines end, and passes over those that skip names.
func (t *Text) begin(options algebra.Options) error {
	head := t.fill(make([]byte, 0, headBytes), headBytes)
	inner := bytes.TrimRight(head, "\r\n")
	if t.bareCR = bytes.IndexByte(inner, '\n') < 0 && bytes.IndexByte(inner, '\r') >= 0; t.bareCR {
		toLF(head)
	}
	t.unread, t.store = head, head
	return t.Skip(options.Get("skip"))
}

func toLF(text []byte) {
	for i, c := range text {
		if c == '\r' {
			text[i] = '\n'
		}
	}
}

// Rewrite has the rest of the file go through a filter that puts each row on a line. Places then count rows.
func (t *Text) Rewrite(filter func(io.Reader) io.Reader) {
	rest := &Text{File: t.File, unread: t.unread, err: t.err, reader: t.reader}
	t.reader, t.unread, t.store, t.err, t.bareCR, t.Line, t.numbered = filter(rest), nil, nil, nil, false, 1, true
}

// Read gives the bytes that have not been consumed.
func (t *Text) Read(p []byte) (int, error) {
	if n := len(t.fill(p[:0], len(p))); n > 0 {
		return n, nil
	}
	return 0, t.err
}

// Begins reports whether what has been read and not consumed begins with some bytes, but for white space.
func (t *Text) Begins(marks string) (ok bool) {
	rest := t.unread
	for i := range len(marks) {
		if rest, ok = bytes.CutPrefix(bytes.TrimLeft(rest, " \t\r\n"), []byte{marks[i]}); !ok {
			break
		}
	}
	return ok
}

// Await gives a pipe that is being sampled a little time to bring the head that a format wants. The scan then has all that at once.
func (t *Text) Await(enough func(head []byte) bool) {
	const wait = time.Second
	// An unpacker or decoder would take the end of the wait for the end of its input.
	if !t.Live || !t.peeks || !t.stream.Plain {
		return
	}
	t.stream.EndBy(time.Now().Add(wait))
	head := t.fill(make([]byte, 0, headBytes), headBytes)
	for t.err == nil && len(head) < headBytes && !enough(head) {
		head = t.fill(head, headBytes)
	}
	if t.putBack(head); errors.Is(t.err, input.ErrIdle) {
		t.err = nil
	}
	t.stream.EndBy(time.Time{})
}

// Warn has the scan tell the user something about the file.
func (t *Text) Warn(message string) { t.alerts = append(t.alerts, scan.Remark{Cause: message}) }

// Place is that of the next line.
func (t *Text) Place() algebra.Place {
	return algebra.Place{File: t.Name(), Line: t.Line, Numbered: t.numbered}
}

// Peek returns at least one whole record without consuming it, or io.EOF.
func (t *Text) Peek(cut Cutter) ([]byte, error) {
	head, err := t.chunk(nil, headBytes, cut)
	t.putBack(head)
	return head, t.locate(err)
}

func (t *Text) locate(err error) error {
	if stop, ok := errors.AsType[*scan.Stop](err); ok {
		stop.Place = t.Place()
	}
	return err
}

// Discard consumes the first n bytes of what Peek returned.
func (t *Text) Discard(n int) {
	t.Line += int64(bytes.Count(t.unread[:n], []byte{'\n'}))
	t.unread = t.unread[n:]
}

// Skip consumes the number of lines that an option's value gives, if any.
func (t *Text) Skip(count string) error {
	for left, _ := strconv.Atoi(count); left > 0; {
		head, err := t.Peek(CutLines)
		if err != nil {
			return err
		}
		n := 0
		for ; left > 0 && n < len(head); left-- {
			n += bytes.IndexByte(head[n:], '\n') + 1
		}
		t.Discard(n)
	}
	return nil
}

// chunk reads whole records into dst: about size bytes of them, or from a live
// file those that are ready. The last one ends with a line break.
func (t *Text) chunk(dst []byte, size int, cut Cutter) ([]byte, error) {
	for dst = dst[:0]; ; {
		from := len(dst)
		if from >= size {
			size = min(2*from, MaxRecord+1)
		}
		dst = t.fill(slices.Grow(dst, size-from+Slack), size)
		if bytes.IndexByte(dst[from:], '\n') >= 0 {
			if n := cut(dst); n > 0 {
				t.putBack(dst[n:])
				return dst[:n], nil
			}
		}
		switch {
		case len(dst) > MaxRecord:
			return nil, &scan.Stop{Cause: fmt.Sprintf("this record is longer than the limit of %d MiB", MaxRecord>>20),
				Hint: "look for a quote that is never closed"}
		case len(dst) > from:
		case errors.Is(t.err, io.ErrUnexpectedEOF):
			return nil, &scan.Stop{Cause: "the compressed file is truncated: it ends in the middle of its data"}
		case errors.Is(t.err, input.ErrIdle), errors.Is(t.err, context.Canceled), errors.Is(t.err, context.DeadlineExceeded):
			return nil, t.err
		case errors.As(t.err, new(*scan.Stop)):
			return nil, t.err
		case t.err != io.EOF:
			return nil, &scan.Stop{Cause: "cannot read on: " + t.err.Error()}
		case from == 0:
			return nil, io.EOF
		case dst[from-1] != '\n':
			t.putBack([]byte{'\n'})
		case bytes.IndexByte(bytes.TrimRight(dst, "\r\n"), '\n') >= 0:
			return nil, &scan.Stop{Cause: "a quote that opens in this record is never closed"}
		default:
			return dst, nil // a last line that was cut short is just one bad row
		}
	}
}

// fill extends dst up to size. It adds nothing only once t.err is set.
func (t *Text) fill(dst []byte, size int) []byte {
	from := len(dst)
	n := copy(dst[from:size], t.unread)
	dst, t.unread = dst[:from+n], t.unread[n:]
	for t.err == nil && len(dst) < size && (!t.Live || len(dst) == from) {
		if n, t.err = t.reader.Read(dst[len(dst):size]); t.bareCR {
			toLF(dst[len(dst) : len(dst)+n])
		}
		dst = dst[:len(dst)+n]
	}
	return dst
}

func (t *Text) putBack(b []byte) {
	if len(t.unread) > 0 {
		t.store = slices.Concat(b, t.unread)
	} else {
		t.store = append(t.store[:0], b...)
	}
	t.unread = t.store
}
