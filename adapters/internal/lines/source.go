package lines

import (
	"context"
	"errors"
	"io"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/adapters/internal/input"
	"github.com/moteql/moteql/adapters/internal/scan"
	"github.com/moteql/moteql/internal/algebra"
)

// Format is the layout step: it looks at the head of a file, settles whatever
// the options leave open, and consumes all that comes before the first row. It
// returns io.EOF for a file with nothing in it.
type Format func(t *Text, s *algebra.Source, rules *cell.Rules) (Layout, error)

// Layout is how the rows of one file are written.
type Layout interface {
	// Cut is the file's Cutter.
	Cut(text []byte) int
	// Discover returns the known columns and any more that a chunk shows, without types unless the format has its own.
	Discover(chunk []byte, known []algebra.SourceColumn) ([]algebra.SourceColumn, error)
	// Bind finds a plan's columns in the file, and returns a maker of splitters for them.
	Bind(plan *scan.Plan) (func() Splitter, error)
}

// Splitter finds the cells of chunks, on one goroutine.
type Splitter interface {
	// Begin starts on a chunk, which has Slack.
	Begin(chunk []byte)
	// Split finds the next rows, at most the plan's BatchRows,
	// and describes them in the empty extent e. It returns the text that the
	// cells refer to, and whether the chunk has more. A cell is the zero Cell
	// only where its row does not mention the column at all.
	Split(cells [][]cell.Cell, e *scan.Extent) (text []byte, more bool)
}

// NewCells returns room for what a Splitter finds.
func NewCells(plan *scan.Plan) [][]cell.Cell {
	cells := make([][]cell.Cell, len(plan.Columns))
	for i := range cells {
		cells[i] = make([]cell.Cell, plan.BatchRows)
	}
	return cells
}

// ChunkBytes is the usual size of a chunk: small enough to stay in a core's
// cache from being read to being parsed.
const ChunkBytes = 384 << 10

// source is the scan.Source of a format with lines.
type source struct {
	format     Format
	plan       *scan.Plan
	files      *input.Files
	chunkBytes int

	opened int
	text   *Text
	file   *boundFile
}

// boundFile is what a worker needs to know of a chunk's file.
type boundFile struct {
	cut         Cutter
	newSplitter func() Splitter
}

// NewSource returns files as a source that comes in chunks.
func NewSource(format Format, plan *scan.Plan, files *input.Files, chunkBytes int) scan.Source {
	return &source{format: format, plan: plan, files: files, chunkBytes: chunkBytes}
}

func (s *source) NewWorker() scan.Worker { return &worker{source: s} }

func (s *source) Close() error {
	t := s.text
	if s.text = nil; t == nil {
		return nil
	}
	return t.stream.Close()
}

// open finds the first row of the next file.
func (s *source) open(ctx context.Context) (err error) {
	if s.opened++; s.opened == 1 {
		if err := spell(ctx, s.format, s.plan, s.files); err != nil {
			return err
		}
	}
	if s.text, err = openText(ctx, s.files, s.files.List[s.opened-1], s.plan.Source.Options, false); err != nil {
		return err
	}
	layout, err := s.text.layOut(s.format, s.plan.Source, s.plan.Rules)
	if err != nil {
		return err
	}
	s.file = &boundFile{cut: layout.Cut}
	s.file.newSplitter, err = layout.Bind(s.plan)
	return err
}

func (t *Text) layOut(format Format, s *algebra.Source, rules *cell.Rules) (Layout, error) {
	if err := t.begin(s.Options); err != nil {
		return nil, err
	}
	return format(t, s, rules)
}

type worker struct {
	*source
	chunk    []byte
	start    algebra.Place // set for the first chunk of a file
	alerts   []scan.Remark // likewise
	of       *boundFile
	splitter Splitter
	cells    [][]cell.Cell
	parsers  []*cell.Parser
}

func (w *worker) Claim(ctx context.Context) error {
	for w.text != nil || w.opened < len(w.files.List) {
		var err error
		if w.start, w.alerts = (algebra.Place{}), nil; w.text == nil {
			if err = w.open(ctx); err == nil {
				w.start, w.alerts = w.text.Place(), w.text.alerts
			}
		}
		if err == nil {
			w.chunk, err = w.text.chunk(w.chunk, w.chunkBytes, w.file.cut)
			if w.of != w.file {
				w.of, w.splitter = w.file, nil
			}
		}
		if stop, ok := errors.AsType[*scan.Stop](err); ok && stop.File == "" {
			stop.Place = w.start
		}
		if err != io.EOF {
			return err
		}
		if err := w.Close(); err != nil {
			return err
		}
	}
	return io.EOF
}

func (w *worker) Decode(out *scan.Queue) error {
	if w.cells == nil {
		w.cells, w.parsers = NewCells(w.plan), w.plan.NewParsers()
	}
	if w.splitter == nil {
		w.splitter = w.of.newSplitter()
	}
	w.splitter.Begin(w.chunk)
	for more := true; more; {
		b, err := out.Block()
		if err != nil {
			return err
		}
		var text []byte
		b.Start, b.Alerts, w.start, w.alerts = w.start, append(b.Alerts, w.alerts...), algebra.Place{}, nil
		text, more = w.splitter.Split(w.cells, &b.Extent)
		for i, v := range b.Batch.Cols {
			w.parsers[i].Parse(v, text, w.cells[i][:len(b.Lines)], &b.Notes[i])
		}
		out.Send(b)
	}
	return nil
}
