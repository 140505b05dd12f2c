package jsonl

import (
	"bytes"
	"errors"
	"io"

	"github.com/moteql/moteql/adapters/internal/lines"
	"github.com/moteql/moteql/adapters/internal/scan"
)

// framer puts each object of a message on a line of its own. It only matches
// brackets and quotes, and leaves the rest of the syntax to the splitter.
type framer struct {
	splitter *splitter
	records  string // the option
	flat     []byte
}

// NewFramer reads messages of JSON: objects or arrays of objects, each of which begins on a new line.
func NewFramer(plan *scan.Plan) lines.Framer {
	return &framer{splitter: &splitter{root: newTree(plan), batchRows: plan.BatchRows}, records: plan.Source.Options.Get("records")}
}

func (*framer) Restart() {}

func (f *framer) Frame(text []byte, out lines.Records) {
	if f.records != "" {
		if rows, err := io.ReadAll(&valueLines{Values: NewValues(bytes.NewReader(text), f.records)}); err == nil {
			out.Add(f.splitter, rows)
		} else if stop, ok := errors.AsType[*scan.Stop](err); ok {
			out.Reject(text, "cannot be read: "+stop.Cause, "")
		} else {
			out.Reject(text, "is not valid JSON", "")
		}
		return
	}
	if text[0] == '{' && bytes.IndexByte(text, '\n') == len(text)-1 {
		out.Add(f.splitter, text)
		return
	}
	// After one broken value, none may run into the next. That keeps the work linear.
	for wary := false; ; {
		if text = bytes.TrimLeft(text, " \t\r\n"); len(text) == 0 {
			return
		}
		if text[0] != '{' && text[0] != '[' {
			n := nextValue(text)
			out.Reject(text[:n], "is not a JSON object", "")
			text = text[n:]
			continue
		}
		within := text
		if wary {
			within = text[:nextValue(text)]
		}
		n, ok := f.flatten(within)
		switch {
		case !ok:
			n, wary = nextValue(text), true
			out.Reject(text[:n], "is not valid JSON", "")
		case len(f.flat) > 0 && f.flat[0] != '{':
			out.Reject(text[:n], "is not an array of JSON objects", "")
		default:
			out.Add(f.splitter, f.flat)
		}
		text = text[n:]
	}
}

// nextValue finds where to go on after a broken value: at the next line that
// is not indented and could begin one, or that follows a line which could not.
func nextValue(text []byte) int {
	opens := func(c byte) bool { return c == '{' || c == '[' }
	for at := 0; ; {
		if at += bytes.IndexByte(text[at:], '\n') + 1; at == len(text) || opens(text[at]) || !opens(text[0]) {
			return at
		}
	}
}

// flatten leaves in f.flat the object that text begins with, or the elements
// of the array, and returns the end of its last line.
func (f *framer) flatten(text []byte) (end int, ok bool) {
	isArray, depth := text[0] == '[', 0
	f.flat = f.flat[:0]
	awaited := isArray // an element is to come
	for at := 0; at < len(text); at++ {
		c := text[at]
		between := isArray && depth == 1
		switch c {
		case '"':
			closing := quoteEnd(text, at+1)
			if closing == invalid {
				return 0, false
			}
			f.flat, at = append(f.flat, text[at:closing]...), closing
		case ' ', '\t', '\r', '\n':
			if between && awaited {
				continue
			}
			c = ' '
		case '{', '[':
			if depth++; isArray && at == 0 {
				continue
			}
		case ',':
			if between {
				if awaited {
					return 0, false
				}
				f.flat, awaited = append(f.flat, '\n'), true
				continue
			}
		case '}', ']':
			if depth--; depth > 0 {
				break
			}
			if !isArray {
				f.flat = append(f.flat, c)
			} else if c != ']' || awaited && len(f.flat) > 0 {
				return 0, false
			}
			if len(f.flat) > 0 {
				f.flat = append(f.flat, '\n')
			}
			end = skipSpace(text, at+1)
			return end + 1, text[end] == '\n'
		}
		f.flat, awaited = append(f.flat, c), false
	}
	return 0, false
}

// quoteEnd returns the quote that closes a string on its line.
func quoteEnd(text []byte, at int) int {
	for escaped := false; text[at] != '\n'; at++ {
		if text[at] == '"' && !escaped {
			return at
		}
		escaped = !escaped && text[at] == '\\'
	}
	return invalid
}
