package planner

import "github.com/moteql/moteql/internal/algebra"

// optimizeWithHints optimises a plan that may have marks, which no filter or
// projection crosses, and then takes them out. All the nodes of a marked
// operator get its pin, and the last one its work.
func optimizeWithHints(plan *algebra.Node, evaluate Evaluator) (*algebra.Node, map[*algebra.Node]algebra.Hint) {
	plan = Optimize(plan, evaluate, true)
	hints, done := map[*algebra.Node]algebra.Hint{}, map[*algebra.Node]*algebra.Node{}
	for _, n := range plan.Operators() {
		mark, ok := n.Op.(*algebra.Mark)
		if !ok {
			done[n] = n.MapInputs(func(input *algebra.Node) *algebra.Node { return done[input] })
			continue
		} else if done[n] = done[n.Input()]; mark.Hint.Operator == "" {
			continue
		} else if isMark(n.Input()) { // the rules have left nothing of it
			done[n] = algebra.Projected(done[n], algebra.NamedColumns(n.Schema))
		}
		for under := n.Input(); !isMark(under) && len(under.Inputs) > 0; under = under.Input() {
			hints[done[under]] = algebra.Hint{Operator: mark.Hint.Operator, Node: mark.Hint.Node}
		}
		hints[done[n]] = mark.Hint
	}
	return done[plan], hints
}

func isMark(n *algebra.Node) bool {
	_, is := n.Op.(*algebra.Mark)
	return is
}
