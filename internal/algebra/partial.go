package algebra

import "github.com/moteql/moteql/internal/batch"

// Phase says whether an Aggregate takes and gives rows or partial states. A state is a
// BLOB. An Aggregate that takes states has the calls that made them, and reads the
// columns after its keys.
type Phase uint8

// The phases.
const (
	WholePhase   Phase = iota // rows to results
	PartialPhase              // rows to states
	MergePhase                // states to states
	FinalPhase                // states to results
)

// TakesStates reports whether the input has partial states.
func (p Phase) TakesStates() bool { return p == MergePhase || p == FinalPhase }

// GivesStates reports whether the output has partial states.
func (p Phase) GivesStates() bool { return p == PartialPhase || p == MergePhase }

// Mergeable reports whether the call's states have a bounded size and merge in any order.
func (c Call) Mergeable() bool {
	return !c.Distinct && c.StateBytes(1, func(int) float64 { return 1 }) > 0
}

// BreaksTies reports whether the result depends on which of two rows came first.
func (c Call) BreaksTies() bool { return c.Function.is("first", "last", "arg_min", "arg_max") }

// StateBytes returns the usual size of a partial state of so many rows, given
// that of each argument. It is 0 for a call that has no such state.
func (c Call) StateBytes(rows float64, valueBytes func(arg int) float64) float64 {
	count := 1.0
	for ; rows >= 64 && count < 9; rows /= 128 {
		count++
	}
	switch f := c.Function; {
	case f.is("count"):
		return count
	case f.is("sum", "avg") && c.Args[0].Type == batch.Double:
		return count + 8
	case f.is("sum", "avg"):
		return count + valueBytes(0) + count
	case f.is("min", "max", "bool_and", "bool_or"):
		return 1 + valueBytes(0)
	case f.is("stddev", "stddev_pop", "variance", "var_pop"):
		return count + 2*8
	case f.is("corr", "regr_slope", "regr_intercept"):
		return count + 5*8
	case c.BreaksTies():
		const origin = 3
		return 1 + valueBytes(0) + valueBytes(1) + origin
	}
	return 0
}
