package spread

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/network"
	"github.com/moteql/moteql/internal/place"
	"github.com/moteql/moteql/internal/placed"
)

// Deploy cuts a bound plan into parts, with none of the rewrites that depend on the network, and places them.
func Deploy(ctx context.Context, plan *algebra.Node, request placed.Request, s placed.Situation, rules Rules) ([]placed.Part, error) {
	down := make([]bool, len(request.Network.Nodes))
	if copy(down, s.Down); down[network.Base] {
		return nil, errors.New("nothing can be placed while the base is down")
	}
	request.Budget, request.Heartbeat = cmp.Or(request.Budget, place.DefaultBudget), cmp.Or(request.Heartbeat, time.Second)
	p := newPlacer(request, rules, down)
	p.deploying = true
	plan = p.optimizeOverSources(plan)
	p.dropIdlePins()
	v, err := p.cut(plan)
	if err != nil {
		return nil, err
	}
	steps := v.pieces[:len(v.pieces)-1]
	if s.Previous != nil && len(s.Previous) != len(steps) {
		return nil, fmt.Errorf("the previous placement is of %d parts, and the plan has %d", len(s.Previous), len(steps))
	}
	v.situate(s)
	l, err := v.deploy(ctx)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	parts := make([]placed.Part, len(steps))
	for i, c := range steps {
		parts[i] = l.part(c)
	}
	return parts, nil
}

func (v *variant) deploy(ctx context.Context) (best *layout, err error) {
	// A mixed objective is relative to this baseline.
	forward, err := v.forwarding()
	if v.forward = forward; v.Method == place.Forward {
		return forward, err
	}
	best, err = v.solve(ctx, v.Budget)
	if v.Method == place.Best && forward != nil && forward.beats(best) {
		best = forward
	} else if err != nil {
		return nil, err
	}
	if v.previous != nil {
		return best.staying(), nil
	}
	return best.besideInputs(), nil
}

func (l *layout) part(c *piece) placed.Part {
	part := placed.Part{Source: c.source != nil, Node: l.sites[c.index], Pinned: c.pin != anywhere, Label: c.label()}
	if part.Source {
		part.Plan, part.Node = c.source.Log, c.pin
		return part
	}
	part.Plan = c.wholePlan(l.onMotes)
	for _, input := range c.inputs {
		part.Inputs = append(part.Inputs, input.index)
	}
	return part
}

func (c *piece) label() string {
	if c.source != nil {
		return "Scan " + c.source.Name
	}
	var names []string
	for _, n := range c.operators {
		if !slices.Contains(names, n.Name()) {
			names = append(names, n.Name())
		}
	}
	return strings.Join(names, ", ")
}
