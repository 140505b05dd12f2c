package jsonl

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/moteql/moteql/adapters/internal/lines"
	"github.com/moteql/moteql/adapters/internal/scan"
)

// Values cuts JSON text into its values, and each outermost array into its elements. It only matches
// brackets and quotes, and leaves the rest of the syntax to whoever takes a value.
type Values struct {
	// Arrays counts the outermost ones that have begun.
	Arrays int

	text *bufio.Reader
	// path, unless "", leads to the array that is to be read of each outermost value.
	path    string
	inArray bool
	value   []byte
}

// NewValues reads all of some text, or only the array at a dotted path of keys.
func NewValues(text io.Reader, path string) *Values {
	return &Values{text: bufio.NewReader(text), path: path}
}

// Waits reports whether the next value has not begun to arrive.
func (v *Values) Waits() bool {
	ahead, _ := v.text.Peek(v.text.Buffered())
	for _, c := range ahead {
		if !isSpace(c) && c != ',' && c != ']' {
			return false
		}
	}
	return true
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

func unfinished(err error) error {
	if err == io.EOF {
		return &scan.Stop{Cause: "the JSON text ends before its brackets are closed", Hint: "the file may be cut short"}
	}
	return err
}

// Next returns a value on one line, which is good until the next call, or io.EOF.
func (v *Values) Next() ([]byte, error) {
	for {
		c, err := v.ahead()
		switch {
		case err != nil && v.inArray:
			return nil, unfinished(err)
		case err != nil:
			return nil, err
		case v.path != "" && !v.inArray:
			err = v.follow()
		case c == '[' && !v.inArray:
			v.take()
			v.inArray, v.Arrays = true, v.Arrays+1
		case c == ']' && v.inArray:
			v.take()
			v.inArray = false
			err = v.leave()
		default:
			return v.cut()
		}
		if err != nil {
			return nil, unfinished(err)
		}
	}
}

// ahead returns the first byte of the next token, and leaves it to be taken.
func (v *Values) ahead() (byte, error) {
	for {
		if next, err := v.text.Peek(1); err != nil {
			return 0, err
		} else if c := next[0]; !isSpace(c) && c != ',' && (c != ':' || v.path == "" || v.inArray) {
			return c, nil
		}
		v.take()
	}
}

func (v *Values) take() { _, _ = v.text.Discard(1) } // it has been peeked at

// follow enters the array at the path.
func (v *Values) follow() error {
	missing := &scan.Stop{Cause: fmt.Sprintf("there is no array at records = '%s'", v.path)}
	for key := range strings.SplitSeq(v.path, ".") {
		open, err := v.ahead()
		if err != nil || open != '{' && open != '[' {
			return cmp.Or[error](err, missing)
		}
		v.take()
		for i := 0; ; i++ {
			name := strconv.Itoa(i)
			if c, err := v.ahead(); err != nil || c == '}' || c == ']' {
				return cmp.Or[error](err, missing)
			} else if open == '{' {
				if text, err := v.cut(); err != nil || json.Unmarshal(text, &name) != nil {
					return cmp.Or[error](err, missing)
				}
			}
			if strings.EqualFold(name, key) {
				break
			} else if err := v.skip(); err != nil {
				return err
			}
		}
	}
	if open, err := v.ahead(); err != nil || open != '[' {
		return cmp.Or[error](err, missing)
	}
	v.take()
	v.inArray = true
	return nil
}

func (v *Values) skip() error {
	_, err := v.ahead()
	if err == nil {
		_, err = v.cut()
	}
	return err
}

// leave passes over the rest of what the path has led into.
func (v *Values) leave() (err error) {
	for depth := strings.Count(v.path, ".") + 1; v.path != "" && depth > 0 && err == nil; {
		var c byte
		if c, err = v.ahead(); c == '}' || c == ']' {
			v.take()
			depth--
		} else if err == nil {
			err = v.skip()
		}
	}
	return err
}

func (v *Values) cut() ([]byte, error) {
	v.value = v.value[:0]
	depth, inString, escaped := 0, false, false
	for len(v.value) <= lines.MaxRecord {
		if _, err := v.text.Peek(1); err == io.EOF && depth == 0 && !inString {
			return v.value, nil
		} else if err != nil {
			return nil, unfinished(err)
		}
		ahead, _ := v.text.Peek(v.text.Buffered())
		n, done := 0, false
		for ; n < len(ahead) && !done; n++ {
			switch c := ahead[n]; {
			case inString && c == '\n':
				return nil, &scan.Stop{Cause: "a JSON string is not closed on its line"}
			case inString:
				inString, escaped = escaped || c != '"', !escaped && c == '\\'
				done = !inString && depth == 0
			case c == '"':
				inString = true
			case c == '{' || c == '[':
				depth++
			case depth > 0 && (c == '}' || c == ']'):
				depth--
				done = depth == 0
			case depth == 0 && (c == ',' || c == ']' || c == '}' || c == '\n') && len(v.value)+n > 0:
				n, done = n-1, true
			case c == '\n':
				ahead[n] = ' '
			}
		}
		v.value = append(v.value, ahead[:n]...)
		if _, _ = v.text.Discard(n); done { // that much is buffered
			return v.value, nil
		}
	}
	return nil, &scan.Stop{Cause: fmt.Sprintf("this JSON value is longer than the limit of %d MiB", lines.MaxRecord>>20), Hint: recordsHint("data")}
}

func recordsHint(key string) string {
	return fmt.Sprintf("if the rows are in an array inside it, name that, as in records = '%s'", key)
}

// valueLines is the text of Values, with a line for each.
type valueLines struct {
	*Values
	rest []byte
}

func (l *valueLines) Read(p []byte) (n int, err error) {
	for n < len(p) && (n == 0 || len(l.rest) > 0 || !l.Waits()) {
		if len(l.rest) == 0 {
			if l.value, err = l.Next(); err != nil {
				return n, err
			}
			l.value = append(l.value, '\n')
			l.rest = l.value
		}
		copied := copy(p[n:], l.rest)
		n, l.rest = n+copied, l.rest[copied:]
	}
	return n, nil
}
