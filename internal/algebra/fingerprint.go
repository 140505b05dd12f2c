package algebra

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"

	"github.com/moteql/moteql/internal/batch"
)

// Fingerprint tells operators and plans apart by what they compute. The names
// of columns take no part in it, so it is the same whatever language they came in.
type Fingerprint [sha256.Size]byte

// FingerprintOf returns that of an operator alone.
func FingerprintOf(op Operator) Fingerprint {
	hash := sha256.New()
	writeCanonical(hash, reflect.ValueOf(op))
	return Fingerprint(hash.Sum(nil))
}

// Fingerprints remembers those of the nodes that it has seen.
type Fingerprints map[*Node]Fingerprint

// Of returns the fingerprint of a node with all under it.
func (known Fingerprints) Of(n *Node) Fingerprint {
	print, ok := known[n]
	if !ok {
		own := FingerprintOf(n.Op)
		parts := own[:]
		for _, input := range n.Inputs {
			under := known.Of(input)
			parts = append(parts, under[:]...)
		}
		print = sha256.Sum256(parts)
		known[n] = print
	}
	return print
}

// writeCanonical goes by reflection, so that a field added to an operator cannot be forgotten.
func writeCanonical(w io.Writer, v reflect.Value) {
	write := func(format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) } // a hash cannot fail
	switch x := v.Interface().(type) {
	case *Function, *Kernel, *Variable:
		write("%s;", identity(v))
	case RemoteJob:
		write("%p;", x)
	case Implied:
	case Named:
		writeCanonical(w, reflect.ValueOf(x.Expr))
	case batch.Field:
		write("%d;", x.Type)
	case batch.Value:
		write("%d %t %d %x %q;", x.Type, x.Valid, x.Int, x.Float, x.Bytes)
	case Options:
		for _, name := range slices.Sorted(maps.Keys(x)) {
			write("%q=%q;", name, x[name])
		}
	default:
		switch v.Kind() {
		case reflect.Pointer:
			if write("%t(", v.IsNil()); !v.IsNil() {
				writeCanonical(w, v.Elem())
			}
		case reflect.Slice:
			write("%d[", v.Len())
			for i := range v.Len() {
				writeCanonical(w, v.Index(i))
			}
		case reflect.Struct:
			write("%s{", v.Type().Name())
			for i := range v.NumField() {
				writeCanonical(w, v.Field(i))
			}
		default:
			write("%#v;", x)
		}
	}
}
