package algebra

import (
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/batch"
)

// Attribute is a column of a RowType. A guest finds it by name, so unlike a Field's, its name is part of a fingerprint.
type Attribute batch.Field

// RowType is what CREATE TYPE defines.
type RowType struct {
	Name       string
	Attributes []Attribute
}

// TimeAttribute stands for the event time, which every row has whether or not its type lists it.
const TimeAttribute = "ts"

// Schema returns the attributes other than the event time. They are the columns that a guest takes or gives.
func (t RowType) Schema() (schema batch.Schema) {
	for _, a := range t.Attributes {
		if !strings.EqualFold(a.Name, TimeAttribute) {
			schema = append(schema, batch.Field(a))
		}
	}
	return schema
}

// Transform runs a WebAssembly module on the rows of its ordered inputs, by event time and then in the
// inputs' order. Input i has just the columns of In[i].Schema. Each row given has the time of the one that caused it.
type Transform struct {
	Name   string
	Module string // the SHA-256 of its code, in hex
	In     []RowType
	Out    RowType
	// Memory bounds the guest's linear memory, in bytes, and Timeout its work on one row, in nanoseconds.
	Memory, Timeout int64
}

func (t *Transform) derive([]*Node) (batch.Schema, Traits) {
	return t.Out.Schema(), Traits{Timed: true, Ordered: true}
}

func (t *Transform) describe(*Node) (string, string) {
	return "Transform", t.Name + " (" + strings.Join(t.InNames(), ", ") + ") to " + t.Out.Name
}

// InNames names the type of each input.
func (t *Transform) InNames() (names []string) {
	for _, in := range t.In {
		names = append(names, in.Name)
	}
	return names
}

// TransformsOf lists those of a plan.
func TransformsOf(plan *Node) (all []*Transform) {
	for _, n := range plan.Operators() {
		if t, ok := n.Op.(*Transform); ok {
			all = append(all, t)
		}
	}
	return all
}

// ModulesOf lists the hashes of the modules that a plan runs, sorted and each once.
func ModulesOf(plan *Node) (hashes []string) {
	for _, t := range TransformsOf(plan) {
		hashes = append(hashes, t.Module)
	}
	slices.Sort(hashes)
	return slices.Compact(hashes)
}
