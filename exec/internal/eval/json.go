package eval

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

var jsonKernels = kernelTable{
	"->(JSON, TEXT)":  extractJSON,
	"->(JSON, INT)":   extractJSON,
	"->>(JSON, TEXT)": extractJSON,
	"->>(JSON, INT)":  extractJSON,

	"json_array_length(JSON)":       jsonArrayLength,
	"json_array_length(JSON, TEXT)": jsonArrayLength,
	"json_valid(TEXT)":              predicate(func(a vectors, i int) bool { return json.Valid(a[0].Bytes(i)) }),
}

// jsonFinder returns a function that follows the path in a call's second
// argument, if it has one, into the first.
func jsonFinder() func(a vectors, i int) (gjson.Result, error) {
	parse := remembering(algebra.JSONPath)
	return func(a vectors, i int) (value gjson.Result, err error) {
		var steps []algebra.JSONStep
		switch {
		case len(a) == 1:
		case a[1].Type == batch.Int:
			steps = []algebra.JSONStep{{Index: a[1].Ints[i], IsIndex: true}}
		default:
			steps, err = parse(a[1].View(i))
		}
		value = gjson.Parse(a[0].View(i))
		for _, step := range steps {
			value = member(value, step)
		}
		if err == nil && !value.Exists() {
			err = errNull
		}
		return value, err
	}
}

// member walks the value rather than hand gjson a path, in which a user's key
// could be taken for syntax.
func member(value gjson.Result, step algebra.JSONStep) (found gjson.Result) {
	if step.IsIndex && !value.IsArray() || !step.IsIndex && !value.IsObject() {
		return found
	}
	if step.Index < 0 {
		step.Index += countElements(value)
	}
	value.ForEach(func(key, item gjson.Result) bool {
		if step.IsIndex && step.Index == 0 || !step.IsIndex && key.Str == step.Key {
			found = item
			return false
		}
		step.Index--
		return true
	})
	return found
}

func countElements(value gjson.Result) (n int64) {
	if value.IsArray() {
		value.ForEach(func(_, _ gjson.Result) bool { n++; return true })
	}
	return n
}

func extractJSON(at site) kernel {
	find := jsonFinder()
	return bytesRows(func(dst []byte, a vectors, i int) ([]byte, error) {
		value, err := find(a, i)
		switch {
		case err != nil:
			return nil, err
		case at.Type == batch.Text && value.Type == gjson.Null:
			return nil, errNull
		case at.Type == batch.Text && value.Type == gjson.String:
			return append(dst, value.Str...), nil
		}
		return append(dst, strings.TrimSpace(value.Raw)...), nil
	})
}

func jsonArrayLength(site) kernel {
	find := jsonFinder()
	return numberRows(func(a vectors, i int) (int64, error) {
		value, err := find(a, i)
		return countElements(value), err
	})
}
