package spread

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/network"
	"github.com/moteql/moteql/internal/placed"
)

// A source is a scan with the place where its rows start.
type source struct {
	placed.Source
	node  int    // unless there is a fleet
	fleet *fleet // of a stream with a node_column
}

// A fleet is the nodes that sample one stream.
type fleet struct {
	nodes []int
	// weights has each one's rate over the mean.
	weights map[int]float64
}

// sampleInOrder has scans give their rows in time order, as sensors do. What
// puts a log in that order is kept aside, for the simulator to replay it with.
func (p *placer) sampleInOrder(plan *algebra.Node) *algebra.Node {
	done := map[*algebra.Node]*algebra.Node{}
	var visit func(*algebra.Node) *algebra.Node
	visit = func(n *algebra.Node) *algebra.Node {
		if done[n] != nil {
			return done[n]
		}
		under := n
		if ordersByTime(n) {
			under = n.Input()
		}
		if scan, ok := under.Op.(*algebra.Scan); ok {
			sampled := *scan
			sampled.InOrder = under.Timed
			done[n], p.logs[scan.Source] = algebra.New(&sampled), algebra.InTimeOrder(n)
		} else {
			done[n] = n.MapInputs(visit)
		}
		return done[n]
	}
	return visit(plan)
}

func ordersByTime(n *algebra.Node) bool {
	switch op := n.Op.(type) {
	case *algebra.Reorder:
		return true
	case *algebra.Sort:
		return n.Ordered && len(op.Keys) == 1 && op.Top == 0
	}
	return false
}

func (p *placer) findSources(plan *algebra.Node) error {
	for _, n := range plan.Operators() {
		if _, ok := n.Op.(*algebra.Scan); !ok {
			continue
		}
		s, err := p.sourceOf(n)
		if err != nil {
			return err
		}
		p.sources[n] = s
	}
	return nil
}

func (p *placer) sourceOf(n *algebra.Node) (s *source, err error) {
	scan := n.Op.(*algebra.Scan)
	options, log := scan.Source.Options, p.logs[scan.Source]
	s = &source{Source: placed.Source{Name: scan.Source.Name, NodeColumn: -1}}
	s.Period, _ = literal.ParseDuration(options.Get("interval")) // checked when it was declared
	all, columns := algebra.NamedColumns(log.Schema), []algebra.Named{}
	for _, c := range scan.Keep {
		columns = append(columns, all[c])
	}
	if options.Has("node") {
		s.node, err = p.start(s.Name, options.Get("node"))
	} else if options.Has("node_column") {
		column := log.Schema.Index(options.Get("node_column"))
		s.NodeColumn = slices.Index(scan.Keep, column)
		name := algebra.AsText(all[column].Expr, scan.Source.Zone)
		named := p.chosen[n].names
		log = algebra.Filtered(log, p.chosen[n].cond)
		if len(named) == 1 {
			s.node, err = p.start(s.Name, named[0])
		} else {
			s.fleet, err = p.fleetOf(scan.Source, named, algebra.Projected(log, []algebra.Named{{Name: "node", Expr: name}}))
			// The row's number stands for what orders the rows of one instant in a live network: the node's name.
			log, s.ByNode = algebra.New(&algebra.Number{}, log), true
			columns = append(columns, algebra.Named{Name: placed.Origin, Expr: algebra.Column(len(all), batch.Int)}, algebra.Named{Name: "node", Expr: name})
		}
	}
	s.Log, _ = p.Optimize(algebra.Projected(log, columns))
	return s, err
}

// nodesChosen finds a condition of a scan's only reader that lists the nodes whose rows it wants.
func (p *placer) nodesChosen(scan *algebra.Scan, readers []*algebra.Node) choice {
	if len(readers) != 1 || !scan.Source.Options.Has("node_column") {
		return choice{}
	}
	filter, ok := readers[0].Op.(*algebra.Filter)
	if !ok {
		return choice{}
	}
	column := slices.Index(scan.Keep, p.logs[scan.Source].Schema.Index(scan.Source.Options.Get("node_column")))
	var names []string
	var list func(e *algebra.Expr) bool
	list = func(e *algebra.Expr) bool {
		if e.Op == algebra.OpOr {
			return !slices.ContainsFunc(e.Args, func(arg *algebra.Expr) bool { return !list(arg) })
		}
		if e.Op != algebra.OpCall || e.Name != "=" && e.Name != "in" || !isColumn(e.Args[0], column) {
			return false
		}
		for _, arg := range e.Args[1:] {
			if arg.Op != algebra.OpConst || arg.Type != e.Args[0].Type {
				return false
			}
			// A node that is not there may be one that no row names.
			name, err := p.Evaluate(algebra.AsText(arg, scan.Source.Zone))
			if node, known := p.router.Find(name.Bytes); err != nil || !known || !p.router.To(network.Base).Reaches(node) {
				return false
			}
			names = append(names, strings.ToLower(name.Bytes))
		}
		return true
	}
	for _, cond := range filter.Cond.Conjuncts() {
		if names = nil; list(cond) {
			slices.Sort(names)
			return choice{slices.Compact(names), cond.Renumber(func(i int) int { return scan.Keep[i] })}
		}
	}
	return choice{}
}

func isColumn(e *algebra.Expr, column int) bool { return e.Op == algebra.OpColumn && e.Index == column }

// start finds the node at which rows of a stream start.
func (p *placer) start(stream, name string) (int, error) {
	node, known := p.router.Find(name)
	switch {
	case !known:
		return 0, fmt.Errorf("rows of %s start at the node %s, which is not in the network and so has no route to the base\nhint: %s", stream, name, p.Network.Hint(name))
	case !p.router.To(network.Base).Reaches(node):
		return 0, fmt.Errorf("rows of %s start at the node %s, which has no route to the base\nhint: add links with CREATE LINK; a link carries packets one way", stream, name)
	}
	return node, nil
}

// fleetOf finds the nodes that sample a stream: the named ones, else those that
// ANALYZE has seen, else all motes that have a route. names gives each row's node.
func (p *placer) fleetOf(s *algebra.Source, named []string, names *algebra.Node) (*fleet, error) {
	key := fmt.Sprintf("%q %q", s.Name, named)
	if f := p.fleets[key]; f != nil {
		return f, nil
	}
	var counts map[string]int64
	if statistics := p.Facts.Statistics(s.Name); statistics != nil {
		counts = statistics.Nodes
	}
	f := &fleet{weights: map[int]float64{}}
	if named == nil {
		if named = slices.Sorted(maps.Keys(counts)); len(named) == 0 {
			var cutOff []int
			f.nodes, cutOff = p.router.Samplers()
			p.warnOfCutOff(s.Name, cutOff)
		}
		surveyed, err := p.survey(s, names)
		if err != nil {
			return nil, err
		}
		named = append(named, surveyed...)
	}
	for _, name := range named {
		node, err := p.start(s.Name, name)
		if err != nil {
			return nil, err
		}
		f.nodes = append(f.nodes, node)
	}
	if slices.Sort(f.nodes); len(f.nodes) == 0 {
		f.nodes = []int{network.Base}
	}
	f.nodes = slices.Compact(f.nodes)
	f.weigh(counts, p.router)
	p.fleets[key] = f
	return f, nil
}

// warnOfCutOff tells of nodes that are left out for want of a route. A survey knows from the rows whether they matter.
func (p *placer) warnOfCutOff(stream string, nodes []int) {
	const mostNamed = 10
	if len(nodes) == 0 || p.Survey {
		return
	}
	var names []string
	for _, node := range nodes[:min(len(nodes), mostNamed)] {
		names = append(names, p.Network.Nodes[node].Name)
	}
	list := strings.Join(names, ", ")
	if len(nodes) > mostNamed {
		list += fmt.Sprintf(" and %d more", len(nodes)-mostNamed)
	}
	p.warnings = append(p.warnings, fmt.Sprintf("%s is planned without the nodes that have no route to the base: %s; "+
		"a link carries packets one way, so CREATE LINK x TO base leads there and CREATE LINK base TO x does not", stream, list))
}

// survey lists the nodes that a stream's rows name, if the request asks for that.
func (p *placer) survey(s *algebra.Source, names *algebra.Node) (found []string, err error) {
	if !p.Survey {
		return nil, nil
	} else if s.Options.Get("path") == "-" {
		return nil, fmt.Errorf("%s has a node_column, so a simulation reads it twice, which standard input does not allow\nhint: save it to a file", s.Name)
	}
	// Past that many, one of them is not in the network.
	most := int64(2*len(p.Network.Nodes) + 1)
	batches, err := p.Read(algebra.New(&algebra.Distinct{Keys: algebra.Columns(names.Schema)}, names), most)
	for _, b := range batches {
		for row := range b.N {
			if name := b.Cols[0].Value(row); name.Valid {
				found = append(found, name.Bytes)
			}
		}
	}
	return found, err
}

func (f *fleet) weigh(counts map[string]int64, router *network.Router) {
	total := 0.0
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if node, known := router.Find(name); known && f.has(node) {
			f.weights[node], total = f.weights[node]+float64(counts[name]), total+float64(counts[name])
		}
	}
	mean := total / float64(len(f.weights))
	for _, node := range f.nodes {
		if rows, counted := f.weights[node]; counted && mean > 0 {
			f.weights[node] = rows / mean
		} else {
			f.weights[node] = 1
		}
	}
}

func (f *fleet) has(node int) bool {
	_, found := slices.BinarySearch(f.nodes, node)
	return found
}
