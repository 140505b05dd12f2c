package algebra

import (
	"strings"

	"github.com/moteql/moteql/internal/batch"
)

// Receive stands, in a step of a placed plan, for the rows that other steps send to it.
type Receive struct {
	Input  int // which of the step's inputs
	Schema batch.Schema
	Traits Traits
}

func (r *Receive) derive([]*Node) (batch.Schema, Traits) { return r.Schema, r.Traits }

func (*Receive) describe(*Node) (string, string) { return "Receive", "" }

// Hint is what the user has said of an operator in a pipeline.
type Hint struct {
	Operator string
	Node     string // a pin, or ""
	Work     int64  // the nanoseconds of one firing
}

// Mark passes rows on. Only a plan that is bound for placement has any: one
// with the Hint above an operator's nodes, and one without any beneath them.
type Mark struct{ Hint Hint }

func (*Mark) derive(in []*Node) (batch.Schema, Traits) { return in[0].Schema, in[0].Traits }

func (m *Mark) describe(*Node) (string, string) { return "Mark", m.Hint.Operator }

// Subject names the rows of a Scan, or a Filter's condition and what it tests, in the same
// way in every query. What is measured of one is kept under it. It is "" for other nodes.
func (n *Node) Subject() (subject string) {
	if _, ok := n.Op.(*Filter); ok {
		subject = " " + n.String()
	} else if _, ok := n.Op.(*Scan); !ok {
		return ""
	}
	for ; len(n.Inputs) > 0; n = n.Input() {
		switch n.Op.(type) {
		case *Aggregate, *Apply, *Join, *Union, *Merge, *Transform:
			subject = " " + n.Name() + subject
		}
	}
	if scan, ok := n.Op.(*Scan); ok {
		return strings.ToLower(scan.Source.Name) + subject
	}
	return ""
}
