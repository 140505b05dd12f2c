package exec

import (
	"maps"

	"github.com/moteql/moteql/exec/internal/scan"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// A count is the rows that an operator of a running query has taken and given.
type count struct{ in, out int64 }

const (
	mostRemembered = 1 << 16
	// fewestCounted rows tell more than a guess does.
	fewestCounted = 20
)

func (v *vertex) countGiven(b *batch.Batch) {
	v.count.out += int64(b.Len())
	if s, scans := v.op.(*scan.Scan); scans && len(b.Time) > 0 && b.Sel == nil {
		s.Given.Take(b.Time[0], b.Time[b.N-1])
	}
}

// measure adds what a scan or filter has counted, if that is enough to go by.
func (v *vertex) measure(into map[string]float64) {
	if v.node == nil || max(v.count.in, v.count.out) < fewestCounted {
		return
	}
	if s, scans := v.op.(*scan.Scan); scans && s.Given.Seconds() > 0 {
		into[v.node.Subject()] = float64(v.count.out-1) / s.Given.Seconds()
	} else if _, filters := v.node.Op.(*algebra.Filter); filters && v.count.in > 0 {
		into[v.node.Subject()] = float64(v.count.out) / float64(v.count.in)
	}
}

// remember keeps the measure of a vertex that is being removed.
func (g *graph) remember(v *vertex) {
	if g.remembered == nil || len(g.remembered) >= mostRemembered {
		g.remembered = map[string]float64{}
	}
	v.measure(g.remembered)
}

// Measure names the subjects only now, so that counting costs a query no memory.
func (g *graph) Measure(into map[string]float64) {
	maps.Copy(into, g.remembered)
	for _, v := range g.routed {
		v.router.countSpared()
	}
	for _, v := range g.vertices {
		v.measure(into)
	}
	delete(into, "")
}

// countSpared adds to each reader's count the rows that it was not given.
func (r *router) countSpared() {
	for ; r != nil; r = r.patient {
		for i := range r.routes {
			r.routes[i].catchUp(r.seen, 0)
		}
	}
}

// catchUp counts the rows up to seen, of which the reader has itself counted those given.
func (to *route) catchUp(seen int64, given int) {
	to.to.count.in, to.seen = to.to.count.in+seen-to.seen-int64(given), seen
}
