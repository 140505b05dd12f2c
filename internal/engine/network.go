package engine

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/internal/network"
)

func (r *run) changeNetwork(c meta.Bound) error {
	if err := r.settings.admitNodes(c.Network); err != nil {
		return c.Locate(err)
	}
	for _, d := range c.Network {
		if cluster := r.engine.cluster; d.Drop && d.Kind == network.NodeKind && cluster != nil &&
			slices.ContainsFunc(cluster.Workers(), func(w Worker) bool {
				return strings.EqualFold(w.Name, d.Name) && w.Name != network.BaseName && w.Steps > 0
			}) {
			return c.Locate(fmt.Errorf("the node %s has steps of running queries\nhint: SHOW STEPS lists them; stop the worker, and drop the queries that read its streams", d.Name))
		}
	}
	if _, err := r.engine.catalog.ChangeNetwork(c.Network, c.Conflict); err != nil {
		return c.Locate(err)
	}
	return nil
}

func (s *scope) NamesNode(what, node string) { s.nodes = append(s.nodes, [2]string{what, node}) }

// warnOfUnknownNodes is for the statements that run a query, and would else pass over a misspelt node. Those that place one refuse it.
func (r *run) warnOfUnknownNodes(verb meta.Verb) {
	runs := []meta.Verb{meta.Query, meta.Subscribe, meta.Exec, meta.CreateQuery, meta.Insert, meta.Copy, meta.Analyze}
	if len(r.scope.nodes) == 0 || !slices.Contains(runs, verb) {
		return
	}
	net := r.engine.catalog.Network()
	for _, named := range r.scope.nodes {
		if len(net.Nodes) > 1 && !slices.ContainsFunc(net.Nodes, func(n network.Node) bool { return strings.EqualFold(n.Name, named[1]) }) {
			r.warn(fmt.Sprintf("%s names the node %s, which is not in the network; %s", named[0], named[1], net.Hint(named[1])))
		}
	}
}

// insertNetwork adds a node or a link for each row: all of them, or none.
func (r *run) insertNetwork(c meta.Bound) (int64, error) {
	chunks, err := r.collect(c.Plan)
	if err != nil {
		return 0, err
	}
	var definitions []network.Definition
	for _, b := range chunks {
		for row := range b.N {
			d := network.Definition{Kind: network.Kind(c.Name), Options: algebra.Options{}}
			for i, f := range c.Plan.Schema {
				switch value := b.Cols[i].Value(row); {
				case i == 0:
					d.Name = value.Bytes
				case f.Name == "receiver":
					d.To = value.Bytes
				case value.Valid:
					d.Options[f.Name] = []string{value.Bytes}
				}
			}
			definitions = append(definitions, d)
		}
	}
	n, err := r.engine.catalog.ChangeNetwork(definitions, network.Fail)
	if err != nil && n >= 0 {
		return 0, c.Locate(fmt.Errorf("cannot add row %d: %s", n+1, err))
	}
	return int64(n), err
}

var networkTables = []systemTable{
	{"system.nodes", columns("name, type, battery DOUBLE, x DOUBLE, y DOUBLE, memory DOUBLE, capacity DOUBLE"),
		func(r *run, add func(...batch.Value)) {
			for _, n := range r.engine.catalog.Network().Nodes {
				x, y := number(n.X), number(n.Y)
				x.Valid, y.Valid = n.Located, n.Located
				add(text(n.Name), text(n.Type.Name), limitValue(n.Battery), x, y, limitValue(n.Memory), limitValue(n.Capacity))
			}
		}},
	{"system.links", columns("sender, receiver, delivery DOUBLE, bandwidth DOUBLE, latency DURATION"),
		func(r *run, add func(...batch.Value)) {
			net := r.engine.catalog.Network()
			for _, l := range net.Links {
				add(text(net.Nodes[l.From].Name), text(net.Nodes[l.To].Name), number(l.Delivery), number(l.Bandwidth), batch.IntOf(batch.Duration, int64(l.Latency)))
			}
		}},
	{"system.node_types", columns("name, target, mote BOOLEAN, memory DOUBLE, capacity DOUBLE, cycle_energy DOUBLE, send_energy DOUBLE, receive_energy DOUBLE, " +
		"idle_power DOUBLE, battery DOUBLE, payload INT, header INT, bandwidth DOUBLE, operators, functions, source"),
		func(r *run, add func(...batch.Value)) {
			list := func(words []string) batch.Value {
				if words == nil {
					return text("all")
				}
				return text(strings.Join(words, " "))
			}
			for _, t := range r.engine.catalog.NodeTypes() {
				add(text(t.Name), text(t.Target), batch.BoolOf(t.Mote), limitValue(t.Memory), limitValue(t.Capacity), number(t.CycleJoules), number(t.SendJoules),
					number(t.ReceiveJoules), number(t.IdleWatts), limitValue(t.Battery), integer(t.Payload), integer(t.Header), number(t.Bandwidth),
					list(t.Operators), list(t.Functions), text(t.Source))
			}
		}},
	{"system.statistics", columns("stream, column, rows INT, rows_per_s DOUBLE, null_share DOUBLE, distinct_values INT, bytes DOUBLE"),
		func(r *run, add func(...batch.Value)) {
			for _, s := range r.engine.catalog.Statistics().All() {
				for _, c := range s.Columns {
					add(text(s.Stream), text(c.Name), integer(s.Rows), limitValue(s.Rate()), number(c.Nulls), integer(int64(c.Distinct)), number(c.Bytes))
				}
			}
		}},
	{"system.partial_queries", columns("query, node, target, operators, plan"),
		func(r *run, add func(...batch.Value)) {
			for _, d := range r.engine.deployments() {
				for _, p := range d.Partials {
					for _, node := range p.Nodes {
						add(text(d.Query), text(node), text(p.Target), text(p.Operators), text(p.Plan))
					}
				}
			}
		}},
	{"system.partial_streams", columns("query, operator INT, sender, receiver, hops INT, columns"),
		func(r *run, add func(...batch.Value)) {
			for _, d := range r.engine.deployments() {
				for _, s := range d.Streams {
					add(text(d.Query), integer(s.Operator), text(s.Sender), text(s.Receiver), integer(s.Hops), text(d.Columns[s.Operator]))
				}
			}
		}},
	{"system.simulation", columns("node, transmissions INT, bytes INT, radio_joules DOUBLE, cpu_joules DOUBLE, idle_joules DOUBLE, lifetime_days DOUBLE"),
		func(r *run, add func(...batch.Value)) {
			o := r.session.simulated.Load()
			for i := 0; o != nil && i < len(o.Use); i++ {
				u, days := o.Use[i], number(o.Lifetimes[i]/(24*3600))
				days.Valid = days.Valid && !math.IsInf(days.Float, 1)
				add(text(o.Plan.Router.Nodes[i].Name), integer(int64(u.Transmissions)), integer(int64(u.Bytes)), number(u.RadioJoules), number(u.CPUJoules), number(u.IdleJoules), days)
			}
		}},
}
