package own

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/moteql/moteql/adapters/internal/mote"
	"github.com/moteql/moteql/adapters/target/internal/c"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/placed"
)

// A remainder is one plan of the steps that run on MoteQL's nodes, with all instances of each taken as one.
type remainder struct {
	*script
	done map[int]*algebra.Node
	// inputs has the SQL for what each Receive stands for.
	inputs   []string
	receives map[string]*algebra.Node
}

func (r *remainder) receive(sql string, schema batch.Schema, timed bool) *algebra.Node {
	key := fmt.Sprint(sql, schema)
	if r.receives[key] == nil {
		r.receives[key] = algebra.New(&algebra.Receive{Input: len(r.inputs), Schema: schema, Traits: algebra.Traits{Timed: timed, Ordered: timed}})
		r.inputs = append(r.inputs, sql)
	}
	return r.receives[key]
}

func (r *remainder) step(index int) *algebra.Node {
	step := r.Steps[index]
	if r.done[index] != nil {
		return r.done[index]
	} else if step.Source != nil {
		r.done[index] = r.source(step)
		return r.done[index]
	}
	built := map[*algebra.Node]*algebra.Node{}
	var build func(*algebra.Node) *algebra.Node
	build = func(n *algebra.Node) *algebra.Node {
		if in, ok := n.Op.(*algebra.Receive); ok && built[n] == nil {
			built[n] = r.input(index, in.Input)
		} else if built[n] == nil {
			built[n] = n.MapInputs(build)
		}
		return built[n]
	}
	r.done[index] = build(step.Plan)
	return r.done[index]
}

// source reads the stream by its name, for the rows that no mote samples.
func (r *remainder) source(step *placed.Step) *algebra.Node {
	source, schema := step.Source, step.Schema()
	if !source.ByNode {
		return picked(step, r.receive(name(source.Name), schema, step.Layout.Timed), 0)
	}
	from := name(source.Name)
	if own := slices.DeleteFunc(slices.Clone(step.Nodes), func(node int) bool { return !r.isEngine(node) }); len(own) < len(step.Nodes) {
		var names []string
		for _, node := range own {
			names = append(names, quoted(strings.ToLower(r.Router.Nodes[node].Name)))
		}
		column := source.Log.Operators()[0].Op.(*algebra.Scan).Source.Options.Get("node_column")
		from = fmt.Sprintf("(SELECT * FROM %s WHERE lower(CAST(%s AS TEXT)) IN (%s))", from, name(column), strings.Join(names, ", "))
	}
	return picked(step, algebra.New(&algebra.Number{}, r.receive(from, schema[:len(schema)-1], step.Layout.Timed)), 0)
}

// picked takes the columns from first on as a step's, and lets the planner know which of them are the event time.
func picked(step *placed.Step, n *algebra.Node, first int, more ...*algebra.Expr) *algebra.Node {
	var columns []algebra.Named
	for i, f := range step.Schema() {
		columns = append(columns, algebra.Named{Name: f.Name, Expr: algebra.Column(first+i, f.Type)})
		if step.IsClock(i) {
			columns[i].Expr = algebra.EventTime()
		}
	}
	for _, e := range more {
		columns = append(columns, algebra.Named{Name: "sender", Expr: e})
	}
	return algebra.Projected(n, columns)
}

// input unites all that flows from elsewhere into the instances of a step, in the order that one process would see.
func (r *remainder) input(step, input int) *algebra.Node {
	var parts []*algebra.Node
	var from *placed.Step
	seen, senders := map[string]bool{}, 0
	for _, f := range r.Flows {
		if f.To.Step != step || f.Input != input || !r.isEngine(f.To.Node) || f.From.Step == step && r.isEngine(f.From.Node) {
			continue
		}
		from, senders = r.Steps[f.From.Step], senders+1
		t := r.Router.Nodes[f.From.Node].Type
		key := fmt.Sprint(f.From.Step, c.IsMote(t), c.IsEngine(t))
		switch sender := algebra.Const(batch.IntOf(batch.Int, int64(f.From.Node))); {
		case seen[key]:
		case c.IsMote(t):
			parts = append(parts, r.heard(f.From.Step, step, input)...)
		case c.IsEngine(t):
			parts = append(parts, picked(from, r.step(f.From.Step), 0, sender))
		default:
			schema := r.foreignSchema(f.From.Step)
			parts = append(parts, picked(from, r.receive(name(r.streamName(f.From.Step)), schema, from.Layout.Timed), len(schema)-len(from.Schema()), sender))
		}
		seen[key] = true
	}
	rows := parts[0]
	if len(parts) > 1 {
		rows = algebra.New(&algebra.Union{}, parts...)
	}
	if senders > 1 && rows.Timed && (len(parts) > 1 || !seen[fmt.Sprint(slices.Index(r.Steps, from), false, true)]) {
		order := append(slices.Clone(from.Order), len(from.Schema()))
		rows = algebra.New(&algebra.Report{Mode: algebra.ReportAll, OrderBy: order}, algebra.New(&algebra.Window{Kind: algebra.NowWindow}, rows))
	}
	return picked(from, rows, 0)
}

// heard returns the rows of a step that motes send to an input, from each node that hears any, with their senders.
func (r *remainder) heard(step, reader, input int) (parts []*algebra.Node) {
	index := slices.Index(r.survey.Sent, step)
	for _, node := range slices.Sorted(maps.Keys(r.survey.Layouts)) {
		layout := r.survey.Layouts[node]
		schema, starts := layout.Schema()
		sender, stream := algebra.Column(mote.NodeColumn, batch.Int), layout.Streams[index]
		among := &algebra.Expr{Op: algebra.OpCall, Name: "in", Type: batch.Bool, Args: []*algebra.Expr{sender}}
		for _, f := range r.Flows {
			if f.From.Step == step && f.To.Step == reader && f.Input == input && r.isEngine(f.To.Node) && slices.Contains(stream.Senders, f.From.Node) {
				among.Args = append(among.Args, algebra.Const(batch.IntOf(batch.Int, int64(f.From.Node))))
			}
		}
		if len(among.Args) == 1 {
			continue
		}
		own := &algebra.Expr{Op: algebra.OpCall, Name: "=", Type: batch.Bool, Args: []*algebra.Expr{
			algebra.Column(mote.StreamColumn, batch.Int), algebra.Const(batch.IntOf(batch.Int, int64(stream.ID))),
		}}
		parts = append(parts, picked(r.Steps[step], algebra.Filtered(r.receive(name(r.packetsName(node)), schema, true), own, among), starts[index], sender))
	}
	return parts
}
