package planner

import (
	"context"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/placed"
	"github.com/moteql/moteql/planner/internal/delay"
	"github.com/moteql/moteql/planner/internal/spread"
)

// Placement is a placed plan that can be placed again.
type Placement = spread.Placement

// Place optimises a plan, which may have marks, and spreads it over a network.
func Place(ctx context.Context, plan *algebra.Node, evaluate Evaluator, request placed.Request) (*Placement, error) {
	return spread.Place(ctx, plan, request, spread.Rules{
		Evaluate: evaluate,
		Optimize: func(n *algebra.Node) (*algebra.Node, map[*algebra.Node]algebra.Hint) {
			return takeHints(Optimize(n, evaluate, true))
		},
	})
}

// Delays returns when each result of one steady state is caused and emitted, and what that rests on.
func Delays(p *Placement) (results []delay.Result, notes []string, err error) {
	return delay.Of(p.Optimized, delay.Model{Hints: p.Hints, Latency: p.Latency, Motes: p.Motes})
}
