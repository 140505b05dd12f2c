// Package join has the three ways to join: with a table, as of a time, and window with window.
package join

import (
	"errors"
	"slices"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

const (
	left  = 0
	right = 1
)

// New returns the operator for a Join node.
func New(n *algebra.Node, spec *algebra.Join, out flow.Out) flow.Operator {
	switch spec.Method {
	case algebra.TableJoin:
		return newTable(n, spec, out)
	case algebra.AsOfJoin:
		return newAsOf(n, spec, out)
	default:
		return newWindows(n, spec, out)
	}
}

// keyer numbers the join keys of both sides.
type keyer struct {
	state.Keys
	exprs  [2]*flow.Exprs
	ids    []int32
	values []*batch.Vector // of the last batch's keys
}

func newKeyer(spec *algebra.Join) keyer {
	return keyer{
		Keys:  state.NewKeys(algebra.ExprTypes(spec.LeftKeys)),
		exprs: [2]*flow.Exprs{flow.Compile(spec.LeftKeys...), flow.Compile(spec.RightKeys...)},
	}
}

// number returns each row's key, or 0 where it has a NULL, which equals nothing,
// or where it is unknown and not to be added.
func (k *keyer) number(side int, b *batch.Batch, add bool) ([]int32, error) {
	values, err := k.exprs[side].Eval(b)
	if err != nil {
		return nil, err
	}
	if k.values = values; add {
		k.ids = k.Intern(k.ids, values, b.N)
	} else {
		k.ids = k.Find(k.ids, values, b.N)
	}
	for _, v := range values {
		for row := range min(b.N, 8*len(v.Valid)) {
			if v.IsNull(row) {
				k.ids[row] = 0
			}
		}
	}
	return k.ids, nil
}

// test evaluates an expression over pairs, gathering only the columns that it reads.
type test struct {
	expr  *flow.Exprs
	reads []int // of the joined columns
	pairs *batch.Batch
	nLeft int
}

// newTest returns nil for no expression.
func newTest(n *algebra.Node, e *algebra.Expr) *test {
	if e == nil {
		return nil
	}
	joined := slices.Concat(n.Inputs[left].Schema, n.Inputs[right].Schema)
	t := &test{nLeft: len(n.Inputs[left].Schema)}
	var types []batch.Type
	for i, f := range joined {
		if e.Reads(i, i+1) {
			t.reads, types = append(t.reads, i), append(types, f.Type)
		}
	}
	t.expr, t.pairs = flow.Compile(e.Renumber(func(i int) int { return slices.Index(t.reads, i) })), batch.New(types)
	return t
}

// gather appends column i of one side, for some pairs, to out.
type gather func(out *batch.Vector, i int)

func (t *test) eval(n int, fromLeft, fromRight gather) (*batch.Vector, error) {
	t.pairs.Reset()
	t.pairs.N = n
	for i, column := range t.reads {
		if column < t.nLeft {
			fromLeft(t.pairs.Cols[i], column)
		} else {
			fromRight(t.pairs.Cols[i], column-t.nLeft)
		}
	}
	values, err := t.expr.Eval(t.pairs)
	return values[0], err
}

func holds(v *batch.Vector, row int) bool { return v.Ints[row] != 0 && !v.IsNull(row) }

// pairs lists pairs of a left and a right row.
type pairs struct{ left, right []int32 }

func (p *pairs) add(l, r int32) { p.left, p.right = append(p.left, l), append(p.right, r) }

func (p *pairs) reset() { p.left, p.right = p.left[:0], p.right[:0] }

// keep drops the pairs for which v is not true.
func (p *pairs) keep(v *batch.Vector) {
	kept := pairs{p.left[:0], p.right[:0]}
	for i := range p.left {
		if holds(v, i) {
			kept.add(p.left[i], p.right[i])
		}
	}
	*p = kept
}

// prober joins the rows of a batch, in their order, with candidates from a store.
type prober struct {
	kind       algebra.JoinKind
	cond, test *test
	expander   *flow.Expander

	candidates, output pairs
	// next is the first row that is not settled, and mark what is known of it so far.
	next int32
	mark batch.Value
}

func newProber(n *algebra.Node, spec *algebra.Join, out flow.Out) prober {
	return prober{
		kind: spec.Kind, cond: newTest(n, spec.Cond), test: newTest(n, spec.Test),
		expander: flow.NewExpander(out, n.Schema, len(n.Inputs[left].Schema)),
	}
}

// begin starts at a row of a batch.
func (p *prober) begin(row int) { p.next, p.mark = int32(row), batch.BoolOf(false) }

// flush puts out what the candidates so far come to. The rows before done have no more.
func (p *prober) flush(b *batch.Batch, store *state.Store, done int) error {
	defer p.candidates.reset()
	fromLeft := func(out *batch.Vector, i int) { out.AppendRows(b.Cols[i], p.candidates.left) }
	fromRight := func(out *batch.Vector, i int) { store.Columns[i].Gather(out, p.candidates.right) }
	if p.cond != nil {
		passed, err := p.cond.eval(len(p.candidates.left), fromLeft, fromRight)
		if err != nil {
			return err
		}
		p.candidates.keep(passed)
	}
	output := &p.candidates
	if p.kind != algebra.InnerJoin {
		var tested *batch.Vector
		if p.test != nil {
			var err error
			if tested, err = p.test.eval(len(p.candidates.left), fromLeft, fromRight); err != nil {
				return err
			}
		}
		if err := p.account(tested, int32(done)); err != nil {
			return err
		}
		output = &p.output
	}
	if p.kind != algebra.MarkJoin {
		store.Gather(p.expander.Added(), output.right)
	}
	return p.expander.Send(b, output.left, done)
}

var errManyRows = errors.New("a subquery that is used as a value gave more than one row\n" +
	"hint: give it an aggregate or a LIMIT 1, or use IN or a join")

// account makes the output of a join that has something to say of every left row.
func (p *prober) account(tested *batch.Vector, done int32) error {
	p.output.reset()
	for i, row := range p.candidates.left {
		p.settle(row)
		matched := p.mark.Int != 0
		switch {
		case p.kind == algebra.SingleJoin && matched:
			return errManyRows
		case p.kind != algebra.MarkJoin:
			p.output.add(row, p.candidates.right[i])
			p.mark = batch.BoolOf(true)
		case tested == nil || holds(tested, i):
			p.mark = batch.BoolOf(true)
		case tested.IsNull(i) && !matched:
			p.mark = batch.NullOf(batch.Bool)
		}
	}
	p.settle(done)
	return nil
}

// settle finishes with the rows before the given one.
func (p *prober) settle(row int32) {
	for ; p.next < row; p.next, p.mark = p.next+1, batch.BoolOf(false) {
		if p.kind == algebra.MarkJoin {
			p.expander.Added()[0].AppendValue(p.mark)
		}
		if p.kind == algebra.MarkJoin || p.mark.Int == 0 {
			p.output.add(p.next, 0)
		}
	}
}
