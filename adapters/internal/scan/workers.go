package scan

import (
	"context"

	"github.com/moteql/moteql/internal/panics"
)

// Source is an input that comes in pieces which can be decoded apart.
type Source interface {
	// NewWorker returns the state of one decoding goroutine.
	NewWorker() Worker
	// Close is called once no worker is running.
	Close() error
}

// Worker decodes pieces of a source.
type Worker interface {
	// Claim takes the next piece, or returns io.EOF. No two workers claim at once.
	Claim(ctx context.Context) error
	// Decode follows each successful Claim, and sends the piece's rows to out.
	Decode(out *Queue) error
}

// A worker runs ahead of the reader by at most this much.
const (
	queueBlocks = 64
	queueBytes  = 4 << 20
)

// Queue carries one worker's blocks to the reader, and back for reuse.
type Queue struct {
	ctx          context.Context
	plan         *Plan
	full, spent  chan *Block
	idle         []*Block
	blocks, size int // sent and not yet back
}

// Block returns an empty block, as soon as the reader has caught up enough.
func (q *Queue) Block() (*Block, error) {
	for len(q.spent) > 0 || q.blocks >= queueBlocks || q.blocks > 1 && q.size >= queueBytes {
		select {
		case b := <-q.spent:
			q.blocks, q.size, q.idle = q.blocks-1, q.size-b.size, append(q.idle, b)
		case <-q.ctx.Done():
			return nil, q.ctx.Err()
		}
	}
	n := len(q.idle)
	if n == 0 {
		return q.plan.NewBlock(), q.ctx.Err()
	}
	b := q.idle[n-1]
	q.idle = q.idle[:n-1]
	b.Clear()
	return b, q.ctx.Err()
}

// Send passes on a block that came from Block.
func (q *Queue) Send(b *Block) {
	const remarkSize = 200
	b.size = b.Batch.Size() + 4*cap(b.Lines) + remarkSize*cap(b.Broken)
	for _, n := range b.Notes {
		b.size += remarkSize * cap(n.Faults)
	}
	q.blocks, q.size = q.blocks+1, q.size+b.size
	q.put(b)
}

func (q *Queue) put(b *Block) {
	select {
	case q.full <- b:
	case <-q.ctx.Done():
	}
}

// work decodes pieces until none is left.
func (r *Reader) work(w Worker) {
	q := &Queue{ctx: r.ctx, plan: r.plan, full: make(chan *Block, 2*queueBlocks), spent: make(chan *Block, queueBlocks)}
	for {
		claimed, err := r.claim(w, q)
		if !claimed {
			return
		}
		if err == nil {
			err = panics.Caught(func() error { return w.Decode(q) })
		}
		q.put(&Block{last: true, err: err})
	}
}

// claim takes a place in the order for the next piece, or for the error that comes instead.
func (r *Reader) claim(w Worker, q *Queue) (bool, error) {
	r.claiming.Lock()
	defer r.claiming.Unlock()
	if r.exhausted {
		return false, nil
	}
	select {
	case r.order <- q:
	case <-r.ctx.Done():
		return false, nil
	}
	err := r.ctx.Err()
	if err == nil {
		err = panics.Caught(func() error { return w.Claim(r.ctx) })
	}
	r.exhausted = err != nil
	return true, err
}

// nextBlock returns the next block in input order, or io.EOF.
func (r *Reader) nextBlock() (*Block, error) {
	if r.block != nil {
		r.queue.spent <- r.block
		r.block = nil
	}
	for r.ctx.Err() == nil {
		var order chan *Queue
		var full chan *Block
		if r.queue == nil {
			order = r.order
		} else {
			full = r.queue.full
		}
		select {
		case r.queue = <-order:
		case b := <-full:
			if !b.last {
				r.block = b
				return b, nil
			}
			if r.queue = nil; b.err != nil && r.ctx.Err() == nil {
				return nil, b.err
			}
		case <-r.ctx.Done():
		}
	}
	return nil, r.ctx.Err()
}
