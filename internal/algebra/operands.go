package algebra

import (
	"math"

	"github.com/moteql/moteql/internal/batch"
)

// asChain turns a call into an associative Op, with nested ones flattened.
func asChain(op Op) func(*Expr, string) (*Expr, error) {
	return func(call *Expr, _ string) (*Expr, error) {
		chain := &Expr{Op: op, Type: call.Type}
		for _, arg := range call.Args {
			if arg.Op == op {
				chain.Args = append(chain.Args, arg.Args...)
			} else {
				chain.Args = append(chain.Args, arg)
			}
		}
		if len(chain.Args) == 1 {
			return chain.Args[0], nil
		}
		return chain, nil
	}
}

func prepareComparison(args []*Expr, zone string) (_ *Expr, err error) {
	for _, i := range []int{1, 0} {
		e, other := args[i], args[1-i].Type
		switch {
		case e.Type == batch.Text && other == batch.Timestamp:
			if args[i], err = NewCast(e, other, false, zone); err != nil {
				return nil, blame(i, err)
			}
		case e.Op == OpConst && e.Type.Numeric() && other.Numeric():
			args[i] = exactlyAs(e, other)
		}
	}
	return nil, nil
}

// exactlyAs gives a numeric constant the type t if that loses nothing, so that
// most comparisons are within one type.
func exactlyAs(e *Expr, t batch.Type) *Expr {
	const exact = 1 << 53
	switch v := e.Value; {
	case !v.Valid:
		return Const(batch.NullOf(t))
	case v.Type == batch.Int && t == batch.Double && -exact <= v.Int && v.Int <= exact:
		return Const(batch.DoubleOf(float64(v.Int)))
	case v.Type == batch.Double && t == batch.Int && math.Abs(v.Float) <= exact && v.Float == math.Trunc(v.Float):
		return Const(batch.IntOf(t, int64(v.Float)))
	}
	return e
}

// prepareIn leaves a call of "in" only for a list of constants of the value's
// type. Any other list becomes equalities joined by OR.
func prepareIn(args []*Expr, zone string) (*Expr, error) {
	equalities := make([]*Expr, len(args)-1)
	set := &Expr{Op: OpCall, Type: batch.Bool, Name: "in"}
	for i, item := range args[1:] {
		equal, err := callNamed("=", zone, args[0], item)
		if err != nil {
			return nil, blameAmong([]int{0, i + 1}, err)
		}
		equalities[i] = equal
		value, item := equal.Args[0], equal.Args[1]
		if i == 0 {
			set.Args = []*Expr{value}
		}
		if item.Op == OpConst && item.Type == value.Type && item.Type != batch.Array && (value == set.Args[0] || value.Equal(set.Args[0])) {
			set.Args = append(set.Args, item)
		}
	}
	switch {
	case len(equalities) == 1:
		return equalities[0], nil
	case len(set.Args) == len(args):
		return set, nil
	}
	return &Expr{Op: OpOr, Type: batch.Bool, Args: equalities}, nil
}

func prepareNullIf(args []*Expr, zone string) (*Expr, error) {
	equal, err := callNamed("=", zone, args...)
	if err != nil {
		return nil, err
	}
	return NewCase([]*Expr{equal, Const(batch.NullOf(args[0].Type)), args[0]}, zone)
}

func prepareJoining(args []*Expr, zone string) (*Expr, error) {
	for _, arg := range args {
		if arg.Type == batch.Blob || arg.Type == batch.Array {
			return nil, nil
		}
	}
	return prepareAsText(args, zone)
}

func prepareAsText(args []*Expr, zone string) (_ *Expr, err error) {
	for i, arg := range args {
		if args[i], err = NewCast(arg, batch.Text, false, zone); err != nil {
			return nil, blame(i, err)
		}
	}
	return nil, nil
}

// A call of months has no value of its own. The calls that can use one take it
// apart as they are built, and everything else refuses it.
func isMonths(e *Expr) bool { return e.Op == OpCall && e.Name == "months" && e.User == nil }

// MisplacedMonths is the error for months(n) where a value is needed.
func MisplacedMonths(arg int) error {
	return &TypeError{
		Arg:     arg,
		Message: "months and years have no fixed length, so they are not a DURATION",
		Hint:    "add them to a timestamp, take them from one, or give them to time_bucket; elsewhere use days, as in 30d",
	}
}

func refuseMonths(args ...*Expr) error {
	for i, arg := range args {
		if isMonths(arg) {
			return MisplacedMonths(i)
		}
	}
	return nil
}

func prepareSum(args []*Expr, zone string) (*Expr, error) {
	for i, arg := range args {
		other := args[1-i]
		switch {
		case isMonths(arg) && isMonths(other):
			return monthsOf("+", zone, arg.Args[0], other.Args[0])
		case isMonths(arg) && (other.Type == batch.Timestamp || other.Type == batch.Null || isTextConstant(other)):
			sum, err := callNamed("add_months", zone, other, arg.Args[0])
			if err != nil {
				return nil, blame(1-i, err)
			}
			return sum, nil
		}
	}
	return nil, nil
}

func prepareDifference(args []*Expr, zone string) (*Expr, error) {
	if !isMonths(args[1]) {
		return nil, nil
	}
	back, err := prepareNegation(args[1:], zone)
	if err != nil {
		return nil, err
	}
	return prepareSum([]*Expr{args[0], back}, zone)
}

func prepareProduct(args []*Expr, zone string) (*Expr, error) {
	for i, arg := range args {
		if isMonths(arg) && args[1-i].Type == batch.Int {
			return monthsOf("*", zone, arg.Args[0], args[1-i])
		}
	}
	return nil, nil
}

func prepareNegation(args []*Expr, zone string) (*Expr, error) {
	if !isMonths(args[0]) {
		return nil, nil
	}
	return monthsOf("neg", zone, args[0].Args[0])
}

func monthsOf(operator, zone string, operands ...*Expr) (*Expr, error) {
	count, err := callNamed(operator, zone, operands...)
	if err != nil {
		return nil, err
	}
	return callNamed("months", zone, count)
}
