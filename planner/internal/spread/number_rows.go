package spread

import (
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// numberRows lets a filter go ahead of a count window, by numbering the rows
// first and measuring the window on the numbers. It returns nil where it does not apply.
//
//	Aggregate ← Filter p ← Window [ROWS 10] ← s   →   Aggregate ← Window [RANGE 10 ON row] ← Filter p ← Number ← s
//
// A window that slides fires on rows that the filter may drop, and keeps them all:
//
//	SELECT avg(temp) FROM s [ROWS 10 SLIDE 10] WHERE temp > 30
func (p *placer) numberRows(n *algebra.Node) *algebra.Node {
	// Where a group spans partitions, a row that is dropped still pushes one of another key out of it.
	if op, ok := n.Op.(*algebra.Aggregate); !ok || op.Emit != algebra.EmitGained || op.Combine != algebra.CombineQueue {
		return nil
	}
	between, window := downToWindow(n.Input())
	if window == nil || len(between) == 0 {
		return nil
	}
	w := window.Op.(*algebra.Window)
	filter, ok := between[len(between)-1].Op.(*algebra.Filter)
	if !ok || w.Kind != algebra.RowsWindow || w.ReportsAll() || w.Observed || w.OnChange || p.hints[n] != (algebra.Hint{}) {
		return nil
	}
	in := window.Input()
	var numbering algebra.Operator = &algebra.Number{}
	if len(w.PartitionBy) > 0 {
		call := algebra.Call{Function: algebra.FunctionNamed("row_number"), Field: batch.Field{Name: algebra.NumberColumn, Type: batch.Int}}
		numbering = &algebra.Over{Call: call, PartitionBy: w.PartitionBy, Hold: algebra.HoldNone}
	}
	rows := p.standing(algebra.New(filter, p.standing(algebra.New(numbering, in), in)), in)
	rows = p.standing(algebra.New(&algebra.Window{
		Kind: algebra.ValueWindow, PartitionBy: w.PartitionBy, On: algebra.Column(len(in.Schema), batch.Int), Width: batch.IntOf(batch.Int, w.Size.Count),
	}, rows), window)
	return algebra.New(n.Op, rebuilt(between[:len(between)-1], algebra.Projected(rows, algebra.NamedColumns(in.Schema))))
}

// downToWindow returns the operators from n down that work row by row, and the window under them if that is what is there.
func downToWindow(n *algebra.Node) (between []*algebra.Node, window *algebra.Node) {
	for ; n.RowByRow(); n = n.Input() {
		between = append(between, n)
	}
	if _, ok := n.Op.(*algebra.Window); !ok {
		return nil, nil
	}
	return between, n
}

// rebuilt applies operators, listed from the top down, to another input.
func rebuilt(operators []*algebra.Node, input *algebra.Node) *algebra.Node {
	if len(operators) == 0 {
		return input
	}
	return operators[0].WithInput(rebuilt(operators[1:], input))
}
