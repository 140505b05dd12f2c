package exec

import (
	"fmt"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/join"
	"github.com/moteql/moteql/exec/internal/order"
	"github.com/moteql/moteql/exec/internal/over"
	"github.com/moteql/moteql/exec/internal/relate"
	"github.com/moteql/moteql/exec/internal/scan"
	"github.com/moteql/moteql/exec/internal/window"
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
	n, out := s.node, flow.Out{Sink: s, BatchRows: r.env.BatchRows}
	switch op := n.Op.(type) {
	case *algebra.Scan:
		return scan.New(op, r.env.Open, func(bad *algebra.BadRow) { r.env.Rejected(n, bad) }, out), nil
	case *algebra.Values:
		return scan.NewValues(op, out), nil
	case *algebra.Reorder:
		return order.NewReorder(n, op, func(b *batch.Batch) error { return r.env.Late(n, b) }, out), nil
	case *algebra.Sort:
		return order.NewSort(n, op, r.env.Spiller, r.sortAllowance, out), nil
	case *algebra.Filter:
		return relate.NewFilter(op.Cond, out), nil
	case *algebra.Project:
		return relate.NewProject(algebra.Exprs(op.Columns), out), nil
	case *algebra.Limit:
		return relate.NewLimit(op, out), nil
	case *algebra.Distinct:
		return relate.NewDistinct(op, out), nil
	case *algebra.Previous:
		return relate.NewPrevious(op, out), nil
	case *algebra.Unnest:
		return relate.NewUnnest(op, n.Schema, out), nil
	case *algebra.Union:
		return relate.NewUnion(n, out), nil
	case *algebra.Aggregate:
		return relate.NewAggregate(n, op, out), nil
	case *algebra.Report:
		return relate.NewReport(n, op, out), nil
	case *algebra.Fill:
		return relate.NewFill(n, op, out)
	case *algebra.Window:
		return window.New(op, n.Schema.Types(), out)
	case *algebra.Join:
		return join.New(n, op, out), nil
	case *algebra.Over:
		return over.New(n, op, out), nil
	}
	return nil, fmt.Errorf("no operator runs %s", n.Name())
}
