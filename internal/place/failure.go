package place

import (
	"fmt"
	"slices"
)

// NoPlacementError says that a method has no placement to give.
type NoPlacementError struct {
	Method Method
	// Proved is true if none exists on the nodes that the method may use, so that more steps would not help.
	Proved bool
	// Flaw names an operator, channel or limit that is in the way.
	Flaw error

	narrowed bool // Local left nodes out
}

func (e *NoPlacementError) Error() string {
	switch {
	case e.Method == Forward:
		return fmt.Sprintf("with all at the base, %v\nhint: choose another method", e.Flaw)
	case e.Proved && e.narrowed:
		return fmt.Sprintf("no placement near the base works: %v\nhint: raise placement_hops (--hops), or choose another method", e.Flaw)
	case e.Proved:
		return fmt.Sprintf("no placement works: %v", e.Flaw)
	}
	return fmt.Sprintf("the method %s found no placement within its budget, though there may be one: %v\n"+
		"hint: raise placement_budget (--budget), or choose another method", e.Method, e.Flaw)
}

func (e *NoPlacementError) Unwrap() error { return e.Flaw }

// obstacle returns a plain reason why nothing can work, or nil if there is none that is quick to see.
func (g *graph) obstacle() error {
	for _, c := range g.Channels {
		from, to := g.vertices[c.From], g.vertices[c.To]
		routed := slices.ContainsFunc(from.nodes, func(a int) bool {
			return slices.ContainsFunc(to.nodes, func(b int) bool { return g.distance(a, b) < never })
		})
		if !routed {
			return fmt.Errorf("there is no route from %s to %s", g.where(from), g.where(to))
		}
	}
	var needed, offered use
	pinned, usable := make([]use, len(g.Nodes)), make([]bool, len(g.Nodes))
	for _, v := range g.vertices {
		smallest := use{never, never}
		for _, node := range v.nodes {
			u := g.Operators[v.index].use(node)
			smallest, usable[node] = use{min(smallest[0], u[0]), min(smallest[1], u[1])}, true
		}
		if needed = needed.plus(smallest); len(v.nodes) == 1 {
			pinned[v.nodes[0]] = pinned[v.nodes[0]].plus(smallest)
		}
	}
	for i, node := range g.Nodes {
		if k := pinned[i].passed(node.limits()); k >= 0 {
			return fmt.Errorf("the node %s has a %s of %g, and the operators that can go nowhere else need %g", node.Name, limitNames[k], node.limits()[k], pinned[i][k])
		} else if usable[i] {
			offered = offered.plus(node.limits())
		}
	}
	if k := needed.passed(offered); k >= 0 {
		return fmt.Errorf("the operators need a %s of %g in all, and the nodes that can run them have %g", limitNames[k], needed[k], offered[k])
	}
	return nil
}

func (g *graph) where(v *vertex) string {
	if len(v.nodes) == 1 {
		return fmt.Sprintf("%s on the node %s", g.Operators[v.index].Name, g.Nodes[v.nodes[0]].Name)
	}
	return "any node that can run " + g.Operators[v.index].Name
}
