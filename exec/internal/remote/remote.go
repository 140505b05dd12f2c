// Package remote stands in for operators that another system runs. That system saves no state for us,
// so a durable operator keeps the rows that results are still due from, and gives them to a new job.
package remote

import (
	"context"
	"errors"
	"slices"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

type operator struct {
	context func() context.Context
	node    *algebra.Node
	spec    *algebra.Remote
	out     flow.Out
	keeps   bool
	begun   bool // the job has the rows that are kept
	remoteState
}

type remoteState struct {
	Marks []int64
	Kept  []state.Queue
	// Given is the time before which all results have been put out.
	Given int64
}

// New returns the operator for a Remote node. The end of the context that ctx gives interrupts a wait for the job.
func New(ctx func() context.Context, n *algebra.Node, spec *algebra.Remote, out flow.Out) flow.Operator {
	o := &operator{context: ctx, node: n, spec: spec, out: out, keeps: spec.Durable && spec.Job.Span() >= 0}
	for _, input := range n.Inputs {
		o.Marks, o.Kept = append(o.Marks, batch.NoTime), append(o.Kept, state.NewQueue(input.Schema.Types()))
	}
	o.Given = batch.NoTime
	return o
}

func (o *operator) begin() error {
	if o.begun {
		return nil
	}
	o.begun = true
	err := o.spec.Job.Start(o.context(), nil)
	for i, q := range o.Kept {
		for from := q.Head; err == nil && from < q.Rows.N; from += batch.DefaultRows {
			rows := batch.New(q.Rows.Types())
			rows.AppendRange(q.Rows, from, min(q.Rows.N, from+batch.DefaultRows))
			err = o.spec.Job.Send(o.context(), i, rows)
		}
	}
	return err
}

func (o *operator) Push(input int, b *batch.Batch) error {
	if err := o.begin(); err != nil {
		return err
	} else if err := o.spec.Job.Send(o.context(), input, b); err != nil {
		return err
	} else if o.keeps {
		o.Kept[input].Push(b)
	}
	if !o.node.Inputs[input].Ordered {
		return o.Advance(input, batch.NoTime)
	}
	return o.Advance(input, b.Time[b.N-1])
}

func (o *operator) Advance(input int, t int64) error {
	if err := o.begin(); err != nil {
		return err
	}
	o.Marks[input] = max(o.Marks[input], t)
	reached, err := o.spec.Job.Advance(o.context(), slices.Min(o.Marks), o.spec.Prompt, o.emit)
	if err != nil {
		return err
	}
	o.Given = max(o.Given, reached)
	for i := 0; o.keeps && i < len(o.Kept); i++ {
		for q, oldest := &o.Kept[i], algebra.AddTime(o.Given, -o.spec.Job.Span()); q.Len() > 0 && q.Rows.Time[q.Head] < oldest; {
			q.Head++
		}
	}
	return o.out.Advance(reached)
}

// emit leaves out what a new job makes of the kept rows for times that an earlier one has dealt with.
func (o *operator) emit(b *batch.Batch) error {
	from := 0
	if o.keeps {
		from, _ = slices.BinarySearch(b.Time, o.Given)
	}
	if from == 0 && b.N <= o.out.BatchRows {
		return o.out.Push(b)
	}
	for part := batch.New(b.Types()); from < b.N; from += o.out.BatchRows {
		part.Reset()
		part.AppendRange(b, from, min(b.N, from+o.out.BatchRows))
		if err := o.out.Push(part); err != nil {
			return err
		}
	}
	return nil
}

func (o *operator) State(c *state.Codec) {
	c.KeepBinary(func() ([]byte, error) {
		if !o.spec.Durable {
			return nil, errors.New("the state of operators on the node " + o.spec.Node + " cannot be saved")
		}
		return nil, nil
	}, func([]byte) error {
		o.spec.Job.Close() // it may have been given finite inputs, which are among the kept rows too
		return nil
	})
	state.Keep(c, &o.remoteState)
}

func (o *operator) Size() (size int) {
	for i := range o.Kept {
		size += o.Kept[i].Size()
	}
	return size
}

func (o *operator) Release() { o.spec.Job.Close() }
