package algebra

import "github.com/moteql/moteql/internal/batch"

// Comparison is a test of an expression against a constant, with the constant on the right.
type Comparison struct {
	Operand  *Expr
	Operator string // = < <= > or >=
	Value    batch.Value
}

var mirrored = map[string]string{"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

// Orders reports whether e is one of the operators = < <= > and >=.
func (e *Expr) Orders() bool { return e.Op == OpCall && mirrored[e.Name] != "" }

// AsComparison takes e apart, if it compares something with a constant that is not NULL.
func (e *Expr) AsComparison() (Comparison, bool) {
	if !e.Orders() {
		return Comparison{}, false
	}
	c := Comparison{e.Args[0], e.Name, e.Args[1].Value}
	if e.Args[0].Op == OpConst {
		c = Comparison{e.Args[1], mirrored[e.Name], e.Args[0].Value}
	}
	return c, c.Value.Valid
}

// Range returns the least and the greatest operand that pass, for a constant
// with the integer layout. An open end is batch.NoTime or batch.EndOfTime.
func (c Comparison) Range() (least, most int64) {
	switch x := c.Value.Int; c.Operator {
	case "<":
		return batch.NoTime, AddTime(x, -1)
	case "<=":
		return batch.NoTime, x
	case ">":
		return AddTime(x, 1), batch.EndOfTime
	case ">=":
		return x, batch.EndOfTime
	default:
		return x, x
	}
}
