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
func (pr *pruner) pruneColumns(n *algebra.Node) *algebra.Node {
	return pr.exactly(n, all(n)).node
}

type pruner struct {
	// keepsAll picks the nodes that keep all their columns whatever is read of them.
	keepsAll func(*algebra.Node) bool
	used     map[*algebra.Node]bool // the nodes that only add columns, of which one was needed
	done     map[*algebra.Node]pruning
}

type pruning struct {
	need   []bool
	result pruned
}

func newPruner(keepsAll func(*algebra.Node) bool) *pruner {
	return &pruner{keepsAll: keepsAll, used: map[*algebra.Node]bool{}, done: map[*algebra.Node]pruning{}}
}

func all(n *algebra.Node) []bool { return slices.Repeat([]bool{true}, len(n.Schema)) }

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
func (pr *pruner) exactly(n *algebra.Node, need []bool) pruned {
	p, kept := pr.prune(n, need), wanted(need)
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

// prune returns n with at least the columns needed. A node with several readers
// is pruned again only for one that needs a column which the others did not.
func (pr *pruner) prune(n *algebra.Node, need []bool) pruned {
	if need = slices.Clone(need); pr.keepsAll(n) {
		need = all(n)
	}
	last, again := pr.done[n]
	for _, c := range wanted(last.need) {
		need[c] = true
	}
	if !again || !slices.Equal(need, last.need) {
		last = pruning{need, pr.pruneOperator(n, slices.Clone(need))}
		pr.done[n] = last
	}
	return last.result
}

func (pr *pruner) pruneOperator(n *algebra.Node, need []bool) pruned {
	if onlyAdds(n) {
		own := len(n.Input().Schema)
		if !slices.Contains(need[own:], true) {
			return pr.prune(n.Input(), need[:own])
		}
		pr.used[n] = true
	}
	switch op := n.Op.(type) {
	case *reference:
		return op.prune(n, need)
	case *algebra.Scan:
		scan := *op
		scan.Keep = pick(op.Keep, need)
		return pruned{algebra.New(&scan), wanted(need)}
	case *algebra.Project:
		return pr.pruneUnder(n, &algebra.Project{Columns: pick(op.Columns, need)}, need)
	case *algebra.Aggregate:
		if op.Phase.TakesStates() { // it reads them by their places
			return pruned{n.MapInputs(pr.pruneColumns), wanted(all(n))}
		}
		fewer := *op
		fewer.Calls = pick(op.Calls, need[len(op.Keys):])
		copy(need, slices.Repeat([]bool{true}, len(op.Keys)))
		return pr.pruneUnder(n, &fewer, need)
	case *algebra.Union:
		return pr.pruneUnion(n, op, reading(op, need))
	case *algebra.Merge:
		return pr.pruneMerge(n, need)
	case *algebra.Resample:
		copy(need, slices.Repeat([]bool{true}, op.Keys))
		return pr.exactly(n.Input(), need).adding(op)
	case *algebra.Join:
		return pr.pruneJoin(n, op, need)
	}
	if needsAll(n) {
		return pruned{n.MapInputs(pr.pruneColumns), wanted(all(n))}
	}
	// The rest pass their input's columns on, and may add some.
	own, under := len(n.Input().Schema), pr.prune
	switch n.Op.(type) {
	case *algebra.Sort, *algebra.Over, *algebra.Unnest, *algebra.Report, *algebra.Window, *algebra.Apply:
		under = pr.exactly
	}
	in := under(n.Input(), reading(n.Op, need[:own]))
	var added []int
	for i := own; i < len(need); i++ {
		added = append(added, i)
	}
	return in.adding(algebra.WithExprs(n.Op, in.renumber), added...)
}

// onlyAdds reports whether n gives each row of its input once, with more columns.
func onlyAdds(n *algebra.Node) bool {
	switch op := n.Op.(type) {
	case *algebra.Over, *algebra.Previous, *algebra.Number:
		return true
	case *algebra.Apply:
		return op.KeepAll && op.Kernel.Takes == 1 && op.Kernel.Gives == 1
	}
	return false
}

func needsAll(n *algebra.Node) bool {
	switch op := n.Op.(type) {
	case *algebra.Values, *algebra.Fill, *algebra.Transform:
		return true
	case *algebra.Reorder:
		return op.LateInto != ""
	case *algebra.Report:
		return op.Mode >= algebra.IStream || len(op.OrderBy) > 0
	}
	return false
}

func pick[T any](items []T, need []bool) []T {
	out := []T{}
	for _, i := range wanted(need) {
		out = append(out, items[i])
	}
	return out
}

// pruneUnder puts op, which gives n's needed columns and no others, on what it reads of n's input.
func (pr *pruner) pruneUnder(n *algebra.Node, op algebra.Operator, need []bool) pruned {
	in := pr.prune(n.Input(), reading(op, make([]bool, len(n.Input().Schema))))
	return pruned{algebra.New(algebra.WithExprs(op, in.renumber), in.node), wanted(need)}
}

func (pr *pruner) pruneUnion(n *algebra.Node, op *algebra.Union, need []bool) pruned {
	inputs := make([]*algebra.Node, len(n.Inputs))
	for i, input := range n.Inputs {
		inputs[i] = pr.exactly(input, need).node
	}
	out := pruned{kept: wanted(need)}
	out.node = algebra.New(algebra.WithExprs(op, out.renumber), inputs...)
	return out
}

func (pr *pruner) pruneMerge(n *algebra.Node, need []bool) pruned {
	rest := need
	return pruned{n.MapInputs(func(input *algebra.Node) *algebra.Node {
		own := rest[:len(input.Schema)]
		rest = rest[len(own):]
		return pr.exactly(input, own).node
	}), wanted(need)}
}

func (pr *pruner) pruneJoin(n *algebra.Node, op *algebra.Join, need []bool) pruned {
	width := len(n.Inputs[0].Schema)
	if op.Kind == algebra.MarkJoin {
		need = append(need[:width], make([]bool, len(n.Inputs[1].Schema))...)
	}
	reading(op, need)
	for i, key := range op.LeftKeys {
		key.Mark(need[:width])
		op.RightKeys[i].Mark(need[width:])
	}
	left, right := pr.exactly(n.Inputs[0], need[:width]), pr.exactly(n.Inputs[1], need[width:])
	both := pruned{kept: wanted(need)}
	j := *op
	j.Cond, j.Test = both.renumber(op.Cond), both.renumber(op.Test)
	j.LeftKeys, j.RightKeys = algebra.MapExprs(op.LeftKeys, left.renumber), algebra.MapExprs(op.RightKeys, right.renumber)
	if both.node = algebra.New(&j, left.node, right.node); op.Kind == algebra.MarkJoin {
		both.kept = append(slices.Clone(left.kept), width)
	}
	return both
}
