package cluster

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/moteql/moteql/internal/batch"
)

// A frame is some of a step's rows, and its watermark after them. It travels as one or more messages, each a head and a
// part of an Arrow IPC stream whose last column is the event time.
type frame struct {
	head
	rows *batch.Batch // may be nil
}

type head struct {
	// First is how many rows came before its Rows.
	First, Rows, Mark int64
	// Born is when their source read them, by its wall clock.
	Born int64
	// ID tells its parts from those of another, which a second run of the step may be sending.
	ID          uint64
	Part, Parts uint32
	// Failed says that the step has failed after its First rows, and that the message has the reason in place of more.
	Failed bool
}

var headBytes = binary.Size(head{})

func encodeRows(b *batch.Batch) ([]byte, error) {
	all := &batch.Batch{Cols: b.Cols, N: b.N}
	if len(b.Time) > 0 {
		all.Cols = append(slices.Clip(b.Cols), &batch.Vector{Type: batch.Int, Ints: b.Time})
	}
	schema := make(batch.Schema, len(all.Cols))
	for i, v := range all.Cols {
		schema[i].Type = v.Type
	}
	record := batch.Record(batch.ArrowSchema(schema, "UTC"), all)
	defer record.Release()
	out := bytes.NewBuffer(make([]byte, 0, b.Size()+1024))
	w := ipc.NewWriter(out, ipc.WithSchema(record.Schema()))
	err := errors.Join(w.Write(record), w.Close())
	return out.Bytes(), err
}

// decodeRows appends to a batch of the right types.
func decodeRows(data []byte, timed bool, into *batch.Batch) error {
	r, err := ipc.NewReader(bytes.NewReader(data))
	if err != nil {
		return err
	}
	defer r.Release()
	for r.Next() {
		record, times := r.RecordBatch(), &batch.Vector{Type: batch.Int, Ints: into.Time}
		columns := into.Cols
		if timed {
			columns = append(slices.Clip(columns), times)
		}
		if int(record.NumCols()) != len(columns) {
			return fmt.Errorf("a frame has %d columns, not %d", record.NumCols(), len(columns))
		}
		for i, v := range columns {
			if t, _ := batch.TypeOf(record.Column(i).DataType()); t != v.Type {
				return fmt.Errorf("a frame has a column of %s for one of %s", t, v.Type)
			} else if err := v.AppendArray(record.Column(i)); err != nil {
				return err
			}
		}
		into.N, into.Time = into.N+int(record.NumRows()), times.Ints
	}
	return r.Err()
}
