package place

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/tidwall/gjson"

	"github.com/moteql/moteql/internal/suggest"
)

// Read reads a problem in JSON. Near has the nodes within a distance of the base.
func Read(r io.Reader, near float64) (*Problem, error) {
	d, err := readDocument(r)
	if err != nil {
		return nil, err
	}
	top := d.object(gjson.Parse(d.text), "the problem", "nodes", "base", "distance", "operators", "channels")
	p, nodes, operators := &Problem{}, names{kind: "node"}, names{kind: "operator"}
	for i, value := range d.list(top.need("nodes"), "nodes") {
		o := d.object(value, fmt.Sprint("node ", i+1), "name", "capacity", "memory")
		name := nodes.add(o)
		p.Nodes = append(p.Nodes, Node{name, o.limit("capacity"), o.limit("memory")})
	}
	if len(p.Nodes) == 0 {
		d.fail(top.need("nodes"), "there are no nodes")
		return nil, d.err
	}
	if top.has("base") {
		p.Base = nodes.find(top, "base")
	}
	if top.has("distance") {
		p.Distance = d.distances(top.need("distance"), p.Nodes)
	}
	for i, value := range d.list(top.need("operators"), "operators") {
		o := d.object(value, fmt.Sprint("operator ", i+1), "name", "cost", "move_cost", "load", "memory")
		op := Operator{Name: operators.add(o), Load: o.figure("load"), Memory: o.figure("memory")}
		if op.Cost = d.figures(o.need("cost"), "the cost of "+op.Name, len(p.Nodes)); o.has("move_cost") {
			op.Move = d.figures(o.need("move_cost"), "the move_cost of "+op.Name, len(p.Nodes))
		}
		p.Operators = append(p.Operators, op)
	}
	for i, value := range d.list(top.values["channels"], "channels") {
		o := d.object(value, fmt.Sprint("channel ", i+1), "from", "to", "bandwidth")
		p.Channels = append(p.Channels, Channel{operators.find(o, "from"), operators.find(o, "to"), d.figure(o.need("bandwidth"), "the bandwidth of "+o.what)})
	}
	if d.err != nil {
		return nil, d.err
	}
	for node := range p.Nodes {
		p.Near = append(p.Near, node == p.Base || p.distance(node, p.Base) <= near)
	}
	return p, nil
}

func (d *document) distances(value gjson.Result, nodes []Node) (matrix [][]float64) {
	rows := d.list(value, "distance")
	if len(rows) != len(nodes) {
		d.fail(value, "distance must have a row for each node: %d, not %d", len(nodes), len(rows))
		return nil
	}
	for i, row := range rows {
		matrix = append(matrix, d.figures(row, "the distances from "+nodes[i].Name, len(nodes)))
	}
	return matrix
}

// names numbers the nodes or the operators.
type names struct {
	kind  string
	list  []string
	index map[string]int
}

// add also has the object's later errors call it by its name.
func (n *names) add(o *object) string {
	name := o.name("name")
	if _, taken := n.index[name]; taken {
		o.fail(o.need("name"), "two %ss are called %q", n.kind, name)
	} else if n.index == nil {
		n.index = map[string]int{}
	}
	n.index[name], n.list, o.what = len(n.list), append(n.list, name), "the "+n.kind+" "+name
	return name
}

func (n *names) find(o *object, key string) int {
	name := o.name(key)
	i, ok := n.index[name]
	if !ok && o.err == nil {
		o.fail(o.need(key), "%s names the unknown %s %q%s", o.what, n.kind, name, hint(name, n.list))
	}
	return i
}

func hint(name string, candidates []string) string {
	if len(candidates) == 0 {
		return ""
	}
	return "\nhint: " + suggest.Hint(name, candidates)
}

// JSON writes the solution on one line, with the operators in their order.
func (s Solution) JSON(p *Problem) []byte {
	quoted := func(name string) []byte {
		text, _ := json.Marshal(name) // a string cannot fail
		return text
	}
	cost, _ := json.Marshal(s.Cost) // nor can a finite number
	out := fmt.Appendf(nil, `{"cost": %s, "optimal": %t, "placement": {`, cost, s.Optimal)
	for i, node := range s.Nodes {
		if i > 0 {
			out = append(out, ", "...)
		}
		out = fmt.Appendf(out, "%s: %s", quoted(p.Operators[i].Name), quoted(p.Nodes[node].Name))
	}
	return append(out, "}}\n"...)
}
