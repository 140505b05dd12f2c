package adapters

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/moteql/moteql/adapters/internal/input"
	"github.com/moteql/moteql/adapters/internal/mote"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/codec"
)

// A packetReader scans files of recorded packets.
type packetReader struct {
	codec.Request
	ctx     context.Context
	files   *input.Files
	decoder *mote.Decoder

	opened int
	stream *input.Stream // nil between files
	lines  *bufio.Reader
	place  algebra.Place
	rows   *batch.Batch
	given  int // of the rows
	out    *batch.Batch
}

func openPackets(ctx context.Context, r codec.Request, files *input.Files) (codec.Reader, error) {
	d, err := mote.NewDecoder(r.Source)
	return &packetReader{Request: r, ctx: ctx, files: files, decoder: d, rows: batch.New(r.Source.Schema().Types()), out: batch.New(r.Source.Schema().Types())}, err
}

func (r *packetReader) Next() (*batch.Batch, error) {
	for r.given == r.rows.N {
		r.rows.Reset()
		if r.given = 0; r.ctx.Err() != nil {
			return nil, r.ctx.Err()
		} else if err := r.decodeLine(); err != nil {
			return nil, err
		}
	}
	from := r.given
	r.given = min(r.rows.N, from+cmp.Or(r.BatchRows, batch.DefaultRows))
	r.out.Reset()
	r.out.AppendRange(r.rows, from, r.given)
	view := &batch.Batch{N: r.out.N}
	for _, c := range r.Columns {
		view.Cols = append(view.Cols, r.out.Cols[c])
	}
	return view, nil
}

func (r *packetReader) decodeLine() (err error) {
	if r.stream == nil && r.opened == len(r.files.List) {
		if silent := r.decoder.Unheard(); len(silent) > 0 && r.Warn != nil {
			r.Warn("the recording has no packet from these nodes: " + strings.Join(silent, ", "))
		}
		return io.EOF
	} else if r.stream == nil {
		file := r.files.List[r.opened]
		if r.stream, err = r.files.Open(r.ctx, file, false); err != nil {
			return err
		}
		r.opened, r.lines, r.place = r.opened+1, bufio.NewReader(r.stream), algebra.Place{File: file.Name()}
	}
	line, readErr := r.lines.ReadSlice('\n')
	r.place.Line++
	r.decoder.Decode(line, 0, r.rows, func(bad *algebra.BadRow) {
		if bad.Place = r.place; r.Source.OnError() == algebra.FailOnError && err == nil {
			err = bad
		} else if r.Rejected != nil {
			r.Rejected(bad)
		}
	})
	for errors.Is(readErr, bufio.ErrBufferFull) {
		_, readErr = r.lines.ReadSlice('\n')
	}
	if errors.Is(readErr, io.EOF) {
		readErr = r.Close()
	}
	return cmp.Or(err, readErr)
}

func (r *packetReader) Place(int) algebra.Place { return r.place }

func (r *packetReader) Progress() (read, total int64) { return r.files.Read.Load(), r.files.Total }

func (r *packetReader) Close() (err error) {
	if r.stream != nil {
		err, r.stream = r.stream.Close(), nil
	}
	return err
}
