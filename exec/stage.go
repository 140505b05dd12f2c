package exec

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/dataflow"
)

// stage is a node's operator, and the sink that carries its output to the next
// one. It keeps the terms of flow.Operator, so that operators need not: it drops
// empty batches and stale watermarks, and applies selections.
type stage struct {
	*fragment
	node   *algebra.Node
	op     flow.Operator
	joint  func(flow.Out) flow.Operator // makes op, unless it is nil
	inputs []*stage
	next   *stage
	input  int   // which of next's inputs this is
	mark   int64 // the last watermark put out
	bytes  atomic.Int64
	stats  dataflow.Stats

	compactor flow.Compactor
}

func (s *stage) newOperator() (flow.Operator, error) {
	env := s.run.env
	if s.joint != nil {
		return s.joint(flow.Out{Sink: s, BatchRows: env.BatchRows}), nil
	}
	return newOperator(func() context.Context { return s.ctx }, s.node, &env, s.run.allowance, s)
}

// wanted returns the input to read next, or nil if all have ended.
func (s *stage) wanted() *stage {
	var behind *stage
	for _, input := range s.inputs {
		if input.mark != batch.EndOfTime && (behind == nil || input.mark < behind.mark) {
			behind = input
		}
	}
	if chooser, ok := s.op.(flow.Chooser); ok && behind != nil {
		return s.inputs[chooser.Wants()]
	}
	return behind
}

func (s *stage) Push(b *batch.Batch) error {
	if err := s.check(); err != nil {
		return err
	}
	if s.mark == batch.EndOfTime || s.next.mark == batch.EndOfTime || b.Len() == 0 && (b.Changes == nil || len(b.Changes.Firings) == 0) {
		return nil
	}
	if s.stats.Rows += int64(b.Len()); s.run.env.Measure != nil && len(s.inputs) == 0 && len(b.Time) > 0 {
		s.noteTimes(b)
	}
	defer s.switchTo(s.switchTo(s.next))
	if _, selective := s.next.op.(flow.Selective); b.Sel != nil && !selective {
		b = s.compactor.Compact(b)
	}
	if err := s.next.op.Push(s.input, b); err != nil {
		return err
	}
	return s.next.check()
}

func (s *stage) noteTimes(b *batch.Batch) {
	if b.Sel == nil {
		s.stats.Times.Take(slices.Min(b.Time), slices.Max(b.Time))
	}
	for _, row := range b.Sel {
		s.stats.Times.Take(b.Time[row], b.Time[row])
	}
}

func (s *stage) Advance(t int64) error {
	if t <= s.mark || t != batch.EndOfTime && !s.node.Ordered {
		return s.ctx.Err()
	}
	s.ended = s.ended || t == batch.EndOfTime
	if s.mark = t; s.next.mark == batch.EndOfTime {
		return nil
	}
	defer s.switchTo(s.switchTo(s.next))
	return s.next.op.Advance(s.input, t)
}
