// Package transform runs a transformer: it puts the rows of its inputs in one order, and hands them to a guest.
package transform

import (
	"context"
	"errors"
	"fmt"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/transformer"
)

// A call takes no more rows once it has this many, or this many bytes, so that the guest's memory is left for its state.
const (
	callRows  = 1024
	callBytes = 256 << 10
)

type operator struct {
	context func() context.Context
	spec    *algebra.Transform
	out     flow.Out
	program transformer.Program
	guest   transformer.Guest // nil before the first row
	closed  bool
	inputs  []lane

	taken transformer.Rows
	given *batch.Batch
}

type lane struct {
	Queue state.Queue
	Mark  int64
}

// next returns the earliest time that the input's next row can have.
func (in *lane) next() int64 {
	if in.Queue.Len() == 0 {
		return in.Mark
	}
	return in.Queue.Rows.Time[in.Queue.Head]
}

// New returns the operator for a Transform node. The end of the context that ctx gives interrupts its guest.
func New(ctx func() context.Context, spec *algebra.Transform, out flow.Out) (flow.Operator, error) {
	o := &operator{context: ctx, spec: spec, out: out, given: batch.New(spec.Out.Schema().Types())}
	module, err := transformer.Find(spec.Module)
	if err == nil {
		o.program, err = transformer.Compile(ctx(), module)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot run the transformer %s: %w", spec.Name, err)
	}
	for _, in := range spec.In {
		o.inputs = append(o.inputs, lane{Queue: state.NewQueue(in.Schema().Types()), Mark: batch.NoTime})
	}
	return o, nil
}

func (*operator) TakesSelection() {}

func (o *operator) Push(input int, b *batch.Batch) error {
	q := &o.inputs[input].Queue
	q.Push(b)
	return o.Advance(input, q.Rows.Time[q.Rows.N-1])
}

func (o *operator) Advance(input int, t int64) error {
	o.inputs[input].Mark = max(o.inputs[input].Mark, t)
	for o.take() {
		if err := o.call(); err != nil {
			return o.blame(err)
		} else if err := o.out.Push(o.given); err != nil {
			return err
		}
	}
	return o.out.Advance(o.inputs[o.first()].next())
}

// first returns the input whose next row, which may be yet to come, goes before those of the others.
func (o *operator) first() (first int) {
	for i := range o.inputs {
		if o.inputs[i].next() < o.inputs[first].next() {
			first = i
		}
	}
	return first
}

// take picks the rows for a call, and reports whether there are any.
func (o *operator) take() bool {
	t := &o.taken
	t.Order, t.Times, t.Inputs = t.Order[:0], t.Times[:0], t.Inputs[:0]
	for _, in := range o.inputs {
		t.Inputs = append(t.Inputs, transformer.Run{Rows: in.Queue.Rows, From: in.Queue.Head, To: in.Queue.Head})
	}
	for bytes := 0; len(t.Order) < min(callRows, o.out.BatchRows) && bytes < callBytes; {
		i := o.first()
		q := &o.inputs[i].Queue
		if q.Len() == 0 {
			break
		}
		for _, v := range q.Rows.Cols {
			if bytes += 8; v.Type.Layout() == batch.BytesLayout {
				bytes += len(v.Bytes(q.Head))
			}
		}
		t.Order, t.Times = append(t.Order, int32(i)), append(t.Times, q.Rows.Time[q.Head])
		q.Head++
		t.Inputs[i].To++
	}
	return len(t.Order) > 0
}

func (o *operator) call() (err error) {
	if o.closed {
		return errors.New("its query has ended")
	} else if o.guest == nil {
		if o.guest, err = o.program.Start(o.context(), o.spec); err != nil {
			return err
		}
	}
	o.given.Reset()
	return o.guest.Transform(o.context(), &o.taken, o.given)
}

func (o *operator) blame(err error) error {
	if err == nil || errors.Is(err, o.context().Err()) {
		return err
	}
	return fmt.Errorf("the transformer %s failed: %w", o.spec.Name, err)
}

func (o *operator) State(c *state.Codec) {
	state.Keep(c, &o.inputs)
	c.KeepBinary(o.save, o.restore)
}

func (o *operator) save() ([]byte, error) {
	if o.guest == nil {
		return nil, nil
	}
	saved, err := o.guest.Save()
	return saved, o.blame(err)
}

func (o *operator) restore(saved []byte) (err error) {
	if o.guest != nil {
		o.guest.Close()
	}
	if o.guest = nil; len(saved) > 0 {
		o.guest, err = o.program.Restore(o.spec, saved)
	}
	return o.blame(err)
}

func (o *operator) Size() (size int) {
	for i := range o.inputs {
		size += o.inputs[i].Queue.Size()
	}
	if o.guest != nil {
		size += o.guest.Size()
	}
	return size
}

func (o *operator) Release() {
	if o.closed = true; o.guest != nil {
		o.guest.Close()
	}
}
