package c

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/moteql/moteql/adapters/internal/mote"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/placed"
)

// A node is the program of all of a mote's steps, joined to its sensors and its radio.
type node struct {
	*program
	*placed.Partial
	survey *Survey
	// instances has the rows of each instance, of this node or heard from another.
	instances map[placed.Instance]*stream
	// lines has the bodies of the functions that the runtime calls.
	lines   map[string][]string
	heard   []int
	Sensors []Sensor
}

// Sensor is a stream that a mote samples.
type Sensor struct {
	Stream string
	Period int64
	// Channels are the columns that the board supplies.
	Channels batch.Schema
}

func (n *node) add(function, format string, a ...any) {
	n.lines[function] = append(n.lines[function], fmt.Sprintf(format, a...))
}

func link(p *placed.Partial, s *Survey) (*node, error) {
	n := &node{program: &program{}, Partial: p, survey: s, instances: map[placed.Instance]*stream{}, lines: map[string][]string{}}
	for _, i := range p.Own {
		at, step := placed.Instance{Step: i, Node: p.Node}, p.Steps[i]
		if step.Source != nil {
			n.instances[at] = n.sensor(step)
		} else {
			n.instances[at] = n.compile(step.Plan, func(input int, columns []kind) *stream { return n.input(i, input, columns) })
		}
		for _, to := range s.to[at] {
			n.send(i, to)
		}
	}
	n.settings()
	n.routes()
	if n.lacking != "" {
		return nil, fmt.Errorf("it lacks %s", n.lacking)
	} else if math.IsInf(n.memory, 1) {
		return nil, fmt.Errorf("a window or a table of keys would need room for more than %d entries", math.MaxUint16)
	}
	return n, nil
}

func (p *program) inflow(in placed.Inflow, columns []kind) *stream {
	return p.like(&stream{rate: in.Rate, burst: in.Burst, wait: in.Wait, keys: in.MostKeys}, columns)
}

func (n *node) input(step, input int, columns []kind) *stream {
	flow, feeds := n.Steps[step].Inflows[n.Node][input], n.Feeds(step, input)
	var lanes []lane
	for _, f := range feeds {
		if n.instances[f.From] == nil {
			n.instances[f.From] = n.hear(f.From, columns)
		}
		lanes = append(lanes, lane{n.instances[f.From], f.From.Node})
	}
	bounds := &stream{columns: columns, rate: flow.Rate, burst: flow.Burst, wait: flow.Wait, keys: flow.MostKeys}
	if len(lanes) > 1 {
		return n.gather(bounds, lanes, flow.Senders, n.Steps[feeds[0].From.Step].Order)
	}
	bounds.record = lanes[0].record
	out := n.alias(bounds)
	lanes[0].feeds(out.name+"_row", out.name+"_mark")
	return out
}

func (n *node) sensor(step *placed.Step) *stream {
	number, source, schema := len(n.Sensors), step.Source, step.Schema()
	sensor, kinds := Sensor{Stream: source.Name, Period: cmp.Or(source.Period, 1e9)}, []kind{}
	var lines []string
	for i, f := range schema {
		k, value := n.kindOf(f.Type), ""
		switch {
		case source.ByNode && i == len(schema)-1:
			value = "MQ_NODE"
		case i == source.NodeColumn:
			value = n.ownName(f)
		case step.IsClock(i):
			value = "t"
		default:
			value, sensor.Channels = fmt.Sprintf("mq_read_%s()", k), append(sensor.Channels, f)
		}
		kinds, lines = append(kinds, k), append(lines, fmt.Sprintf("o.c%d = %s;", i, value))
	}
	out := n.like(&stream{}, kinds)
	n.add("periods", "if (sensor == %d) return %s;", number, integer(sensor.Period))
	n.add("samples", "if (sensor == %d) {\n%s o;\no.t = t;\n%s\n%[2]s_row(&o);\n}", number, out.name, strings.Join(lines, "\n"))
	n.add("advances", "%s_mark(t);", out.name)
	n.Sensors = append(n.Sensors, sensor)
	return out
}

func (n *node) ownName(column batch.Field) string {
	name := n.Here().Name
	if number, ok := literal.ParseInt([]byte(name)); ok && column.Type == batch.Int {
		return n.constant(batch.IntOf(batch.Int, number))
	} else if column.Type != batch.Text {
		n.lacks("a name that fits the column %s, which is %s", column.Name, column.Type)
	}
	return n.constant(batch.BytesOf(batch.Text, name))
}

// eachSent calls one function for each column that has a NULL bit, with that bit, and another for each state. It returns the bytes of those bits.
func eachSent(codes []string, columns []kind, value func(column int, k kind, bit string), state func(column int, k kind)) int {
	bits := 0
	for i, code := range codes {
		if columns[i].isState() {
			state(i, columns[i])
		} else if code != mote.EventTime && code != mote.Sender {
			value(i, columns[i], fmt.Sprintf("[%d] %%s %d", bits/8, 1<<(bits%8)))
			bits++
		}
	}
	return (bits + 7) / 8
}

func (n *node) send(step, to int) {
	in, name, b, longest := n.instances[placed.Instance{Step: step, Node: n.Node}], n.name("send"), n.over(), 1
	nulls := eachSent(n.survey.codes[step], in.columns, func(i int, k kind, bit string) {
		b.add("if (mq_null_%s(r->c%d)) body%s;\nelse at = mq_put_%[1]s(at, r->c%[2]d);", k, i, fmt.Sprintf(bit, "|="))
		longest += k.wireBytes()
	}, func(i int, k kind) {
		count := fmt.Sprintf("r->c%d.n", i)
		if strings.Contains(string(k), mote.WideSum) { // an overflow has been counted, and leaves nothing
			count = fmt.Sprintf("(%s && mq_null_i(r->c%d.f0) ? 0 : %[1]s)", count, i)
		}
		b.add("at = mq_put_i(at, %s);\nif (%[1]s > 0) {", count)
		for j, f := range k.fields() {
			b.add("at = mq_put_%s(at, r->c%d.f%d);", f, i, j)
		}
		b.add("}")
		longest += k.wireBytes()
	})
	with := args{"name": name, "in": in.name, "id": fmt.Sprint(n.Steps[step].ID()), "to": fmt.Sprint(to), "stream": fmt.Sprint(slices.Index(n.survey.Sent, step)),
		"nulls": fmt.Sprint(nulls), "longest": fmt.Sprint(nulls + longest), "puts": b.String(), "beat": "", "prompt": ""}
	if slices.ContainsFunc(n.Out, func(f placed.Flow) bool { return f.From.Step == step && f.Prompt }) {
		with["prompt"] = "yes"
		n.variable(name+"_gave", boolKind, "")
	}
	if every, phase := n.survey.Beat(step); every > 0 {
		with["beat"], with["phase"] = integer(every), integer(phase)
	}
	n.variable(name+"_told", intKind, "MQ_NO_TIME")
	n.emit("send", with)
	in.feeds(name+"_row", name+"_mark")
}

func (n *node) hear(from placed.Instance, columns []kind) *stream {
	out, name, b, codes := n.like(&stream{}, columns), n.name("hear"), n.over(), n.survey.codes[from.Step]
	for i, code := range codes {
		if value, implied := map[string]string{mote.EventTime: "t", mote.Sender: fmt.Sprint(from.Node)}[code]; implied {
			b.add("o.c%d = %s;", i, value)
		}
	}
	nulls := eachSent(codes, columns, func(i int, k kind, bit string) {
		b.add("o.c%d = nulls%s ? %s : mq_get_%s();", i, fmt.Sprintf(bit, "&"), null(k), k)
	}, func(i int, k kind) {
		b.add("memset(&o.c%d, 0, sizeof o.c%[1]d);\nif ((o.c%[1]d.n = mq_get_i()) > 0) {", i)
		for j, f := range k.fields() {
			b.add("o.c%d.f%d = mq_get_%s();", i, j, f)
		}
		b.add("}")
	})
	n.variable(name+"_mark", intKind, "MQ_NO_TIME")
	n.emit("hear", args{"name": name, "out": out.name, "id": fmt.Sprint(n.Steps[from.Step].ID()), "from": fmt.Sprint(from.Node), "nulls": fmt.Sprint(nulls), "gets": b.String()})
	n.add("takes", "if (from == %d && stream == %d) %s_take(t, row, mark), taken = true;", from.Node, slices.Index(n.survey.Sent, from.Step), name)
	if !slices.Contains(n.heard, from.Node) {
		n.heard = append(n.heard, from.Node)
	}
	return out
}

// settings reads all of the export's variables from a packet, and keeps its own.
func (n *node) settings() {
	for _, v := range n.survey.variables {
		k := n.kindOf(v.Type)
		n.add("set", "{\nuint8_t given = mq_get_byte();\n%s x = given == 2 ? mq_get_%s() : %s;", k.ctype(), k, null(k))
		if slices.ContainsFunc(n.variables, v.Equal) {
			n.add("start", "%s = %s; /* @%s */", n.variableOf(v), n.constant(v.Variable.Value), comment(v.Name))
			n.add("set", "if (given != 0) %s = x;\n}", n.variableOf(v))
		} else {
			n.add("set", "(void)x;\n}")
		}
	}
}

func (n *node) routes() {
	sink, parent := n.survey.sink(n.Node)
	sent, hops := []int{sink}, n.survey.hops[n.Node]
	for _, to := range slices.Sorted(maps.Keys(hops)) {
		if hops[to] != parent {
			n.add("hops", "if (to == %d) return %d;", to, hops[to])
		}
	}
	for _, step := range n.Own {
		sent = append(sent, n.survey.to[placed.Instance{Step: step, Node: n.Node}]...)
	}
	counters := func(function, parameter string, nodes []int) {
		for _, other := range slices.Compact(slices.Sorted(slices.Values(nodes))) {
			n.state = append(n.state, fmt.Sprintf("static uint16_t %s_%d;", function, other))
			n.add(function, "if (%s == %d) return &%s_%[2]d;", parameter, other, function)
		}
	}
	counters("sent", "to", sent)
	counters("heard", "from", n.heard)
}

func (n *node) source() string {
	_, parent := n.survey.sink(n.Node)
	with := args{"query": comment(n.Query), "node": comment(n.Here().Name), "operators": n.text(), "parent": fmt.Sprint(parent)}
	for _, function := range strings.Fields("start set periods samples advances takes hops sent heard") {
		with[function] = strings.Join(n.lines[function], "\n")
	}
	return indented(fill("query.c", with))
}

func (n *node) header() string {
	sink, _ := n.survey.sink(n.Node)
	with := args{
		"query": comment(n.Query), "node": comment(n.Here().Name), "number": fmt.Sprint(n.Node), "sink": fmt.Sprint(sink), "children": "0",
		"seed": fmt.Sprint(n.survey.seed), "payload": fmt.Sprint(payloadOf(n.Here().Type)), "longest": fmt.Sprint(headerBytes + n.survey.longest),
		"curfew": integer(int64(n.Curfew)), "count": fmt.Sprint(len(n.Sensors)), "sensors": "", "channels": "",
	}
	for other := range n.survey.hops {
		if _, parent := n.survey.sink(other); parent == n.Node {
			with["children"] = "1"
		}
	}
	channel, widest := 0, 0
	for i, s := range n.Sensors {
		with["sensors"] += fmt.Sprintf("\n   Sensor %d is %s, sampled every %s.", i, comment(s.Stream), literal.AppendDuration(nil, s.Period))
		with["channels"] += fmt.Sprintf("(sensor) == %d ? %d : ", i, channel)
		for _, f := range s.Channels {
			with["sensors"] += fmt.Sprintf("\n     Channel %d is %s %s.", channel, comment(f.Name), f.Type)
			channel++
		}
		widest = max(widest, len(s.Channels))
	}
	const cell = 26 // the longest number and its comma
	with["line"] = fmt.Sprint(cell * (widest + 2))
	return fill("query.h", with)
}
