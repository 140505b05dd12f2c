package bind

import (
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/sql/internal/syntax"
)

const (
	senseUsage = `Sense[stream=name | sensor="host" | file="log", node="…", interval=ms, starttime="…", repeat=n, until="condition"]`
	sinkUsage  = `Sink[logfile="file" | sink=name | email="address" | db="url or file"]`

	senseDoc = "A stream's rows, or with node that node's. With interval it keeps the first row of each period. " +
		"It begins at starttime, and ends after repeat rows or after the first that passes until."
	sinkDoc = "Where exec sends the rows: to a file, which it replaces; to a sink or a stream that stores rows; by mail; or into a table of PostgreSQL or SQLite."
)

func (p *piping) sense(op syntax.Operator, numbered bool) flow {
	if _, isStream := p.Stream(op.Name.Text); !sameName(op.Name.Text, "Sense") {
		hint := "as in Sense[stream=motes] -> " + op.Name.Text + "; -> binds tighter than |, so a split needs parentheses"
		if isStream {
			hint = "write Sense[stream=" + op.Name.Text + "]"
		} else if p.libraryOperator(op.Name.Text) == nil && p.findTransformer(op.Name.Text) == nil && !sameName(op.Name.Text, "Sink") {
			p.unknownOperator(op.Name, []string{"Sense", "Sink"})
		}
		p.fail(op.Span, "a query, and each source that | merges, begins with Sense").WithHint(hint)
		return flow{}
	}
	a := p.arguments(op, senseUsage, "stream", "stream", "node", "interval", "rate", "starttime", "repeat", "until", "sensor", "file", "sched", "work")
	a.exclude("interval", "rate")
	a.exclude("stream", "sensor")
	a.exclude("stream", "file")
	name := syntax.Name{Text: a.get("stream"), Span: a.at("stream")}
	var sensor *meta.Stream
	switch {
	case a.has("sensor") || a.has("file"):
		sensor = a.sensor()
		name.Text = sensor.Name
	case a.has("sched"):
		p.fail(a.given["sched"].Span, "sched goes only with sensor or file")
	case !a.has("stream"):
		name.Text = p.streamAt(a)
	}
	if p.spendItems(1, op.Span); p.err != nil {
		return flow{}
	}
	var f flow
	if p.read = append(p.read, name.Text); sensor == nil {
		f = p.inTimeOrder(flowOf(p.named(name), op.Span), op)
	} else {
		f = flowOf(p.scan(sensor, definitionPlaces{name: op.Span}), op.Span)
		// The sensor itself is at the node, and samples at the interval unless events trigger it.
		if delete(a.given, "node"); sensor.Options.Has("interval") {
			delete(a.given, "interval")
			delete(a.given, "rate")
		}
	}
	if f = withTimeFirst(f); numbered {
		f = f.withOrigin()
	}
	if p.err != nil {
		return flow{}
	}
	f = a.ending(a.sampled(a.fromNode(f, name.Text)))
	// Its node has chosen the rows, and is no pin.
	op.Args = slices.DeleteFunc(slices.Clone(op.Args), func(arg syntax.Argument) bool { return arg.Name.Text == "node" })
	return p.markedOne(op, f, func(f flow) flow { return f })
}

// streamAt returns the only stream that starts at the node of a Sense.
func (p *piping) streamAt(a *arguments) string {
	if !a.has("node") {
		a.misuse(a.op.Span, "Sense needs stream or node")
	}
	var pinned, spread []string
	for _, s := range p.Streams() {
		if s.Options.Has("node") && sameName(s.Options.Get("node"), a.get("node")) {
			pinned = append(pinned, s.Name)
		} else if s.Options.Has("node_column") {
			spread = append(spread, s.Name)
		}
	}
	if pinned == nil {
		pinned = spread
	}
	switch len(pinned) {
	case 1:
		return pinned[0]
	case 0:
		p.fail(a.at("node"), "no stream starts at the node %s", a.get("node")).
			WithHint("add stream=…, or create a stream WITH (node = " + quote(a.get("node")) + ") or WITH (node_column = …)")
	default:
		p.fail(a.at("node"), "several streams start at the node %s", a.get("node")).WithHint("add stream= with one of " + strings.Join(pinned, ", "))
	}
	return ""
}

// withTimeFirst makes the event time the first column.
func withTimeFirst(f flow) flow {
	pieces := f.pieces()
	time := piece{field{name: newField(sampleTime, pieces).name, role: timeField}, algebra.EventTime()}
	if i := f.find(timeField); i >= 0 {
		time, pieces = pieces[i], slices.Delete(slices.Clone(pieces), i, i+1)
	}
	return f.made(slices.Insert(pieces, 0, time), f.node)
}

func (a *arguments) fromNode(f flow, stream string) flow {
	s, _ := a.Stream(stream)
	switch i := f.find(nodeField); {
	case !a.has("node"):
	case i >= 0:
		node := algebra.Const(a.typed("node", f.column(i).Type))
		return f.on(algebra.Filtered(f.node, a.binder.op("=", f.column(i), node)))
	case s != nil && s.Options.Has("node") && !sameName(s.Options.Get("node"), a.get("node")):
		a.fail(a.at("node"), "%s starts at the node %s, not at %s", s.Name, s.Options.Get("node"), a.get("node"))
	case s == nil || !s.Options.Has("node"):
		a.Warn("node=" + a.get("node") + " chooses no rows of " + stream + ", which has neither the option node nor node_column; all of them are read")
	}
	return f
}

// sampled keeps each node's first row of each period, from starttime on.
func (a *arguments) sampled(f flow) flow {
	if start := a.typed("starttime", batch.Timestamp); start.Valid {
		time := algebra.EventTime()
		if slices.Contains(f.node.Clock, 0) {
			time = f.column(0)
		}
		f.node = algebra.Filtered(f.node, a.binder.op(">=", time, algebra.Const(start)))
	}
	for _, name := range []string{"interval", "rate"} {
		period := a.typed(name, batch.Duration)
		if !period.Valid {
			continue
		} else if period.Int <= 0 {
			a.fail(a.at(name), "%s must be more than zero", name)
			break
		}
		op := &algebra.Distinct{Keys: []*algebra.Expr{a.periodNumber(period.Int)}, Within: period.Int}
		if i := f.find(nodeField); i >= 0 {
			op.Keys = append(op.Keys, f.column(i))
		}
		f.node = algebra.New(op, f.node)
	}
	return f
}

// periodNumber counts the periods from the epoch to the event time, rounding down.
func (b *binder) periodNumber(period int64) *algebra.Expr {
	ns, length := b.op("epoch_ns", algebra.EventTime()), integer(period)
	before := b.op("if", b.op("<", b.op("%", ns, length), integer(0)), integer(1), integer(0))
	return b.op("-", b.op("div", ns, length), before)
}

func (a *arguments) ending(f flow) flow {
	if a.has("until") {
		cond, rows := a.compute(f, a.expr("until"), "until", batch.Bool)
		f = f.made(f.pieces(), algebra.New(&algebra.Until{Cond: cond}, rows))
	}
	if a.has("repeat") {
		f.node = algebra.New(&algebra.Limit{Count: a.count("repeat", 1)}, f.node)
	}
	return f
}
