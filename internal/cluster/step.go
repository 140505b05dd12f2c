package cluster

import (
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/dataflow"
	"github.com/moteql/moteql/internal/engine"
)

// A step is one of a task's, and the sink of its own operators. All of it is under the task's lock.
type step struct {
	*task
	index int
	plan  *algebra.Node
	// A live source has a tap, and a step that is no source has operators.
	operators dataflow.Step
	tap       *engine.Tap
	gates     []gate
	// restoring says that what new operators give of their constants has been given before.
	restoring bool

	// readers are on this node. If any other node reads it, it has unsent, which are the last of its rows.
	readers      []edge
	unsent       *batch.Batch
	rows         int64
	mark, told   int64
	unsentBorn   int64
	bytes        int64
	busy         time.Duration
	delay, state int64
}

type edge struct {
	to    *step
	input int
}

// A frame is sent at whichever of these comes first, or when its task has nothing more to do.
const (
	frameRows  = 1 << 16
	frameBytes = 400 << 10
)

// Push and Advance make a step an dataflow.Sink.
func (s *step) Push(b *batch.Batch) error {
	if s.restoring {
		return nil
	}
	first := s.rows
	if s.rows += int64(b.N); s.born != 0 {
		s.delay = time.Now().UnixNano() - s.born
	}
	for _, e := range s.readers {
		if err := e.to.take(e.input, first, b, batch.NoTime); err != nil {
			return err
		}
	}
	if s.unsent == nil {
		return nil
	} else if s.unsent.N == 0 {
		s.unsentBorn = s.born
	}
	if s.unsent.Append(b); s.unsent.N >= frameRows || usedBytes(s.unsent) >= frameBytes {
		return s.send()
	}
	return nil
}

func usedBytes(b *batch.Batch) int {
	size := 8 * len(b.Time)
	for _, v := range b.Cols {
		size += 8*(len(v.Ints)+len(v.Floats)) + 4*len(v.Offsets) + len(v.Data)
	}
	return size
}

func (s *step) Advance(mark int64) error {
	if mark <= s.mark {
		return nil
	}
	s.mark = mark
	return s.tell()
}

// tell gives the readers on this node the watermark.
func (s *step) tell() error {
	for _, e := range s.readers {
		if err := e.to.take(e.input, s.rows, nil, s.mark); err != nil {
			return err
		}
	}
	return nil
}

// take gives an input some rows, which may be nil and may have come before, and then a watermark.
func (s *step) take(input int, first int64, rows *batch.Batch, mark int64) error {
	rows, err := s.gates[input].pass(first, rows)
	if err != nil || s.mark == batch.EndOfTime {
		return err
	}
	defer s.workOn(s.workOn(s))
	if rows != nil && rows.N > batch.DefaultRows {
		part := batch.New(rows.Types())
		for from := 0; from < rows.N && err == nil; from += batch.DefaultRows {
			part.Reset()
			part.AppendRange(rows, from, min(rows.N, from+batch.DefaultRows))
			err = s.operators.Push(input, part, batch.NoTime)
		}
		rows = nil
	}
	if err != nil {
		return err
	}
	return s.operators.Push(input, rows, mark)
}

// send waits for as long as NATS cannot be reached. The task's inputs then wait too, in JetStream or in this node's log.
func (s *step) send() error {
	defer s.workOn(s.workOn(nil))
	n := int64(s.unsent.N)
	size, err := s.bus.publish(s.ctx, subjectOf(s.key, s.index), frame{head{First: s.rows - n, Rows: n, Mark: s.mark, Born: s.unsentBorn}, s.unsent})
	if err == nil {
		s.told, s.bytes = s.mark, s.bytes+int64(size)
		s.unsent.Reset()
	}
	return err
}

// save returns the state of its operators.
func (s *step) save() ([]byte, error) {
	if s.mark == batch.EndOfTime {
		return []byte{}, nil
	} else if s.tap != nil {
		return s.tap.Save()
	}
	return s.operators.Save()
}
