package exec

import (
	"cmp"
	"slices"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/dataflow"
)

const (
	// fewestRouted readers of a stream get a router.
	fewestRouted = 8
	// mostGathered rows wait for the end of a Gather.
	mostGathered = 1 << 18
)

// A router stands between a vertex and many readers. It gives each only the rows that its filter might pass, and only the
// watermarks that it would act on, so that a reader costs nothing while there is nothing for it.
type router struct {
	routes []route
	// Each route is among these once: by a column's value, by its bound alone, or with no guard.
	indexes   []*keyIndex
	ladders   [][]*route
	unguarded []*route
	// piece is the most rows to give at once. Readers size their buffers by that, so it is small where they are many.
	piece   int
	soonest int64 // of the routes' wakes
	seen    int64 // rows

	// patient, unless nil, has the routes that give nothing until a window ends. It keeps their rows until one of its schedules has an end.
	patient   *router
	schedules []*algebra.Schedule
	deadline  int64

	gathered *batch.Batch
	mark     int64 // that follows those
	rows     *batch.Batch
	sel      []int32
}

type route struct {
	graphEdge
	bound
	// wakes is the least watermark that the reader, or any after it, would act on.
	wakes int64
	seen  int64
	// several says that it wants more than one key, whose rows must be put back in order.
	several bool
}

// A keyIndex has the routes that want only some values of a column.
type keyIndex struct {
	column int
	keys   state.Keys
	routes [][]*route // by key

	ids, ends, met, rows []int32
}

func newRouter(v *vertex) *router {
	var prompt, patient []graphEdge
	var schedules []*algebra.Schedule
	known := map[algebra.Fingerprint]bool{}
	for _, e := range v.readers {
		w := awaitedWindow(e.to)
		if w == nil {
			prompt = append(prompt, e)
			continue
		}
		if patient = append(patient, e); !known[w.prints[0]] {
			schedule, _ := algebra.NewSchedule(w.node.Op.(*algebra.Window)) // the operator has the same
			schedules, known[w.prints[0]] = append(schedules, schedule), true
		}
	}
	r := routerOf(v, prompt)
	if patient != nil {
		r.patient = routerOf(v, patient)
		r.patient.schedules = schedules
	}
	return r
}

// awaitedWindow returns the window of a reader that picks rows by key, and only adds them up until that ends. It is nil for any other.
func awaitedWindow(v *vertex) (window *vertex) {
	if guardOf(v.node).values == nil {
		return nil
	}
	for ; len(v.readers) == 1 && v.node != nil; v = v.readers[0].to {
		steady := !algebra.HasExpr(v.node.Op, func(e *algebra.Expr) bool {
			return e.MayFail() || e.Any(func(x *algebra.Expr) bool { return x.Op == algebra.OpVariable || x.User != nil })
		})
		switch op := v.node.Op.(type) {
		case *algebra.Filter, *algebra.Project:
		case *algebra.Window:
			steady, window = steady && window == nil && op.Kind == algebra.PeriodicWindow, v
		case *algebra.Aggregate:
			if steady {
				return window
			}
		default:
			return nil
		}
		if !steady {
			return nil
		}
	}
	return nil
}

func routerOf(v *vertex, readers []graphEdge) *router {
	types := v.node.Schema.Types()
	r := &router{
		routes: make([]route, len(readers)), piece: min(v.batchRows, max(48, 32*batch.DefaultRows/len(v.readers))),
		soonest: batch.NoTime, mark: batch.NoTime, gathered: batch.New(types), rows: batch.New(types),
	}
	ladders := map[bound][]*route{}
	for i, e := range readers {
		g := guardOf(e.to.node)
		to := &r.routes[i]
		switch *to = (route{graphEdge: e, bound: g.bound, wakes: batch.NoTime}); {
		case g.values != nil:
			to.several = g.values.Len() > 1
			r.indexOf(g.column, types[g.column]).add(to, g.values)
		case g.bound.sign != 0:
			side := bound{column: g.bound.column, sign: g.bound.sign}
			ladders[side] = append(ladders[side], to)
		default:
			r.unguarded = append(r.unguarded, to)
		}
	}
	for _, ladder := range ladders {
		slices.SortStableFunc(ladder, func(a, b *route) int { return cmp.Compare(a.least, b.least) })
		r.ladders = append(r.ladders, ladder)
	}
	slices.SortFunc(r.ladders, func(a, b []*route) int { return cmp.Or(a[0].column-b[0].column, cmp.Compare(a[0].sign, b[0].sign)) })
	return r
}

func (r *router) indexOf(column int, t batch.Type) *keyIndex {
	i := slices.IndexFunc(r.indexes, func(x *keyIndex) bool { return x.column == column })
	if i < 0 {
		i, r.indexes = len(r.indexes), append(r.indexes, &keyIndex{column: column, keys: state.NewKeys([]batch.Type{t})})
	}
	return r.indexes[i]
}

func (x *keyIndex) add(to *route, values *batch.Vector) {
	x.ids = x.keys.Intern(x.ids, []*batch.Vector{values}, values.Len())
	x.routes, x.ends = state.Cover(x.routes, x.keys.Bound()), state.Cover(x.ends, x.keys.Bound())
	for _, id := range x.ids {
		if n := len(x.routes[id]); n == 0 || x.routes[id][n-1] != to {
			x.routes[id] = append(x.routes[id], to)
		}
	}
}

// each visits the routes of each value that some rows have, with those rows.
func (x *keyIndex) each(b *batch.Batch, visit func(routes []*route, rows []int32)) {
	x.ids, x.met = x.keys.Find(x.ids, b.Cols[x.column:x.column+1], b.N), x.met[:0]
	for _, id := range x.ids {
		if x.ends[id]++; x.ends[id] == 1 {
			x.met = append(x.met, id)
		}
	}
	from := int32(0)
	for _, id := range x.met {
		x.ends[id], from = from, from+x.ends[id]
	}
	x.rows = batch.Sized(x.rows, b.N)
	for row, id := range x.ids {
		x.rows[x.ends[id]] = int32(row)
		x.ends[id]++
	}
	from = 0
	for _, id := range x.met {
		to := x.ends[id]
		visit(x.routes[id], x.rows[from:to])
		x.ends[id], from = 0, to
	}
}

// push waits for more rows, if it may, where each reader would else get only a few.
func (r *router) push(b *batch.Batch, gathering bool) {
	if r.patient != nil {
		r.patient.keep(b)
	}
	if len(r.routes) == 0 {
		return
	}
	if gathering = gathering && len(r.indexes) > 0; !gathering && b.Sel == nil {
		r.deal(b)
	} else if r.gathered.Append(b); !gathering || r.gathered.N >= mostGathered {
		r.flush()
	}
}

func (r *router) keep(b *batch.Batch) {
	const rowsEach = 48
	first := r.gathered.N == 0
	if r.gathered.Append(b); first {
		r.deadline = batch.EndOfTime
		for _, s := range r.schedules {
			r.deadline = min(r.deadline, s.End(s.EndingAfter(r.gathered.Time[0])))
		}
	}
	if r.gathered.Time[r.gathered.N-1] >= min(r.deadline, r.soonest) || r.gathered.N >= rowsEach*len(r.routes) {
		r.flush()
	}
}

// release makes the readers' states whole. None gives a row for it.
func (r *router) release() {
	if r != nil && r.patient != nil {
		r.patient.flush()
	}
}

func (r *router) advance(t int64) {
	if p := r.patient; p != nil {
		if p.mark = t; p.gathered.N == 0 || t >= min(p.deadline, p.soonest) {
			p.flush()
		}
	}
	if r.mark = t; r.gathered.N == 0 || t == batch.EndOfTime {
		r.flush()
	}
}

func (r *router) flush() {
	if r.gathered.N > 0 {
		r.deal(r.gathered)
		r.gathered.Reset()
	}
	if r.mark < r.soonest || r.mark == batch.NoTime {
		return
	}
	r.soonest = batch.EndOfTime
	for i := range r.routes {
		to := &r.routes[i]
		if to.wakes <= r.mark {
			to.advance(r.mark)
			to.wakes = to.to.wakes()
		}
		r.soonest = min(r.soonest, to.wakes)
	}
	r.mark = batch.NoTime
}

func (r *router) deal(b *batch.Batch) {
	r.seen += int64(b.N)
	for _, x := range r.indexes {
		var mixed []*route
		collected := map[*route][]int32{}
		x.each(b, func(routes []*route, rows []int32) {
			for _, to := range routes {
				if r.sel = to.keep(r.sel[:0], b, rows); !to.several {
					r.give(b, r.sel, to)
				} else if len(r.sel) > 0 {
					if collected[to] == nil {
						mixed = append(mixed, to)
					}
					collected[to] = append(collected[to], r.sel...)
				}
			}
		})
		for _, to := range mixed {
			slices.Sort(collected[to])
			r.give(b, collected[to], to)
		}
	}
	// Each step of a ladder passes no more than the one before.
	for _, ladder := range r.ladders {
		r.sel = flow.Count(r.sel[:0], 0, b.N)
		for i := 0; i < len(ladder) && len(r.sel) > 0; i++ {
			r.sel = ladder[i].keep(r.sel[:0], b, r.sel)
			r.give(b, r.sel, ladder[i])
		}
	}
	if len(r.unguarded) > 0 {
		r.sel = flow.Count(r.sel[:0], 0, b.N)
		r.give(b, r.sel, r.unguarded...)
	}
}

func (r *router) give(b *batch.Batch, rows []int32, routes ...*route) {
	if len(rows) == 0 {
		return
	}
	for from := 0; from < len(rows); from += r.piece {
		r.rows.Reset()
		r.rows.AppendRows(b, rows[from:min(len(rows), from+r.piece)])
		for _, to := range routes {
			to.push(r.rows)
		}
	}
	for _, to := range routes {
		to.catchUp(r.seen, len(rows))
		to.wakes = to.to.wakes()
		r.soonest = min(r.soonest, to.wakes)
	}
}

// wakes returns the least watermark on which the vertex, or any after it, would do more than pass it on.
func (v *vertex) wakes() int64 {
	wakes := batch.EndOfTime
	if result, isResult := v.op.(graphResult); isResult {
		if _, listens := result.query.consumer.(dataflow.Sink); listens {
			return batch.NoTime
		}
		return wakes
	} else if sleeper, ok := v.op.(flow.Sleeper); ok {
		wakes = sleeper.Wakes()
	} else if !passesTime(v.node.Op) {
		return batch.NoTime
	}
	if len(v.readers) >= fewestRouted && !v.node.Relation {
		return batch.NoTime
	}
	for _, e := range v.readers {
		wakes = min(wakes, e.to.wakes())
	}
	return wakes
}

func passesTime(op algebra.Operator) bool {
	switch op := op.(type) {
	case *algebra.Filter, *algebra.Project, *algebra.Aggregate:
		return true
	case *algebra.Report:
		return op.Mode == algebra.ReportNew
	}
	return false
}

func (g *graph) Gather(work func()) {
	g.gathering = true
	work()
	// Dealing may bring rows to other routers.
	for len(g.waiting) > 0 {
		r := g.waiting[0]
		g.waiting = g.waiting[1:]
		r.flush()
	}
	g.gathering = false
}
