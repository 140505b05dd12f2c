package apply

import (
	"math"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// expandingKernel gives any number of rows for a row.
type expandingKernel interface {
	kernel
	// run appends each row that it gives to out, and the newest row that it used to from.
	run(in *input, out []*batch.Vector, from []int32) ([]int32, error)
}

// expanding runs an expandingKernel.
type expanding struct {
	base
	run      func(*input, []*batch.Vector, []int32) ([]int32, error)
	stride   int // the rows to take at once, so as to give about a batch
	expander *flow.Expander

	results, spread []*batch.Vector
	from, sent      []int32
}

// newExpanding is told how many rows the kernel gives for each that it takes, or 0 if that is unknown.
func newExpanding(b base, n *algebra.Node, k expandingKernel, growth float64) *expanding {
	b.kernel = k
	own := len(n.Input().Schema)
	added := n.Schema[own:].Types()
	o := &expanding{
		base: b, run: k.run, stride: math.MaxInt, expander: flow.NewExpander(b.out, n.Schema, own),
		results: batch.New(added).Cols, spread: batch.New(added).Cols,
	}
	if growth > 1 {
		o.stride = max(1, int(float64(b.out.BatchRows)/growth))
	}
	return o
}

func (o *expanding) Push(_ int, b *batch.Batch) (err error) {
	if err = o.read(b); err != nil {
		return err
	}
	for rest, start := o.in.rows, 0; start < b.N; {
		n, end := min(o.stride, len(rest)), b.N
		if o.in.rows, rest = rest[:n], rest[n:]; len(rest) > 0 {
			end = int(rest[0])
		}
		for _, v := range o.results {
			v.Reset()
		}
		if o.from, err = o.run(&o.in, o.results, o.from[:0]); err != nil {
			return err
		}
		if end-start == b.N && distinct(o.from) {
			return o.lend(b, o.from, o.align(b.N)...)
		}
		if err = o.send(b, start, end); err != nil {
			return err
		}
		start = end
	}
	return nil
}

func distinct(sorted []int32) bool {
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			return false
		}
	}
	return true
}

// align returns the results, each in the place of the row that it came of.
func (o *expanding) align(n int) []*batch.Vector {
	if len(o.from) == n {
		return o.results
	}
	for _, v := range o.spread {
		v.Reset()
	}
	o.pad(o.spread, 0, n)
	return o.spread
}

// pad appends the results to out, with a NULL for each row in [start, end) that
// has none, and lists in sent the row that each came of.
func (o *expanding) pad(out []*batch.Vector, start, end int) {
	o.sent = o.sent[:0]
	for row, next := int32(start), 0; int(row) < end; row++ {
		first := next
		for next < len(o.from) && o.from[next] == row {
			next++
		}
		for i, v := range out {
			if next == first {
				v.AppendNull()
			} else {
				v.AppendRange(o.results[i], first, next)
			}
		}
		o.sent = flow.Repeat(o.sent, row, max(1, next-first))
	}
}

// send puts out the results for rows [start, end) of b.
func (o *expanding) send(b *batch.Batch, start, end int) error {
	if o.keepAll {
		o.pad(o.expander.Added(), start, end)
		return o.expander.Send(b, o.sent, end)
	}
	for i, v := range o.expander.Added() {
		v.AppendRange(o.results[i], 0, len(o.from))
	}
	return o.expander.Send(b, o.from, end)
}

// user is an operator that was registered from Go.
type user struct{ states algebra.KernelStates }

func (k user) run(in *input, out []*batch.Vector, from []int32) ([]int32, error) {
	return k.states.Run(in.values, in.rows, in.keys, out[0], from)
}

func (k user) state(c *state.Codec) { c.KeepBinary(k.states.MarshalBinary, k.states.UnmarshalBinary) }

func (k user) size() int { return k.states.Size() }
