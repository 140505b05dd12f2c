package borealis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/moteql/moteql/adapters/target/internal/foreign"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// mostPhases is how many windows may overlap. A box opens no window before its first tuple, and so would
// miss our first firings. Overlapping windows are therefore dealt out to boxes that each tumble.
const mostPhases = 16

// A grouping is an aggregate and its window, over the window's input.
type grouping struct {
	node   *algebra.Node
	window *algebra.Window
	in     stream
	keys   []*algebra.Expr
	calls  []algebra.Call
	// groups are what the box groups by, which has all the keys.
	groups []*algebra.Expr
	// counted is the test of the rows that are aggregated. The others only take up room in the window.
	counted string
	// position is a row's time or number, or "" where the box counts tuples itself.
	position    string
	size, slide int64
}

// aggregate returns the keys, the calls, and the window's two bounds.
//
// A filter between a count window and its aggregate must not change what the window counts. So rows are numbered
// before it, and the box measures its window on the numbers:
//
//	Aggregate ← Filter ← Window [ROWS 3]   →   aggregate by values of row ← filter ← map row = sequence()
func (d *diagram) aggregate(n *algebra.Node, op *algebra.Aggregate) (rows stream) {
	columns, conditions, beneath := foreign.Flatten(n.Input())
	w, ok := beneath.Op.(*algebra.Window)
	if !ok {
		d.Refuse("an aggregate of a join, or of anything but one window,")
		return rows
	}
	g := grouping{node: n, window: w, keys: foreign.Inline(algebra.Exprs(op.Keys), columns), counted: always}
	for _, c := range op.Calls {
		c.Args = foreign.Inline(c.Args, columns)
		g.calls = append(g.calls, c)
	}
	g.groups = g.keys
	switch {
	case w.Kind == algebra.PeriodicWindow:
		g.in, g.size, g.slide = d.fields(beneath.Input()), w.Size.Nanos(), w.Slide.Nanos()
		g.position = g.in.time
	case w.Kind != algebra.RowsWindow:
		d.Refuse(foreign.Describe(beneath))
		return rows
	case w.Size == w.Slide:
		g.in, g.size, g.slide = d.fields(beneath.Input()), w.Size.Count, w.Size.Count
	case len(w.PartitionBy) > 0:
		d.Refuse("a count of each key's rows, which overlapping windows need,")
		return rows
	default:
		g.in, g.size, g.slide = d.number(beneath.Input()), w.Size.Count, max(1, w.Slide.Count)
		g.position = g.in.columns[len(g.in.columns)-1].text
	}
	inside := g.in
	inside.time = ""
	if test := d.holds(inside, conditions...); w.Kind == algebra.RowsWindow && w.ReportsAll() {
		// It fires at the time of a row that may not pass, so that row has to reach the box, and in the right group.
		g.counted, g.groups = test, w.PartitionBy
	} else {
		g.in.name = d.filterBox(g.in.name, test)
	}
	if slices.ContainsFunc(g.keys, func(key *algebra.Expr) bool { return !slices.ContainsFunc(g.groups, key.Equal) }) {
		d.Refuse("a count window that slides over several groups")
	} else if g.size%g.slide != 0 || g.size/g.slide > mostPhases {
		d.Refuse(fmt.Sprint("windows other than those of 1 to ", mostPhases, " whole slides"))
	}
	var phases []string
	for phase := int64(0); d.Lacking == "" && phase < g.size/g.slide; phase++ {
		if rows = d.phase(g, phase); g.size > g.slide {
			rows = d.store("phase", algebra.New(&algebra.Report{}, n), rows, false)
		}
		phases = append(phases, rows.name)
	}
	if len(phases) > 1 {
		rows.name = d.add("phases", "union", phases)
	}
	return rows
}

// A folding is an aggregate box and the map before it, in the making. A result has the name of its argument's field.
type folding struct {
	*tuple
	functions, results []string
	known              map[string]string
}

func (f *folding) fold(function, name string, t batch.Type, text string) string {
	if key := function + text; f.known[key] == "" {
		f.known[key] = f.field(name, t, text)
		f.functions, f.results = append(f.functions, function+"("+f.known[key]+")"), append(f.results, f.known[key])
	}
	return f.known[function+text]
}

func (f *folding) count(test string) string {
	return f.fold("sum", "count", batch.Int, choose(test, long(1), long(0)))
}

// phase draws the windows that begin so many slides before a multiple of the size.
func (d *diagram) phase(g grouping, phase int64) (rows stream) {
	f, inside := &folding{tuple: d.newTuple(), known: map[string]string{}}, g.in
	inside.time = ""
	groups := d.project(g.groups, inside).columns
	for i, v := range groups {
		if v.typ == batch.Double { // groups are compared as bytes, and the two zeros are one key
			v.text = binary(v.text, "+", double(0))
		}
		groups[i] = f.put("key", v, false)
	}
	var parameters []parameter
	if len(groups) > 0 {
		parameters = append(parameters, parameter{"group-by", strings.Join(f.fieldNames(), ",")})
	}
	for _, key := range g.keys {
		rows.columns = append(rows.columns, groups[slices.IndexFunc(g.groups, key.Equal)])
	}
	for _, c := range g.calls {
		rows.columns = append(rows.columns, f.call(c, inside, g.counted))
	}
	end, fired := "", always
	if g.position == "" {
		size := fmt.Sprint(g.size)
		parameters = append(parameters, []parameter{{"window-size-by", "TUPLES"}, {"window-size", size}, {"advance", size}, {"order-by", "TUPLENUM"}}...)
	} else {
		// A box measures in doubles, which are too coarse for nanoseconds, so it is given the number of each row's window.
		shifted, reach := g.position, g.size-phase*g.slide
		if phase > 0 {
			shifted = binary(shifted, "+", long(phase*g.slide))
		}
		index := binary(shifted, "/", long(g.size))
		order := f.field("window", batch.Double, asDouble(index))
		end = binary(binary("long("+order+")", "*", long(g.size)), "+", long(reach))
		parameters = append(parameters, []parameter{
			{"window-size-by", "VALUES"}, {"window-size", "1"}, {"advance", "1"}, {"order-by", "FIELD"}, {"order-on-field", order}, {"drop-empty-outputs", "1"},
		}...)
	}
	bounds := []value{{typ: batch.Timestamp, text: long(0), null: always}, {typ: batch.Timestamp, null: never}}
	if g.window.Kind == algebra.PeriodicWindow {
		bounds[0].text, bounds[0].null, bounds[1].text, rows.time = binary(end, "-", long(g.size)), never, end, binary(end, "-", long(1))
	} else {
		rows.time = f.fold("lastval", "event_time", batch.Int, g.in.time)
		if bounds[1].text = rows.time; g.position != "" {
			// It fires only for the group that has the window's last row.
			fired = binary(binary(f.fold("lastval", "row", batch.Int, g.position), "+", long(1)), "=", end)
		}
	}
	if g.counted != always || f.functions == nil { // a box needs a function
		fired = and(fired, binary(f.count(g.counted), ">", long(0)))
	}
	parameters = append(parameters, numbered("aggregate-function", f.functions, "aggregate-function-output-name", f.results)...)
	folded := d.add("folded", "aggregate", []string{d.mapBox("arguments", g.in.name, f.tuple)}, parameters...)
	rows.name, rows.columns, rows.computed = d.filterBox(folded, fired), append(rows.columns, bounds...), true
	return rows
}

// call gives a row that does not count a value that changes nothing, and counts the others.
func (f *folding) call(c algebra.Call, in stream, counted string) value {
	name, out := c.Function.Name, value{typ: c.Field.Type, null: never}
	arg := value{null: never}
	if len(c.Args) > 0 {
		arg = f.value(c.Args[0], in)
	}
	present, neutral := and(counted, not(arg.null)), zero(arg.typ)
	switch {
	case c.Distinct:
		f.Refuse("aggregates of distinct values")
	case name == "count":
		out.text = f.count(present)
		return out
	case arg.typ == batch.Text, arg.typ == batch.Bool, name == "avg" && !arg.typ.Numeric():
		f.Refuse("the function " + name + " of a " + arg.typ.String())
	case name == "last_value" && counted == always:
		out.text = f.fold("lastval", "last", arg.typ, arg.text)
		if arg.null != never {
			out.null = binary(f.fold("lastval", "last_null", batch.Bool, choose(arg.null, "1", "0")), "!=", "0")
		}
		return out
	case name == "min" && arg.typ == batch.Double:
		neutral = double(math.Inf(1))
	case name == "max" && arg.typ == batch.Double:
		neutral = double(math.Inf(-1))
	case name == "min":
		neutral = long(math.MaxInt64)
	case name == "max":
		neutral = long(math.MinInt64)
	case name != "sum" && name != "avg":
		f.Refuse("the function " + name)
	}
	function := cmp.Or(map[string]string{"avg": "sum"}[name], name)
	if out.text = f.fold(function, function, arg.typ, choose(present, arg.text, neutral)); name == "avg" {
		out.text = binary(asDouble(out.text), "/", f.count(present))
	}
	if present != always {
		out.null = binary(f.count(present), "=", long(0))
	}
	return out
}
