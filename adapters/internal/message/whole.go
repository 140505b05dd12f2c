package message

import (
	"errors"
	"strings"

	"github.com/moteql/moteql/adapters/internal/mote"
	"github.com/moteql/moteql/adapters/internal/parquet"
	"github.com/moteql/moteql/adapters/internal/scan"
	"github.com/moteql/moteql/internal/algebra"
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

// addParquet adds all of a file's rows, or none.
func (r *rows) addParquet(payload []byte) {
	before, size := r.out.N, 0
	owners := make([]int32, r.plan.BatchRows)
	for i := range owners {
		owners[i] = r.current
	}
	err := scan.Guarded(func() error {
		return parquet.ReadMessage(r.plan, payload, r.payload, func() error {
			n := len(r.payload.Lines)
			size += n * (8 + r.envelopeBytes(r.current))
			for _, v := range r.payload.Batch.Cols {
				size += 8*n + len(v.Data)
			}
			if size > maxDecoded {
				return errTooLarge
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
	r.reject(payload, "is not usable Parquet: "+cause, hint)
}
