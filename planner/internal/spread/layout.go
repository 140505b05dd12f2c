package spread

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/moteql/moteql/internal/network"
	"github.com/moteql/moteql/internal/placed"
)

// A layout is a variant with a site for each piece, and all that is predicted of it.
type layout struct {
	*variant
	sites     []int
	instances [][]instance // of each piece, by node
	flows     []placed.Flow
	// hosts has the node that runs a piece for the rows that its input gives on a node, where that may be another.
	hosts      map[placed.Instance]int
	shortfalls []shortfall

	use     []placed.Use
	loads   []load                    // of each node
	carried map[*network.Link]float64 // bytes a second, with repeats
	// delays has the longest time in seconds that rows take from one piece to another.
	delays map[[2]int]float64

	how     string
	optimal bool
}

type instance struct {
	node int
	load
	weight float64       // its rate over that of the estimate
	sends  []placed.Flow // one to each other node

	estimates estimates // nil where it merges
	// On motes it has the rows of so many, whose rate is so many times that of an average one.
	motes int
	rate  float64
}

// lay works out a placement, and fails if it passes a limit or lacks a route.
func (v *variant) lay(sites []int) (*layout, error) {
	nodes := len(v.Network.Nodes)
	l := &layout{
		variant: v, sites: sites, instances: make([][]instance, len(v.pieces)), use: make([]placed.Use, nodes), loads: make([]load, nodes),
		carried: map[*network.Link]float64{}, delays: map[[2]int]float64{}, hosts: map[placed.Instance]int{},
	}
	for _, c := range v.pieces {
		if c.gather == nil {
			if err := l.instantiate(c); err != nil {
				return nil, err
			}
		}
	}
	// Merging is done where there is room left for it, so it comes last.
	for _, c := range v.pieces {
		if c.gather != nil {
			if err := l.gather(c); err != nil {
				return nil, err
			}
		}
	}
	for node, total := range l.loads {
		if err := v.overload(node, total, func() string { return "the operators that have to run there" }); err != nil {
			return nil, err
		}
	}
	for _, c := range v.pieces {
		if err := l.connect(c); err != nil {
			return nil, err
		}
	}
	l.predict()
	return l, nil
}

func (l *layout) onMotes(c *piece) bool { return l.sites[c.index] == onMotes }

func (l *layout) instantiate(c *piece) error {
	if l.cutOff(c) {
		l.instances[c.index] = []instance{{node: c.pin, load: load{out: c.load(false).out}, estimates: c.whole}}
		return nil
	} else if l.hosting && l.onMotes(c) && c.source == nil {
		return l.host(c)
	}
	nodes, work := []int{l.sites[c.index]}, c.load(l.onMotes(c))
	if l.onMotes(c) {
		nodes = l.living(c.fleet)
	}
	for _, node := range nodes {
		own := l.fitted(c, node, work, 1, !l.onMotes(c) && l.firmware(node) != nil && !c.from(node, func(c *piece) int { return l.sites[c.index] }))
		if err := l.refusal(c, node, own); err != nil {
			return err
		}
		in := instance{node: node, load: own, weight: 1, estimates: c.whole}
		if l.onMotes(c) {
			in = c.onMote(instance{node: node, motes: 1, rate: c.fleet.weights[node]}, c.each)
			in.state, in.cycles, in.inflows = own.state, own.cycles*in.rate, own.inflows
		}
		l.add(c, in)
	}
	return nil
}

// onMote completes an instance from the estimates for as many average motes as it has.
func (c *piece) onMote(in instance, e estimates) instance {
	in.estimates, in.load, in.weight = e, c.loadBy(e), 1
	weight := in.rate / float64(in.motes)
	if in.cycles *= weight; c.pace() == nil && c.root.Timed {
		in.weight = weight
	}
	return in
}

func (l *layout) add(c *piece, in instance) {
	l.instances[c.index] = append(l.instances[c.index], in)
	l.loads[in.node].cycles += in.cycles
	l.loads[in.node].state += in.state
}

// senders returns the instances of a piece whose rows are its output.
func (l *layout) senders(c *piece) []instance {
	all := l.instances[c.index]
	switch {
	case l.cutOff(c):
		return nil
	case c.gather != nil:
		root := l.find(placed.Instance{Step: c.index, Node: l.sites[c.index]})
		return all[root : root+1]
	}
	return all
}

func (l *layout) find(at placed.Instance) int {
	i, _ := slices.BinarySearchFunc(l.instances[at.Step], at.Node, func(in instance, node int) int { return cmp.Compare(in.node, node) })
	return i
}

// connect adds the flows into a piece, unless it gathers.
func (l *layout) connect(c *piece) error {
	if c.gather != nil {
		return nil
	}
	for input, from := range c.inputs {
		for _, sender := range l.senders(from) {
			to, root := l.sites[c.index], l.sites[c.index]
			if host, ok := l.hosts[placed.Instance{Step: c.index, Node: sender.node}]; ok {
				to, root = host, network.Base
			} else if l.onMotes(c) {
				to, root = sender.node, sender.node
			} else if !l.router.To(to).Reaches(sender.node) {
				return l.noRoute(from, sender.node, c, to)
			}
			l.flows = append(l.flows, placed.Flow{
				From: placed.Instance{Step: from.index, Node: sender.node}, To: placed.Instance{Step: c.index, Node: to}, Input: input, Root: root,
			})
		}
	}
	return nil
}

func (l *layout) noRoute(from *piece, sender int, to *piece, receiver int) error {
	return fmt.Errorf("there is no route from the node %s, which runs %s, to the node %s, which is to run %s\nhint: add links with CREATE LINK; a link carries packets one way",
		l.Network.Nodes[sender].Name, l.name(from), l.Network.Nodes[receiver].Name, l.name(to))
}

// A confluence is the partial states that pass a node on their way to the root.
type confluence struct {
	senders []placed.Instance
	rows    float64
	// behind counts the instances of each input whose rows are in them.
	behind []float64
}

func (a *confluence) join(b confluence) {
	a.senders, a.rows = append(a.senders, b.senders...), a.rows+b.rows
	if a.behind == nil {
		a.behind = make([]float64, len(b.behind))
	}
	for i, count := range b.behind {
		a.behind[i] += count
	}
}

// gather merges partial states wherever two or more meet in the routing tree, on a node that is able to. Others relay them.
func (l *layout) gather(c *piece) error {
	root := l.sites[c.index]
	tree, passing := l.router.To(root), make([]confluence, len(l.Network.Nodes))
	for i, from := range c.inputs {
		one := make([]float64, len(c.inputs))
		one[i] = 1
		for _, sender := range l.senders(from) {
			if !tree.Reaches(sender.node) {
				return l.noRoute(from, sender.node, c, root)
			}
			passing[sender.node].join(confluence{[]placed.Instance{{Step: from.index, Node: sender.node}}, sender.out.Rate * sender.weight, one})
		}
	}
	known := map[string]load{}
	for _, node := range slices.Backward(tree.Order) {
		here := &passing[node]
		if node == root && here.behind == nil {
			here.behind = slices.Repeat([]float64{1}, len(c.inputs)) // every sender is down
		}
		if len(here.senders) > 1 || node == root {
			key := fmt.Sprint(here.behind)
			if _, ok := known[key]; !ok {
				known[key] = l.merged(c, here.behind)
			}
			if err := l.merge(c, node, here, known[key]); err != nil && node == root {
				return err
			}
		}
		if next := tree.Next[node]; next != nil && len(here.senders) > 0 {
			passing[next.To].join(*here)
		}
	}
	slices.SortFunc(l.instances[c.index], func(a, b instance) int { return cmp.Compare(a.node, b.node) })
	return nil
}

// merge puts one instance in the place of the senders that meet at a node. work is for states that nothing merged on the way.
func (l *layout) merge(c *piece, node int, here *confluence, work load) error {
	if work.rowsIn > 0 {
		work.cycles, work.rowsIn = work.cycles*here.rows/work.rowsIn, here.rows
	}
	work = l.fittedToMerge(c, node, work, here)
	total := load{cycles: work.cycles + l.loads[node].cycles, state: work.state + l.loads[node].state}
	if err := l.refusal(c, node, total); err != nil {
		return err
	}
	at := placed.Instance{Step: c.index, Node: node}
	for _, sender := range here.senders {
		l.flows = append(l.flows, placed.Flow{From: sender, To: at, Root: l.sites[c.index], Prompt: l.firmware(node) != nil})
	}
	l.add(c, instance{node: node, load: work, weight: 1})
	here.senders, here.rows = []placed.Instance{at}, work.out.Rate
	return nil
}

func (l *layout) trafficOf(c *piece, in *instance, f placed.Flow) traffic {
	sender := *l.Network.Nodes[in.node].Type
	sender.Mote = sender.Mote && !f.Prompt
	return l.traffic(c, in.out, l.onMotes(c), &sender, in.weight)
}

func (l *layout) predict() {
	nodes, onward := l.Network.Nodes, map[placed.Instance]float64{}
	// Backwards, the flows of a gathering come from its root out, so the time onward from each receiver is known.
	for _, f := range slices.Backward(l.flows) {
		from := l.pieces[f.From.Step]
		in, seconds := &l.instances[from.index][l.find(f.From)], 0.0
		if f.From.Node != f.To.Node {
			t, sent := l.trafficOf(from, in, f), slices.ContainsFunc(in.sends, func(other placed.Flow) bool { return other.To.Node == f.To.Node })
			for link := range f.Route(l.router) {
				framing := l.Network.Framing(link)
				_, size := traffic{messages: 1, messageBytes: t.messageBytes}.packets(framing)
				if seconds += link.Latency.Seconds() + 8*size/link.Bandwidth/link.Delivery; !sent {
					packets, bytes := t.packets(framing)
					l.use[link.From].Transmissions += packets / link.Delivery
					l.use[link.From].Bytes += bytes / link.Delivery
					l.use[link.From].RadioJoules += bytes / link.Delivery * nodes[link.From].Type.SendJoules
					l.use[link.To].RadioJoules += bytes / link.Delivery * nodes[link.To].Type.ReceiveJoules
					l.carried[link] += bytes / link.Delivery
				}
			}
			if !sent {
				in.sends = append(in.sends, f)
			}
		}
		if seconds += onward[f.To]; f.From.Step == f.To.Step {
			onward[f.From] = seconds
		} else {
			pair := [2]int{f.From.Step, f.To.Step}
			l.delays[pair] = max(l.delays[pair], seconds)
		}
	}
	for i, node := range nodes {
		l.use[i].CPUJoules, l.use[i].IdleJoules = l.loads[i].cycles*node.Type.CycleJoules, node.Type.IdleWatts
	}
}

// usedLinks lists them in an order that does not change, so that sums over them repeat.
func (l *layout) usedLinks() []*network.Link {
	return slices.SortedFunc(maps.Keys(l.carried), func(a, b *network.Link) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) })
}
