package flink

import (
	"context"
	"errors"
	"fmt"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/network"
)

// A pace says how a job's watermarks tell which of its results are complete.
type pace struct {
	// byTime says that results are ordered by time first. Otherwise they have the order of their one input.
	byTime bool
	// With a step, Flink's watermarks are event time, sent at offset plus its multiples. Without, they only count.
	step, offset int64
	// periodic says that there are no results between those instants.
	periodic bool
	span     int64
	// delay is the milliseconds by which Flink's interval join holds a watermark back.
	delay int64
}

// A barrier is a watermark on its way through the job. When it is back, so are all results before limit, a time or a row's number.
type barrier struct {
	sent, limit int64
	mark        int64 // the engine's, after those results
}

// lead is how many barriers may be on their way, which bounds the results that wait here.
const lead = 64

// A job is an algebra.RemoteJob.
type job struct {
	name, script string
	node         network.Node
	query        *query
	progress
}

// progress is that of one run.
type progress struct {
	bridge  *bridge
	rows    int64 // sent
	last    barrier
	pending []barrier
	reached int64
	sorter  *sorter
	frames  []byte
}

func (j *job) blame(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("the node %s (Flink at %s): %w", j.node.Name, j.node.URL, err)
}

func (j *job) Start(ctx context.Context, failed func(error)) error {
	if j.bridge == nil {
		b, err := launch(ctx, j)
		if err != nil {
			return j.blame(ctx, err)
		}
		j.progress = progress{bridge: b, last: barrier{limit: batch.NoTime}, reached: batch.NoTime, sorter: newSorter(j.query)}
	}
	life := j.bridge.life
	context.AfterFunc(life, func() {
		if cause := context.Cause(life); failed != nil && !errors.Is(cause, errClosed) {
			failed(j.blame(context.Background(), cause))
		}
	})
	return nil
}

func (j *job) Span() int64 {
	if !j.query.pace.byTime {
		return -1
	}
	return j.query.pace.span
}

func (j *job) Send(ctx context.Context, input int, rows *batch.Batch) error {
	if j.bridge == nil {
		return j.blame(ctx, errClosed)
	}
	j.frames = appendRows(j.frames[:0], input, j.rows, rows)
	j.rows += int64(rows.N)
	return j.blame(ctx, j.bridge.write(ctx, j.frames))
}

// barrierAt returns what the job is to be asked for at a watermark.
func (j *job) barrierAt(mark int64) barrier {
	p, next := j.query.pace, barrier{sent: j.last.sent + 1, limit: mark, mark: mark}
	switch {
	case !p.byTime:
		next.limit = j.rows
	case p.step > 0 && mark < batch.NoTime+2*p.step:
		next.limit, next.mark = batch.NoTime, batch.NoTime
	case p.step > 0:
		next.limit = algebra.FloorDiv(mark-p.offset, p.step)*p.step + p.offset
		if next.sent = next.limit/millisecond + ahead - 1; !p.periodic {
			next.mark = next.limit
		}
	}
	return next
}

func (j *job) Advance(ctx context.Context, mark int64, wait bool, emit func(*batch.Batch) error) (_ int64, err error) {
	b := j.bridge
	if b == nil {
		return 0, j.blame(ctx, errClosed)
	}
	if mark == batch.EndOfTime && j.last.mark != mark {
		j.last = barrier{mark, mark, mark}
		j.pending, err = append(j.pending, j.last), b.write(ctx, []byte{endFrame})
	} else if next := j.barrierAt(mark); next.limit > j.last.limit {
		j.last, j.pending, err = next, append(j.pending, next), b.write(ctx, appendMark(j.frames[:0], next.sent))
	} else if len(j.pending) > 0 {
		j.pending[len(j.pending)-1].mark = next.mark
	} else {
		j.reached = max(j.reached, next.mark)
	}
	for must := true; err == nil && must; {
		must = len(j.pending) > lead || len(j.pending) > 0 && (wait || mark == batch.EndOfTime)
		var arrivals []arrival
		if arrivals, err = b.take(ctx, must); err != nil || len(arrivals) == 0 {
			break
		}
		var settled *batch.Batch
		if settled, err = j.settle(arrivals); err == nil && settled.N > 0 {
			// Its reader may end the query, and with that the job.
			if err := emit(settled); err != nil || j.bridge != b {
				return j.reached, err
			}
		}
	}
	return j.reached, j.blame(ctx, err)
}

// settle returns the results that some arrivals complete.
func (j *job) settle(arrivals []arrival) (*batch.Batch, error) {
	limit := batch.NoTime
	for _, a := range arrivals {
		if err := j.sorter.add(a.rows); err != nil {
			return nil, err
		}
		back := a.mark + j.query.pace.delay
		switch {
		case a.end && j.last.mark != batch.EndOfTime:
			return nil, errors.New("the job ended before its input did")
		case a.end:
			back, j.bridge.finished = batch.EndOfTime, true
		case a.mark > batch.EndOfTime/2:
			continue // Flink's own, at the end of input. Only the end itself says that the job was not stopped.
		}
		for ; len(j.pending) > 0 && j.pending[0].sent <= back; j.pending = j.pending[1:] {
			limit, j.reached = j.pending[0].limit, max(j.reached, j.pending[0].mark)
		}
	}
	return j.sorter.before(limit), nil
}

func (j *job) Close() {
	if j.bridge != nil {
		j.bridge.close()
	}
	j.bridge, j.sorter, j.frames = nil, nil, nil
}
