package exec

import (
	"context"
	"fmt"

	"github.com/moteql/moteql/exec/internal/apply"
	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/join"
	"github.com/moteql/moteql/exec/internal/order"
	"github.com/moteql/moteql/exec/internal/over"
	"github.com/moteql/moteql/exec/internal/relate"
	"github.com/moteql/moteql/exec/internal/remote"
	"github.com/moteql/moteql/exec/internal/scan"
	"github.com/moteql/moteql/exec/internal/transform"
	"github.com/moteql/moteql/exec/internal/window"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/dataflow"
)

// newOperator returns the operator for a node. ctx gives the context whose end interrupts a transformer,
// and allowance the bytes that a sort may hold.
func newOperator(ctx func() context.Context, n *algebra.Node, env *dataflow.Env, allowance func() int, sink dataflow.Sink) (flow.Operator, error) {
	out := flow.Out{Sink: sink, BatchRows: env.BatchRows}
	switch op := n.Op.(type) {
	case *algebra.Scan:
		return scan.New(op, env.Open, func(bad *algebra.BadRow) { env.Rejected(n, bad) }, out), nil
	case *algebra.Values:
		return scan.NewValues(op, out), nil
	case *algebra.Reorder:
		return order.NewReorder(n, op, func(b *batch.Batch) error { return env.Late(n, b) }, out), nil
	case *algebra.Sort:
		return order.NewSort(n, op, env.Spiller, allowance, env.Threads, out), nil
	case *algebra.Filter:
		return relate.NewFilter(op.Cond, out), nil
	case *algebra.Project:
		return relate.NewProject(algebra.Exprs(op.Columns), out), nil
	case *algebra.Limit:
		return relate.NewLimit(op, out), nil
	case *algebra.Distinct:
		return relate.NewDistinct(n, op, out), nil
	case *algebra.Previous:
		return relate.NewPrevious(op, out), nil
	case *algebra.Unnest:
		return relate.NewUnnest(op, n.Schema, out), nil
	case *algebra.Union:
		return relate.NewUnion(n, op.Tie, out)
	case *algebra.Share:
		return relate.NewShare(op, out), nil
	case *algebra.Collate:
		return relate.NewCollate(n, op, out), nil
	case *algebra.Merge:
		return relate.NewMerge(n, out), nil
	case *algebra.Number:
		return relate.NewNumber(out), nil
	case *algebra.Until:
		return relate.NewUntil(op.Cond, out), nil
	case *algebra.Resample:
		return relate.NewResample(n, op, out)
	case *algebra.Apply:
		return apply.New(n, op, out)
	case *algebra.Transform:
		return transform.New(ctx, op, out)
	case *algebra.Remote:
		return remote.New(ctx, n, op, out), nil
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
