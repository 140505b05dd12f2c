package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/wire"
)

// parseRequest reads {"sql": …, "args": […]}.
func parseRequest(body []byte) (text string, args []batch.Value, err error) {
	var request struct {
		SQL  string            `json:"sql"`
		Args []json.RawMessage `json:"args"`
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&request); err == nil {
		if _, end := decoder.Token(); end != io.EOF {
			err = errors.New("something follows the object")
		}
	}
	if err != nil {
		return "", nil, fmt.Errorf(`a JSON body must be {"sql": "…", "args": […]}: %w`, err)
	}
	args = make([]batch.Value, len(request.Args))
	for i, raw := range request.Args {
		if args[i], err = argument(raw); err != nil {
			return "", nil, fmt.Errorf("argument %d: %w", i+1, err)
		}
	}
	return request.SQL, args, nil
}

// argument converts a value that is valid JSON.
func argument(raw json.RawMessage) (batch.Value, error) {
	switch raw[0] {
	case 'n':
		return batch.Value{}, nil
	case 't', 'f':
		return batch.BoolOf(raw[0] == 't'), nil
	case '"':
		var text string
		err := json.Unmarshal(raw, &text)
		return batch.BytesOf(batch.Text, text), err
	case '[', '{':
		if elements, ok := numbers(raw); ok {
			return batch.BytesOf(batch.Array, string(batch.AppendElements(nil, elements...))), nil
		}
		return batch.BytesOf(batch.JSON, string(raw)), wire.CheckText(batch.JSON, string(raw))
	}
	if n, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
		return batch.IntOf(batch.Int, n), nil
	}
	x, err := strconv.ParseFloat(string(raw), 64)
	if err != nil {
		return batch.Value{}, fmt.Errorf("%.40s is too large for a DOUBLE", raw)
	}
	return batch.DoubleOf(x), nil
}

// numbers reads an array of numbers, with NaN for null.
func numbers(raw json.RawMessage) (elements []float64, ok bool) {
	var given []*float64
	if json.Unmarshal(raw, &given) != nil {
		return nil, false
	}
	for _, x := range given {
		if x == nil {
			x = new(math.NaN())
		}
		elements = append(elements, *x)
	}
	return elements, true
}
