package exec

import (
	"cmp"
	"context"
	"slices"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// joinTransformer makes the query a user of a running instance of a Transform node, or returns nil.
// Other operators are shared only while they are as new. A transformer is costly, so a later query
// takes it as it is, with its state and that of all the operators that feed it.
func (q *query) joinTransformer(p *prepared, n *algebra.Node) *vertex {
	if _, transforms := n.Op.(*algebra.Transform); !transforms {
		return nil
	}
	for _, v := range q.graph.vertices {
		if v.runs(p, n) {
			q.useAll(v, n)
			return v
		}
	}
	return nil
}

// runs reports whether v and the vertices under it run a plan, and none has ended.
func (v *vertex) runs(p *prepared, n *algebra.Node) bool {
	if v == nil || v.mark == batch.EndOfTime || len(v.inputs) != len(n.Inputs) || v.prints[0] != algebra.FingerprintOf(n.Op) {
		return false
	}
	var tables []algebra.Fingerprint
	for i, input := range n.Inputs {
		if rows, finite := p.finite[input]; finite && v.inputs[i] == nil {
			tables = append(tables, rows.print)
		} else if finite || !v.inputs[i].runs(p, input) {
			return false
		}
	}
	return slices.Equal(tables, v.prints[1:])
}

func (q *query) useAll(v *vertex, n *algebra.Node) {
	for i, input := range v.inputs {
		if input != nil {
			q.useAll(input, n.Inputs[i])
		}
	}
	if q.use(v); len(n.Inputs) == 2 && n.RowByRow() {
		q.lookups = append(q.lookups, lookup{v, n.Inputs[1]})
	}
}

func (g *graph) context() context.Context { return cmp.Or(g.ctx, context.Background()) }

func (g *graph) Release() {
	for _, v := range g.vertices {
		release(v.op)
	}
}

func (s *step) Release() {
	for _, v := range s.query.vertices {
		release(v.op)
	}
}

func release(op flow.Operator) {
	if r, ok := op.(flow.Releaser); ok {
		r.Release()
	}
}
