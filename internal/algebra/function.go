package algebra

import "github.com/moteql/moteql/internal/batch"

// FunctionKind says where a function may be called.
type FunctionKind uint8

// The kinds of function.
const (
	ScalarKind    FunctionKind = iota
	OperatorKind               // a scalar function that is written as a symbol or keyword
	AggregateKind              // with GROUP BY, a window or OVER
	OverKind                   // only with OVER
)

func (k FunctionKind) String() string {
	return [...]string{"scalar", "operator", "aggregate", "over"}[k]
}

// Any stands in a signature for a type of the caller's choice. All arguments
// marked Any are brought to one type, which is also that of a result marked Any.
const Any batch.Type = 255

// Signature is one way to call a function.
type Signature struct {
	Args     []batch.Type
	Variadic bool // the last argument may repeat
	Result   batch.Type
}

// Function defines a function for binding, help, completion and the manual.
type Function struct {
	Name       string
	Aliases    []string
	Kind       FunctionKind
	Signatures []Signature
	Usage      string // such as "round(x [, digits])"
	Doc        string // one sentence
	Example    string // an expression
	// Zoned functions depend on the time zone where they take or give a TIMESTAMP.
	Zoned bool

	// Scalar computes a scalar function that was registered from Go. It appends
	// n rows to the empty vector out.
	Scalar func(args []*batch.Vector, n int, out *batch.Vector) error
	// NewStates starts an aggregate that was registered from Go.
	NewStates func() UserStates
	// Kernel is set on an operator that was registered from Go, whose Kind is OverKind.
	Kernel *Kernel
}

// UserStates holds the partial states of an aggregate that was registered from
// Go, in numbered slots.
type UserStates interface {
	// Grow makes sure that there are n slots. New ones are empty.
	Grow(n int)
	// Clear empties a slot.
	Clear(slot int32)
	// Add takes one row of args, none of them NULL, into a slot.
	Add(slot int32, args []*batch.Vector, row int) error
	// Merge sets dst to the rows of older followed by those of newer.
	Merge(dst, older, newer int32) error
	// Final appends a slot's result to out.
	Final(slot int32, out *batch.Vector) error
	// Size estimates the bytes held.
	Size() int
	MarshalBinary() ([]byte, error)
	UnmarshalBinary(data []byte) error
}
