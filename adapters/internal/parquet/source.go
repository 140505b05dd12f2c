package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/adapters/internal/input"
	"github.com/moteql/moteql/adapters/internal/scan"
	"github.com/moteql/moteql/internal/algebra"
)

// table is an open file. It closes when the last of its users lets go.
type table struct {
	path   string
	size   int64
	reader *file.Reader
	leaves []*leaf
	users  atomic.Int32
}

// guarded turns the panics with which arrow-go meets some damaged files into errors.
func guarded(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the file is damaged: %v", cause)
		}
	}()
	return f()
}

func openTable(f input.File) (*table, error) {
	if f.Live {
		return nil, fmt.Errorf("cannot read Parquet from %s: its index is at its end, so it must be a regular file", f.Name())
	}
	raw, err := os.Open(f.Path)
	if err != nil {
		return nil, err
	}
	// Pages are read one at a time, so that a huge row group takes no more memory than a small one.
	properties := pq.NewReaderProperties(buffers{})
	properties.BufferedStreamEnabled, properties.PageStreamingEnabled = true, true
	t := &table{path: f.Path}
	t.users.Store(1)
	if err := guarded(func() (err error) {
		if t.reader, err = file.NewParquetReader(raw, file.WithReadProps(properties)); err == nil {
			t.leaves, t.size = leavesOf(t.reader), t.reader.MetaData().GetSourceFileSize()
		}
		return err
	}); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot read %s as Parquet: %w", f.Path, err), raw.Close())
	}
	if len(t.leaves) == 0 || len(t.leaves) > scan.MaxColumns {
		return nil, errors.Join(fmt.Errorf("%s has %d columns, and must have 1 to %d", f.Path, len(t.leaves), scan.MaxColumns), t.release())
	}
	return t, nil
}

func (t *table) release() error {
	if t.users.Add(-1) > 0 {
		return nil
	}
	return t.reader.Close()
}

func (t *table) names() []string {
	names := make([]string, len(t.leaves))
	for i, l := range t.leaves {
		names[i] = l.name
	}
	return names
}

// Infer returns the columns of the first file.
func Infer(s *algebra.Source, files *input.Files) ([]algebra.SourceColumn, error) {
	rules, err := cell.NewRules(s)
	if err != nil {
		return nil, err
	}
	t, err := openTable(files.List[0])
	if err != nil {
		return nil, err
	}
	columns := make([]algebra.SourceColumn, len(t.leaves))
	for i, name := range scan.UniqueNames(t.names()) {
		columns[i] = algebra.SourceColumn{Name: name, Type: t.leaves[i].typ}
	}
	return columns, errors.Join(rules.FindTime(columns), t.release())
}

// source comes in row groups.
type source struct {
	plan   *scan.Plan
	files  *input.Files
	opened int

	table *table
	// wanted is the leaf of each decoded column, or nil where it can be neither read nor checked.
	wanted   []*leaf
	group    int
	firstRow int64 // of group, from 0
}

// NewSource returns Parquet files as a source.
func NewSource(plan *scan.Plan, files *input.Files) scan.Source {
	return &source{plan: plan, files: files}
}

func (s *source) NewWorker() scan.Worker { return &worker{source: s, parsers: s.plan.NewParsers()} }

func (s *source) Close() error {
	t := s.table
	if s.table = nil; t == nil {
		return nil
	}
	return t.release()
}

func (s *source) open() (err error) {
	s.opened++
	if s.table, err = openTable(s.files.List[s.opened-1]); err != nil {
		return err
	}
	fields, err := scan.Match(s.plan.Source, s.table.path, s.table.names())
	if err != nil {
		return err
	}
	s.wanted, s.group, s.firstRow = make([]*leaf, len(s.plan.Columns)), 0, 0
	for i, column := range s.plan.Columns {
		if l := s.table.leaves[fields[column]]; l.unreadable == "" {
			s.wanted[i] = l
		} else if i < s.plan.Shown {
			return fmt.Errorf("%s: column %s %s, which MoteQL cannot read\nhint: select only the other columns", s.table.path, l.name, l.unreadable)
		}
	}
	return nil
}

type worker struct {
	*source
	parsers []*cell.Parser

	of                    *table
	columns               []column
	from, to, batch, size int64 // the rows to read, how many at a time, and their share of the file
}

func (w *worker) Claim(context.Context) error {
	for w.table == nil || w.group == w.table.reader.NumRowGroups() {
		if err := w.Close(); err != nil {
			return err
		}
		if w.opened == len(w.files.List) {
			return io.EOF
		}
		if err := w.open(); err != nil {
			return err
		}
	}
	if err := guarded(w.openGroup); err != nil {
		return fmt.Errorf("cannot read %s: %w", w.table.path, err)
	}
	w.of = w.table
	w.of.users.Add(1)
	w.group, w.firstRow = w.group+1, w.to
	return nil
}

func (w *worker) openGroup() (err error) {
	const batchBytes = 4 << 20
	group, groups := w.table.reader.RowGroup(w.group), int64(w.table.reader.NumRowGroups())
	w.from, w.to = w.firstRow, w.firstRow+group.NumRows()
	w.size = w.table.size*int64(w.group+1)/groups - w.table.size*int64(w.group)/groups
	rowBytes := max(1, group.ByteSize()/max(1, group.NumRows()))
	w.batch = min(int64(w.plan.BatchRows), max(1, batchBytes/rowBytes))
	w.columns = make([]column, len(w.wanted))
	for i, l := range w.wanted {
		if l == nil {
			continue
		}
		c := &w.columns[i]
		if c.chunk, err = group.Column(l.index); err != nil {
			return err
		}
		c.leaf, c.parser, c.pages = l, w.parsers[i], l.open(c.chunk)
	}
	return nil
}

func (w *worker) Decode(out *scan.Queue) error {
	err := w.decodeGroup(out)
	for _, c := range w.columns {
		if c.chunk != nil {
			err = errors.Join(err, c.chunk.Close())
		}
	}
	return errors.Join(err, w.of.release())
}

func (w *worker) decodeGroup(out *scan.Queue) error {
	for w.from < w.to {
		b, err := out.Block()
		if err != nil {
			return err
		}
		n := min(w.batch, w.to-w.from)
		b.Start = algebra.Place{File: w.of.path, Line: w.from + 1}
		b.AddLines(int(n))
		for i := range w.columns {
			c := &w.columns[i]
			if c.leaf == nil {
				continue
			}
			if err := guarded(func() error { return c.read(b.Batch.Cols[i], int(n), &b.Notes[i]) }); err != nil {
				return fmt.Errorf("cannot read column %s of %s from row %d on: %w", c.name, w.of.path, w.from+1, err)
			}
		}
		out.Send(b)
		share := int64(float64(w.size) * (float64(n) / float64(w.to-w.from)))
		w.files.Read.Add(share)
		w.from, w.size = w.from+n, w.size-share
	}
	return nil
}
