package flink

import (
	"errors"
	"slices"

	"github.com/moteql/moteql/internal/batch"
)

// A sorter holds a job's results, which its parallel tasks give in any order, until all earlier ones are there.
type sorter struct {
	held *batch.Batch
	// The columns from first up to values order the rows.
	first, values int
	timed         bool
	given         int64
}

func newSorter(q *query) *sorter {
	s := &sorter{first: 1, values: 1 + len(q.order), timed: q.plan.Timed, given: batch.NoTime}
	if q.pace.byTime {
		s.first = 0
	}
	return s
}

func (s *sorter) add(rows *batch.Batch) error {
	if rows.N > 0 && slices.Min(rows.Cols[s.first].Ints) < s.given {
		return errors.New("the job gave a row after the watermark that should have followed it")
	} else if s.held == nil {
		s.held = rows
	} else {
		s.held.Append(rows)
	}
	return nil
}

// before takes out the rows whose first column of order is below limit, and returns them in order, with the plan's columns.
func (s *sorter) before(limit int64) *batch.Batch {
	if limit <= s.given {
		return &batch.Batch{}
	}
	s.given = limit
	all := s.held
	var due, later []int32
	for row, key := range all.Cols[s.first].Ints {
		if key < limit || limit == batch.EndOfTime {
			due = append(due, int32(row))
		} else {
			later = append(later, int32(row))
		}
	}
	slices.SortFunc(due, func(a, b int32) int {
		for _, v := range all.Cols[s.first:s.values] {
			if order := batch.Compare(v, int(a), v, int(b)); order != 0 {
				return order
			}
		}
		return 0
	})
	s.held = batch.New(all.Types())
	s.held.AppendRows(all, later)
	own := &batch.Batch{Cols: all.Cols[s.values:]}
	if s.timed {
		own.Time = all.Cols[0].Ints
	}
	out := batch.New(own.Types())
	out.AppendRows(own, due)
	return out
}
