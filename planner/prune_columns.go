package planner

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
)

// pruneColumns reads, computes and keeps only the columns that the answer depends on.
//
//	Aggregate max(temp) ← … ← Scan s (ts, mote, temp, light)   →   Aggregate max(temp) ← … ← Scan s (temp)
//
// Where whole rows are compared, all their columns stay:
//
//	SELECT count(*) FROM (SELECT DISTINCT mote, light FROM s)
func pruneColumns(n *algebra.Node) *algebra.Node {
	return exactly(n, slices.Repeat([]bool{true}, len(n.Schema))).node
}

// A pruned is a node that has lost some columns.
type pruned struct {
	node *algebra.Node
	kept []int // the old number of each column, rising
}

func (p pruned) renumber(e *algebra.Expr) *algebra.Expr {
	return e.Renumber(func(i int) int {
		at, _ := slices.BinarySearch(p.kept, i)
		return at
	})
}

// adding returns the result of an operator that put columns of the given old numbers after p's.
func (p pruned) adding(op algebra.Operator, columns ...int) pruned {
	return pruned{algebra.New(op, p.node), slices.Concat(p.kept, columns)}
}

func wanted(need []bool) (columns []int) {
	for i, needed := range need {
		if needed {
			columns = append(columns, i)
		}
	}
	return columns
}

// exactly is prune for an operator that stores or copies rows, and so wants no column besides.
func exactly(n *algebra.Node, need []bool) pruned {
	p, kept := prune(n, need), wanted(need)
	if len(p.kept) == len(kept) {
		return p
	}
	columns := make([]algebra.Named, len(kept))
	for i, c := range kept {
		columns[i] = algebra.Named{Name: n.Schema[c].Name, Expr: p.renumber(algebra.Column(c, n.Schema[c].Type))}
	}
	return pruned{algebra.Projected(p.node, columns), kept}
}

// reading marks the columns that op reads.
func reading(op algebra.Operator, need []bool) []bool {
	algebra.WithExprs(op, func(e *algebra.Expr) *algebra.Expr {
		e.Mark(need)
		return e
	})
	return need
}

// prune returns n with at least the columns needed.
func prune(n *algebra.Node, need []bool) pruned {
	need = slices.Clone(need)
	switch op := n.Op.(type) {
	case *algebra.Scan:
		scan := *op
		scan.Keep = pick(op.Keep, need)
		return pruned{algebra.New(&scan), wanted(need)}
	case *algebra.Project:
		return pruneUnder(n, &algebra.Project{Columns: pick(op.Columns, need)}, need)
	case *algebra.Aggregate:
		fewer := *op
		fewer.Calls = pick(op.Calls, need[len(op.Keys):])
		copy(need, slices.Repeat([]bool{true}, len(op.Keys)))
		return pruneUnder(n, &fewer, need)
	case *algebra.Union:
		return pruned{n.MapInputs(func(input *algebra.Node) *algebra.Node { return exactly(input, need).node }), wanted(need)}
	case *algebra.Join:
		return pruneJoin(n, op, need)
	case *algebra.Over, *algebra.Previous:
		if own := len(n.Input().Schema); !slices.Contains(need[own:], true) {
			return prune(n.Input(), need[:own])
		}
	}
	if needsAll(n) {
		return pruned{n.MapInputs(pruneColumns), wanted(slices.Repeat([]bool{true}, len(need)))}
	}
	// The rest pass their input's columns on, and may add some.
	own, under := len(n.Input().Schema), prune
	switch n.Op.(type) {
	case *algebra.Sort, *algebra.Over, *algebra.Unnest, *algebra.Report, *algebra.Window:
		under = exactly
	}
	in := under(n.Input(), reading(n.Op, need[:own]))
	var added []int
	for i := own; i < len(need); i++ {
		added = append(added, i)
	}
	return in.adding(algebra.WithExprs(n.Op, in.renumber), added...)
}

func needsAll(n *algebra.Node) bool {
	switch op := n.Op.(type) {
	case *algebra.Values, *algebra.Fill:
		return true
	case *algebra.Reorder:
		return op.LateInto != ""
	case *algebra.Report:
		return op.Mode >= algebra.IStream
	}
	return false
}

func pick[T any](all []T, need []bool) []T {
	out := []T{}
	for _, i := range wanted(need) {
		out = append(out, all[i])
	}
	return out
}

// pruneUnder puts op, which gives n's needed columns and no others, on what it reads of n's input.
func pruneUnder(n *algebra.Node, op algebra.Operator, need []bool) pruned {
	in := prune(n.Input(), reading(op, make([]bool, len(n.Input().Schema))))
	return pruned{algebra.New(algebra.WithExprs(op, in.renumber), in.node), wanted(need)}
}

func pruneJoin(n *algebra.Node, op *algebra.Join, need []bool) pruned {
	width := len(n.Inputs[0].Schema)
	if op.Kind == algebra.MarkJoin {
		need = append(need[:width], make([]bool, len(n.Inputs[1].Schema))...)
	}
	reading(op, need)
	for i, key := range op.LeftKeys {
		key.Mark(need[:width])
		op.RightKeys[i].Mark(need[width:])
	}
	left, right := exactly(n.Inputs[0], need[:width]), exactly(n.Inputs[1], need[width:])
	both := pruned{kept: wanted(need)}
	j := *op
	j.Cond, j.Test = both.renumber(op.Cond), both.renumber(op.Test)
	j.LeftKeys, j.RightKeys = algebra.MapExprs(op.LeftKeys, left.renumber), algebra.MapExprs(op.RightKeys, right.renumber)
	if both.node = algebra.New(&j, left.node, right.node); op.Kind == algebra.MarkJoin {
		both.kept = append(left.kept, width)
	}
	return both
}
