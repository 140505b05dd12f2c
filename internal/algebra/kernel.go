package algebra

import "github.com/moteql/moteql/internal/batch"

// Kernel defines an operator that has a state of its own for each key, and works on one value of each row.
type Kernel struct {
	Name   string
	Params []Param
	In     batch.Type
	// Out has one field, which replaces the value, or several.
	Out batch.Schema
	// It gives Gives rows for every Takes. Either is 0 if it depends on the parameters or on the data.
	Takes, Gives int
	// NewStates starts an operator that was registered from Go, given a value for each of Params.
	NewStates func(params []batch.Value) (KernelStates, error)
}

// MayRepeat reports whether the kernel can give several rows for one.
func (k *Kernel) MayRepeat() bool { return k.Gives != 1 && k != Delta && k != Deadband }

// Param is a parameter of a Kernel. One that is not given is NULL.
type Param struct {
	Name     string
	Type     batch.Type
	Required bool
}

// KernelStates holds the state of each key for an operator that was registered from Go.
type KernelStates interface {
	// Run takes the given rows of in, none of them NULL, in their order; keys
	// numbers the key of every row of in. For each row that the operator gives, it
	// appends to out, and appends the newest row that it used to from.
	Run(in *batch.Vector, rows, keys []int32, out *batch.Vector, from []int32) ([]int32, error)
	// Size estimates the bytes held.
	Size() int
	MarshalBinary() ([]byte, error)
	UnmarshalBinary(data []byte) error
}

func valueKernel(name string, takes, gives int, params ...Param) *Kernel {
	return &Kernel{Name: name, Params: params, In: batch.Double, Out: batch.Schema{{Name: name, Type: batch.Double}}, Takes: takes, Gives: gives}
}

var filterParams = []Param{{"cutoff", batch.Double, true}, {"order", batch.Int, false}, {"interval", batch.Duration, false}}

// The built-in kernels. The binder checks their parameters, and fills in order and, if it is known, interval.
var (
	EWMA     = valueKernel("EWMA", 1, 1, Param{"gain", batch.Double, true}, Param{"initial", batch.Double, false})
	LowPass  = valueKernel("LowPassFilter", 1, 1, filterParams...)
	HighPass = valueKernel("HighPassFilter", 1, 1, filterParams...)
	Ratio    = valueKernel("Ratio", 2, 1)
	// Delta gives nothing for a key's first row.
	Delta = valueKernel("Delta", 1, 0)
	// Deadband gives a key's first value, and each that is more than value from the last one given.
	Deadband = valueKernel("Deadband", 1, 0, Param{"value", batch.Double, true})
	// FFT gives window/2 + 1 rows for each slide rows, once it has window rows.
	// Without an interval, it takes the mean one of those rows.
	FFT = &Kernel{
		Name: "FFT", In: batch.Double, Out: batch.Schema{{Name: "frequency", Type: batch.Double}, {Name: "amplitude", Type: batch.Double}},
		Params: []Param{{"window", batch.Int, true}, {"slide", batch.Int, false}, {"interval", batch.Duration, false}},
	}
)
