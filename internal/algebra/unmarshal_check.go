package algebra

import (
	"math"
	"reflect"

	"github.com/moteql/moteql/internal/batch"
)

// wellFormed checks what can be told of a struct that has just been read, without its surroundings.
func wellFormed(v reflect.Value) bool {
	switch x := v.Addr().Interface().(type) {
	case *Expr:
		return x.Op <= OpCoalesce && x.Op != OpVariable && x.Type <= batch.Array && x.Index >= 0 && x.User == nil &&
			(x.Op != OpCast || len(x.Args) == 1)
	case *Named:
		return x.Expr != nil
	case *SortKey:
		return x.Expr != nil
	case *Call:
		return x.Function != nil
	case *batch.Field:
		return x.Type <= batch.Array
	case *batch.Value:
		return x.Type <= batch.Array
	}
	return true
}

// newChecked is New for an operator that came from outside. Operators trust their fields to fit their inputs, so
// deriving and describing one is the test of that, and covers each new kind without a list of its invariants.
func newChecked(op Operator, inputs []*Node) (n *Node, sound bool) {
	defer func() {
		if recover() != nil {
			n, sound = nil, false
		}
	}()
	n, sound = New(op, inputs...), true
	op.describe(n)
	if a, ok := op.(*Aggregate); ok && a.Phase.TakesStates() {
		return n, true // its calls read the rows that the states were made of
	}
	width := 0
	for _, input := range inputs {
		width += len(input.Schema)
	}
	WithExprs(op, func(e *Expr) *Expr {
		sound = sound && e != nil && !e.Reads(width, math.MaxInt)
		return e
	})
	return n, sound
}
