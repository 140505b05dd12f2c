package exec

import (
	"context"
	"maps"
	"slices"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/trailing"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// A builder cuts a plan into fragments.
type builder struct {
	*run
	ctx     context.Context
	readers map[*algebra.Node]int
	costs   map[*algebra.Node]bool
	pipes   map[*algebra.Node]*pipe
	// joint has the operators that work together with one above them, until their stages are made.
	joint map[*algebra.Node]func(flow.Out) flow.Operator
}

func (r *run) build(ctx context.Context, plan *algebra.Node, result flow.Operator) error {
	b := builder{r, ctx, map[*algebra.Node]int{}, map[*algebra.Node]bool{}, map[*algebra.Node]*pipe{}, map[*algebra.Node]func(flow.Out) flow.Operator{}}
	b.countReaders(plan)
	r.top = &fragment{run: r, ctx: ctx, wake: make(chan struct{}, 1), started: true}
	return b.fill(r.top, plan, result)
}

func (b *builder) countReaders(n *algebra.Node) {
	for _, input := range n.Inputs {
		if b.readers[input]++; b.readers[input] == 1 || input.Relation {
			b.countReaders(input)
		}
	}
}

// shared is false for a relation, which pipes do not carry: each of its readers runs it.
func (b *builder) shared(n *algebra.Node) bool { return b.readers[n] > 1 && !n.Relation }

func (b *builder) fill(f *fragment, n *algebra.Node, end flow.Operator) (err error) {
	f.root, err = b.stage(n, &stage{fragment: f, op: end}, 0, false)
	return err
}

// stage makes the stages of a plan whose output is the given input of next.
// With apart, the first nodes under it that a pipe can carry get fragments if they are costly.
func (b *builder) stage(n *algebra.Node, next *stage, input int, apart bool) (s *stage, err error) {
	f := next.fragment
	s = &stage{fragment: f, node: n, next: next, input: input, mark: batch.NoTime}
	maps.Copy(b.joint, trailing.Match(n))
	if s.joint = b.joint[n]; s.joint != nil {
		delete(b.joint, n) // a window may have other readers
	}
	if s.op, err = s.newOperator(); err != nil {
		return nil, err
	}
	f.stages = append(f.stages, s)
	if s.spills() {
		b.spillers++
	}
	if scan, ok := n.Op.(*algebra.Scan); ok {
		f.scans, f.readsStdin = true, f.readsStdin || scan.Source.Options.Get("path") == "-"
	}
	apart = apart || b.forks(n)
	s.inputs = make([]*stage, len(n.Inputs))
	for i, from := range n.Inputs {
		if b.shared(from) || b.mergesApart(from, n) || apart && !from.Relation && b.costly(from) {
			s.inputs[i], err = b.tap(from, s, i)
		} else {
			s.inputs[i], err = b.stage(from, s, i, apart && from.Relation)
		}
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

// tap makes the stage that stands for n in a fragment that reads it, and n's own fragment if it has none.
func (b *builder) tap(n *algebra.Node, next *stage, input int) (*stage, error) {
	p := b.pipes[n]
	if p == nil {
		f := &fragment{run: b.run, wake: make(chan struct{}, 1)}
		f.ctx, f.cancel = context.WithCancel(b.ctx)
		p = &pipe{producer: f, types: n.Schema.Types(), shared: b.shared(n), pending: entry{mark: batch.NoTime}}
		f.out, b.pipes[n], b.producers = p, p, append(b.producers, f)
		if p.shared {
			b.spillers++
		}
		if err := b.fill(f, n, p); err != nil {
			return nil, err
		}
	}
	s := &stage{fragment: next.fragment, node: n, next: next, input: input, mark: batch.NoTime}
	c := &cursor{pipe: p, stage: s}
	s.op, p.cursors, s.cursors = c, append(p.cursors, c), append(s.cursors, c)
	return s, nil
}

// forks reports whether at least two inputs of n have enough work to be worth doing at once.
func (b *builder) forks(n *algebra.Node) bool {
	first := slices.IndexFunc(n.Inputs, b.costly)
	return b.env.Threads > 1 && first >= 0 && slices.ContainsFunc(n.Inputs[first+1:], b.costly)
}

// mergesApart reports whether n is a sort that is to merge its runs on one core while a window takes them on another.
func (b *builder) mergesApart(n, reader *algebra.Node) bool {
	_, sorts := n.Op.(*algebra.Sort)
	return sorts && b.env.Threads > 1 && (reader.Relation || worksHard(reader.Op))
}

// costly reports whether there is work at or under n, other than shared work, that outweighs copying its output.
func (b *builder) costly(n *algebra.Node) bool {
	costs, known := b.costs[n]
	if !known {
		costs = !b.shared(n) && (worksHard(n.Op) || slices.ContainsFunc(n.Inputs, b.costly))
		b.costs[n] = costs
	}
	return costs
}

func worksHard(op algebra.Operator) bool {
	switch op.(type) {
	case *algebra.Sort, *algebra.Aggregate, *algebra.Over, *algebra.Apply, *algebra.Join, *algebra.Distinct, *algebra.Resample, *algebra.Transform:
		return true
	}
	return algebra.CallsRegistered(op)
}
