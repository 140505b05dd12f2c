package scan

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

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

	queue  *Queue
	block  *Block
	next   algebra.Place // of the block after the current one
	judge  *Judge
	warned []string
	err    error
}

// NewReader starts decoding source on some goroutines.
func NewReader(ctx context.Context, plan *Plan, source Source, threads int) *Reader {
	r := &Reader{plan: plan, source: source, order: make(chan *Queue, 4*threads), judge: NewJudge(plan)}
	r.ctx, r.cancel = context.WithCancel(ctx)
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
		start := cmp.Or(b.Start, r.next)
		r.next = below(start, b.Span)
		r.alert(start, b.Alerts)
		var rows *batch.Batch
		if rows, r.err = r.judge.Settle(b, start, r.Rejected); rows.N > 0 {
			return rows, nil
		}
	}
	return nil, r.err
}

// Place locates a row of the last batch.
func (r *Reader) Place(row int) algebra.Place { return r.judge.Place(row) }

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

func (r *Reader) alert(start algebra.Place, alerts []Remark) {
	for _, a := range alerts {
		if r.Warn != nil && len(r.warned) < MaxAlerts && !slices.Contains(r.warned, a.Cause) {
			r.warned = append(r.warned, a.Cause)
			r.Warn((&algebra.BadRow{Place: below(start, a.Line), Cause: a.Cause}).Fault())
		}
	}
}

// UnreadKey is the format of the warning about a key that is first met after the sample.
const UnreadKey = "the key %.80q is not read, because the columns were inferred from earlier rows; declare the columns to read it"

// MaxAlerts is the most warnings that one scan gives.
const MaxAlerts = 10
