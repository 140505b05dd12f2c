// Package scan brings rows into a plan: it computes a source's columns and
// event times, and deals with the rows for which that fails.
package scan

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/dataflow"
)

// Scan is the operator for a Scan node. Where it stands in its source is the
// reader's to know, so it has no state.
type Scan struct {
	flow.Stateless
	// Given is for a graph to note the times of the rows in. It is no part of the state.
	Given dataflow.Times

	out      flow.Out
	spec     *algebra.Scan
	open     dataflow.Opener
	rejected func(*algebra.BadRow)
	reads    []int    // the source's columns
	columns  []column // those to put out, then those needed besides
	time     int      // index in columns, or -1

	reader  dataflow.Reader
	row     int64           // how many the source has given, bad ones too
	skipped []algebra.Place // by the reader since the last batch
	faults  []fault
	clock   []int64
	sel     []int32
	view    batch.Batch
}

type column struct {
	name   string
	expr   *flow.Exprs
	mended *batch.Vector
}

type fault struct {
	row int
	bad *algebra.BadRow
}

// New returns a scan that opens its source when it is first pumped.
func New(spec *algebra.Scan, open dataflow.Opener, rejected func(*algebra.BadRow), out flow.Out) *Scan {
	needed := slices.Clone(spec.Keep)
	for i, c := range spec.Columns {
		// Which rows are skipped must not depend on the columns that a query reads.
		checked := c.Expr.MayFail() && spec.Source.OnError() == algebra.SkipOnError
		if (i == spec.Time || checked) && !slices.Contains(needed, i) {
			needed = append(needed, i)
		}
	}
	s := &Scan{out: out, spec: spec, open: open, rejected: rejected, time: slices.Index(needed, spec.Time), sel: []int32{}}
	read, places := make([]bool, len(spec.Source.Columns)), make([]int, len(spec.Source.Columns))
	for _, c := range needed {
		spec.Columns[c].Expr.Mark(read)
	}
	for i := range read {
		if read[i] {
			places[i], s.reads = len(s.reads), append(s.reads, i)
		}
	}
	for _, i := range needed {
		c := spec.Columns[i]
		e := c.Expr.Renumber(func(i int) int { return places[i] })
		s.columns = append(s.columns, column{c.Name, flow.Compile(e), batch.NewVector(e.Type)})
	}
	return s
}

// Push is never called: a scan has no inputs.
func (*Scan) Push(int, *batch.Batch) error { return nil }

// Advance is never called either.
func (*Scan) Advance(int, int64) error { return nil }

// Close closes the source.
func (s *Scan) Close() error {
	if s.reader == nil {
		return nil
	}
	defer func() { s.reader = nil }()
	return s.reader.Close()
}

// Pump reads a batch and sends it on.
func (s *Scan) Pump() (err error) {
	if s.reader == nil {
		if s.reader, err = s.open(s.spec, s.reads, s.noteRejected); err != nil {
			return err
		}
	}
	b, err := s.reader.Next()
	if errors.Is(err, io.EOF) {
		return errors.Join(s.Close(), s.out.Advance(batch.EndOfTime))
	} else if err != nil {
		return err
	}
	in := batch.Batch{Cols: b.Cols, N: b.N}
	if s.spec.Interval > 0 {
		if in.Time, err = s.tick(b.N); err != nil {
			return err
		}
	}
	s.view, s.faults = batch.Batch{Cols: s.view.Cols[:0], N: b.N}, s.faults[:0]
	for i := range s.columns {
		s.view.Cols = append(s.view.Cols, s.compute(i, &in))
	}
	if s.time >= 0 {
		s.view.Time = s.view.Cols[s.time].Ints
		s.checkTimes(s.view.Cols[s.time])
	}
	if err := s.judge(); err != nil {
		return err
	}
	s.view.Cols = s.view.Cols[:len(s.spec.Keep)]
	if err := s.out.Push(&s.view); err != nil || s.spec.Interval == 0 && !s.spec.InOrder {
		return err
	}
	return s.out.Advance(s.view.Time[b.N-1])
}

func (s *Scan) noteRejected(bad *algebra.BadRow) {
	if s.spec.Interval > 0 && s.spec.Source.Skips(bad) {
		s.skipped = append(s.skipped, bad.Place)
	}
	s.rejected(bad)
}

// tick gives the times of the next n samples. One that was skipped still took its turn.
func (s *Scan) tick(n int) ([]int64, error) {
	s.clock = s.clock[:0]
	for row := range n {
		for len(s.skipped) > 0 && before(s.skipped[0], s.reader.Place(row)) {
			s.skipped, s.row = s.skipped[1:], s.row+1
		}
		t := batch.EndOfTime
		if s.row < batch.EndOfTime/s.spec.Interval {
			t = algebra.AddTime(s.spec.Start, s.row*s.spec.Interval)
		}
		if t == batch.EndOfTime {
			return nil, errors.New("start and interval put a row of " + s.spec.Source.Name + " past the year 2262")
		}
		s.clock, s.row = append(s.clock, t), s.row+1
	}
	return s.clock, nil
}

func before(a, b algebra.Place) bool { return a.File < b.File || a.File == b.File && a.Line < b.Line }

// compute evaluates a column. If that fails it goes row by row, and notes the faults.
func (s *Scan) compute(i int, in *batch.Batch) *batch.Vector {
	c := &s.columns[i]
	if values, err := c.expr.Eval(in); err == nil {
		return values[0]
	}
	c.mended.Reset()
	one := *in
	for row := range in.N {
		one.Sel = append(one.Sel[:0], int32(row))
		values, err := c.expr.Eval(&one)
		if err == nil {
			c.mended.AppendRow(values[0], 0)
			continue
		}
		c.mended.AppendNull()
		cause, _, _ := strings.Cut(err.Error(), "\n")
		s.blame(row, c.name, "cannot be computed: "+cause, i == s.time)
	}
	return c.mended
}

func (s *Scan) checkTimes(times *batch.Vector) {
	for row := range min(times.Len(), 8*len(times.Valid)) {
		if times.IsNull(row) {
			s.blame(row, s.columns[s.time].name, s.timeFault(), true)
		}
	}
}

func (s *Scan) timeFault() string {
	const fault = "is missing, and a row of a stream needs an event time"
	if s.spec.Source.Fed() {
		return fault + "; if messages have none, declare the column FROM ARRIVAL"
	}
	return fault
}

func (s *Scan) blame(row int, column, cause string, wholeRow bool) {
	s.faults = append(s.faults, fault{row, &algebra.BadRow{Place: s.reader.Place(row), Column: column, Cause: cause, WholeRow: wholeRow}})
}

// judge does with the faults what on_error says.
func (s *Scan) judge() error {
	if len(s.faults) == 0 {
		return nil
	}
	slices.SortStableFunc(s.faults, func(a, b fault) int { return a.row - b.row })
	if s.spec.Source.OnError() == algebra.FailOnError {
		return s.faults[0].bad
	}
	next := 0 // the first row not yet kept or skipped
	s.sel = s.sel[:0]
	for _, f := range s.faults {
		if f.row < next {
			continue
		}
		if s.rejected(f.bad); s.spec.Source.Skips(f.bad) {
			s.sel, next = flow.Count(s.sel, next, f.row), f.row+1
		}
	}
	s.sel = flow.Count(s.sel, next, s.view.N)
	s.view.Sel = s.sel
	return nil
}
