package algebra

import (
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/batch"
)

// JoinKind says what a join gives for each left row.
type JoinKind uint8

// The kinds of join.
const (
	InnerJoin  JoinKind = iota
	LeftJoin            // also a row with NULLs where there is no partner
	SingleJoin          // as LeftJoin, and a second partner is an error
	MarkJoin            // the left row and one BOOLEAN: whether Test holds for some partner
)

// JoinMethod says what a join's inputs are.
type JoinMethod uint8

// The methods.
const (
	// TableJoin looks each left row up in the whole right input, and gives what
	// the left input is: a table, a stream or a relation.
	TableJoin JoinMethod = iota
	// WindowJoin joins two relations, once an instant.
	WindowJoin
	// AsOfJoin joins each row of a stream with the other's latest row of the same key.
	AsOfJoin
)

// Join pairs the rows whose keys are equal and for which Cond, if any, is true.
// Cond and Test read the left columns followed by the right ones.
type Join struct {
	Kind                JoinKind
	Method              JoinMethod
	LeftKeys, RightKeys []*Expr
	Cond                *Expr
	// Test is the comparison of IN, which is NULL where that is unknown. EXISTS has none.
	Test *Expr
	// KeyIsTest says that the one pair of keys is the comparison of IN, and stands for Test.
	KeyIsTest bool
	// Deferred makes a left WindowJoin give a row without a partner only when it
	// leaves, not for as long as it has none.
	Deferred bool
	// InsertOnly says that nothing downstream looks at a WindowJoin's deletions.
	InsertOnly bool
}

func (j *Join) derive(in []*Node) (batch.Schema, Traits) {
	left, right := in[0], in[1]
	schema, traits := slices.Concat(left.Schema, right.Schema), left.Traits
	if j.Kind == MarkJoin {
		schema = widened(left.Schema, batch.Field{Name: "found", Type: batch.Bool})
	}
	if j.Method == WindowJoin {
		periodic := left.Periodic || right.Periodic
		traits = Traits{
			Timed: true, Ordered: true, Relation: true, Periodic: periodic, Closes: periodic, Fresh: periodic,
			Instant: left.Instant || right.Instant && j.Kind == InnerJoin,
			Lingers: left.Lingers && (right.Lingers || j.Kind == LeftJoin),
		}
	}
	return schema, traits
}

func (j *Join) describe(n *Node) (string, string) {
	left, right := n.Inputs[0].Schema.Names(), n.Inputs[1].Schema.Names()
	for i, name := range right {
		if n.Inputs[0].Schema.Index(name) >= 0 {
			right[i] = "right." + name
		}
	}
	var on []string
	for i, key := range j.LeftKeys {
		on = append(on, key.Format(left)+" = "+j.RightKeys[i].Format(right))
	}
	details := [...]string{"inner", "left", "single", "mark"}[j.Kind] + clause("on", strings.Join(on, ", "))
	if j.Cond != nil {
		details += " where " + j.Cond.Format(slices.Concat(left, right))
	}
	if j.Test != nil {
		details += " testing " + j.Test.Format(slices.Concat(left, right))
	}
	return "Join", details + [...]string{" (table)", " (windows)", " (as-of)"}[j.Method]
}
