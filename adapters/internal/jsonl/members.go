package jsonl

import (
	"slices"

	"github.com/moteql/moteql/adapters/internal/lines"
)

// Object takes objects apart one at a time. The zero Object is ready.
type Object struct {
	splitter
	key []byte
}

// Members visits each key of an object that is on one line, with its value as it is written. It reports false, perhaps after some, if the text is anything else.
func (o *Object) Members(line []byte, visit func(key, value []byte)) bool {
	o.text = slices.Grow(append(append(o.text[:0], line...), '\n'), lines.Slack)
	o.Begin(o.text)
	text := o.chunk
	at := skipSpace(text, 0)
	for k := 0; k > 0 || text[at] == '{'; k++ {
		from, closed := o.member(at, nil, k)
		if from == invalid || closed {
			return closed && text[skipSpace(text, from)] == '\n'
		}
		open := skipSpace(text, skipSpace(text, at)+1) + 1
		end, _ := stringEnd(text, open)
		if at = o.value(from, nil, false, 1); at == invalid {
			return false
		}
		o.key = appendUnescaped(o.key[:0], text[open:end-1])
		visit(o.key, text[from:at])
	}
	return false
}

// AppendString decodes a value that Members has given, and reports whether it is a string.
func AppendString(dst, value []byte) ([]byte, bool) {
	if value[0] != '"' {
		return dst, false
	}
	return appendUnescaped(dst, value[1:len(value)-1]), true
}
