package jsonl

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"time"

	"github.com/moteql/moteql/adapters/internal/scan"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

// Writer writes rows as JSON Lines.
type Writer struct {
	w         io.Writer
	zone      *time.Location
	keys      [][]byte // each with the comma before it and the colon after
	out, text []byte
	elements  []float64
}

// NewWriter returns a writer. Repeated column names are numbered.
func NewWriter(w io.Writer, schema batch.Schema, zone *time.Location) *Writer {
	j := &Writer{w: w, zone: zone}
	for i, name := range scan.UniqueNames(schema.Names()) {
		j.keys = append(j.keys, append(appendString([]byte(",")[:min(i, 1)], []byte(name)), ':'))
	}
	return j
}

// Write passes the rows on at once.
func (j *Writer) Write(b *batch.Batch) (err error) {
	out := j.out[:0]
	for row := range b.N {
		out = append(out, '{')
		for i, v := range b.Cols {
			if out, err = j.appendValue(append(out, j.keys[i]...), v, row); err != nil {
				return err
			}
		}
		out = append(out, '}', '\n')
	}
	j.out = out
	_, err = j.w.Write(out)
	return err
}

// Close has nothing to do.
func (j *Writer) Close() error { return nil }

func (j *Writer) appendValue(out []byte, v *batch.Vector, row int) ([]byte, error) {
	if v.IsNull(row) {
		return append(out, "null"...), nil
	}
	switch v.Type {
	case batch.Null:
		return append(out, "null"...), nil
	case batch.Bool, batch.Int:
		return literal.AppendText(out, v, row, j.zone), nil
	case batch.Double:
		return appendNumber(out, v.Floats[row]), nil
	case batch.Text:
		return appendString(out, v.Bytes(row)), nil
	case batch.Timestamp, batch.Duration:
		return append(literal.AppendText(append(out, '"'), v, row, j.zone), '"'), nil
	case batch.Array:
		out, j.elements = append(out, '['), batch.Elements(j.elements[:0], v.Bytes(row))
		for i, x := range j.elements {
			out = appendNumber(append(out, ","[:min(i, 1)]...), x)
		}
		return append(out, ']'), nil
	case batch.JSON:
		if bytes.ContainsAny(v.Bytes(row), "\r\n") {
			compact := bytes.NewBuffer(out)
			err := json.Compact(compact, v.Bytes(row))
			return compact.Bytes(), err
		}
		return append(out, v.Bytes(row)...), nil
	}
	j.text = literal.AppendText(j.text[:0], v, row, j.zone)
	return appendString(out, j.text), nil
}

// appendNumber writes infinities as strings, since JSON has no number for them.
func appendNumber(out []byte, x float64) []byte {
	switch {
	case math.IsNaN(x):
		return append(out, "null"...)
	case math.IsInf(x, 0):
		return append(literal.AppendFloat(append(out, '"'), x), '"')
	}
	return literal.AppendFloat(out, x)
}

func appendString(out, text []byte) []byte {
	const digits = "0123456789abcdef"
	out = append(out, '"')
	for _, c := range text {
		switch {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c >= ' ':
			out = append(out, c)
		case c == '\n':
			out = append(out, `\n`...)
		case c == '\t':
			out = append(out, `\t`...)
		default:
			out = append(out, '\\', 'u', '0', '0', digits[c>>4], digits[c&15])
		}
	}
	return append(out, '"')
}
