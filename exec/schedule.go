package exec

import (
	"slices"
	"time"
)

// A producer keeps within lead entries of its slowest reader, so that readers
// which stay level cost no memory. That alone would deadlock where one reader is
// read to its end before another. So whenever the top fragment waits, the chain of
// waits leads to one producer, and that one runs on if its slow readers cannot.
// No other producer does, so a backlog grows only when the result depends on it.

// patience is how long the result waits for a reader that could run but reads nothing.
const patience = 100 * time.Millisecond

// begin starts the producers that only read pipes, and the first of those that read sources.
func (r *run) begin() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, f := range r.producers {
		if !f.scans {
			f.start()
		}
	}
	r.startAhead()
}

// startAhead leaves out standard input, which cannot be put back if it turns out not to be needed.
func (r *run) startAhead() {
	for _, f := range r.producers {
		if r.scanning < r.env.Threads && !f.readsStdin {
			f.start()
		}
	}
}

func (r *run) retire(f *fragment) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if f.scans {
		r.scanning--
	}
	r.startAhead()
}

func (f *fragment) pauseIfAhead() error {
	f.run.mu.Lock()
	defer f.run.mu.Unlock()
	if f.credit = max(0, f.credit-1); f.credit > 0 || len(f.out.log) < lead {
		return nil
	}
	f.paused = true
	return f.sleep()
}

// start, like all below it, is called under run.mu.
func (f *fragment) start() {
	if f.started {
		return
	}
	if f.started = true; f.scans {
		f.run.scanning++
	}
	f.run.running.Go(f.produce)
}

func (f *fragment) blocked() bool { return !f.started || f.paused || f.awaits != nil }

func (f *fragment) resume() {
	f.paused, f.awaits = false, nil
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

func (p *pipe) wakeReaders() {
	for _, c := range p.cursors {
		if c.stage.awaits == p {
			c.stage.resume()
		}
	}
}

// sleep lets go of run.mu until the fragment, which has noted what it waits for, is resumed or cancelled.
func (f *fragment) sleep() error {
	r := f.run
	for r.unblock(); f.blocked(); {
		var impatient <-chan time.Time
		if f == r.top {
			impatient = f.alarm()
		}
		r.mu.Unlock()
		select {
		case <-f.wake:
			r.mu.Lock()
		case <-impatient:
			r.mu.Lock()
			r.passStuckReaders()
		case <-f.ctx.Done():
			r.mu.Lock()
			f.paused, f.awaits = false, nil
			return f.ctx.Err()
		}
	}
	return nil
}

func (f *fragment) alarm() <-chan time.Time {
	if f.run.timer == nil {
		f.run.timer = time.NewTimer(patience)
	}
	f.run.timer.Reset(patience)
	return f.run.timer.C
}

// needed returns the fragment that the result is waiting for.
func (r *run) needed() *fragment {
	f := r.top
	for f.awaits != nil {
		f = f.awaits.producer
	}
	return f
}

// unblock is called whenever a fragment or a cursor stops.
func (r *run) unblock() {
	f := r.needed()
	f.start()
	if !f.paused {
		return
	}
	p := f.out
	catchingUp := func(c *cursor) bool { return p.first+len(p.log)-c.at > lead/2 && !c.stage.blocked() }
	if !slices.ContainsFunc(p.cursors, catchingUp) {
		f.credit = lead
		f.resume()
	}
}

// passStuckReaders keeps a reader that waits for a source, or is at other work, from holding up the result for good.
func (r *run) passStuckReaders() {
	f := r.needed()
	if !f.paused {
		return
	}
	if f.out.stuckAt == f.out.first {
		f.credit = lead
		f.resume()
	}
	f.out.stuckAt = f.out.first
}
