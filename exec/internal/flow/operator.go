// Package flow says how operators pass batches on, and has the parts that
// several of them share.
package flow

import (
	"github.com/moteql/moteql/exec/internal/eval"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/dataflow"
)

// Operator is a running operator. Its methods are called from one goroutine at a time.
//
// A batch belongs to its sender. It is good only during Push and must not be
// changed: the receiver copies what it keeps. It has no selection, unless the
// receiver is Selective.
//
// Advance(t) is a watermark: nothing later on that input has an event time below
// t. Watermarks rise. batch.EndOfTime ends the input, and is the only one that
// tables and unordered streams get: others that are sent for them are dropped. Silence means nothing yet, not the end. An
// operator ends its output in the same way, and may do so before its input ends.
//
// Operators hold only memory, so there is nothing to close, unless they are Releasers.
type Operator interface {
	Push(input int, b *batch.Batch) error
	Advance(input int, t int64) error
	// State lists all that the operator carries from one call to the next.
	State(c *state.Codec)
	// Size returns the bytes of that state.
	Size() int
}

// Selective operators take batches with a selection.
type Selective interface{ TakesSelection() }

// Sleeper is an operator that only passes on the watermarks below the one that it names, so that it can be spared them.
type Sleeper interface{ Wakes() int64 }

// Releaser is an operator whose memory is freed sooner if it is told that no more is wanted of it.
type Releaser interface{ Release() }

// Chooser is an operator that says which input to feed. Others get the one that is furthest behind.
type Chooser interface{ Wants() int }

// Pump is an operator that has output of its own to give once its inputs, if any, have ended.
type Pump interface {
	// Pump sends on about one batch, or ends the output.
	Pump() error
}

// Out is where an operator's output goes.
type Out struct {
	dataflow.Sink
	BatchRows int // how many rows to gather before sending them
}

// Stateless gives an operator the methods of one that carries nothing over.
type Stateless struct{}

// State lists nothing.
func (Stateless) State(*state.Codec) {}

// Size is zero.
func (Stateless) Size() int { return 0 }

// Exprs is a list of compiled expressions.
type Exprs struct {
	programs []*eval.Program
	values   []*batch.Vector
	err      error
}

// Compile prepares expressions. A fault in doing so is reported by Eval.
func Compile(exprs ...*algebra.Expr) *Exprs {
	e := &Exprs{programs: make([]*eval.Program, len(exprs)), values: make([]*batch.Vector, len(exprs))}
	for i := 0; i < len(exprs) && e.err == nil; i++ {
		e.programs[i], e.err = eval.Compile(exprs[i])
	}
	return e
}

// Eval returns each expression's values, which are good until the next call or until b changes.
func (e *Exprs) Eval(b *batch.Batch) ([]*batch.Vector, error) {
	err := e.err
	for i := 0; i < len(e.programs) && err == nil; i++ {
		e.values[i], err = e.programs[i].Eval(b)
	}
	return e.values, err
}

// Select returns the rows for which the first expression is true.
func (e *Exprs) Select(b *batch.Batch) ([]int32, error) {
	if e.err != nil {
		return nil, e.err
	}
	return e.programs[0].Select(b)
}

// Keyer numbers the keys of rows.
type Keyer struct {
	state.Keys
	exprs *Exprs
	ids   []int32
}

// NewKeyer returns a keyer that knows no keys yet.
func NewKeyer(keys []*algebra.Expr) *Keyer {
	return &Keyer{Keys: state.NewKeys(algebra.ExprTypes(keys)), exprs: Compile(keys...)}
}

// Number returns the number of each row's key, good until the next call.
func (k *Keyer) Number(b *batch.Batch) ([]int32, error) {
	values, err := k.exprs.Eval(b)
	if err != nil {
		return nil, err
	}
	k.ids = k.Intern(k.ids, values, b.Len())
	return k.ids, nil
}

// Repeat appends n copies of x to s.
func Repeat[T any](s []T, x T, n int) []T {
	for range n {
		s = append(s, x)
	}
	return s
}

// Count appends the numbers in [from, to) to s.
func Count(s []int32, from, to int) []int32 {
	for i := from; i < to; i++ {
		s = append(s, int32(i))
	}
	return s
}
