package algebra

import (
	"strings"

	"github.com/moteql/moteql/internal/batch"
)

// Call is a call of an aggregate or an OVER function.
type Call struct {
	Function *Function
	Args     []*Expr
	Distinct bool
	// IgnoreNulls is IGNORE NULLS on lag, lead, first_value and last_value.
	IgnoreNulls bool
	Field       batch.Field
}

func (c Call) mapped(f func(*Expr) *Expr) Call {
	c.Args = MapExprs(c.Args, f)
	return c
}

// LooksOnlyBack reports whether the value of a call with no frame is settled by the rows up to its own and their ties.
func (c Call) LooksOnlyBack() bool {
	forward := len(c.Args) > 1 && c.Args[1].Value.Int < 0
	return c.Function.Kernel != nil || c.Function.is("row_number", "rank", "dense_rank", "sustained") || c.Function.is("lag") && !forward
}

// KeepsValues reports whether an aggregate's state has every value, or every different one.
func (c Call) KeepsValues() bool { return c.Distinct || c.Function.is("median", "quantile") }

// Format writes the call as SQL.
func (c Call) Format(over batch.Schema) string {
	args := c.Args
	if c.Function.ByTime() {
		args = args[:1]
	}
	text := formatList(args, over)
	switch {
	case c.Distinct:
		text = "DISTINCT " + text
	case c.IgnoreNulls:
		text += " IGNORE NULLS"
	case len(args) == 0 && c.Function.Kind == AggregateKind:
		text = "*"
	}
	return c.Function.Name + "(" + text + ")"
}

// Emit says which groups an Aggregate puts out at a firing.
type Emit uint8

// The first two give a Fresh relation.
const (
	EmitGained  Emit = iota // the groups that just gained a row
	EmitAll                 // all groups of the firing's scope
	EmitChanges             // the relation of all groups, kept up to date
)

// Combining says how the partial states of a group's panes are combined.
type Combining uint8

// The ways to combine. Each is right only where the ones before it are.
const (
	CombineTree    Combining = iota // panes leave in any order; logarithmic time
	CombineQueue                    // panes leave in the order they came; constant time
	CombineRunning                  // panes never leave; constant time and memory
)

// Aggregate groups a relation. Its columns are the keys, then the calls.
type Aggregate struct {
	Keys    []Named
	Calls   []Call
	Emit    Emit
	Combine Combining
	Phase   Phase
	// Origin, in PartialPhase, is an INT that rises from row to row across all senders. Ties go by it.
	Origin *Expr
}

func (a *Aggregate) derive(in []*Node) (batch.Schema, Traits) {
	schema := schemaOf(a.Keys)
	for _, c := range a.Calls {
		if schema = append(schema, c.Field); a.Phase.GivesStates() {
			schema[len(schema)-1].Type = batch.Blob
		}
	}
	return schema, Traits{Timed: in[0].Timed, Ordered: in[0].Timed, Relation: true, Closes: in[0].Closes, Fresh: a.Emit != EmitChanges}
}

func (a *Aggregate) describe(n *Node) (string, string) {
	over := n.Input().Schema
	calls := make([]string, len(a.Calls))
	for i, c := range a.Calls {
		if a.Phase.TakesStates() {
			calls[i] = c.Field.Name
		} else {
			calls[i] = c.Format(over)
		}
	}
	method := [...]string{"tree", "sliding", "running"}[a.Combine]
	if a.Combine == CombineQueue && a.Emit == EmitAll {
		method = "panes"
	}
	method += [...]string{"", ", partial", ", merge", ", final"}[a.Phase]
	return "Aggregate", strings.TrimSpace(strings.Join(calls, ", ")+clause("by", formatList(Exprs(a.Keys), over))) + " (" + method + ")"
}

// FrameBound is one end of an OVER frame, as an offset from the current row:
// negative for PRECEDING. An offset that is NULL is UNBOUNDED.
type FrameBound = batch.Value

// Frame is the part of a partition that an aggregate with OVER sees.
type Frame struct {
	// Range measures offsets on the one sort key, in its layout, and not in
	// rows. There an offset of zero takes in the row's peers, under any keys.
	Range      bool
	Start, End FrameBound
}

// Holding says how long an Over keeps rows before it can order them.
type Holding uint8

// The ways to hold. The first is always right.
const (
	HoldAll     Holding = iota // until the input ends
	HoldInstant                // until time moves on: no partition spans two instants
	HoldNone                   // the rows come in order
)

// Over adds one column: a function of each row's place in its partition.
type Over struct {
	Call        Call
	PartitionBy []*Expr
	OrderBy     []SortKey
	Frame       Frame
	Hold        Holding
}

func (o *Over) derive(in []*Node) (batch.Schema, Traits) {
	return widened(in[0].Schema, o.Call.Field), in[0].Traits
}

func (o *Over) describe(n *Node) (string, string) {
	return "Over", o.Call.Format(n.Schema) + clause("by", formatList(o.PartitionBy, n.Schema)) +
		clause("order", formatKeys(o.OrderBy, n.Schema)) +
		[...]string{" (whole input)", " (each instant)", " (streaming)"}[o.Hold]
}
