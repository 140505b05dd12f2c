package csv

import (
	"bytes"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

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
	guarded   bool      // for a spreadsheet
	// plainValues says that no number or time has the delimiter in it.
	plainValues bool
	times       []spelledTime // the last of each column
	out, text   []byte
}

type spelledTime struct {
	ns   int64
	text []byte
}

// NewWriter takes the options delimiter, header and spreadsheet. The header goes out with
// the first rows, so a query that fails at once prints nothing.
func NewWriter(w io.Writer, schema batch.Schema, zone *time.Location, options algebra.Options) *Writer {
	c := &Writer{w: w, zone: zone, delimiter: ','}
	if delimiter, ok := Delimiter(options.Get("delimiter")); ok {
		c.delimiter = delimiter
	}
	c.plainValues, c.times = strings.IndexByte(",;\t|", c.delimiter) >= 0, make([]spelledTime, len(schema))
	c.guarded, _ = literal.ParseBool([]byte(options.Get("spreadsheet")))
	for _, b := range []byte{c.delimiter, '"', '\n', '\r'} {
		c.special[b] = true
	}
	if header, ok := literal.ParseBool([]byte(options.Get("header"))); header || !ok {
		for i, f := range schema {
			if i > 0 {
				c.out = append(c.out, c.delimiter)
			}
			c.out = c.textFrom(append(c.out, f.Name...), len(c.out))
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
			switch {
			case v.Type == batch.Null || v.IsNull(row):
			case c.plainValues && v.Type == batch.Double:
				out = literal.AppendFloat(out, v.Floats[row])
			case c.plainValues && v.Type == batch.Int:
				out = strconv.AppendInt(out, v.Ints[row], 10)
			case c.plainValues && v.Type == batch.Timestamp:
				// The rows of a window have the same.
				if last := &c.times[i]; last.text == nil || last.ns != v.Ints[row] {
					last.ns, last.text = v.Ints[row], literal.AppendTime(last.text[:0], v.Ints[row], c.zone)
				}
				out = append(out, c.times[i].text...)
			case c.guarded && (v.Type == batch.Text || v.Type == batch.Blob || v.Type == batch.JSON || v.Type == batch.Duration):
				out = c.textFrom(literal.AppendText(out, v, row, c.zone), len(out))
			default:
				out = c.quoteFrom(literal.AppendText(out, v, row, c.zone), len(out))
			}
		}
		out = append(out, '\n')
	}
	c.out = out
	return c.Close()
}

// textFrom is quoteFrom for a field that a spreadsheet must not take for a formula, and so gets an apostrophe first.
func (c *Writer) textFrom(out []byte, start int) []byte {
	if !c.guarded {
		return c.quoteFrom(out, start)
	}
	// A spreadsheet may split at another delimiter than ours, whatever the quotes, and so begin a cell within the field.
	c.text, out = append(c.text[:0], out[start:]...), out[:start]
	for i, begins := 0, true; i < len(c.text); {
		r, size := utf8.DecodeRune(c.text[i:])
		if begins && strings.ContainsRune("=+-@＝＋－＠", r) || i == 0 && (r == '\t' || r == '\r') {
			out = append(out, '\'')
		}
		begins = strings.ContainsRune(",;\t\r\n", r) && r != rune(c.delimiter) || begins && (r == '"' || unicode.IsSpace(r))
		out, i = append(out, c.text[i:i+size]...), i+size
	}
	return c.quoteFrom(out, start)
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
