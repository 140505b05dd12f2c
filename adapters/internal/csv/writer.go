package csv

import (
	"bytes"
	"io"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

// Writer writes rows as CSV.
type Writer struct {
	w         io.Writer
	zone      *time.Location
	delimiter byte
	special   [256]bool // the bytes that call for quotes
	out, text []byte
}

// NewWriter takes the options delimiter and header. The header goes out with
// the first rows, so a query that fails at once prints nothing.
func NewWriter(w io.Writer, schema batch.Schema, zone *time.Location, options algebra.Options) *Writer {
	c := &Writer{w: w, zone: zone, delimiter: ','}
	if delimiter, ok := Delimiter(options.Get("delimiter")); ok {
		c.delimiter = delimiter
	}
	for _, b := range []byte{c.delimiter, '"', '\n', '\r'} {
		c.special[b] = true
	}
	if header, ok := literal.ParseBool([]byte(options.Get("header"))); header || !ok {
		for i, f := range schema {
			if i > 0 {
				c.out = append(c.out, c.delimiter)
			}
			c.out = c.quoteFrom(append(c.out, f.Name...), len(c.out))
		}
		c.out = append(c.out, '\n')
	}
	return c
}

// Write passes the rows on at once.
func (c *Writer) Write(b *batch.Batch) error {
	out := c.out
	for row := range b.N {
		for i, v := range b.Cols {
			if i > 0 {
				out = append(out, c.delimiter)
			}
			if v.Type != batch.Null && !v.IsNull(row) {
				out = c.quoteFrom(literal.AppendText(out, v, row, c.zone), len(out))
			}
		}
		out = append(out, '\n')
	}
	c.out = out
	return c.Close()
}

// quoteFrom puts the field out[start:] in quotes if it would not read back without.
func (c *Writer) quoteFrom(out []byte, start int) []byte {
	field := out[start:]
	needed := len(field) == 0 || field[0] <= ' ' && len(literal.Trim(field)) == 0
	for _, b := range field {
		needed = needed || c.special[b]
	}
	if !needed {
		return out
	}
	c.text = append(c.text[:0], field...)
	out = append(out[:start], '"')
	for part := range bytes.SplitAfterSeq(c.text, []byte{'"'}) {
		if out = append(out, part...); bytes.HasSuffix(part, []byte{'"'}) {
			out = append(out, '"')
		}
	}
	return append(out, '"')
}

// Close writes what is still held, which is at most the header.
func (c *Writer) Close() error {
	if len(c.out) == 0 {
		return nil
	}
	_, err := c.w.Write(c.out)
	c.out = c.out[:0]
	return err
}
