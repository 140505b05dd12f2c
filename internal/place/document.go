package place

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A document is JSON whose values know where they stand. It keeps the first
// mistake that is found in it, and what is read after that means nothing.
type document struct {
	text string
	err  error
}

// deepest is far more brackets than a problem nests, and far fewer than would fill the stack.
const deepest = 100

func readDocument(r io.Reader) (*document, error) {
	var text strings.Builder
	if _, err := io.Copy(&text, transform.NewReader(r, unicode.BOMOverride(transform.Nop))); err != nil {
		return nil, err
	}
	d := &document{text: text.String()}
	if shallow(d.text) && gjson.Valid(d.text) {
		return d, nil
	}
	// The standard decoder is slower, but says where and why.
	wrong, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(d.text), new(json.RawMessage)))
	switch {
	case !ok:
	case strings.TrimSpace(d.text) == "":
		d.err = errors.New("it is empty")
	case strings.HasPrefix(wrong.Error(), "unexpected end"):
		d.fail(gjson.Result{Index: len(d.text)}, "the file ends before the problem does")
	default:
		d.fail(gjson.Result{Index: int(wrong.Offset) - 1}, "%v", wrong)
	}
	return d, d.err
}

// shallow reports whether brackets outside strings nest no more than deepest.
func shallow(text string) bool {
	depth, quoted := 0, false
	for i := 0; i < len(text) && depth <= deepest; i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case c < '[':
		case c == '\\':
			i++
		case quoted:
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		}
	}
	return depth <= deepest
}

func (d *document) fail(at gjson.Result, format string, args ...any) {
	if d.err == nil {
		before := d.text[:at.Index]
		column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
		d.err = fmt.Errorf("line %d, column %d: %s", strings.Count(before, "\n")+1, column, fmt.Sprintf(format, args...))
	}
}

func (d *document) expected(value gjson.Result, what, kind string) {
	found := value.Raw
	switch {
	case value.IsArray():
		found = "a list"
	case value.IsObject():
		found = "an object"
	}
	d.fail(value, "%s must be %s, not %.40s", what, kind, found)
}

// list takes null, or nothing, for an empty list.
func (d *document) list(value gjson.Result, what string) (items []gjson.Result) {
	if value.IsArray() {
		for _, item := range value.ForEach {
			items = append(items, item)
		}
	} else if value.Type != gjson.Null {
		d.expected(value, what, "a list")
	}
	return items
}

const aFigure = "a number from 0 to 1e50"

func isFigure(value gjson.Result) bool { return value.Type == gjson.Number && inRange(value.Num) }

func (d *document) figure(value gjson.Result, what string) float64 {
	if !isFigure(value) {
		d.expected(value, what, aFigure)
	}
	return value.Num
}

// figures has one for each node, where null is +Inf.
func (d *document) figures(list gjson.Result, what string, nodes int) []float64 {
	if d.err != nil || !list.IsArray() {
		d.expected(list, what, "a list")
		return nil
	}
	figures := make([]float64, 0, nodes)
	for _, value := range list.ForEach {
		if value.Type == gjson.Null {
			value.Num = never
		} else if !isFigure(value) {
			d.expected(value, fmt.Sprintf("entry %d of %s", len(figures)+1, what), "null or "+aFigure)
		}
		figures = append(figures, value.Num)
	}
	if len(figures) != nodes {
		d.fail(list, "%s must have an entry for each node: %d, not %d", what, nodes, len(figures))
	}
	return figures
}

type object struct {
	*document
	what   string
	whole  gjson.Result
	values map[string]gjson.Result
}

func (d *document) object(whole gjson.Result, what string, keys ...string) *object {
	o := &object{d, what, whole, map[string]gjson.Result{}}
	if !whole.IsObject() {
		d.expected(whole, what, "an object")
		return o
	}
	for key, value := range whole.ForEach {
		if _, twice := o.values[key.Str]; twice {
			d.fail(key, "%s has the key %q twice", what, key.Str)
		} else if !slices.Contains(keys, key.Str) {
			d.fail(key, "%s has the unknown key %q%s", what, key.Str, hint(key.Str, keys))
		}
		o.values[key.Str] = value
	}
	return o
}

// has takes null as a key that is left out.
func (o *object) has(key string) bool { return o.values[key].Type != gjson.Null }

func (o *object) need(key string) gjson.Result {
	if !o.has(key) {
		o.fail(o.whole, "%s has no %q", o.what, key)
	}
	return o.values[key]
}

func (o *object) name(key string) string {
	value := o.need(key)
	if value.Str == "" {
		o.expected(value, fmt.Sprintf("%q of %s", key, o.what), "a name in quotes")
	}
	return strings.Clone(value.Str)
}

// figure is 0 by default.
func (o *object) figure(key string) float64 {
	if !o.has(key) {
		return 0
	}
	return o.document.figure(o.values[key], "the "+key+" of "+o.what)
}

// limit is +Inf by default.
func (o *object) limit(key string) float64 {
	if !o.has(key) {
		return never
	}
	return o.figure(key)
}
