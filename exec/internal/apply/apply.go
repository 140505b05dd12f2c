// Package apply runs kernels: the operators that keep a state for each key and
// work on one value of each row, such as the filters and those registered from Go.
package apply

import (
	"fmt"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// input is the part of a batch that a kernel works on.
type input struct {
	values *batch.Vector
	times  []int64
	keys   []int32 // of every row
	bound  int     // is above every key
	rows   []int32 // those to take, none of them NULL
}

// plain reports whether every row is taken, and all have the key 0.
func (in *input) plain() bool { return in.bound == 1 && len(in.rows) == len(in.keys) }

type kernel interface {
	state(c *state.Codec)
	size() int
}

// New returns the operator for an Apply node.
func New(n *algebra.Node, spec *algebra.Apply, out flow.Out) (flow.Operator, error) {
	b := base{out: out, keepAll: spec.KeepAll, value: flow.Compile(spec.Value)}
	if len(spec.Keys) > 0 {
		b.keyer = flow.NewKeyer(spec.Keys)
	}
	params := spec.Params
	switch spec.Kernel {
	case algebra.EWMA:
		return newAligned(b, &ewma{gain: params[0].Float, initial: params[1]}), nil
	case algebra.LowPass, algebra.HighPass:
		k, err := newButterworth(spec.Kernel == algebra.HighPass, params[0].Float, params[1].Int, params[2].Int)
		return newAligned(b, k), err
	case algebra.Ratio:
		return newAligned(b, &ratio{}), nil
	case algebra.Delta:
		return newAligned(b, &delta{}), nil
	case algebra.Deadband:
		return newAligned(b, &deadband{band: params[0].Float}), nil
	case algebra.FFT:
		k, err := newFFT(params[0], params[1], params[2])
		if err != nil {
			return nil, err
		}
		return newExpanding(b, n, k, float64(k.window/2+1)/float64(k.slide)), nil
	}
	if spec.Kernel.NewStates == nil {
		return nil, fmt.Errorf("no operator runs %s", spec.Kernel.Name)
	}
	states, err := spec.Kernel.NewStates(params)
	return newExpanding(b, n, user{states}, float64(spec.Kernel.Gives)/float64(max(1, spec.Kernel.Takes))), err
}

// base is what the operators for all kernels share.
type base struct {
	out     flow.Out
	kernel  kernel
	keepAll bool
	keyer   *flow.Keyer // nil without keys
	value   *flow.Exprs

	in                  input
	zeros, all, present []int32
	view                batch.Batch
}

// read sets in to the rows of b.
func (o *base) read(b *batch.Batch) error {
	values, err := o.value.Eval(b)
	if err != nil {
		return err
	}
	o.zeros, o.all = state.Cover(o.zeros, b.N), flow.Count(o.all, len(o.all), b.N)
	o.in = input{values: values[0], times: b.Time, keys: o.zeros[:b.N], bound: 1, rows: o.all[:b.N]}
	if values[0].MayHaveNulls() {
		o.present = o.present[:0]
		for row := range b.N {
			if !values[0].IsNull(row) {
				o.present = append(o.present, int32(row))
			}
		}
		o.in.rows = o.present
	}
	if o.keyer != nil {
		o.in.keys, err = o.keyer.Number(b)
		o.in.bound = o.keyer.Bound()
	}
	return err
}

// lend passes on b's own columns with more, which have a value in the rows given.
func (o *base) lend(b *batch.Batch, given []int32, added ...*batch.Vector) error {
	cols := append(append(o.view.Cols[:0], b.Cols...), added...)
	o.view = *b
	o.view.Cols = cols
	switch {
	case len(given) == b.N:
	case o.keepAll:
		for _, v := range added {
			nullExcept(v, given)
		}
	case len(given) == 0:
		o.view.Sel = []int32{}
	default:
		o.view.Sel = given
	}
	return o.out.Push(&o.view)
}

func nullExcept(v *batch.Vector, rows []int32) {
	for row := range v.Len() {
		if len(rows) > 0 && int(rows[0]) == row {
			rows = rows[1:]
		} else {
			v.SetNull(row)
		}
	}
}

func (o *base) Advance(_ int, t int64) error { return o.out.Advance(t) }

func (o *base) State(c *state.Codec) {
	if o.keyer != nil {
		state.Keep(c, &o.keyer.Keys)
	}
	o.kernel.state(c)
}

func (o *base) Size() int {
	if o.keyer == nil {
		return o.kernel.size()
	}
	return o.keyer.Size() + o.kernel.size()
}

// alignedKernel gives at most one DOUBLE for a row.
type alignedKernel interface {
	kernel
	// run sets the rows of out that it gives, and returns them. They are good until the next call.
	run(in *input, out *batch.Vector) []int32
}

// aligned runs an alignedKernel, and copies none of its input.
type aligned struct {
	base
	run     func(*input, *batch.Vector) []int32
	results *batch.Vector
}

func newAligned(b base, k alignedKernel) *aligned {
	b.kernel = k
	return &aligned{base: b, run: k.run, results: batch.NewVector(batch.Double)}
}

func (o *aligned) Push(_ int, b *batch.Batch) error {
	if err := o.read(b); err != nil {
		return err
	}
	o.results.Resize(b.N)
	return o.lend(b, o.run(&o.in, o.results), o.results)
}
