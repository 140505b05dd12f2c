package aqlprint

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

// operand finds the filter by which a library operator passes over NULL, and returns the column that it tests, or -1.
func operand(n *algebra.Node) int {
	if filter, ok := n.Op.(*algebra.Filter); ok {
		if x := isPresent(filter.Cond); x != nil && x.Op == algebra.OpColumn {
			return x.Index
		}
	}
	return -1
}

// keyList writes the parameter that lists an operator's keys. It is empty only to rule out the node column.
func (f *flow) keyList(parameter string, keys []*algebra.Expr) string {
	var names []string
	for _, key := range keys {
		names = append(names, f.terms[key.Index].name)
	}
	if len(names) == 0 && f.node != "" && hasName(f.names, f.node) {
		return parameter + "=''"
	}
	return named(parameter, strings.Join(names, ","))
}

// library writes an operator that gives n, on the rows under its filter.
func (p *printer) library(n, filter *algebra.Node, name string, keys []*algebra.Expr, params ...string) *flow {
	f := p.flow(filter.Input())
	if f == nil {
		return nil
	}
	p.complete(f)
	f.add(name, slices.Concat([]string{named("field", f.terms[operand(filter)].name)}, params, []string{f.keyList("by", keys)})...)
	f.givesRest(n)
	return f
}

// kernel finds an Apply whose columns take the place of its value.
func (p *printer) kernel(n *algebra.Node) *flow {
	op, ok := n.Input().Op.(*algebra.Apply)
	if !ok {
		return nil
	}
	filter, columns := n.Input().Input(), algebra.Columns(n.Input().Schema)
	value, width := operand(filter), len(filter.Schema)
	if value < 0 || slices.ContainsFunc(op.Keys, func(key *algebra.Expr) bool { return key.Op != algebra.OpColumn }) ||
		op.KeepAll != (op.Kernel.Takes == 1 && op.Kernel.Gives == 1) || len(op.Value.Args) > 0 && op.Value.Op != algebra.OpCast || !op.Value.Reads(value, value+1) {
		return nil
	}
	replaced := slices.Concat(columns[:value], columns[width:], columns[value+1:width])
	given := n.Op.(*algebra.Project).Columns
	if !slices.EqualFunc(algebra.Exprs(given), replaced, (*algebra.Expr).Equal) ||
		len(replaced) == width && !slices.Equal(n.Schema.Names(), filter.Schema.Names()) {
		return nil
	}
	var params []string
	for i, v := range op.Params {
		if v.Valid {
			name := strings.ToLower(op.Kernel.Params[i].Name)
			params = append(params, cmp.Or(named(name, valueText(v)), name+"=''"))
		}
	}
	return p.library(n, filter, op.Kernel.Name, op.Keys, params...)
}

func valueText(v batch.Value) string {
	if v.Type == batch.Duration {
		return literal.SQL(v)
	}
	cell := batch.NewVector(v.Type)
	cell.AppendValue(v)
	return string(literal.AppendText(nil, cell, 0, time.UTC))
}

// summaries names the library's operators by the aggregates that they are made of.
var summaries = map[string]string{"avg": "Average", "variance": "Variance", "median": "Median", "last avg stddev": "ZScore", "min max": "Skyline"}

// summary finds a library operator that is a window and an aggregate. Only those aggregate with last_value.
func (p *printer) summary(n *algebra.Node) *flow {
	if _, ok := n.Input().Op.(*algebra.Report); !ok {
		return nil
	}
	aggregate := n.Input().Input()
	op, ok := aggregate.Op.(*algebra.Aggregate)
	if !ok {
		return nil
	}
	var functions []string
	for _, c := range op.Calls {
		if c.Function.Kind == algebra.AggregateKind {
			functions = append(functions, c.Function.Name)
		}
	}
	name := summaries[strings.Join(functions, " ")]
	if name == "" || len(functions) == len(op.Calls) {
		return nil
	}
	window, w := windowUnder(aggregate)
	params := []string{named("window", strconv.FormatInt(w.Size.Count, 10))}
	usualSlide := w.Size.Count
	switch {
	case name == "Average" && isCall(op.Calls[len(op.Calls)-1].Args[0], "*"):
		name = "RMS"
	case name == "ZScore":
		usualSlide = 1
	case w.Kind == algebra.PeriodicWindow:
		params = []string{named("window", extent(w.Size)), named("type", "time")}
	}
	if w.Slide.Count != usualSlide {
		params = append(params, named("slide", strconv.FormatInt(w.Slide.Count, 10)))
	}
	return p.library(n, window.Input(), name, algebra.Exprs(op.Keys), params...)
}

// resample finds a Resample, between the projections that pick its columns and give them back their order.
func (p *printer) resample(n *algebra.Node) *flow {
	under := n.Input()
	if _, sorted := under.Op.(*algebra.Sort); sorted {
		under = under.Input()
	}
	op, ok := under.Op.(*algebra.Resample)
	if !ok {
		return nil
	}
	picked := under.Input()
	f := p.flow(picked.Input().Input())
	if f == nil {
		return nil
	}
	p.complete(f)
	fill := map[algebra.FillMethod]string{algebra.FillLinear: "linear", algebra.FillPrevious: "previous"}[op.Method]
	keys := algebra.Exprs(picked.Op.(*algebra.Project).Columns[:op.Keys])
	f.add("Resample", named("every", extent(op.Every)), named("fill", fill), f.keyList("group-by", keys))
	f.gives(n.Schema.Names())
	return f
}
