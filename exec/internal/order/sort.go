package order

import (
	"slices"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/dataflow"
)

// maxRunBytes keeps the rows that are sorted at once within reach of the caches.
const maxRunBytes = 16 << 20

// Sort is an external merge sort. It sorts its input a piece at a time into runs
// of pages, moves pages to disk when they outgrow its allowance, and merges the
// runs as it is pumped.
type Sort struct {
	out       flow.Out
	keys      Keys
	top       int64
	spiller   dataflow.Spiller
	allowance func() int
	threads   int
	sortState

	sorter  Sorter
	sorting []*piece // oldest first
	idle    *piece
	merger  *merger
}

type sortState struct {
	Rows  *batch.Batch // not sorted yet
	Runs  []run
	Bytes int // of the pages in memory
	// Newest is the last row of the last run, which rows that are not before it extend.
	Newest *batch.Batch
	// Spilled counts the pages on disk.
	Spilled int
}

type run struct {
	Pages []page
	Row   int // the next of the first page to be merged
}

type page struct {
	Rows   *batch.Batch // nil while on disk
	Number int
}

// NewSort returns the operator for a Sort node. allowance gives the bytes that it may hold.
func NewSort(n *algebra.Node, spec *algebra.Sort, spiller dataflow.Spiller, allowance func() int, threads int, out flow.Out) *Sort {
	return &Sort{
		out: out, keys: spec.Keys, top: spec.Top, spiller: spiller, allowance: allowance, threads: threads,
		sortState: sortState{Rows: batch.New(n.Schema.Types()), Newest: batch.New(n.Schema.Types())},
	}
}

// TakesSelection makes Sort flow.Selective.
func (*Sort) TakesSelection() {}

// Push takes rows in.
func (s *Sort) Push(_ int, b *batch.Batch) error {
	s.Rows.Append(b)
	if s.unsortedBytes() < min(maxRunBytes, s.allowance()/2) {
		return nil
	}
	if s.top > 0 && s.top <= int64(s.Rows.N/2) {
		best := batch.New(s.Rows.Types())
		best.AppendRows(s.Rows, s.sorter.Sort(s.keys, s.Rows)[:s.top])
		s.Rows.Reset()
		s.Rows.Append(best)
		return nil
	}
	s.cutPiece(s.sortersAllowed())
	return s.spill()
}

func (s *Sort) unsortedBytes() int {
	size := s.Rows.N * (sorterBytes + 8*(1+len(s.Rows.Cols)))
	for _, v := range s.Rows.Cols {
		size += len(v.Data)
	}
	return size
}

// cutPiece has the unsorted rows sorted, and waits until no more than so many pieces are being worked on.
func (s *Sort) cutPiece(most int) {
	if s.Rows.N > 0 {
		p := s.idle
		if s.idle = nil; p == nil {
			p = &piece{rows: batch.New(s.Rows.Types())}
		}
		p.size, p.rows, s.Rows = s.unsortedBytes(), s.Rows, p.rows
		if most == 0 {
			p.sort(s.keys, s.top, s.out.BatchRows)
		} else {
			p.start(s.keys, s.top, s.out.BatchRows)
		}
		s.sorting = append(s.sorting, p)
	}
	s.collect(most)
}

// collect adds the oldest pieces to the runs, until so many are left.
func (s *Sort) collect(left int) {
	for ; len(s.sorting) > left; s.sorting = slices.Delete(s.sorting, 0, 1) {
		p := s.sorting[0]
		p.wait()
		if len(s.Runs) == 0 || s.keys.compare(p.pages[0].Rows, 0, s.Newest, 0) < 0 {
			s.Runs = append(s.Runs, run{})
		}
		last, end := &s.Runs[len(s.Runs)-1], p.pages[len(p.pages)-1].Rows
		for _, page := range p.pages {
			last.Pages, s.Bytes = append(last.Pages, page), s.Bytes+page.Rows.Size()
		}
		s.Newest.Reset()
		s.Newest.AppendRange(end, end.N-1, end.N)
		s.idle, p.pages = p, nil
	}
}

// sortersAllowed is how many pieces may be sorted while more rows come in: none where memory is short, or there is one thread.
func (s *Sort) sortersAllowed() int {
	if s.threads <= 1 {
		return 0
	}
	return min(s.threads, s.allowance()/(8*maxRunBytes))
}

// spill moves the newest pages to disk until the rest fit.
func (s *Sort) spill() (err error) {
	room := s.allowance() - min(maxRunBytes, s.allowance()/2) - s.sortingBytes()
	for r := len(s.Runs) - 1; r >= 0 && s.Bytes > room; r-- {
		for i := len(s.Runs[r].Pages) - 1; i >= 0 && s.Bytes > room; i-- {
			p := &s.Runs[r].Pages[i]
			if p.Rows == nil {
				continue
			}
			if p.Number, err = s.spiller.Write(p.Rows); err != nil {
				return err
			}
			s.Bytes, s.Spilled, p.Rows = s.Bytes-p.Rows.Size(), s.Spilled+1, nil
		}
	}
	return nil
}

// Advance sorts the last rows when the input ends.
func (s *Sort) Advance(_ int, t int64) error {
	if t == batch.EndOfTime {
		s.cutPiece(0)
		s.Rows, s.sorter, s.idle = batch.New(s.Rows.Types()), Sorter{}, nil
	}
	return nil
}

// Pump sends on the next rows.
func (s *Sort) Pump() error {
	if s.merger == nil {
		s.merger = &merger{Sort: s, rows: batch.New(s.Rows.Types()), fronts: batch.New(s.Rows.Types())}
		if err := s.merger.start(); err != nil {
			return err
		}
	}
	rows, err := s.merger.next()
	switch {
	case err != nil:
		return err
	case rows.N == 0:
		return s.out.Advance(batch.EndOfTime)
	}
	if err := s.out.Push(rows); err != nil || len(rows.Time) == 0 {
		return err
	}
	return s.out.Advance(rows.Time[rows.N-1])
}

// State lists the rows in memory, and the numbers of the pages on disk.
func (s *Sort) State(c *state.Codec) {
	s.collect(0)
	state.Keep(c, &s.sortState)
}

// Size returns the bytes held.
func (s *Sort) Size() int { return s.Bytes + s.unsortedBytes() + s.sortingBytes() }

func (s *Sort) sortingBytes() (size int) {
	for _, p := range s.sorting {
		size += p.size
	}
	return size
}
