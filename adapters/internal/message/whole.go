package message

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/moteql/moteql/adapters/internal/mote"
	"github.com/moteql/moteql/adapters/internal/parquet"
	"github.com/moteql/moteql/adapters/internal/scan"
	"github.com/moteql/moteql/adapters/internal/sequence"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/panics"
)

// Compression, or a long topic on every row, lets a small message stand for any amount of memory.
const (
	maxDecoded = 256 << 20
	tooLarge   = "would take more than the limit of 256 MiB as rows"
)

var errTooLarge = errors.New("it " + tooLarge)

func (r *rows) addBlob(payload []byte) {
	r.payload.AddLines(1)
	r.payload.Batch.Cols[0].AppendBytes(payload)
	r.settle(r.usual, []int32{r.current})
}

func (r *rows) addPackets(d *mote.Decoder, payload []byte) {
	d.Decode(payload, r.messages[r.current].Arrival, r.out, func(bad *algebra.BadRow) {
		if r.rejected != nil {
			r.rejected(int(r.current), bad)
		}
	})
	for len(r.origins) < r.out.N {
		r.origins = append(r.origins, r.current)
	}
}

func (r *rows) addParquet(payload []byte) {
	r.addAll(payload, "Parquet", func(each func() error) error { return parquet.ReadMessage(r.plan, payload, r.payload, each) })
}

func (r *rows) addSequence(format sequence.Format, name string, payload []byte) {
	whole, arrival := bytes.NewReader(payload), r.messages[r.current].Arrival
	r.addAll(payload, name, func(each func() error) error {
		fill, err := format.Open(r.plan, sequence.Input{Reader: bytes.NewReader(payload), Name: "the message", Whole: whole, Now: func() int64 { return arrival }})
		for err == nil {
			if err = fill(r.payload); err == nil {
				err = each()
			}
		}
		if stop, ok := errors.AsType[*scan.Stop](err); ok {
			return errors.New(stop.Cause)
		} else if err == io.EOF {
			return nil
		}
		return err
	})
}

// addAll adds all of a message's rows, or none. read calls each whenever it has filled r.payload.
func (r *rows) addAll(payload []byte, format string, read func(each func() error) error) {
	before, size := r.out.N, 0
	var owners []int32
	err := panics.Caught(func() error {
		return read(func() error {
			n := len(r.payload.Lines)
			size += n * (8 + r.envelopeBytes(r.current))
			for _, v := range r.payload.Batch.Cols {
				size += 8*n + len(v.Data)
			}
			if size > maxDecoded {
				return errTooLarge
			}
			for len(owners) < int(r.payload.Span) {
				owners = append(owners, r.current)
			}
			r.settle(r.usual, owners)
			return nil
		})
	})
	if err == nil {
		return
	}
	r.payload.Clear()
	for _, v := range r.out.Cols {
		v.Truncate(before)
	}
	r.out.N, r.origins = before, r.origins[:before]
	cause, hint, _ := strings.Cut(err.Error(), "\nhint: ")
	r.reject(payload, "is not usable "+format+": "+cause, hint)
}
