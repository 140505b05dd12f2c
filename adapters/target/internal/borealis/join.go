package borealis

import (
	"fmt"
	"slices"

	"github.com/moteql/moteql/adapters/target/internal/foreign"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// join returns the columns of both sides, and the window's two bounds. The box pairs tuples as they happen to
// arrive, so the predicate says again that each must be in the other's window. That makes the pairs the same in any case.
func (d *diagram) join(n *algebra.Node, j *algebra.Join) (rows stream) {
	if j.Kind != algebra.InnerJoin || j.Method != algebra.WindowJoin {
		d.Refuse("joins other than inner ones of two streams")
		return rows
	}
	var sides [2]stream
	var ranges [2]int64
	var parameters []parameter
	for i, name := range []string{"left", "right"} {
		if sides[i], ranges[i] = d.side(n.Inputs[i], name); d.Lacking != "" {
			return rows
		}
		parameters = append(parameters, []parameter{
			{name + "-order-by", "VALUES"}, {name + "-order-on-field", sides[i].time[len(name)+1:]}, {[]string{"down-size", "up-size"}[i], fmt.Sprint(ranges[i])},
		}...)
	}
	left, right := sides[0].time, sides[1].time
	pairs := stream{columns: slices.Concat(sides[0].columns, sides[1].columns)}
	on := foreign.On(n, j)
	d.ScreenExpr(on)
	predicate := and(
		binary(binary(right, "-", left), "<", long(ranges[0])), binary(binary(left, "-", right), "<", long(ranges[1])), d.holds(pairs, on.Conjuncts()...))
	pairs.time = choose(binary(left, ">", right), left, right)
	t, rows := d.carry(n, n.Schema.Names(), pairs, false)
	parameters = append(append(parameters, parameter{"predicate", predicate}), numbered("out-field", t.texts, "out-field-name", t.fieldNames())...)
	rows.name = d.add("joined", "aurorajoin", []string{sides[0].name, sides[1].name}, parameters...)
	end := value{typ: batch.Timestamp, text: rows.time, null: never, stored: true}
	rows.columns = append(rows.columns, d.constant(batch.NullOf(batch.Timestamp)), end)
	return rows
}

// side returns the rows of one side, as the join's expressions read them, and how long each stays in its window.
func (d *diagram) side(n *algebra.Node, name string) (_ stream, stay int64) {
	columns, conditions, beneath := foreign.Flatten(n)
	switch w, ok := beneath.Op.(*algebra.Window); {
	case ok && w.Kind == algebra.NowWindow:
		stay = 1
	case ok && w.Kind == algebra.RangeWindow:
		stay = w.Size.Nanos()
	default:
		d.Refuse("joins of other windows than [RANGE r] and [NOW]")
		return stream{}, 0
	}
	in := d.fields(beneath.Input())
	inside := in
	inside.time = ""
	passed := d.filterBox(in.name, d.holds(inside, conditions...))
	in.columns = d.project(columns, inside).columns
	t := d.newTuple()
	t.side = name + "."
	rows := t.putRows(n.Schema.Names(), nil, in, false)
	rows.name = d.mapBox(name, passed, t)
	return rows, stay
}
