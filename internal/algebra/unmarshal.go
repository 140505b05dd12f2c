package algebra

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"reflect"
)

// Unmarshal returns the plan that Marshal was given.
func Unmarshal(data []byte) (*Node, error) {
	body, ok := bytes.CutPrefix(data, []byte(planMagic))
	if !ok || len(body) <= crc32.Size {
		return nil, errors.New("the data is not a serialised plan")
	}
	r, end := planReader{data: body[:len(body)-crc32.Size]}, len(data)-crc32.Size
	if version := r.number(); r.err == nil && version != PlanVersion {
		return nil, fmt.Errorf("the plan has version %d, and this program reads version %d\nhint: run the same release of MoteQL on every node", version, PlanVersion)
	} else if crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		r.fail("its checksum is wrong")
	}
	var nodes []*Node
	for left := r.count(); left > 0 && r.err == nil; left-- {
		nodes = append(nodes, r.node(nodes))
	}
	if len(nodes) == 0 || len(r.data) > 0 {
		r.fail("it does not end with its last operator")
	}
	if r.err != nil {
		return nil, fmt.Errorf("the serialised plan cannot be read: %w", r.err)
	}
	return nodes[len(nodes)-1], nil
}

// After its first fault a planReader gives only zeros.
type planReader struct {
	data    []byte
	sources []*Source
	depth   int
	err     error
}

func (r *planReader) fail(format string, args ...any) {
	if r.data = nil; r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

func (r *planReader) number() uint64 {
	x, size := binary.Uvarint(r.data)
	if size <= 0 {
		r.fail("it is cut short")
		return 0
	}
	r.data = r.data[size:]
	return x
}

// count reads the number of some things that take at least a byte each.
func (r *planReader) count() int {
	n := r.number()
	if n > uint64(len(r.data)) {
		r.fail("it is cut short")
		return 0
	}
	return int(n)
}

func (r *planReader) text() string {
	n := r.count()
	s := string(r.data[:n])
	r.data = r.data[n:]
	return s
}

func (r *planReader) node(earlier []*Node) *Node {
	name := r.text()
	kind, known := operatorKinds()[name]
	if !known || r.number() != uint64(kind.shape) {
		r.fail("its operator %q is not one that this release has", name)
		return nil
	}
	op := reflect.New(kind.Type)
	r.value(op.Elem())
	var inputs []*Node
	for left := r.count(); left > 0 && r.err == nil; left-- {
		if i := r.number(); i < uint64(len(earlier)) {
			inputs = append(inputs, earlier[i])
		} else {
			r.fail("%s reads an operator that does not come before it", name)
		}
	}
	if r.err != nil {
		return nil
	}
	n, sound := newChecked(op.Interface().(Operator), inputs)
	if !sound {
		r.fail("%s does not fit its inputs", name)
	}
	return n
}

func (r *planReader) value(v reflect.Value) {
	switch {
	case v.CanInt():
		zigzag := r.number()
		v.SetInt(int64(zigzag>>1) ^ -int64(zigzag&1))
	case v.CanUint():
		v.SetUint(r.number())
	case v.CanFloat():
		v.SetFloat(math.Float64frombits(r.number()))
	case v.Kind() == reflect.Bool:
		v.SetBool(r.number() != 0)
	case v.Kind() == reflect.String:
		v.SetString(r.text())
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			r.value(v.Field(i))
		}
		if !wellFormed(v) {
			r.fail("it has a malformed %s", v.Type().Name())
		}
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			r.value(v.Index(i))
		}
	case r.number() == 0:
	case v.Kind() == reflect.Slice:
		r.elements(v)
	case v.Kind() == reflect.Map:
		r.entries(v)
	default:
		r.pointer(v)
	}
}

// elements grows the slice as they are read, so that a false length costs no memory.
func (r *planReader) elements(v reflect.Value) {
	v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	for i, n := 0, r.count(); i < n && r.err == nil; i++ {
		v.Grow(1)
		v.SetLen(i + 1)
		if r.value(v.Index(i)); v.Index(i).Kind() == reflect.Pointer && v.Index(i).IsNil() {
			r.fail("a list has a gap")
		}
	}
	v.SetCap(v.Len())
}

func (r *planReader) entries(v reflect.Value) {
	v.Set(reflect.MakeMap(v.Type()))
	for left := r.count(); left > 0 && r.err == nil; left-- {
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		r.value(key)
		r.value(value)
		v.SetMapIndex(key, value)
	}
}

func (r *planReader) pointer(v reflect.Value) {
	switch to := v.Addr().Interface().(type) {
	case **Function:
		name := r.text()
		if *to = builtinFunction(name); *to == nil {
			r.fail("its function %q is not one that this release has", name)
		}
	case **Kernel:
		name := r.text()
		if *to = builtinKernel(name); *to == nil {
			r.fail("its operator %q is not one that this release has", name)
		}
	case **Variable:
		r.fail("it has a variable")
	case **Source:
		if i := r.number(); i == 0 {
			r.fresh(v)
			r.sources = append(r.sources, *to)
		} else if i <= uint64(len(r.sources)) {
			*to = r.sources[i-1]
		} else {
			r.fail("it refers to a source that it does not have")
		}
	default:
		r.fresh(v)
	}
}

func (r *planReader) fresh(v reflect.Value) {
	if r.depth++; r.depth > maxNesting {
		r.fail("its expressions are nested more than %d deep", maxNesting)
	} else {
		v.Set(reflect.New(v.Type().Elem()))
		r.value(v.Elem())
	}
	r.depth--
}
