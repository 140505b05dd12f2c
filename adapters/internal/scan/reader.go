package scan

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// Reader hands out the rows of a source in input order.
type Reader struct {
	// Rejected hears of each row skipped and each cell made NULL, and Warn of
	// anything else that the user should know. Next calls them, unless they are nil.
	Rejected func(*algebra.BadRow)
	Warn     func(string)

	ctx     context.Context
	cancel  context.CancelFunc
	plan    *Plan
	source  Source
	workers sync.WaitGroup

	claiming  sync.Mutex
	exhausted bool
	order     chan *Queue // the queue of each piece, in input order

	queue       *Queue
	block       *Block
	start, next algebra.Place // of the current block and the one after
	lines       []int32
	out         batch.Batch
	kept        *batch.Batch
	clocks      []clock
	warned      []string
	err         error
}

// NewReader starts decoding source on some goroutines.
func NewReader(ctx context.Context, plan *Plan, source Source, threads int) *Reader {
	r := &Reader{plan: plan, source: source, order: make(chan *Queue, 4*threads), kept: batch.New(plan.Types()[:plan.Shown])}
	r.ctx, r.cancel = context.WithCancel(ctx)
	r.clocks = make([]clock, plan.Shown)
	for range threads {
		worker := source.NewWorker()
		r.workers.Go(func() { r.work(worker) })
	}
	return r
}

// Next returns some rows, which are good until the next call, or io.EOF.
func (r *Reader) Next() (*batch.Batch, error) {
	for r.err == nil {
		b, err := r.nextBlock()
		if stop, ok := errors.AsType[*Stop](err); ok && stop.File == "" {
			stop.Place = r.next
		}
		if r.err = err; err != nil {
			break
		}
		r.start = cmp.Or(b.Start, r.next)
		r.next = r.placeOf(b.Span)
		r.out.Cols, r.out.N, r.lines = b.Batch.Cols[:r.plan.Shown], len(b.Lines), b.Lines
		r.settleTimes(b)
		r.alert(b.Alerts)
		if r.err = r.judge(b); r.out.N > 0 {
			r.out.Sel, r.out.Time = nil, nil
			return &r.out, nil
		}
	}
	return nil, r.err
}

// Place locates a row of the last batch.
func (r *Reader) Place(row int) algebra.Place { return r.placeOf(r.lines[row]) }

func (r *Reader) placeOf(line int32) algebra.Place {
	return algebra.Place{File: r.start.File, Line: r.start.Line + int64(line)}
}

// Close stops the workers and waits for them.
func (r *Reader) Close() error {
	r.cancel()
	r.workers.Wait()
	source := r.source
	if r.source = nil; source == nil {
		return nil
	}
	return source.Close()
}

func (r *Reader) alert(alerts []Remark) {
	for _, a := range alerts {
		if r.Warn != nil && len(r.warned) < MaxAlerts && !slices.Contains(r.warned, a.Cause) {
			r.warned = append(r.warned, a.Cause)
			r.Warn((&algebra.BadRow{Place: r.placeOf(a.Line), Cause: a.Cause}).Fault())
		}
	}
}

// MaxAlerts is the most warnings that one scan gives.
const MaxAlerts = 10

// flaw is a broken line, or a bad cell of a row.
type flaw struct {
	line   int32
	column int // in Source.Columns, or -1 for a broken line
	cell.Fault
}

func (r *Reader) flaws(b *Block) []flaw {
	var flaws []flaw
	for _, m := range b.Broken {
		flaws = append(flaws, flaw{m.Line, -1, cell.Fault{Value: m.Value, Cause: m.Cause, Hint: m.Hint}})
	}
	for i, notes := range b.Notes {
		for _, f := range notes.Faults {
			// A cell that only needs a wider type is no reason to skip its row.
			if i < r.plan.Shown || f.Wider == batch.Null {
				flaws = append(flaws, flaw{b.Lines[f.Row], r.plan.Columns[i], f})
			}
		}
	}
	slices.SortFunc(flaws, func(a, b flaw) int { return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.column, b.column)) })
	return flaws
}

// judge applies on_error to the block in r.out. The error that it returns
// follows whatever rows it leaves there.
func (r *Reader) judge(b *Block) error {
	source := r.plan.Source
	var skipped []int32
	for _, f := range r.flaws(b) {
		if len(skipped) > 0 && skipped[len(skipped)-1] == f.line {
			continue
		}
		bad := algebra.BadRow{Place: r.placeOf(f.line), Value: f.Value, Cause: f.Cause, Hint: f.Hint, WholeRow: f.column < 0}
		if f.column >= 0 {
			bad.Column = source.Columns[f.column].Name
		}
		switch {
		case f.Wider != batch.Null:
			// No rows go first: a query that has put out nothing can be planned again.
			r.out.N = 0
			return &algebra.Contradiction{BadRow: bad, Source: source, Index: f.column, Wider: f.Wider}
		case source.OnError() == algebra.FailOnError:
			r.keep(func(line int32) bool { return line < f.line })
			return &bad
		case source.OnError() == algebra.SkipOnError:
			skipped = append(skipped, f.line)
		}
		if r.Rejected != nil {
			r.Rejected(&bad)
		}
	}
	if len(skipped) > 0 {
		r.keep(func(line int32) bool {
			_, found := slices.BinarySearch(skipped, line)
			return !found
		})
	}
	return nil
}

func (r *Reader) keep(wanted func(line int32) bool) {
	rows := make([]int32, 0, len(r.lines))
	for row, line := range r.lines {
		if wanted(line) {
			r.lines[len(rows)] = line
			rows = append(rows, int32(row))
		}
	}
	r.kept.Reset()
	r.kept.AppendRows(&r.out, rows)
	r.out.Cols, r.out.N, r.lines = r.kept.Cols, len(rows), r.lines[:len(rows)]
}
