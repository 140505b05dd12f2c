package arrow

import (
	"io"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/moteql/moteql/internal/batch"
)

// Writer writes rows as Arrow IPC.
type Writer struct {
	schema *arrow.Schema
	out    interface {
		Write(arrow.RecordBatch) error
		Close() error
	}
}

// NewWriter writes a stream, or else the file format, which has an index at its end.
func NewWriter(w io.Writer, schema batch.Schema, zone *time.Location, stream bool) (a *Writer, err error) {
	a = &Writer{schema: batch.ArrowSchema(schema, zone.String())}
	if stream {
		a.out = ipc.NewWriter(w, ipc.WithSchema(a.schema))
	} else {
		a.out, err = ipc.NewFileWriter(w, ipc.WithSchema(a.schema))
	}
	return a, err
}

// Write passes the rows on at once, as one record batch.
func (a *Writer) Write(b *batch.Batch) error {
	record := batch.Record(a.schema, b.Clone())
	defer record.Release()
	return a.out.Write(record)
}

// Close writes the end.
func (a *Writer) Close() error { return a.out.Close() }
