package planner

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
)

// A part is a tree that is planned by itself: the top of a query, or a subgraph
// that it repeats. The rules see a reference in a repeated part's place, so they
// visit it once, and no one reader's filter goes into it.
//
//	Union ← (Filter a ← Over ← s, Filter b ← Over ← s)   →   Union ← (Filter a ← #1, Filter b ← #1), #1 = Over ← s
//
// What is cheap to do again is left to each reader, with its own filters and columns:
//
//	SELECT temp FROM s WHERE mote = 1 UNION ALL SELECT light FROM s WHERE mote = 2
type part struct {
	tree *algebra.Node
	// The most that any of its readers needs.
	order order
	need  []bool
	// filters has the conditions of each reader.
	filters [][]*algebra.Expr
}

// A reference is a leaf that stands for some columns of a part. Its node cannot
// be derived again, so each rule passes it by.
type reference struct {
	algebra.Operator
	to      *part
	columns []int
}

func isReference(n *algebra.Node) bool {
	_, is := n.Op.(*reference)
	return is
}

// split cuts a plan at its largest repeated subgraphs that are worth sharing.
// A part comes after all that it reads.
func split(plan *algebra.Node, worthSharing func(*algebra.Node) bool) (parts []*part) {
	prints, uses := algebra.Fingerprints{}, map[algebra.Fingerprint]int{}
	shareable := func(n *algebra.Node) bool { return !n.Relation && worthSharing(n) && !endsInRisk(n) }
	var count func(n *algebra.Node)
	count = func(n *algebra.Node) {
		if shareable(n) {
			if uses[prints.Of(n)]++; uses[prints.Of(n)] > 1 {
				return
			}
		}
		for _, input := range n.Inputs {
			count(input)
		}
	}
	count(plan)

	made := map[algebra.Fingerprint]*part{}
	var cut func(n *algebra.Node) *algebra.Node
	cut = func(n *algebra.Node) *algebra.Node {
		if !shareable(n) || uses[prints.Of(n)] == 1 {
			return n.MapInputs(cut)
		}
		p := made[prints.Of(n)]
		if p == nil {
			p = &part{tree: n.MapInputs(cut), need: make([]bool, len(n.Schema))}
			made[prints.Of(n)], parts = p, append(parts, p)
		}
		return &algebra.Node{Op: &reference{to: p}, Schema: n.Schema, Traits: n.Traits}
	}
	top := &part{tree: cut(plan), order: fullOrder, need: all(plan)}
	return append(parts, top)
}

// endsInRisk reports whether n ends in cheap work that can fail. Each reader does
// that for itself, since its own filter or choice of columns may be what guards it.
func endsInRisk(n *algebra.Node) bool {
	for ; !stateful(n) && !algebra.CallsRegistered(n.Op) && len(n.Inputs) > 0; n = n.Input() {
		if algebra.HasExpr(n.Op, (*algebra.Expr).MayFail) {
			return true
		}
	}
	return false
}

// relax notes how much order a reader needs. One that needs less than all may not count on any.
func (r *reference) relax(n *algebra.Node, need order) *algebra.Node {
	r.to.order = max(r.to.order, need)
	relaxed := *n
	relaxed.Ordered = n.Ordered && need == fullOrder
	return &relaxed
}

// prune notes the columns that a reader needs.
func (r *reference) prune(n *algebra.Node, need []bool) pruned {
	columns := wanted(need)
	for _, c := range columns {
		r.to.need[c] = true
	}
	return pruned{&algebra.Node{Op: &reference{to: r.to, columns: columns}, Schema: pick(n.Schema, need), Traits: n.Traits}, columns}
}

// link puts the parts that p reads, which are linked already, in the place of its references.
func (p *part) link(keepsAll func(*algebra.Node) bool) {
	named := mapReferences(p.tree, func(n *algebra.Node, r *reference) *algebra.Node {
		columns, kept := algebra.NamedColumns(n.Schema), wanted(r.to.need)
		for i, c := range r.columns {
			columns[i].Expr = algebra.Column(slices.Index(kept, c), n.Schema[i].Type)
		}
		return algebra.Projected(&algebra.Node{Op: r, Schema: r.to.tree.Schema, Traits: r.to.tree.Traits}, columns)
	})
	p.tree = mapReferences(mergeProjects(named, keepsAll), func(_ *algebra.Node, r *reference) *algebra.Node { return r.to.tree })
}

func mapReferences(n *algebra.Node, f func(*algebra.Node, *reference) *algebra.Node) *algebra.Node {
	if r, ok := n.Op.(*reference); ok {
		return f(n, r)
	}
	return n.MapInputs(func(input *algebra.Node) *algebra.Node { return mapReferences(input, f) })
}

// mergeEqual makes one node of those that the rules have left equal, even if all they do is put a source in order.
func mergeEqual(plan *algebra.Node) *algebra.Node {
	prints, first := algebra.Fingerprints{}, map[algebra.Fingerprint]*algebra.Node{}
	worthSharing := anywhere(func(n *algebra.Node) bool { return stateful(n) || algebra.CallsRegistered(n.Op) || readsStdin(n) })
	var merge func(n *algebra.Node) *algebra.Node
	merge = func(n *algebra.Node) *algebra.Node {
		if n.Relation || !worthSharing(n) {
			return n.MapInputs(merge)
		}
		known := first[prints.Of(n)]
		if known == nil {
			known = n.MapInputs(merge)
			first[prints.Of(n)] = known
		}
		if slices.Equal(known.Schema, n.Schema) {
			return known
		}
		return algebra.Projected(known, algebra.NamedColumns(n.Schema))
	}
	return merge(plan)
}
