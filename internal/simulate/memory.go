package simulate

import (
	"math"

	"github.com/dustin/go-humanize"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/placed"
)

// A gauge follows what a runner would hold on its node. The real operators' own size says nothing of that, as they are built for a server.
type gauge struct {
	keys map[string]bool
	// window has the times of the rows that came in within the span.
	window []instant
	rows   int
	firing instant

	mostRows, mostResults int
}

type instant struct {
	time int64
	rows int
}

func timeOf(b *batch.Batch, row int) int64 {
	if len(b.Time) == 0 {
		return 0
	}
	return b.Time[row]
}

func (g *gauge) took(h *placed.Holding, b *batch.Batch) {
	for row := 0; h.PerKey > 0 && row < b.N; row++ {
		key := ""
		for _, c := range h.Keys {
			key += literal.SQL(b.Cols[c].Value(row)) + ","
		}
		if g.keys == nil {
			g.keys = map[string]bool{}
		}
		g.keys[key] = true
	}
	for row := 0; h.PerRow > 0 && row < b.N; row++ {
		now := timeOf(b, row)
		if h.Span == math.MaxInt64 {
			now = 0 // no row ever leaves
		}
		for len(g.window) > 0 && uint64(now-g.window[0].time) >= uint64(max(1, h.Span)) {
			g.rows, g.window = g.rows-g.window[0].rows, g.window[1:]
		}
		if len(g.window) == 0 || g.window[len(g.window)-1].time != now {
			g.window = append(g.window, instant{time: now})
		}
		g.window[len(g.window)-1].rows++
		g.rows++
		g.mostRows = max(g.mostRows, g.rows)
	}
}

func (g *gauge) gave(h *placed.Holding, b *batch.Batch) {
	for row := 0; h.PerResult > 0 && row < b.N; row++ {
		if now := timeOf(b, row); now != g.firing.time {
			g.firing = instant{time: now}
		}
		g.firing.rows++
		g.mostResults = max(g.mostResults, g.firing.rows)
	}
}

// peak returns the most bytes that a runner has held, or the estimate where its rows do not tell.
func (r *runner) peak() float64 {
	h, g := &r.Holding, &r.gauge
	if h.PerKey+h.PerRow+h.PerResult == 0 {
		return r.State
	}
	return h.PerKey*float64(len(g.keys)) + h.PerRow*float64(g.mostRows) + h.PerResult*float64(g.mostResults)
}

// checkMemory adds up the peaks on each node, as a mote sets aside room for each operator.
func (s *simulation) checkMemory() {
	const listed = 5
	held, grown, full := make([]float64, len(s.nodes)), make([]bool, len(s.nodes)), 0
	for _, key := range sortedInstances(s.runners) {
		r := s.runners[key]
		held[r.node], grown[r.node] = held[r.node]+r.peak(), grown[r.node] || r.peak() != r.State
	}
	for i, n := range s.net.Nodes {
		if n.Memory == 0 || held[i] <= n.Memory || !grown[i] {
			continue
		} else if full++; full <= listed {
			s.warn("the node %s has a memory of %s, and its operators held about %s; after ANALYZE the planner knows the rates and keys",
				n.Name, humanize.IBytes(uint64(n.Memory)), humanize.IBytes(uint64(held[i])))
		}
	}
	if full > listed {
		s.warn("%d nodes in all held more than their memory", full)
	}
}
