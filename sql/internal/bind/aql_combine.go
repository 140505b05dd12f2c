package bind

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// originsOf returns all the qualified names of a flow's column.
func (f flow) originsOf(i int) []column {
	origins := slices.Clone(f.fields[i].origins)
	for _, qualifier := range f.qualifiers {
		origins = append(origins, column{qualifier: qualifier, name: f.fields[i].name})
	}
	return origins
}

func (b *binder) aqlJoin(op syntax.Operator, usage string, flows []flow) flow {
	params := []string{"windows", "type"}
	for i := range flows {
		params = append(params, "window"+strconv.Itoa(i+1))
	}
	a := b.arguments(op, usage, "a condition", slices.Concat(params, placementParams)...)
	k, outer := b.newBlock(nil), a.choice("type", "inner", "left") == 1
	if outer && len(flows) > 2 {
		b.fail(a.at("type"), "a left join has two inputs, not %d", len(flows)).WithHint("nest the joins")
	}
	var origins [][]column
	for i, f := range flows {
		if !b.refuseClock(f) {
			return flow{}
		}
		a.exclude("windows", params[2+i])
		window := a.given[params[2+i]].Nested
		if f.node.Timed {
			window = cmp.Or(window, a.given["windows"].Nested)
		}
		s := k.addWindowed(f, window)
		if k.from != nil {
			s = &source{span: op.Span, left: k.from, right: s, outer: outer}
		}
		k.from = s
		for c := range f.fields {
			origins = append(origins, f.originsOf(c))
		}
	}
	if a.has("a condition") {
		k.from.on = k.forbid(k.perRow(k.condition(a.expr("a condition")), "Join"), "Join", boundSlot)
	}
	k.noteJoin(k.from)
	k.checkJoinedWindows()
	if k.selectStar(&syntax.Expr{Span: op.Span}); b.err != nil {
		return flow{}
	}
	out := flowOf(k.lowerSelect(), op.Span)
	for i := range out.fields {
		out.fields[i].origins = origins[i]
	}
	return out
}

func (b *binder) aqlMerge(op syntax.Operator, usage string, flows []flow) flow {
	b.arguments(op, usage, "", placementParams...)
	k := b.newBlock(nil)
	var inputs []*algebra.Node
	var origins [][]column
	width := 0
	for i, f := range flows {
		if f.node == nil {
			k.items = append(k.items, item{Named: algebra.Named{Name: "TIME", Expr: algebra.EventTime()}, input: i + 1})
			origins = append(origins, []column{{qualifier: f.qualifiers[0], name: "TIME"}})
			continue
		}
		for c, p := range f.pieces() {
			k.items = append(k.items, item{Named: algebra.Named{Name: p.name, Expr: p.expr.Shift(width)}, input: i + 1})
			origins = append(origins, f.originsOf(c))
		}
		inputs, width = append(inputs, b.inTimeOrder(f, op).node), width+len(f.fields)
	}
	if len(inputs) == 0 {
		b.fail(op.Span, "Merge needs a stream besides TIME")
	}
	if b.err != nil {
		return flow{}
	}
	var columns []algebra.Named
	for i, name := range k.outputNames() {
		columns = append(columns, algebra.Named{Name: name, Expr: k.items[i].Expr})
	}
	out := flowOf(tableOf(algebra.Projected(algebra.New(&algebra.Merge{}, inputs...), columns)), op.Span)
	for i := range out.fields {
		out.fields[i].origins = origins[i]
	}
	return out
}

func (b *binder) aqlUnion(op syntax.Operator, usage string, flows []flow) flow {
	b.arguments(op, usage, "", placementParams...)
	for i, f := range flows {
		if !b.refuseClock(f) {
			return flow{}
		} else if f.node.Timed {
			flows[i] = b.inTimeOrder(f, op)
		}
	}
	out := b.uniteFlows(flows, "the inputs of Union", nil)
	out.fields, out.qualifiers = slices.Clone(out.fields), nil
	for c := 0; c < len(out.fields) && b.err == nil; c++ {
		out.fields[c].origins = nil
		for _, f := range flows {
			for _, origin := range f.originsOf(c) {
				if !slices.Contains(out.fields[c].origins, origin) {
					out.fields[c].origins = append(out.fields[c].origins, origin)
				}
			}
		}
	}
	return out
}

// uniteFlows gives the rows of all flows by time, with the fields of the first.
func (b *binder) uniteFlows(flows []flow, what string, tie *algebra.Expr) flow {
	var nodes []*algebra.Node
	var places []syntax.Span
	all := func(int) bool { return true }
	for _, f := range flows {
		if nodes, places = append(nodes, f.node), append(places, f.span); len(f.fields) != len(flows[0].fields) {
			b.fail(f.span, "%s must have the same number of columns", what).
				WithHint("the first has " + flows[0].listFields(all) + ", and this one has " + f.listFields(all))
		}
	}
	out := flows[0].on(b.unite(nodes, places))
	if b.err == nil && len(flows) > 1 {
		out.node = algebra.New(&algebra.Union{Tie: tie}, out.node.Inputs...)
	}
	return out
}
