package algebra

import (
	"strings"

	"github.com/moteql/moteql/internal/batch"
)

// Node is an operator applied to its inputs, with what is known of its output.
type Node struct {
	Op     Operator
	Inputs []*Node
	Schema batch.Schema
	Traits
}

// Traits are the facts about a node's output that planning rests on.
type Traits struct {
	Timed   bool // rows have an event time; without one they are a table
	Ordered bool // rows come in event-time order
	// Rising lists the columns that order rows just as event time does.
	Rising []int
	// Clock lists those of them that are the event time itself.
	Clock []int

	// Relation is set from a window up to its report: batches carry batch.Changes.
	Relation bool
	Periodic bool // it is looked at only at the ends of SLIDE or TUMBLING time windows
	Closes   bool // window_end may be just after the time of what a firing reports
	Scoped   bool // each firing concerns one key
	Fresh    bool // each firing replaces all rows
	Instant  bool // each row is there for one instant
	Lingers  bool // rows may still be there when time has run out
}

// Operator is one of the operator types of this package.
type Operator interface {
	derive(inputs []*Node) (batch.Schema, Traits)
	// describe returns the operator's name and its details.
	describe(n *Node) (name, details string)
}

// New applies an operator to its inputs.
func New(op Operator, inputs ...*Node) *Node {
	schema, traits := op.derive(inputs)
	return &Node{Op: op, Inputs: inputs, Schema: schema, Traits: traits}
}

// Input returns the first input.
func (n *Node) Input() *Node { return n.Inputs[0] }

// MapInputs returns n's operator applied to f of each input.
func (n *Node) MapInputs(f func(*Node) *Node) *Node {
	inputs := make([]*Node, len(n.Inputs))
	for i, input := range n.Inputs {
		inputs[i] = f(input)
	}
	return New(n.Op, inputs...)
}

// WithInput returns n's operator on a new first input.
func (n *Node) WithInput(first *Node) *Node {
	return New(n.Op, append([]*Node{first}, n.Inputs[1:]...)...)
}

// RowByRow reports whether each output row of n comes of one row of its first
// input alone, and enters and leaves with it.
func (n *Node) RowByRow() bool {
	switch op := n.Op.(type) {
	case *Filter, *Project, *Unnest:
		return true
	case *Join:
		return op.Method == TableJoin
	}
	return false
}

// Origin returns the nearest node at or under n that is not RowByRow.
func (n *Node) Origin() *Node {
	for n.RowByRow() {
		n = n.Input()
	}
	return n
}

// Operators lists the nodes of the plan under n, each once and after its inputs.
func (n *Node) Operators() (all []*Node) {
	seen := map[*Node]bool{}
	var visit func(*Node)
	visit = func(n *Node) {
		if !seen[n] {
			seen[n] = true
			for _, input := range n.Inputs {
				visit(input)
			}
			all = append(all, n)
		}
	}
	visit(n)
	return all
}

// Details is what follows the operator's name in EXPLAIN.
func (n *Node) Details() string {
	_, details := n.Op.describe(n)
	return strings.TrimSpace(details)
}

// Name names the operator, as messages do.
func (n *Node) Name() string {
	name, _ := n.Op.describe(n)
	return name
}

// String is the operator's line in EXPLAIN.
func (n *Node) String() string {
	name, details := n.Op.describe(n)
	return strings.TrimSpace(name + " " + details)
}

// Rises reports whether e, over n's output, orders rows just as event time does.
func (n *Node) Rises(e *Expr) bool {
	for _, i := range n.Rising {
		if e.Op == OpColumn && e.Index == i {
			return true
		}
	}
	return e.Op == OpEventTime
}

// Named is an expression with the name of the column that it gives.
type Named struct {
	Name string
	Expr *Expr
}

// NamedColumns refers to every column of a schema under its own name.
func NamedColumns(s batch.Schema) []Named {
	out := make([]Named, len(s))
	for i, f := range s {
		out[i] = Named{f.Name, Column(i, f.Type)}
	}
	return out
}

// Exprs drops the names.
func Exprs(named []Named) []*Expr {
	out := make([]*Expr, len(named))
	for i, n := range named {
		out[i] = n.Expr
	}
	return out
}

func mapNamed(named []Named, f func(*Expr) *Expr) []Named {
	out := make([]Named, len(named))
	for i, n := range named {
		out[i] = Named{n.Name, f(n.Expr)}
	}
	return out
}

func schemaOf(named []Named) batch.Schema {
	out := make(batch.Schema, len(named))
	for i, n := range named {
		out[i] = batch.Field{Name: n.Name, Type: n.Expr.Type}
	}
	return out
}

func formatList(exprs []*Expr, over batch.Schema) string {
	names := over.Names()
	parts := make([]string, len(exprs))
	for i, e := range exprs {
		parts[i] = e.Format(names)
	}
	return strings.Join(parts, ", ")
}

func formatNamed(named []Named, over batch.Schema) string {
	names := over.Names()
	parts := make([]string, len(named))
	for i, n := range named {
		parts[i] = n.Expr.Format(names)
		if parts[i] != n.Name && (n.Expr.Op != OpColumn || names[n.Expr.Index] != n.Name) {
			parts[i] += " AS " + n.Name
		}
	}
	return strings.Join(parts, ", ")
}

// clause returns " label text", or "" for no text.
func clause(label, text string) string {
	if text == "" {
		return ""
	}
	return " " + label + " " + text
}
