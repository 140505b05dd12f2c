package spread

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/placed"
)

// optimizeOverSources optimises a plan as if its scans gave their rows in order, and leaves one scan
// for each stream. What puts the rows in order goes into the source's log, and no filter gets under it.
func (p *placer) optimizeOverSources(plan *algebra.Node) *algebra.Node {
	orders := map[algebra.Fingerprint]ordering{}
	plan, p.hints = p.Optimize(p.transform(plan, func(old, n *algebra.Node) *algebra.Node {
		if !ordersByTime(old) {
			return n
		}
		scan, ok := old.Input().Op.(*algebra.Scan)
		if _, sorts := old.Op.(*algebra.Sort); !ok || sorts && old.Input().Ordered {
			return n
		}
		ordered := *scan
		ordered.InOrder = true
		orders[streamOf(&ordered)] = ordering{scan, old.Op}
		return algebra.New(&ordered)
	}))
	plan = p.shareScans(plan, wholeReadings(plan))
	for _, n := range plan.Operators() {
		if scan, ok := n.Op.(*algebra.Scan); ok {
			s := &source{Source: placed.Source{Name: scan.Source.Name, Log: n, NodeColumn: -1}}
			if order, ok := orders[streamOf(scan)]; ok {
				s.Log, _ = p.Optimize(order.of(scan.Keep))
			}
			s.Period, _ = literal.ParseDuration(scan.Source.Options.Get("interval")) // checked when it was declared
			s.node, _ = p.router.Find(scan.Source.Options.Get("node"))               // or else the base
			p.sources[n] = s
		}
	}
	return plan
}

// An ordering is a scan as it was bound, and the Reorder or Sort above it.
type ordering struct {
	scan *algebra.Scan
	op   algebra.Operator
}

// of returns the plan for some of the stream's columns.
func (o ordering) of(keep []int) *algebra.Node {
	rows := algebra.New(o.op, algebra.New(o.scan))
	all, columns := algebra.NamedColumns(rows.Schema), []algebra.Named{}
	for _, c := range keep {
		columns = append(columns, all[slices.Index(o.scan.Keep, c)])
	}
	return algebra.Projected(rows, columns)
}

// wholeReadings groups all scans by their streams.
func wholeReadings(plan *algebra.Node) (all []reading) {
	for _, n := range plan.Operators() {
		if scan, ok := n.Op.(*algebra.Scan); ok {
			stream := streamOf(scan)
			if i := slices.IndexFunc(all, func(r reading) bool { return r.stream == stream }); i >= 0 {
				all[i].scans = append(all[i].scans, n)
			} else {
				all = append(all, reading{stream: stream, scans: []*algebra.Node{n}})
			}
		}
	}
	return all
}
