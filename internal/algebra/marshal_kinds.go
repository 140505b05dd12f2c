package algebra

import (
	"fmt"
	"hash/crc32"
	"io"
	"reflect"
	"slices"
	"sync"
)

// serialOperators lists every operator. Its fields must be exported, and hold no function or interface.
var serialOperators = []Operator{
	&Aggregate{},
	&Apply{},
	&Distinct{},
	&Fill{},
	&Filter{},
	&Join{},
	&Limit{},
	&Mark{},
	&Merge{},
	&Number{},
	&Over{},
	&Previous{},
	&Project{},
	&Receive{},
	&Reorder{},
	&Report{},
	&Resample{},
	&Scan{},
	&Sort{},
	&Transform{},
	&Union{},
	&Unnest{},
	&Until{},
	&Values{},
	&Window{},
}

// serialKernels lists every built-in kernel.
var serialKernels = []*Kernel{EWMA, LowPass, HighPass, Ratio, Delta, Deadband, FFT}

// maxNesting keeps damaged data from exhausting the stack.
const maxNesting = 10_000

type operatorKind struct {
	reflect.Type
	// shape is a checksum of the fields' names and types, by which two builds that differ in them refuse each other's plans.
	shape uint32
}

var operatorKinds = sync.OnceValue(func() map[string]operatorKind {
	kinds := map[string]operatorKind{}
	for _, op := range serialOperators {
		t, hash := reflect.TypeOf(op).Elem(), crc32.NewIEEE()
		walkFields(t, map[reflect.Type]bool{}, func(name string, t reflect.Type) { _, _ = io.WriteString(hash, fmt.Sprintln(name, t.Kind())) })
		kinds[t.Name()] = operatorKind{t, hash.Sum32()}
	}
	return kinds
})

// walkFields visits all that is serialised of a type. Elements have no name.
func walkFields(t reflect.Type, seen map[reflect.Type]bool, visit func(name string, t reflect.Type)) {
	if seen[t] || t == reflect.TypeFor[Function]() || t == reflect.TypeFor[Kernel]() {
		return
	}
	switch seen[t] = true; t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			visit(field.Name, field.Type)
			walkFields(field.Type, seen, visit)
		}
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		visit("", t.Elem())
		walkFields(t.Elem(), seen, visit)
	}
}

func builtinFunction(name string) *Function {
	if name == Area.Name {
		return Area
	}
	return functionByName[name]
}

func builtinKernel(name string) *Kernel {
	if i := slices.IndexFunc(serialKernels, func(k *Kernel) bool { return k.Name == name }); i >= 0 {
		return serialKernels[i]
	}
	return nil
}

// identity names a built-in, which is the same in every process, and gives the address of any other function, kernel or variable.
func identity(pointer reflect.Value) string {
	switch x := pointer.Interface().(type) {
	case *Function:
		if x != nil && builtinFunction(x.Name) == x {
			return x.Name
		}
	case *Kernel:
		if x != nil && builtinKernel(x.Name) == x {
			return x.Name
		}
	}
	return fmt.Sprintf("%#x", pointer.Pointer())
}
