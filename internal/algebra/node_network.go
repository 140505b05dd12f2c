package algebra

import "github.com/moteql/moteql/internal/batch"

// Receive stands, in a step of a placed plan, for the rows that other steps send to it.
type Receive struct {
	Input  int // which of the step's inputs
	Schema batch.Schema
	Traits Traits
}

func (r *Receive) derive([]*Node) (batch.Schema, Traits) { return r.Schema, r.Traits }

func (*Receive) describe(*Node) (string, string) { return "Receive", "" }
