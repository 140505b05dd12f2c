package exec

import (
	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// build makes the stages of a plan whose output is the given input of next.
func (r *run) build(n *algebra.Node, next *stage, input int) (s *stage, err error) {
	s = &stage{run: r, node: n, next: next, input: input, mark: batch.NoTime}
	if s.op, err = r.operator(s); err != nil {
		return nil, err
	}
	r.stages = append(r.stages, s)
	if s.spills() {
		r.sorts++
	}
	for i, from := range n.Inputs {
		built, err := r.build(from, s, i)
		if err != nil {
			return nil, err
		}
		s.inputs = append(s.inputs, built)
	}
	return s, nil
}

func (r *run) operator(s *stage) (flow.Operator, error) {
	return newOperator(s.node, &r.env, r.sortAllowance, s)
}
