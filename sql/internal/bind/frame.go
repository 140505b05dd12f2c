package bind

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// A frame is a block's plan so far, and where the block's slots stand in its output.
type frame struct {
	*block
	node *algebra.Node
	at   map[int]*algebra.Expr
	// groupedBy are the expressions that the first columns hold, once rows have been grouped.
	groupedBy *algebra.ExprList
	// reportsAll says that a firing gives all that is in the window, not only what is new.
	reportsAll bool
}

func (b *block) newFrame(node *algebra.Node) *frame {
	return &frame{block: b, node: node, at: map[int]*algebra.Expr{}}
}

// noColumns is one row with no columns.
func noColumns() *algebra.Node {
	return algebra.New(&algebra.Values{Schema: batch.Schema{}, Rows: [][]*algebra.Expr{nil}})
}

// add applies an operator.
func (f *frame) add(op algebra.Operator, others ...*algebra.Node) {
	f.node = algebra.New(op, append([]*algebra.Node{f.node}, others...)...)
}

// column refers to a column of the output; a negative i counts from the end.
func (f *frame) column(i int) *algebra.Expr {
	if i < 0 {
		i += len(f.node.Schema)
	}
	return algebra.Column(i, f.node.Schema[i].Type)
}

// lower turns an expression over slots into one over the frame's output. To that
// end it may add operators, which keep the columns that are there and add more.
func (f *frame) lower(e *algebra.Expr) *algebra.Expr {
	return e.Replace(func(x *algebra.Expr) *algebra.Expr {
		if i := f.groupedBy.Index(x); i >= 0 && x.Op != algebra.OpConst {
			return f.column(i)
		}
		if x.Op != algebra.OpColumn {
			return nil
		}
		if f.at[x.Index] == nil {
			f.at[x.Index] = f.provide(x)
		}
		return f.at[x.Index]
	})
}

func (f *frame) lowerAll(exprs []*algebra.Expr) []*algebra.Expr {
	return algebra.MapExprs(exprs, f.lower)
}

func (f *frame) provide(ref *algebra.Expr) *algebra.Expr {
	switch s, at := f.slots[ref.Index], f.places[ref]; {
	case s.owner != f.block:
		f.fail(at, "the outer query's %s cannot be used here", s.name).WithHint(correlationHint)
	case s.provide != nil:
		return s.provide(f)
	case f.groupedBy != nil && s.tellsTime && len(f.windows) > 0:
		f.fail(at, "%s is neither in GROUP BY nor inside an aggregate", s.name).WithHint("the time of each window is window_start, or window_end")
	case f.groupedBy != nil:
		f.fail(at, "%s is neither in GROUP BY nor inside an aggregate", s.name).
			WithHint("add it to GROUP BY, or pick one value, as in last(" + s.name + ")")
	default:
		f.fail(at, "%s is not known yet at this point of FROM", s.name).WithHint("put the items that it needs first, joined with JOIN")
	}
	return algebra.Const(batch.NullOf(ref.Type))
}

// has reports whether the frame holds all columns of FROM that e needs.
func (f *frame) has(e *algebra.Expr) bool {
	return !e.Any(func(x *algebra.Expr) bool {
		if x.Op != algebra.OpColumn || f.at[x.Index] != nil {
			return false
		}
		s := f.slots[x.Index]
		return s.kind == inputSlot || slices.ContainsFunc(s.needs, func(need *algebra.Expr) bool { return !f.has(need) })
	})
}

// filter tests the conditions in their order, so that one can guard the next.
func (f *frame) filter(conditions ...*algebra.Expr) {
	for _, c := range algebra.And(conditions...).Conjuncts() {
		cond := f.lower(c)
		f.add(&algebra.Filter{Cond: cond})
	}
}

// named lowers expressions, and names each as it reads.
func (f *frame) named(exprs []*algebra.Expr) []algebra.Named {
	out := make([]algebra.Named, len(exprs))
	lowered := f.lowerAll(exprs)
	names := f.node.Schema.Names()
	for i, e := range lowered {
		out[i] = algebra.Named{Name: e.Format(names), Expr: e}
	}
	return out
}

// report ends the relation, which gives the window's bounds.
func (f *frame) report(r *algebra.Report) {
	f.add(r)
	f.at[f.start.Index], f.at[f.end.Index] = f.column(-2), f.column(-1)
}

// reportByDefault gives what a firing reports without ISTREAM, DSTREAM or RSTREAM.
func (f *frame) reportByDefault() {
	switch {
	case !f.node.Relation:
	case f.reportsAll && !f.node.Fresh:
		f.report(&algebra.Report{Mode: algebra.ReportAll})
	default:
		f.report(&algebra.Report{Mode: algebra.ReportNew})
	}
}
