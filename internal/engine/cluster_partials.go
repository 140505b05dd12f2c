package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/internal/network"
)

// deployments lists, by name, the placements that the catalog has. That of a query which runs on the cluster is as it stands now.
func (e *Engine) deployments() (all []*meta.Deployment) {
	byName := map[string]*meta.Deployment{}
	for _, d := range e.catalog.Deployments().All() {
		byName[strings.ToLower(d.Query)] = d
	}
	for name, plan := range e.plansWithJobs() {
		d := &deploying{Engine: e, router: network.NewRouter(e.catalog.Network(), nil), Deployment: meta.Deployment{Query: name, Columns: map[int]string{}}}
		if d.receive(d.add(plan, network.BaseName, nil), network.BaseName); !d.unknown {
			byName[strings.ToLower(name)] = &d.Deployment
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		all = append(all, byName[name])
	}
	return all
}

// plansWithJobs returns what the base runs of each such query.
func (e *Engine) plansWithJobs() map[string]*algebra.Node {
	e.queries.mu.Lock()
	defer e.queries.mu.Unlock()
	plans := map[string]*algebra.Node{}
	for _, q := range e.queries.standing {
		if q.runs() && len(q.links) > 0 {
			plans[q.Name] = q.plan
		}
	}
	for _, q := range e.queries.live {
		if q.livePlan != nil && len(q.links) > 0 {
			plans[q.name] = q.plan
		}
	}
	return plans
}

// deploying numbers the operators of a query and of its jobs, and files each under its node.
type deploying struct {
	*Engine
	meta.Deployment
	router    *network.Router
	operators int
	unknown   bool // the cluster cannot tell of one of the jobs
}

// A sent is the rows of an operator on a node.
type sent struct {
	id            int
	node, columns string
}

// add files a plan whose Receive leaves stand for the inputs.
func (d *deploying) add(plan *algebra.Node, node string, inputs []sent) sent {
	outputs := map[*algebra.Node]sent{}
	for _, n := range plan.Operators() {
		if receive, ok := n.Op.(*algebra.Receive); ok {
			outputs[n] = inputs[receive.Input]
			continue
		} else if scan, ok := n.Op.(*algebra.Scan); ok && isLink(scan.Source) {
			outputs[n] = d.addJob(scan.Source)
			continue
		}
		var ids []int
		for _, input := range n.Inputs {
			ids = append(ids, d.receive(outputs[input], node))
		}
		d.operators++
		outputs[n] = sent{d.operators, node, strings.Join(n.Schema.Names(), ", ")}
		p := d.partialOf(node)
		p.Operators = strings.TrimSpace(fmt.Sprint(p.Operators, " ", d.operators))
		p.Plan = strings.TrimPrefix(p.Plan+"; "+operatorLine(d.operators, n.String(), ids), "; ")
	}
	return outputs[plan]
}

func (d *deploying) addJob(link *algebra.Source) sent {
	var outputs []sent
	if in := d.intakes.of(link.ID); in != nil && d.cluster != nil {
		parts, sites := d.cluster.Parts(in.report().key)
		for i, part := range parts {
			var inputs []sent
			for _, input := range part.Inputs {
				inputs = append(inputs, outputs[input])
			}
			if node, known := d.router.Find(sites[i]); known {
				sites[i] = d.router.Nodes[node].Name
			}
			outputs = append(outputs, d.add(part.Plan, sites[i], inputs))
		}
	}
	if outputs == nil {
		d.unknown = true
		return sent{}
	}
	return outputs[len(outputs)-1]
}

func (d *deploying) partialOf(node string) *meta.PartialQuery {
	i := slices.IndexFunc(d.Partials, func(p meta.PartialQuery) bool { return p.Nodes[0] == node })
	if i < 0 {
		i, d.Partials = len(d.Partials), append(d.Partials, meta.PartialQuery{Nodes: []string{node}, Target: "moteql"})
	}
	return &d.Partials[i]
}

// receive files the stream, if any, that brings some rows to a node, and returns their operator. NATS carries it in one hop.
func (d *deploying) receive(rows sent, node string) int {
	if s := (meta.PartialStream{Operator: rows.id, Sender: rows.node, Receiver: node, Hops: 1}); rows.node != node && !slices.Contains(d.Streams, s) {
		d.Streams, d.Deployment.Columns[rows.id] = append(d.Streams, s), rows.columns
	}
	return rows.id
}
