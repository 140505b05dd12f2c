// Package parquet reads Parquet files as a source, under the rules for cells.
package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	pq "github.com/apache/arrow-go/v18/parquet"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/adapters/internal/input"
	"github.com/moteql/moteql/adapters/internal/scan"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/parquet"
)

// table is an open file. It closes when the last of its users lets go.
type table struct {
	path string
	size int64
	*parquet.File
	users atomic.Int32
}

func openTable(f input.File) (*table, error) {
	if f.Live {
		return nil, fmt.Errorf("cannot read Parquet from %s: its index is at its end, so it must be a regular file", f.Name())
	}
	raw, err := os.Open(f.Path)
	if err != nil {
		return nil, err
	}
	t, err := newTable(f.Path, raw)
	if err != nil {
		_ = raw.Close() // it may be closed already
	}
	return t, err
}

func newTable(path string, raw pq.ReaderAtSeeker) (t *table, err error) {
	t = &table{path: path}
	t.users.Store(1)
	if t.File, err = parquet.Open(raw, true); err != nil {
		return nil, fmt.Errorf("cannot read %s as Parquet: %w", path, err)
	}
	if t.size = t.MetaData().GetSourceFileSize(); len(t.Leaves) == 0 || len(t.Leaves) > scan.MaxColumns {
		return nil, errors.Join(fmt.Errorf("%s has %d columns, and must have 1 to %d", path, len(t.Leaves), scan.MaxColumns), t.release())
	}
	return t, nil
}

func (t *table) release() error {
	if t.users.Add(-1) > 0 {
		return nil
	}
	return t.Close()
}

func (t *table) names() []string {
	names := make([]string, len(t.Leaves))
	for i, l := range t.Leaves {
		names[i] = l.Name
	}
	return names
}

// Infer returns the columns of the first file.
func Infer(files *input.Files) ([]algebra.SourceColumn, error) {
	t, err := openTable(files.List[0])
	if err != nil {
		return nil, err
	}
	columns := make([]algebra.SourceColumn, len(t.Leaves))
	for i, name := range scan.UniqueNames(t.names()) {
		columns[i] = algebra.SourceColumn{Name: name, Type: t.Leaves[i].Type}
	}
	return columns, t.release()
}

// source comes in row groups.
type source struct {
	plan   *scan.Plan
	files  *input.Files
	opened int

	table *table
	// wanted is the leaf of each decoded column, or nil where it can be neither read nor checked.
	wanted   []*parquet.Leaf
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
	return s.bind()
}

func (s *source) bind() error {
	fields, err := scan.Match(s.plan.Source, s.table.path, s.table.names())
	if err != nil {
		return err
	}
	s.wanted, s.group, s.firstRow = make([]*parquet.Leaf, len(s.plan.Columns)), 0, 0
	for i, column := range s.plan.Columns {
		if l := s.table.Leaves[fields[column]]; l.Unreadable == "" {
			s.wanted[i] = l
		} else if i < s.plan.Shown {
			return fmt.Errorf("%s: column %s %s, which MoteQL cannot read\nhint: select only the other columns", s.table.path, l.Name, l.Unreadable)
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
	for w.table == nil || w.group == w.table.NumRowGroups() {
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
	if err := w.openGroup(); err != nil {
		return fmt.Errorf("cannot read %s: %w", w.table.path, err)
	}
	w.of = w.table
	w.of.users.Add(1)
	w.group, w.firstRow = w.group+1, w.to
	return nil
}

func (w *worker) openGroup() (err error) {
	const batchBytes = 4 << 20
	group, groups := w.table.RowGroup(w.group), int64(w.table.NumRowGroups())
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
		if c.Column, err = w.table.Column(w.group, l); err != nil {
			return err
		}
		c.parser = w.parsers[i]
	}
	return nil
}

func (w *worker) Decode(out *scan.Queue) error {
	return errors.Join(w.decodeGroup(out), w.closeGroup(), w.of.release())
}

func (w *worker) closeGroup() (err error) {
	for _, c := range w.columns {
		if c.Column != nil {
			err = errors.Join(err, c.Close())
		}
	}
	return err
}

func (w *worker) decodeGroup(out *scan.Queue) error {
	for w.from < w.to {
		b, err := out.Block()
		if err != nil {
			return err
		}
		n, err := w.fill(b)
		if err != nil {
			return err
		}
		out.Send(b)
		share := int64(float64(w.size) * (float64(n) / float64(w.to-w.from)))
		w.files.Read.Add(share)
		w.from, w.size = w.from+n, w.size-share
	}
	return nil
}

// fill reads the rows at w.from into an empty block, and returns how many.
func (w *worker) fill(b *scan.Block) (int64, error) {
	n := min(w.batch, w.to-w.from)
	b.Start = algebra.Place{File: w.of.path, Line: w.from + 1, Numbered: true}
	b.AddLines(int(n))
	for i := range w.columns {
		c := &w.columns[i]
		if c.Column == nil {
			continue
		}
		if err := c.read(b.Batch.Cols[i], int(n), &b.Notes[i]); err != nil {
			return 0, fmt.Errorf("cannot read column %s of %s from row %d on: %w", c.Name, w.of.path, w.from+1, err)
		}
	}
	return n, nil
}
