package exec

import (
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// A count is what a scan or filter of a running query has seen. A nil one counts nothing.
type count struct {
	in, out     int64
	scans       bool
	first, last int64 // event times
}

const (
	mostCounts = 1 << 16
	// fewestCounted rows tell more than a guess does.
	fewestCounted = 20
)

// startCount returns nil for a node of which nothing is counted. The newest count of a subject replaces the others.
func (g *graph) startCount(n *algebra.Node) *count {
	subject := n.Subject()
	if subject == "" {
		return nil
	} else if g.counts == nil || len(g.counts) >= mostCounts {
		g.counts = map[string]*count{}
	}
	g.counts[subject] = &count{scans: len(n.Inputs) == 0, first: batch.EndOfTime, last: batch.NoTime}
	return g.counts[subject]
}

func (c *count) took(b *batch.Batch) {
	if c != nil {
		c.in += int64(b.Len())
	}
}

func (c *count) gave(b *batch.Batch) {
	if c == nil {
		return
	}
	if c.out += int64(b.Len()); c.scans && len(b.Time) > 0 && b.Sel == nil {
		c.first, c.last = min(c.first, b.Time[0]), max(c.last, b.Time[b.N-1])
	}
}

func (g *graph) Counted(subject string) (float64, bool) {
	switch c := g.counts[subject]; {
	case c == nil || max(c.in, c.out) < fewestCounted:
		return 0, false
	case c.scans:
		return float64(c.out-1) / float64(uint64(c.last-c.first)) * 1e9, c.last > c.first
	default:
		return float64(c.out) / float64(c.in), true
	}
}
