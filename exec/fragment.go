package exec

import (
	"context"
	"errors"
	"time"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/order"
	"github.com/moteql/moteql/exec/internal/scan"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/panics"
)

// A fragment is a tree of stages that one goroutine runs. Its leaves read
// sources or pipes, and its root feeds a pipe or is the result.
type fragment struct {
	run     *run
	ctx     context.Context
	cancel  context.CancelFunc
	root    *stage
	stages  []*stage // of its own operators
	cursors []*cursor
	out     *pipe

	scans, readsStdin bool
	// ended says that some stage has ended its output since the last step.
	ended bool

	working *stage
	since   time.Time

	// The rest is under run.mu.
	started bool
	awaits  *pipe // which has nothing more for it yet
	paused  bool  // until its readers catch up
	credit  int   // entries that it may put out without waiting for them
	wake    chan struct{}
}

// drive steps until the output ends.
func (f *fragment) drive() (err error) {
	for err == nil && f.root.mark != batch.EndOfTime {
		if err = f.step(); err == nil && f.run.env.RestoreAtEachStep {
			err = f.restore()
		}
		if f.ended {
			f.closeIdleCursors()
		}
		if err == nil && f.out != nil {
			err = f.out.flush()
		}
	}
	return err
}

// step follows the demand for rows from the root back to a leaf, and pumps it.
func (f *fragment) step() error {
	if err := f.ctx.Err(); err != nil {
		return err
	}
	s := f.root
	for input := s.wanted(); input != nil; input = s.wanted() {
		s = input
	}
	defer f.switchTo(f.switchTo(s))
	return s.op.(flow.Pump).Pump()
}

// closeIdleCursors lets go of the pipes that lead only to a stage which has ended, as a LIMIT may early.
func (f *fragment) closeIdleCursors() {
	f.ended = false
	for _, c := range f.cursors {
		for s := c.stage; s != nil && !c.closed; s = s.next {
			if s.mark == batch.EndOfTime {
				c.close()
				break
			}
		}
	}
}

// produce is the goroutine of a fragment that feeds a pipe.
func (f *fragment) produce() {
	err := errors.New("a registered function ended its goroutine")
	defer func() {
		f.releaseMemory()
		f.out.end(errors.Join(err, panics.Caught(f.closeSources)))
		for _, c := range f.cursors {
			c.close()
		}
		f.run.retire(f)
	}()
	err = panics.Caught(f.drive)
}

// switchTo charges the time so far to the stage that was working, and returns that one.
func (f *fragment) switchTo(s *stage) *stage {
	was := f.working
	if f.working = s; f.run.env.Measure != nil {
		now := time.Now()
		if was != nil {
			was.stats.Time += now.Sub(f.since)
		}
		f.since = now
	}
	return was
}

func (f *fragment) restore() error {
	for _, s := range f.stages {
		if _, reads := s.op.(*scan.Scan); reads {
			continue
		}
		op, err := s.newOperator()
		if err != nil {
			return err
		}
		if err := state.Copy(op.State, s.op.State); err != nil {
			return err
		}
		release(s.op)
		s.op = op
	}
	return nil
}

// closeSources also drops the operators, and so their memory.
func (f *fragment) closeSources() (err error) {
	for _, s := range f.stages {
		switch op := s.op.(type) {
		case *scan.Scan:
			err = errors.Join(err, op.Close())
		case *order.Sort:
			s.stats.Spilled = op.Spilled > 0
		}
		release(s.op)
		s.op = nil
	}
	return err
}

// measure counts what a shared pipe held toward the node that feeds it.
func (f *fragment) measure() {
	for _, s := range f.stages {
		if s == f.root && f.out != nil && f.out.shared {
			s.stats.PeakBytes, s.stats.Spilled = s.stats.PeakBytes+f.out.peakBytes, s.stats.Spilled || f.out.spilled
		}
		f.run.env.Measure(s.node, s.stats)
	}
}
