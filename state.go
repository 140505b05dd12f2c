package moteql

import (
	"bytes"
	"encoding"
	"encoding/gob"
	"fmt"
	"reflect"

	"github.com/moteql/moteql/internal/batch"
)

// checkState refuses a type of which gob would silently lose a part: it skips
// unexported fields, and turns a pointer to zero into nil. A flat type has no
// memory outside itself, so assignment copies it.
func checkState(t reflect.Type, seen map[reflect.Type]bool) (flat bool, err error) {
	if t == goTypes[batch.Timestamp] {
		return true, nil
	}
	if seen[t] || marshalsItself(t) {
		return false, nil
	}
	seen[t] = true
	defer delete(seen, t)
	var parts []reflect.Type
	switch kind := t.Kind(); {
	case kind >= reflect.Bool && kind <= reflect.Complex128:
		return true, nil
	case kind == reflect.String:
		return false, nil
	case kind == reflect.Array, kind == reflect.Slice:
		parts, flat = append(parts, t.Elem()), kind == reflect.Array
	case kind == reflect.Map:
		parts = append(parts, t.Key(), t.Elem())
	case kind == reflect.Struct:
		flat = true
		for field := range t.Fields() {
			if !field.IsExported() {
				return false, fmt.Errorf("its state cannot be saved: the field %s of %s is not exported", field.Name, t)
			}
			parts = append(parts, field.Type)
		}
	default:
		return false, fmt.Errorf("its state cannot be saved: it holds a %s, which has no MarshalBinary and UnmarshalBinary", t)
	}
	for _, part := range parts {
		partFlat, err := checkState(part, seen)
		if err != nil {
			return false, err
		}
		flat = flat && partFlat
	}
	return flat, nil
}

func marshalsItself(t reflect.Type) bool {
	if t.Kind() != reflect.Pointer {
		t = reflect.PointerTo(t)
	}
	return implements[gob.GobEncoder](t) && implements[gob.GobDecoder](t) ||
		implements[encoding.BinaryMarshaler](t) && implements[encoding.BinaryUnmarshaler](t)
}

func implements[I any](t reflect.Type) bool { return t.Implements(reflect.TypeFor[I]()) }

// copier makes deep copies of states. Its encoder and decoder last, because gob
// is slow only at the first value of a type.
type copier[S any] struct {
	flat    bool
	encoder *gob.Encoder
	decoder *gob.Decoder
}

func newCopier[S any](flat bool) *copier[S] {
	pipe := new(bytes.Buffer)
	return &copier[S]{flat, gob.NewEncoder(pipe), gob.NewDecoder(pipe)}
}

func (c *copier[S]) copy(s slot[S]) (slot[S], error) {
	if c.flat || !s.Filled {
		return s, nil
	}
	from, to := s, new(slot[S])
	if err := c.encoder.Encode(&from); err != nil {
		return s, err
	}
	err := c.decoder.Decode(to)
	return *to, err
}
