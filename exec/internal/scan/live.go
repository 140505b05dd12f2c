package scan

import (
	"io"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// Take stands in for Pump where rows are brought to the scan. They have all of
// the source's columns.
func (s *Scan) Take(rows *batch.Batch) error {
	given := &brought{source: s.spec.Source.Name, before: s.row, rows: &batch.Batch{N: rows.N}}
	for _, c := range s.reads {
		given.rows.Cols = append(given.rows.Cols, rows.Cols[c])
	}
	s.reader, s.row = given, s.row+int64(rows.N)
	return s.Pump()
}

// brought is a Reader of one batch.
type brought struct {
	source string
	before int64
	rows   *batch.Batch
}

func (b *brought) Next() (*batch.Batch, error) {
	rows := b.rows
	if b.rows = nil; rows == nil {
		return nil, io.EOF
	}
	return rows, nil
}

func (b *brought) Place(row int) algebra.Place {
	return algebra.Place{File: b.source, Line: b.before + int64(row) + 1}
}

func (*brought) Close() error { return nil }
