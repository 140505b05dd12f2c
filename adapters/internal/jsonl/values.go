package jsonl

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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
	// path, until it has been followed, leads to the only array that is to be read.
	path          string
	inArray, only bool
	value         []byte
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
	if v.path != "" {
		if err := v.follow(); err != nil {
			return nil, err
		}
	}
	for {
		switch c, err := v.text.ReadByte(); {
		case err != nil && v.inArray:
			return nil, unfinished(err)
		case err != nil:
			return nil, err
		case isSpace(c), c == ',':
		case c == '[' && !v.inArray:
			v.inArray, v.Arrays = true, v.Arrays+1
		case c == ']' && v.only:
			_, err := io.Copy(io.Discard, v.text)
			if v.inArray = false; err != nil {
				return nil, err
			}
		case c == ']' && v.inArray:
			v.inArray = false
		default:
			_ = v.text.UnreadByte() // one has just been read
			return v.cut()
		}
	}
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
			case c == '"':
				inString = true
			case c == '{' || c == '[':
				depth++
			case depth > 0 && (c == '}' || c == ']'):
				depth--
				done = depth == 0
			case depth == 0 && (c == ',' || c == ']' || c == '\n') && len(v.value)+n > 0:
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

// follow leaves the text just inside the array at the path.
func (v *Values) follow() error {
	d, path := json.NewDecoder(v.text), v.path
	missing := &scan.Stop{Cause: fmt.Sprintf("there is no array at records = '%s'", path)}
	failed := func(err error) error {
		if _, isSyntax := errors.AsType[*json.SyntaxError](err); err == nil || err == io.EOF {
			return missing
		} else if isSyntax {
			return &scan.Stop{Cause: "this is not valid JSON: " + err.Error()}
		}
		return err
	}
	d.UseNumber()
	for key := range strings.SplitSeq(path, ".") {
		if open, err := d.Token(); open != json.Delim('{') {
			return failed(err)
		}
		for {
			token, err := d.Token()
			if name, isKey := token.(string); !isKey {
				return failed(err)
			} else if strings.EqualFold(name, key) {
				break
			} else if err := d.Decode(new(json.RawMessage)); err != nil {
				return failed(err)
			}
		}
	}
	if open, err := d.Token(); open != json.Delim('[') {
		return failed(err)
	}
	v.text, v.path, v.inArray, v.only = bufio.NewReader(io.MultiReader(d.Buffered(), v.text)), "", true, true
	return nil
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
