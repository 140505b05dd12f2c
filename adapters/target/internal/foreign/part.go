// Package foreign has what the targets for other stream engines share. It joins the steps of a
// node into one graph between named inputs and outputs, and knows what no such engine can take.
package foreign

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/placed"
)

// Part is all that one node computes.
type Part struct {
	// Title and the notes have users' names only as Quote gives them.
	Title   string
	Inputs  []*Input
	Outputs []*Output
}

// Input is a stream that the engine is given.
type Input struct {
	Name, Note string
	// Rows is its leaf in the outputs' plans.
	Rows *algebra.Node
	// Scan is set if the stream starts at this node, and Step is then the one that samples it.
	Scan *algebra.Scan
	Step *placed.Step
}

// Output is a stream that leaves the engine.
type Output struct {
	Name, Note string
	Rows       *algebra.Node
}

// Alone makes a part of one step, to try whether a target can write it.
func Alone(step *algebra.Node) *Part {
	part := &Part{}
	rows := step.WithLeaves(func(leaf *algebra.Node) *algebra.Node {
		switch op := leaf.Op.(type) {
		case *algebra.Scan:
			return part.sample(op, op.Keep, nil)
		case *algebra.Receive:
			part.Inputs = append(part.Inputs, &Input{Name: "in", Rows: leaf})
		}
		return leaf
	})
	part.Outputs = []*Output{{Name: "out", Rows: rows}}
	return part
}

// Input returns the one whose leaf n is, or nil.
func (p *Part) Input(n *algebra.Node) *Input {
	if i := slices.IndexFunc(p.Inputs, func(in *Input) bool { return in.Rows == n }); i >= 0 {
		return p.Inputs[i]
	}
	return nil
}

type assembly struct {
	*placed.Partial
	part     *Part
	rows     map[int]*algebra.Node // of each step here
	received map[string]*algebra.Node
	// returning has the steps whose rows leave the engine and come back in order.
	returning map[int]bool
}

// Assemble joins the steps of a node. No such engine can put the rows of several senders in our order, so they
// come as one input, merged outside. The node's own rows take that way too where they are among them, or
// where unfit, which may be nil, says that a step cannot take them as the engine gives them.
func Assemble(p *placed.Partial, unfit func(step, rows *algebra.Node) bool) *Part {
	a := &assembly{
		Partial: p, rows: map[int]*algebra.Node{}, received: map[string]*algebra.Node{}, returning: map[int]bool{},
		part: &Part{Title: fmt.Sprintf("The part of %s that runs on the node %s.", Quote(p.Query), Quote(p.Here().Name))},
	}
	for _, i := range p.Own {
		step := p.Steps[i]
		if step.Source != nil {
			a.rows[i] = a.source(step)
			continue
		}
		a.rows[i] = step.Plan.WithLeaves(func(leaf *algebra.Node) *algebra.Node {
			op, ok := leaf.Op.(*algebra.Receive)
			if !ok {
				return leaf
			}
			flows := p.Feeds(i, op.Input)
			if own := a.rows[flows[0].From.Step]; len(flows) == 1 && flows[0].From.Node == p.Node && (unfit == nil || !unfit(step.Plan, own)) {
				return own
			}
			return a.receive(op, flows)
		})
	}
	for _, i := range p.Own {
		a.send(i)
	}
	return a.part
}

func (a *assembly) receive(op *algebra.Receive, flows []placed.Flow) *algebra.Node {
	var senders []int
	for _, f := range flows {
		if senders = append(senders, f.From.Node); f.From.Node == a.Node {
			a.returning[f.From.Step] = true
		}
	}
	step := a.Steps[flows[0].From.Step]
	key := fmt.Sprint(step.ID(), senders)
	if a.received[key] != nil {
		return a.received[key]
	}
	in := &Input{Name: fmt.Sprint("in_", step.ID()), Note: fmt.Sprintf("Stream %d, from %s", step.ID(), a.list(senders)), Rows: algebra.New(op)}
	if in.Rows.Timed {
		in.Note += ", in time order"
	}
	if len(senders) > 1 {
		in.Note += "; ties go by "
		for _, column := range step.Order {
			in.Note += fmt.Sprintf("column %d, then ", column+1)
		}
		in.Note += "sender"
	}
	in.Note += "."
	a.part.Inputs, a.received[key] = append(a.part.Inputs, in), in.Rows
	return in.Rows
}

func (a *assembly) send(step int) {
	var receivers []int
	for _, f := range a.Out {
		if f.From.Step == step {
			receivers = append(receivers, f.To.Node)
		}
	}
	if a.returning[step] {
		receivers = append(receivers, a.Node)
	}
	if step == len(a.Steps)-1 {
		a.part.Outputs = append(a.part.Outputs, &Output{"result", "The result.", a.rows[step]})
	} else if id := a.Steps[step].ID(); receivers != nil {
		a.part.Outputs = append(a.part.Outputs, &Output{fmt.Sprint("out_", id), fmt.Sprintf("Stream %d, to %s.", id, a.list(receivers)), a.rows[step]})
	}
}

func (a *assembly) list(nodes []int) string {
	var names []string
	for _, node := range slices.Compact(slices.Sorted(slices.Values(nodes))) {
		names = append(names, Quote(a.Router.Nodes[node].Name))
	}
	return strings.Join(names, ", ")
}

// Quote writes a name for a comment: on one line, in characters that XML has, and without the "--" that it forbids there.
func Quote(name string) string { return strings.ReplaceAll(strconv.Quote(name), "--", `-\x2d`) }
