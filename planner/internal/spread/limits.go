package spread

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/network"
	"github.com/moteql/moteql/internal/placed"
)

type tooBig struct{ error }

func (tooBig) Is(target error) bool { return target == placed.ErrTooBig }

// refusal says why a node cannot run a piece even if it runs nothing else, or returns nil.
func (v *variant) refusal(c *piece, node int, l load) error {
	n := &v.Network.Nodes[node]
	if v.down != nil && v.down[node] {
		return fmt.Errorf("the node %s is down, and %s is pinned to it", n.Name, v.name(c))
	}
	if lacking := v.lacks(c, n.Type, l.each); lacking != "" {
		return fmt.Errorf("the node %s is a %s, which lacks %s for %s\nhint: system.node_types lists what each type runs", n.Name, n.Type.Name, lacking, strings.TrimPrefix(v.name(c), "the operator "))
	}
	if v.deaf(node) && !l.each && c.root != nil && c.source == nil && !c.from(node, pinOf) {
		return v.othersRows(c, node)
	}
	return v.overload(node, l, func() string { return v.name(c) })
}

// overload says which of a node's limits a load passes, or returns nil.
func (v *variant) overload(node int, l load, what func() string) error {
	n := &v.Network.Nodes[node]
	switch {
	case l.state > limit(n.Memory):
		need := "ever more"
		if !math.IsInf(l.state, 1) {
			need = humanize.IBytes(uint64(math.Ceil(l.state)))
		}
		return tooBig{fmt.Errorf("the node %s has a memory of %s, and %s would need %s\nhint: make the window smaller, or give the node more memory",
			n.Name, humanize.IBytes(uint64(n.Memory)), what(), need)}
	case l.cycles > limit(n.Capacity):
		return tooBig{fmt.Errorf("the node %s has a capacity of %.0f cycles a second, and %s would need %.0f\nhint: sample less often, or give the node more capacity",
			n.Name, n.Capacity, what(), math.Ceil(l.cycles))}
	}
	return nil
}

type ability struct {
	*network.Type
	each bool
}

// lacks names the first thing in a piece that a type of node cannot run, as one of its fleet's motes or else for all rows.
func (v *variant) lacks(c *piece, t *network.Type, each bool) string {
	lacking, known := c.lacking[ability{t, each}]
	if known || c.root == nil {
		return lacking
	}
	operators := c.operators
	if c.gather != nil {
		operators = c.mergePlan().Operators()
	}
	for _, n := range operators {
		if lacking = t.Lacks(n); lacking != "" {
			break
		}
	}
	if language := v.Targets[t.Target]; language != nil && lacking == "" {
		lacking = language.Lacks(c.plan(each))
	}
	c.lacking[ability{t, each}] = lacking
	return lacking
}

// plan returns what an instance runs, whatever the places of its inputs.
func (c *piece) plan(each bool) *algebra.Node {
	switch {
	case c.source != nil:
		return c.root
	case c.gather != nil:
		return c.mergePlan()
	case each:
		return c.share.Node
	}
	return c.wholePlan(func(input *piece) bool { return input.share != nil && input.fleet != nil })
}
