// Package sequence reads the formats whose rows can only be found from the start
// of a file or message. Each file is decoded on one goroutine.
package sequence

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/moteql/moteql/adapters/internal/input"
	"github.com/moteql/moteql/adapters/internal/scan"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/panics"
)

// Input is a file or a message.
type Input struct {
	io.Reader
	Name string
	// Whole, unless nil, has the same bytes for reading in any order.
	Whole Seekable
	// Now gives the time at which it was made. With Guessed, that is only when a file was last changed.
	Now     func() int64
	Guessed bool
}

// Seekable is what a format with an index at its end needs.
type Seekable interface {
	io.ReadSeeker
	io.ReaderAt
}

// Format describes one.
type Format struct {
	// Text formats have an encoding.
	Text bool
	// Columns finds those of an input.
	Columns func(Input) ([]algebra.SourceColumn, error)
	// Open returns a function that fills an empty block with the next rows, of which there may be none, or returns io.EOF.
	// The block's lines count the rows, good and bad.
	Open func(*scan.Plan, Input) (fill func(*scan.Block) error, err error)
}

func (f Format) open(ctx context.Context, s *algebra.Source, files *input.Files, file input.File, peek bool) (in Input, stream *input.Stream, err error) {
	if f.Text {
		stream, err = files.OpenText(ctx, file, s.Options.Get("encoding"), peek)
	} else {
		stream, err = files.Open(ctx, file, peek)
	}
	if err != nil {
		return in, nil, err
	}
	in = Input{Reader: stream, Name: file.Name(), Now: func() int64 { return time.Now().UnixNano() }}
	if whole, ok := stream.Seekable(); ok {
		in.Whole = whole
	}
	if info, err := os.Stat(file.Path); err == nil && !file.Live {
		in.Now, in.Guessed = info.ModTime().UnixNano, true
	}
	return in, stream, nil
}

// Infer returns the columns of the first file.
func (f Format) Infer(ctx context.Context, s *algebra.Source, files *input.Files) (columns []algebra.SourceColumn, err error) {
	in, stream, err := f.open(ctx, s, files, files.List[0], true)
	if err != nil {
		return nil, err
	}
	err = panics.Caught(func() (err error) {
		columns, err = f.Columns(in)
		return err
	})
	return columns, errors.Join(err, stream.Close())
}

type source struct {
	format Format
	plan   *scan.Plan
	files  *input.Files
	opened int
}

// NewSource returns files as a source whose pieces they are.
func (f Format) NewSource(plan *scan.Plan, files *input.Files) scan.Source {
	return &source{format: f, plan: plan, files: files}
}

func (s *source) NewWorker() scan.Worker { return &worker{source: s} }

func (*source) Close() error { return nil }

type worker struct {
	*source
	in     Input
	stream *input.Stream
}

func (w *worker) Claim(ctx context.Context) (err error) {
	if w.opened == len(w.files.List) {
		return io.EOF
	}
	w.opened++
	w.in, w.stream, err = w.format.open(ctx, w.plan.Source, w.files, w.files.List[w.opened-1], false)
	return err
}

func (w *worker) Decode(out *scan.Queue) error {
	defer func() { _ = w.stream.Close() }() // it was only read
	next := algebra.Place{File: w.in.Name, Line: 1, Numbered: true}
	fill, err := w.format.Open(w.plan, w.in)
	for err == nil {
		var b *scan.Block
		if b, err = out.Block(); err == nil {
			err = fill(b)
		}
		if err == nil {
			b.Start, next.Line = next, next.Line+int64(b.Span)
			out.Send(b)
		}
	}
	if stop, ok := errors.AsType[*scan.Stop](err); ok {
		stop.Place = next
	} else if err == io.EOF {
		w.stream.Finish()
		return nil
	}
	return err
}
