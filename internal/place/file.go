package place

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/moteql/moteql/internal/suggest"
)

type file struct {
	Base  string
	Nodes []struct {
		Name             string
		Capacity, Memory *float64
	}
	Distance  []figures
	Operators []struct {
		Name         string
		Cost         figures
		Move         figures `json:"move_cost"`
		Load, Memory float64
	}
	Channels []struct {
		From, To  string
		Bandwidth *float64
	}
}

// figures has one for each node, where null is +Inf.
type figures []*float64

func orNever(x *float64) float64 {
	if x == nil {
		return never
	}
	return *x
}

func (f figures) read(what string, nodes int) ([]float64, error) {
	if len(f) != nodes {
		return nil, fmt.Errorf("%s has %d entries, and there are %d nodes", what, len(f), nodes)
	}
	out := make([]float64, nodes)
	for i, x := range f {
		if out[i] = orNever(x); x != nil && !inRange(*x) {
			return nil, fmt.Errorf("entry %d of %s is %g, %s", i+1, what, *x, outOfRange)
		}
	}
	return out, nil
}

// Past this, sums could overflow.
const outOfRange = "and must be from 0 to 1e50"

func inRange(x float64) bool { return x >= 0 && x <= 1e50 }

// Read reads a problem in JSON. Near has the nodes within a distance of the base.
func Read(r io.Reader, near float64) (*Problem, error) {
	text, err := io.ReadAll(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	var f file
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&f); err != nil {
		return nil, locate(err, text)
	} else if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("there is more after the problem's closing brace")
	}
	p := &Problem{}
	if err := f.readNodes(p); err != nil {
		return nil, err
	}
	for node := range p.Nodes {
		p.Near = append(p.Near, node == p.Base || p.distance(node, p.Base) <= near)
	}
	return p, f.readGraph(p)
}

func locate(err error, text []byte) error {
	var offset int64
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = e.Offset
	} else if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset, err = e.Offset, fmt.Errorf("the %s is out of place in %q", e.Value, e.Field)
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the file ends before the problem does")
	} else {
		return err
	}
	before := text[:offset]
	return fmt.Errorf("line %d, column %d: %w", bytes.Count(before, []byte("\n"))+1, len(before)-bytes.LastIndexByte(before, '\n')-1, err)
}

// names numbers the nodes or the operators.
type names struct {
	kind  string
	list  []string
	index map[string]int
}

func (n *names) add(name string) error {
	if _, taken := n.index[name]; taken {
		return fmt.Errorf("two %ss are called %q", n.kind, name)
	} else if name == "" {
		return fmt.Errorf("%s %d has no name", n.kind, len(n.list)+1)
	}
	n.index[name], n.list = len(n.list), append(n.list, name)
	return nil
}

func (n *names) find(name, user string) (int, error) {
	i, ok := n.index[name]
	if !ok {
		return 0, fmt.Errorf("%s names the unknown %s %q\nhint: %s", user, n.kind, name, suggest.Hint(name, n.list))
	}
	return i, nil
}

func (f *file) readNodes(p *Problem) (err error) {
	known := names{kind: "node", index: map[string]int{}}
	for _, n := range f.Nodes {
		if err := known.add(n.Name); err != nil {
			return err
		} else if min(orNever(n.Capacity), orNever(n.Memory)) < 0 {
			return fmt.Errorf("the node %s has a negative limit", n.Name)
		}
		p.Nodes = append(p.Nodes, Node{n.Name, orNever(n.Capacity), orNever(n.Memory)})
	}
	switch {
	case len(p.Nodes) == 0:
		return errors.New("there are no nodes")
	case f.Distance != nil && len(f.Distance) != len(p.Nodes):
		return fmt.Errorf("distance has %d rows, and there are %d nodes", len(f.Distance), len(p.Nodes))
	}
	for i, row := range f.Distance {
		distances, err := row.read("the distances from "+p.Nodes[i].Name, len(p.Nodes))
		if err != nil {
			return err
		}
		p.Distance = append(p.Distance, distances)
	}
	if f.Base != "" {
		p.Base, err = known.find(f.Base, "base")
	}
	return err
}

func (f *file) readGraph(p *Problem) (err error) {
	known, nodes := names{kind: "operator", index: map[string]int{}}, len(p.Nodes)
	for _, o := range f.Operators {
		op := Operator{Name: o.Name, Load: o.Load, Memory: o.Memory}
		if err := known.add(o.Name); err != nil {
			return err
		} else if !inRange(o.Load) || !inRange(o.Memory) {
			return fmt.Errorf("the load or memory of %s is out of range, %s", o.Name, outOfRange)
		} else if op.Cost, err = o.Cost.read("the cost of "+o.Name, nodes); err != nil {
			return err
		}
		if o.Move != nil {
			if op.Move, err = o.Move.read("the move_cost of "+o.Name, nodes); err != nil {
				return err
			}
		}
		for node, cost := range op.Move {
			if cost == never {
				op.Cost[node] = never
			}
		}
		p.Operators = append(p.Operators, op)
	}
	for i, c := range f.Channels {
		channel, user := Channel{Bandwidth: orNever(c.Bandwidth)}, fmt.Sprint("channel ", i+1)
		if channel.From, err = known.find(c.From, user); err != nil {
			return err
		} else if channel.To, err = known.find(c.To, user); err != nil {
			return err
		} else if !inRange(channel.Bandwidth) {
			return fmt.Errorf("the bandwidth of %s is missing or out of range, %s", user, outOfRange)
		}
		p.Channels = append(p.Channels, channel)
	}
	return nil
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
