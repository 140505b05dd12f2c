package exec

import (
	"cmp"
	"errors"
	"slices"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/dataflow"
	"github.com/moteql/moteql/internal/panics"
)

// A vertex is an operator of a Graph, and the sink that carries its output to
// all that read it, under the terms of flow.Operator. A reader's failure ends
// the queries that use that reader, and never comes back to the vertex.
type vertex struct {
	graph     *graph
	node      *algebra.Node // nil for a query's result
	op        flow.Operator
	batchRows int
	prints    []algebra.Fingerprint // of the operator, then of the rows of each finite input
	inputs    []*vertex             // nil for a finite one
	readers   []graphEdge
	router    *router // made when it is needed, and dropped when the readers change
	users     []*query
	filed     likeness // under which the graph has it

	begun bool  // a row or a watermark has come from another vertex
	mark  int64 // the last watermark put out
	bytes int
	count count

	compactor *flow.Compactor
}

type graphEdge struct {
	to    *vertex
	input int
}

var errUnused = errors.New("no query uses the operator")

func (v *vertex) makeOperator() (err error) {
	// Bad cells have been reported by the statement that brought them.
	env := &dataflow.Env{BatchRows: v.batchRows, Rejected: func(*algebra.Node, *algebra.BadRow) {}, Late: v.turnAway}
	v.op, err = newOperator(v.graph.context, v.node, env, nil, v)
	return err
}

func (v *vertex) turnAway(n *algebra.Node, rows *batch.Batch) error {
	for _, q := range v.users {
		q.late += int64(rows.Len())
	}
	if most := &v.graph.late; most.Rows == nil || most.Rows.N < rows.Len() {
		*most = dataflow.Late{Reorder: n, Rows: (&batch.Batch{Cols: rows.Cols, N: rows.N, Sel: rows.Sel}).Clone()}
	}
	return nil
}

// standsFor reports whether v will give, from now on, just what a new vertex would.
func (v *vertex) standsFor(fresh *vertex) bool {
	return (!v.begun || forgets(v.node.Op)) && v.doesTheWorkOf(fresh)
}

func (v *vertex) doesTheWorkOf(other *vertex) bool {
	return !v.ended() && slices.Equal(v.prints, other.prints) && slices.Equal(v.inputs, other.inputs)
}

func (v *vertex) ended() bool { return v.mark == batch.EndOfTime }

// forgets reports whether what an operator makes of a row owes nothing to the
// rows before.
func forgets(op algebra.Operator) bool {
	switch op := op.(type) {
	case *algebra.Scan, *algebra.Filter, *algebra.Project, *algebra.Unnest:
		return true
	case *algebra.Join:
		return op.Method == algebra.TableJoin
	}
	return false
}

func (v *vertex) connect() {
	for i, from := range v.inputs {
		if from != nil {
			from.dropRouter()
			from.readers = append(from.readers, graphEdge{v, i})
		}
	}
}

func (v *vertex) disconnect() {
	for i, from := range v.inputs {
		if from != nil {
			// A router may be holding rows, and passes over a reader that has no users.
			if !v.graph.gathering {
				from.dropRouter()
			}
			from.readers = without(from.readers, graphEdge{v, i})
		}
	}
}

// preload gives the operator the whole of each finite input.
func (v *vertex) preload(p *prepared) {
	for i, from := range slices.Backward(v.inputs) {
		if from == nil {
			v.load(i, p.finite[v.node.Inputs[i]])
		}
	}
}

func (v *vertex) load(input int, rows finiteRows) {
	for _, b := range rows.batches {
		v.call(func() error { return v.op.Push(input, b) })
	}
	v.call(func() error { return v.op.Advance(input, batch.EndOfTime) })
}

// call sets the operator to work, unless nothing more is wanted of it.
func (v *vertex) call(work func() error) {
	if len(v.users) == 0 || v.mark == batch.EndOfTime {
		return
	}
	if err := panics.Caught(work); err != nil {
		for _, q := range v.users {
			q.Stop(err)
		}
		return
	}
	grown := v.op.Size() - v.bytes
	if v.bytes += grown; grown != 0 {
		for _, q := range v.users {
			q.bytes += grown
			q.checkMemory()
		}
	}
}

// checkMemory charges each query for the whole of a shared operator, as it would be charged alone.
func (q *query) checkMemory() {
	if int64(q.bytes) <= q.limit || len(q.vertices) == 0 {
		return
	}
	largest := slices.MaxFunc(q.vertices, func(a, b *vertex) int { return cmp.Compare(a.bytes, b.bytes) })
	q.Stop(memoryError(q.limit, largest.node, int64(largest.bytes)))
}

func (v *vertex) Push(b *batch.Batch) error {
	if v.mark == batch.EndOfTime || b.Len() == 0 && (b.Changes == nil || len(b.Changes.Firings) == 0) {
		return nil
	}
	v.countGiven(b)
	if r := v.routed(); r == nil {
		v.broadcast(b)
	} else if r.push(b, v.graph.gathering); r.gathered.N > 0 && !slices.Contains(v.graph.waiting, r) {
		v.graph.waiting = append(v.graph.waiting, r)
	}
	if len(v.users) == 0 {
		return errUnused
	}
	return nil
}

func (v *vertex) dropRouter() {
	r := v.router
	v.router = nil
	r.release()
	r.countSpared()
}

// release gives the query's operators all the rows that have been kept for them.
func (q *query) release() {
	for _, v := range q.vertices {
		v.router.release()
	}
}

func (v *vertex) routed() *router {
	if v.router == nil && len(v.readers) >= fewestRouted && !v.node.Relation {
		if v.router = newRouter(v); !slices.Contains(v.graph.routed, v) {
			v.graph.routed = append(v.graph.routed, v)
		}
	}
	return v.router
}

func (v *vertex) broadcast(b *batch.Batch) {
	var dense *batch.Batch
	for _, e := range v.readers {
		if _, selective := e.to.op.(flow.Selective); b.Sel == nil || selective {
			e.push(b)
			continue
		}
		if v.compactor == nil {
			v.compactor = &flow.Compactor{}
		}
		if dense == nil {
			dense = v.compactor.Compact(b)
		}
		e.push(dense)
	}
}

func (e graphEdge) push(b *batch.Batch) {
	e.to.begun = true
	e.to.call(func() error { return e.to.take(e.input, b) })
}

func (e graphEdge) advance(t int64) {
	e.to.begun = true
	e.to.call(func() error { return e.to.op.Advance(e.input, t) })
}

func (v *vertex) take(input int, b *batch.Batch) error {
	v.count.in += int64(b.Len())
	if err := v.op.Push(input, b); err != nil || v.node == nil {
		return err
	}
	// A Reorder may put off its sorting until more rows come, and here there may be none for long.
	if op, ok := v.node.Op.(*algebra.Reorder); ok && op.Lateness > 0 {
		if due := algebra.AddTime(slices.Max(b.Time), -op.Lateness); due > v.mark {
			return v.op.Advance(input, due)
		}
	}
	return nil
}

func (v *vertex) Advance(t int64) error {
	if t <= v.mark || t != batch.EndOfTime && !v.node.Ordered {
		return nil
	}
	v.mark = t
	if r := v.routed(); r != nil {
		r.advance(t)
		return nil
	}
	for _, e := range v.readers {
		e.advance(t)
	}
	return nil
}

// graphResult is the operator after a query's last.
type graphResult struct {
	flow.Stateless
	query *query
}

func (r graphResult) Push(_ int, b *batch.Batch) error { return r.query.consumer.Push(b) }

func (r graphResult) Advance(_ int, t int64) error {
	if t == batch.EndOfTime {
		r.query.Stop(nil)
	} else if sink, ok := r.query.consumer.(dataflow.Sink); ok {
		return sink.Advance(t)
	}
	return nil
}
