package exec

import (
	"slices"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/internal/batch"
)

const (
	// lead is how many entries a producer runs ahead of its readers.
	lead = 8
	// maxBacklogBytes bounds the memory of a pipe. Rows that are written once and read once are nearly as well off on disk.
	maxBacklogBytes = 64 << 20
)

// A pipe is the log of a fragment's output, and the operator after its root. What
// is in the log does not depend on timing, so neither does what a reader is given.
type pipe struct {
	flow.Stateless
	producer *fragment
	types    []batch.Type
	shared   bool

	pending entry // held back until the step ends, so that a watermark can join it
	next    *batch.Batch
	spilled bool

	// The rest is under run.mu.
	cursors          []*cursor // that are open
	log              []entry
	first            int   // the number of log[0]
	stuckAt          int   // first, when the result last grew tired of waiting
	err              error // what follows the log
	spare            []*batch.Batch
	bytes, peakBytes int
}

// An entry is rows, if any, and then a watermark, if that is not batch.NoTime.
type entry struct {
	rows   *batch.Batch
	bytes  int
	onDisk bool
	page   int
	mark   int64
}

func (*pipe) TakesSelection() {}

func (p *pipe) Push(_ int, b *batch.Batch) error {
	if err := p.flush(); err != nil {
		return err
	}
	rows := p.next
	if p.next = nil; rows == nil {
		rows = batch.New(p.types)
	}
	rows.Reset()
	rows.Append(b)
	p.pending.rows, p.pending.bytes = rows, rows.Size()
	return nil
}

func (p *pipe) Advance(_ int, t int64) error {
	p.pending.mark = t
	return nil
}

// flush logs the pending entry, and waits if that puts the producer too far ahead.
func (p *pipe) flush() error {
	f := p.producer
	logged, err := p.publish()
	if err != nil || !logged || f.root.mark == batch.EndOfTime {
		return err
	}
	return f.pauseIfAhead()
}

func (p *pipe) publish() (logged bool, err error) {
	e, r := p.pending, p.producer.run
	if p.pending = (entry{mark: batch.NoTime}); e == p.pending {
		return false, nil
	}
	if p.shared && e.rows != nil && p.full(e.bytes) {
		if e.page, err = r.env.Spiller.Write(e.rows); err != nil {
			return false, err
		}
		p.next, p.spilled = e.rows, true
		e.rows, e.bytes, e.onDisk = nil, 0, true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	p.log, p.bytes = append(p.log, e), p.bytes+e.bytes
	p.peakBytes = max(p.peakBytes, p.bytes)
	if last := len(p.spare) - 1; p.next == nil && last >= 0 {
		p.next, p.spare = p.spare[last], p.spare[:last]
	}
	p.wakeReaders()
	return true, nil
}

func (p *pipe) full(more int) bool {
	r := p.producer.run
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(p.log) > lead && p.bytes+more > min(maxBacklogBytes, r.allowance())
}

// end gives the readers the error, if any, that stopped the producer, after all that it put out before.
func (p *pipe) end(err error) {
	if _, fault := p.publish(); fault != nil {
		err = fault
	}
	r := p.producer.run
	r.mu.Lock()
	defer r.mu.Unlock()
	p.err = err
	p.wakeReaders()
}

// trim drops the entries that all readers are past.
func (p *pipe) trim() {
	for len(p.log) > 0 && !slices.ContainsFunc(p.cursors, func(c *cursor) bool { return c.at == p.first }) {
		if e := p.log[0]; e.rows != nil && len(p.spare) < 2*lead {
			p.spare = append(p.spare, e.rows)
		}
		p.bytes -= p.log[0].bytes
		p.log[0] = entry{}
		p.log, p.first = p.log[1:], p.first+1
	}
	// Waking it for each entry would cost more than a cheap producer's work.
	if p.producer.paused && len(p.log) <= lead/2 {
		p.producer.resume()
	}
}

// A cursor is one reader's place in a pipe, and the operator of its leaf stage.
type cursor struct {
	flow.Stateless
	pipe   *pipe
	stage  *stage
	at     int // the entry that it is at work on, or waits for; under run.mu
	closed bool
	loaded *batch.Batch
}

func (*cursor) Push(int, *batch.Batch) error { return nil }

func (*cursor) Advance(int, int64) error { return nil }

// Pump sends on the next entry.
func (c *cursor) Pump() error {
	e, err := c.await()
	if err != nil {
		return err
	}
	r := c.stage.run
	if e.onDisk {
		if c.loaded == nil {
			c.loaded = batch.New(c.pipe.types)
		}
		e.rows, err = c.loaded, r.env.Spiller.Read(e.page, c.loaded)
	}
	if err == nil && e.rows != nil {
		err = c.stage.Push(e.rows)
	}
	if err == nil {
		err = c.stage.Advance(e.mark)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	c.at++
	c.pipe.trim()
	return err
}

func (c *cursor) await() (entry, error) {
	f, p := c.stage.fragment, c.pipe
	f.run.mu.Lock()
	defer f.run.mu.Unlock()
	for c.at == p.first+len(p.log) {
		if p.err != nil {
			return entry{}, p.err
		}
		f.awaits = p
		if err := f.sleep(); err != nil {
			return entry{}, err
		}
	}
	return p.log[c.at-p.first], nil
}

// close stops the producer if no other reader is left.
func (c *cursor) close() {
	if c.closed {
		return
	}
	p, r := c.pipe, c.stage.run
	r.mu.Lock()
	defer r.mu.Unlock()
	c.closed, p.cursors = true, slices.DeleteFunc(p.cursors, func(other *cursor) bool { return other == c })
	if len(p.cursors) == 0 {
		p.producer.cancel()
		p.producer.start() // if only to close its own cursors
	}
	p.trim()
	r.unblock()
}
