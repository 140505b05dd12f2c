package exec

import (
	"bytes"
	"slices"

	"github.com/moteql/moteql/exec/internal/order"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/dataflow"
)

// A likeness is what vertices that could stand for one another have in common, besides their other inputs.
type likeness struct {
	print [8]byte // the start of it
	input *vertex
}

func (v *vertex) likeness() likeness {
	if len(v.inputs) == 0 {
		return likeness{print: [8]byte(v.prints[0][:])}
	}
	return likeness{[8]byte(v.prints[0][:]), v.inputs[0]}
}

func (g *graph) add(v *vertex) {
	if g.alike == nil {
		g.alike = map[likeness][]*vertex{}
	}
	v.connect()
	v.graph, v.filed, g.vertices = g, v.likeness(), append(g.vertices, v)
	g.alike[v.filed] = append(g.alike[v.filed], v)
	switch v.node.Op.(type) {
	case *algebra.Scan, *algebra.Reorder:
		g.entries = append(g.entries, v)
	}
}

func (g *graph) remove(v *vertex) {
	v.disconnect()
	release(v.op)
	if !slices.Contains(g.alike[v.filed], v) {
		return
	}
	g.remember(v)
	if g.alike[v.filed] = without(g.alike[v.filed], v); len(g.alike[v.filed]) == 0 {
		delete(g.alike, v.filed)
	}
	g.vertices, g.entries = without(g.vertices, v), without(g.entries, v)
}

// dropRouters comes before operators get new readers or users, since a router may be keeping rows that are not for those.
func (g *graph) dropRouters() {
	routed := g.routed
	g.routed = nil
	for _, v := range routed {
		v.dropRouter()
	}
}

func (g *graph) Adopt(from dataflow.Graph) {
	other := from.(*graph)
	g.dropRouters()
	other.dropRouters()
	vertices, twins := other.vertices, map[*vertex]*vertex{}
	for _, v := range other.vertices {
		for _, e := range v.readers {
			if e.to.node == nil {
				vertices = append(vertices, e.to)
			}
		}
		v.readers = nil
	}
	*other = graph{}
	for _, v := range vertices {
		for i, input := range v.inputs {
			if twin := twins[input]; twin != nil {
				v.inputs[i] = twin
				// The plan then need not keep its own description of the stream.
				if _, reorders := twin.node.Op.(*algebra.Reorder); reorders && v.node != nil && slices.Equal(twin.node.Schema, input.node.Schema) {
					v.node.Inputs[i] = twin.node
				}
			}
		}
		if v.node == nil {
			v.graph, v.users[0].graph = g, g
			v.connect()
			continue
		}
		twin := g.twinOf(v)
		if twin == nil {
			g.add(v)
			continue
		}
		twins[v], twin.users, twin.begun = twin, append(twin.users, v.users...), twin.begun || v.begun
		for _, q := range v.users {
			q.vertices[slices.Index(q.vertices, v)], q.bytes = twin, q.bytes+twin.bytes-v.bytes
		}
	}
}

func (g *graph) twinOf(v *vertex) *vertex {
	const mostCompared = 2 // by their whole states, which is slow
	compared := 0
	for _, twin := range slices.Backward(g.alike[v.likeness()]) {
		if twin.batchRows != v.batchRows || !twin.doesTheWorkOf(v) || v.ended() {
			continue
		}
		if h, holds := v.op.(order.Holder); holds && holdingOf(twin, twin.op.(order.Holder)) == holdingOf(v, h) {
			return twin
		} else if holds {
			continue
		} else if forgets(v.node.Op) || !twin.begun && !v.begun {
			return twin
		} else if compared++; compared <= mostCompared && haveOneState(twin, v) {
			return twin
		}
	}
	return nil
}

// A holding tells a Reorder's state. Of two at one watermark, that which began later holds some of the other's rows, or all.
type holding struct {
	likeness
	mark, newest int64
	rows         int
}

func holdingOf(v *vertex, h order.Holder) holding {
	return holding{v.likeness(), v.mark, h.Waiting(), h.Held()}
}

func haveOneState(a, b *vertex) bool {
	x, errX := savedState(a)
	y, errY := savedState(b)
	return errX == nil && errY == nil && bytes.Equal(x, y)
}

func savedState(v *vertex) ([]byte, error) {
	var saved bytes.Buffer
	c := state.Saving(&saved)
	v.op.State(c)
	return saved.Bytes(), c.Err()
}

func (g *graph) Converge() {
	seen := map[holding]int{}
	for _, v := range g.entries {
		if h, holds := v.op.(order.Holder); holds && seen[holdingOf(v, h)] == v.batchRows {
			g.dropRouters()
			old := *g
			*g = graph{ctx: g.ctx, remembered: g.remembered}
			g.Adopt(&old)
			return
		} else if holds {
			seen[holdingOf(v, h)] = v.batchRows
		}
	}
}
