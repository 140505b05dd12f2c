package spread

import (
	"fmt"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/network"
	"github.com/moteql/moteql/internal/placed"
	"github.com/moteql/moteql/planner/internal/estimate"
)

// uneven reports whether some motes of a fleet may be able to run what others cannot.
func (v *variant) uneven() bool {
	return slices.ContainsFunc(v.pieces, func(c *piece) bool {
		return c.source != nil && c.fleet != nil && slices.ContainsFunc(c.fleet.nodes, func(node int) bool {
			a, b := &v.Network.Nodes[node], &v.Network.Nodes[c.fleet.nodes[0]]
			return a.Type.Name != b.Type.Name || a.Memory != b.Memory || a.Capacity != b.Capacity
		})
	})
}

// A shortfall is why a piece runs further up for some mote.
type shortfall struct {
	why        error
	mote, host int
}

// host runs a piece on each mote that can. The rows of the others go to the nearest node on their route that
// can, and share its instance: a piece that runs on motes keeps their rows apart or aggregates them anyway.
func (l *layout) host(c *piece) error {
	from, tree := c.inputs[0], l.router.To(network.Base)
	hosted, known := map[int]instance{}, map[int]estimates{1: c.each}
	take := func(node int, sender instance) error {
		if node != sender.node && l.deaf(node) {
			return l.othersRows(c, node)
		}
		in := instance{node: node, motes: hosted[node].motes + sender.motes, rate: hosted[node].rate + sender.rate}
		if known[in.motes] == nil {
			known[in.motes] = estimates{from.root: estimate.Together([]*estimate.Estimate{from.each[from.root]}, []float64{float64(in.motes)})}
			known[in.motes].add(l.estimator, c.operators, c.motes, false)
		}
		in = c.onMote(in, known[in.motes])
		in.each = true
		in.load = l.fitted(c, node, in.load, in.motes, false)
		if err := l.refusal(c, node, load{cycles: in.cycles + l.loads[node].cycles, state: in.state + l.loads[node].state, each: true}); err != nil {
			return err
		}
		hosted[node], l.hosts[placed.Instance{Step: c.index, Node: sender.node}] = in, node
		return nil
	}
	// A mote's own rows have the first claim on it.
	refusals := make([]error, len(l.instances[from.index]))
	for i, sender := range l.instances[from.index] {
		refusals[i] = take(sender.node, sender)
	}
	for i, sender := range l.instances[from.index] {
		err := refusals[i]
		for link := tree.Next[sender.node]; err != nil && link != nil; link = tree.Next[link.To] {
			if err = take(link.To, sender); err == nil {
				l.shortfalls = append(l.shortfalls, shortfall{refusals[i], sender.node, link.To})
			}
		}
		if err != nil {
			return refusals[i]
		}
	}
	for node := range l.Network.Nodes {
		if in, ok := hosted[node]; ok {
			l.add(c, in)
		}
	}
	return nil
}

// shortfallNotes names the first few nodes that cannot do as the other motes do, each once.
func (l *layout) shortfallNotes() (notes []string) {
	const listed = 3
	seen := map[int]bool{}
	for _, s := range l.shortfalls {
		if seen[s.mote] {
			continue
		} else if seen[s.mote] = true; len(seen) > listed {
			continue
		}
		why, _, _ := strings.Cut(s.why.Error(), "\n")
		if l.hosting {
			why += ", so the node " + l.Network.Nodes[s.host].Name + " does that for it"
		}
		notes = append(notes, why)
	}
	if len(seen) > listed {
		notes = append(notes, fmt.Sprintf("%d nodes in all cannot run what other motes can", len(seen)))
	}
	return notes
}
