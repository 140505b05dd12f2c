package algebra

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"reflect"
	"slices"
	"strings"
)

// PlanVersion is that of the format of Marshal. It rises when the format, or the meaning of a field, changes.
const PlanVersion = 1

// A serialised plan is planMagic, the version, the number of nodes, the nodes, and a CRC-32 of all that. A node is its
// operator's name, shape and fields, and the numbers of its inputs, which come before it. The last is the root.
const planMagic = "MQLP"

// Marshal serialises a plan, all of whose nodes must be Portable. A node with several readers stays one node.
func Marshal(plan *Node) ([]byte, error) {
	w := planWriter{data: []byte(planMagic), sources: map[*Source]int{}}
	nodes, numbers := plan.Operators(), map[*Node]int{}
	w.count(PlanVersion)
	w.count(len(nodes))
	for i, n := range nodes {
		if w.operator(n.Op); w.err != nil {
			return nil, fmt.Errorf("the operator %s cannot be sent to another process: %w", n.Name(), w.err)
		}
		w.count(len(n.Inputs))
		for _, input := range n.Inputs {
			w.count(numbers[input])
		}
		numbers[n] = i
	}
	return binary.LittleEndian.AppendUint32(w.data, crc32.ChecksumIEEE(w.data)), nil
}

// Portable reports whether a node, its inputs aside, can be serialised and gives the same in another process.
// One that calls something registered from Go, or reads a variable of a running query, cannot.
func Portable(n *Node) bool {
	w := planWriter{sources: map[*Source]int{}}
	w.operator(n.Op)
	return w.err == nil
}

// A planWriter goes by reflection, so that a field added to an operator cannot be forgotten.
type planWriter struct {
	data    []byte
	sources map[*Source]int // numbered from 1
	depth   int
	err     error
}

func (w *planWriter) fail(format string, args ...any) {
	if w.err == nil {
		w.err = fmt.Errorf(format, args...)
	}
}

func (w *planWriter) count(n int) { w.data = binary.AppendUvarint(w.data, uint64(n)) }

func (w *planWriter) text(s string) {
	w.count(len(s))
	w.data = append(w.data, s...)
}

func (w *planWriter) flag(set bool) bool {
	if set {
		w.count(1)
	} else {
		w.count(0)
	}
	return set
}

func (w *planWriter) operator(op Operator) {
	v := reflect.ValueOf(op).Elem()
	kind, known := operatorKinds()[v.Type().Name()]
	if !known || kind.Type != v.Type() {
		w.fail("it has no serialised form")
		return
	}
	w.text(kind.Name())
	w.data = binary.AppendUvarint(w.data, uint64(kind.shape))
	w.value(v)
}

func (w *planWriter) value(v reflect.Value) {
	switch {
	case v.CanInt():
		w.data = binary.AppendVarint(w.data, v.Int())
	case v.CanUint():
		w.data = binary.AppendUvarint(w.data, v.Uint())
	case v.CanFloat():
		w.data = binary.AppendUvarint(w.data, math.Float64bits(v.Float()))
	case v.Kind() == reflect.Bool:
		w.flag(v.Bool())
	case v.Kind() == reflect.String:
		w.text(v.String())
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			w.value(v.Field(i))
		}
	case v.Kind() == reflect.Array:
		w.elements(v)
	case !w.flag(!v.IsNil()):
	case v.Kind() == reflect.Slice:
		w.count(v.Len())
		w.elements(v)
	case v.Kind() == reflect.Map:
		w.entries(v)
	default:
		w.pointer(v)
	}
}

func (w *planWriter) elements(v reflect.Value) {
	for i := range v.Len() {
		w.value(v.Index(i))
	}
}

// entries sorts them, so that equal plans give equal bytes.
func (w *planWriter) entries(v reflect.Value) {
	keys := v.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	w.count(len(keys))
	for _, key := range keys {
		w.value(key)
		w.value(v.MapIndex(key))
	}
}

func (w *planWriter) pointer(v reflect.Value) {
	switch x := v.Interface().(type) {
	case *Function:
		if w.text(x.Name); builtinFunction(x.Name) != x {
			w.fail("it calls %s, which was registered from Go", x.Name)
		}
		return
	case *Kernel:
		if w.text(x.Name); builtinKernel(x.Name) != x {
			w.fail("it was registered from Go")
		}
		return
	case *Variable:
		w.fail("it reads a variable of a running query")
		return
	case *Source:
		if w.count(w.sources[x]); w.sources[x] > 0 {
			return
		}
		w.sources[x] = len(w.sources) + 1
	}
	if w.depth++; w.depth > maxNesting {
		w.fail("its expressions are nested more than %d deep", maxNesting)
	} else {
		w.value(v.Elem())
	}
	w.depth--
}
