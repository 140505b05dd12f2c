package jsonl

import (
	"bytes"
	"io"
	"time"

	"github.com/moteql/moteql/internal/batch"
)

// ArrayWriter writes rows as one JSON array, with each on a line.
type ArrayWriter struct {
	w       io.Writer
	objects *Writer // writes to lines
	lines   bytes.Buffer
	comma   string
}

// NewArrayWriter opens the array.
func NewArrayWriter(w io.Writer, schema batch.Schema, zone *time.Location) (*ArrayWriter, error) {
	a := &ArrayWriter{w: w}
	a.objects = NewWriter(&a.lines, schema, zone)
	_, err := io.WriteString(w, "[")
	return a, err
}

// Write passes the rows on at once.
func (a *ArrayWriter) Write(b *batch.Batch) error {
	if b.N == 0 {
		return nil
	}
	a.lines.Reset()
	a.lines.WriteString(a.comma)
	if err := a.objects.Write(b); err != nil {
		return err
	}
	a.comma = ","
	_, err := a.w.Write(bytes.Replace(a.lines.Bytes(), []byte("\n"), []byte("\n,"), b.N-1))
	return err
}

// Close ends the array.
func (a *ArrayWriter) Close() error {
	_, err := io.WriteString(a.w, "]\n")
	return err
}
