package place

import (
	"errors"
	"fmt"
	"slices"
)

// inRange keeps out what could make sums overflow, and NaN.
func inRange(x float64) bool { return x >= 0 && x <= 1e50 }

// check refuses a problem on which the searches would panic, or give a wrong proof.
func (p *Problem) check() error {
	n := len(p.Nodes)
	switch {
	case n == 0:
		return errors.New("there are no nodes")
	case p.Base < 0 || p.Base >= n:
		return fmt.Errorf("the base is node %d of %d", p.Base, n)
	case p.Distance != nil && len(p.Distance) != n, p.Near != nil && len(p.Near) != n:
		return fmt.Errorf("the distances or the near nodes are not for %d nodes", n)
	}
	valid := func(figures []float64) bool {
		return len(figures) == n && !slices.ContainsFunc(figures, func(x float64) bool { return !inRange(x) && x != never })
	}
	for i, node := range p.Nodes {
		if !(node.Capacity >= 0 && node.Memory >= 0) {
			return fmt.Errorf("a limit of the node %s is not 0 or more", node.Name)
		} else if p.Distance != nil && !valid(p.Distance[i]) {
			return fmt.Errorf("the distances from the node %s are not %s for each node", node.Name, aFigure)
		}
	}
	for _, op := range p.Operators {
		sound := valid(op.Cost) && inRange(op.Load) && inRange(op.Memory)
		for _, figures := range [][]float64{op.Move, op.Loads, op.Memories} {
			sound = sound && (figures == nil || valid(figures))
		}
		if !sound {
			return fmt.Errorf("the costs, load or memory of %s are not %s for each node", op.Name, aFigure)
		}
	}
	for i, c := range p.Channels {
		if min(c.From, c.To) < 0 || max(c.From, c.To) >= len(p.Operators) {
			return fmt.Errorf("channel %d joins the operators %d and %d of %d", i, c.From, c.To, len(p.Operators))
		} else if !inRange(c.Bandwidth) {
			return fmt.Errorf("the bandwidth from %s to %s is %g, not %s", p.Operators[c.From].Name, p.Operators[c.To].Name, c.Bandwidth, aFigure)
		}
	}
	return nil
}
