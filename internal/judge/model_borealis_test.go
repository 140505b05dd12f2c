package judge

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/moteql/moteql/internal/batch"
)

// A boxDiagram is a model of Borealis, after the source of its boxes. It knows nothing of MoteQL's
// operators, and takes all of one input before the next, which is the worst that a scheduler can do.
type boxDiagram struct {
	Schemas []struct {
		Name   string     `xml:"name,attr"`
		Fields []boxField `xml:"field"`
	} `xml:"schema"`
	Inputs  []boxPort  `xml:"input"`
	Outputs []boxPort  `xml:"output"`
	Boxes   []boxModel `xml:"box"`
}

type boxField struct {
	Name string `xml:"name,attr"`
	Type string `xml:"type,attr"`
}

type boxPort struct {
	Stream string `xml:"stream,attr"`
	Schema string `xml:"schema,attr"`
}

type boxModel struct {
	Type       string    `xml:"type,attr"`
	In         []boxPort `xml:"in"`
	Out        boxPort   `xml:"out"`
	Parameters []struct {
		Name  string `xml:"name,attr"`
		Value string `xml:"value,attr"`
	} `xml:"parameter"`
}

// An arrow is all the tuples of a stream.
type arrow struct {
	fields  []boxField
	records []record
}

func (a arrow) kinds(prefix string) map[string]string {
	kinds := map[string]string{}
	for _, f := range a.fields {
		insist(kinds[prefix+f.Name] == "", "two fields are named", f.Name)
		kinds[prefix+f.Name] = f.Type
	}
	return kinds
}

func (b boxModel) get(name string) string {
	for _, p := range b.Parameters {
		if p.Name == name {
			return p.Value
		}
	}
	return ""
}

func (b boxModel) number(name string) int64 {
	n, err := strconv.ParseInt(b.get(name), 10, 64)
	insist(err == nil, name, "is no number")
	return n
}

func (b boxModel) list(name string) (all []string) {
	for i := 0; b.get(fmt.Sprint(name, ".", i)) != ""; i++ {
		all = append(all, b.get(fmt.Sprint(name, ".", i)))
	}
	return all
}

func (b boxModel) mapped(records []record, kinds map[string]string, exprs, names string) (out arrow) {
	formulas := each(b.list(exprs), func(text string) formula { return parseFormula(text, kinds) })
	for i, name := range b.list(names) {
		insist(formulas[i].kind != "bool", "the field", name, "is a truth value")
		out.fields = append(out.fields, boxField{name, formulas[i].kind})
	}
	out.records = each(records, func(in record) record {
		r := record{}
		for i, f := range out.fields {
			r[f.Name] = formulas[i].eval(in)
		}
		return r
	})
	return out
}

func (b boxModel) run(in []arrow) (out arrow) {
	switch b.Type {
	case "map":
		return b.mapped(in[0].records, in[0].kinds(""), "expression", "output-field-name")
	case "filter":
		test := parseFormula(b.get("expression.0"), in[0].kinds(""))
		insist(test.kind == "bool", "a filter tests a", test.kind)
		return arrow{in[0].fields, keep(in[0].records, func(r record) bool { return test.eval(r).n == 1 })}
	case "union":
		for _, a := range slices.Backward(in) {
			insist(slices.Equal(a.fields, in[0].fields), "a union has different schemas")
			out = arrow{a.fields, append(out.records, a.records...)}
		}
		return out
	case "aurorajoin":
		return b.join(in[0], in[1])
	}
	insist(b.Type == "aggregate", "there is no box", b.Type)
	return b.aggregate(in[0])
}

// join has all the left tuples in its buffer when the right ones come, each of which drops those too far behind it.
func (b boxModel) join(left, right arrow) arrow {
	kinds := left.kinds("left.")
	maps.Copy(kinds, right.kinds("right."))
	test, buffer := parseFormula(b.get("predicate"), kinds), left.records
	var pairs []record
	for _, r := range right.records {
		for len(buffer) > 0 && r[b.get("right-order-on-field")].n-buffer[0][b.get("left-order-on-field")].n > b.number("down-size") {
			buffer = buffer[1:]
		}
		for _, l := range buffer {
			pair := record{}
			for side, fields := range map[string]record{"left.": l, "right.": r} {
				for name, d := range fields {
					pair[side+name] = d
				}
			}
			if test.eval(pair).n == 1 {
				pairs = append(pairs, pair)
			}
		}
	}
	return b.mapped(pairs, kinds, "out-field", "out-field-name")
}

// aggregate has only windows that tumble. One on values starts at its group's first tuple, and
// closes when a tuple of that group is past it. At the end it takes such a tuple to have come.
func (b boxModel) aggregate(in arrow) (out arrow) {
	size, order, kinds := b.number("window-size"), b.get("order-on-field"), in.kinds("")
	insist(size == b.number("advance") && (order == "") == (b.get("window-size-by") == "TUPLES"), "the model has no such window")
	keys := strings.FieldsFunc(b.get("group-by"), func(c rune) bool { return c == ',' })
	carried := slices.Concat(keys, strings.Fields(order))
	out.fields = each(carried, func(name string) boxField { return boxField{name, kinds[name]} })
	var functions, args []string
	for i, call := range b.list("aggregate-function") {
		function, arg, _ := strings.Cut(strings.TrimSuffix(call, ")"), "(")
		functions, args = append(functions, function), append(args, arg)
		out.fields = append(out.fields, boxField{b.list("aggregate-function-output-name")[i], kinds[arg]})
	}
	insist(functions != nil, "an aggregate has no function")
	open := map[string][]record{}
	emit := func(group string) {
		r := record{}
		for _, name := range carried {
			r[name] = open[group][0][name]
		}
		for i, function := range functions {
			r[out.fields[len(carried)+i].Name] = foldData(function, each(open[group], func(r record) datum { return r[args[i]] }))
		}
		out.records = append(out.records, r)
		delete(open, group)
	}
	for _, r := range in.records {
		group := fmt.Sprintf("%#v", each(keys, func(key string) datum { return r[key] }))
		if window := open[group]; order != "" && window != nil && r[order].x < window[0][order].x {
			continue
		} else if order != "" && window != nil && r[order].x >= window[0][order].x+float64(size) {
			emit(group)
		}
		if open[group] = append(open[group], r); order == "" && int64(len(open[group])) == size {
			emit(group)
		}
	}
	for _, group := range slices.Sorted(maps.Keys(open)) {
		if order != "" {
			emit(group)
		}
	}
	return out
}

func foldData(function string, all []datum) datum {
	order := func(a, b datum) int { return cmp.Or(cmp.Compare(a.n, b.n), cmp.Compare(a.x, b.x)) }
	switch function {
	case "min":
		return slices.MinFunc(all, order)
	case "max":
		return slices.MaxFunc(all, order)
	case "lastval":
		return all[len(all)-1]
	}
	insist(function == "sum", "there is no aggregate", function)
	sum := datum{kind: all[0].kind}
	for _, d := range all {
		sum.n, sum.x = sum.n+d.n, sum.x+d.x
	}
	return sum
}

func (d *boxDiagram) fieldsOf(ports []boxPort, stream string) []boxField {
	for _, s := range d.Schemas {
		if slices.Contains(ports, boxPort{stream, s.Name}) {
			return s.Fields
		}
	}
	return nil
}

// boxSlots finds the fields of each column of a stream between nodes, and of its time, as the manual lays them out.
func boxSlots(fields []boxField, width int) (values, flags []string, time string) {
	for range width {
		values, flags, fields = append(values, fields[0].Name), append(flags, ""), fields[1:]
		if len(fields) > 0 && fields[0].Type == "int" && strings.Contains(fields[0].Name, "_null") {
			flags[len(flags)-1], fields = fields[0].Name, fields[1:]
		} else {
			time = values[len(values)-1]
		}
	}
	if time == "" {
		time = fields[0].Name
	}
	return values, flags, time
}

func feedArrow(fields []boxField, f flow) arrow {
	values, flags, time := f.schema.Names(), make([]string, len(f.schema)), ""
	if f.source == nil {
		values, flags, time = boxSlots(fields, len(f.schema))
	}
	kinds := arrow{fields: fields}.kinds("")
	return arrow{fields, each(f.rows, func(row tuple) record {
		r := record{time: {kind: "long", n: row.time}}
		for i, v := range row.values {
			insist(v.Valid || flags[i] != "" || kinds[values[i]] == "", "a NULL has no flag in", values[i])
			r[values[i]], r[flags[i]] = datum{kinds[values[i]], v.Int, v.Float, v.Bytes}, datum{kind: "int", n: boolDatum(!v.Valid).n}
		}
		return r
	})}
}

// runBorealis is the model, as the engine of a borealis node. It gives its rows in time order, as their receiver has to.
func runBorealis(_ *testing.T, text, output string, schema batch.Schema, input func(string) flow) (rows []tuple, err error) {
	var d boxDiagram
	if err := xml.Unmarshal([]byte(text), &d); err != nil {
		return nil, err
	}
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("%v", fault)
		}
	}()
	var pull func(port boxPort) arrow
	pull = func(port boxPort) arrow {
		if fields := d.fieldsOf(d.Inputs, port.Stream); fields != nil {
			return feedArrow(fields, input(port.Stream))
		}
		boxes := keep(d.Boxes, func(b boxModel) bool { return b.Out == port })
		insist(len(boxes) == 1, "not just one box gives", port.Stream)
		return boxes[0].run(each(boxes[0].In, pull))
	}
	out := pull(boxPort{Stream: output})
	insist(slices.Equal(out.fields, d.fieldsOf(d.Outputs, output)), output, "does not have its schema")
	values, flags, time := boxSlots(out.fields, len(schema))
	for _, r := range out.records {
		row := tuple{time: r[time].n}
		for i, f := range schema {
			if d := r[values[i]]; r[flags[i]].n == 0 {
				row.values = append(row.values, value{Type: f.Type, Valid: true, Int: d.n, Float: d.x, Bytes: d.s})
			} else {
				row.values = append(row.values, batch.NullOf(f.Type))
			}
		}
		rows = append(rows, row)
	}
	slices.SortStableFunc(rows, func(a, b tuple) int { return cmp.Compare(a.time, b.time) })
	return rows, nil
}
