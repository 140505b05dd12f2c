// Package batch holds rows in columns, the form in which they pass between all
// parts of the engine.
//
// A Vector is an Arrow array held as typed Go slices: the same value, offset and
// validity buffers, without reference counts and reusable from batch to batch.
// Record and FromRecord cross to arrow-go's types by wrapping those buffers.
// Booleans alone differ. They are whole words here, so that every kernel has
// three layouts to handle, and are packed on the way out.
package batch

import (
	"fmt"
	"strings"
)

// Type is the type of a column.
type Type uint8

// The types of values. Null is the type of a bare NULL, which fits any other.
// Their numbers are part of the stored format.
const (
	Null Type = iota
	Bool
	Int
	Double
	Text
	Timestamp // nanoseconds since the Unix epoch
	Duration  // nanoseconds
	Blob
	JSON  // valid JSON text
	Array // DOUBLE[]: eight little-endian bytes an element, NaN for a missing one
)

// Layout says which of a Vector's slices hold its values.
type Layout uint8

// The layouts.
const (
	IntLayout Layout = iota
	FloatLayout
	BytesLayout
)

var types = [...]struct {
	layout Layout
	names  []string
}{
	Null:      {IntLayout, []string{"NULL"}},
	Bool:      {IntLayout, []string{"BOOLEAN", "BOOL"}},
	Int:       {IntLayout, []string{"INT", "BIGINT", "INTEGER"}},
	Double:    {FloatLayout, []string{"DOUBLE", "FLOAT", "REAL"}},
	Text:      {BytesLayout, []string{"TEXT", "VARCHAR"}},
	Timestamp: {IntLayout, []string{"TIMESTAMP", "TIMESTAMPTZ"}},
	Duration:  {IntLayout, []string{"DURATION", "INTERVAL"}},
	Blob:      {BytesLayout, []string{"BLOB"}},
	JSON:      {BytesLayout, []string{"JSON"}},
	Array:     {BytesLayout, []string{"DOUBLE[]", "FLOAT[]", "REAL[]"}},
}

// Layout returns how values of the type are held.
func (t Type) Layout() Layout { return types[t].layout }

func (t Type) String() string { return types[t].names[0] }

// Numeric reports whether t is INT or DOUBLE.
func (t Type) Numeric() bool { return t == Int || t == Double }

// TypeNamed finds a type by any of its names, in any letter case.
func TypeNamed(name string) (Type, bool) {
	for t := Bool; int(t) < len(types); t++ {
		for _, known := range types[t].names {
			if strings.EqualFold(name, known) {
				return t, true
			}
		}
	}
	return Null, false
}

// TypeNames lists every name that TypeNamed knows.
func TypeNames() []string {
	var names []string
	for _, t := range types[Bool:] {
		names = append(names, t.names...)
	}
	return names
}

// MarshalText gives the type's name.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reverses MarshalText.
func (t *Type) UnmarshalText(name []byte) error {
	found, ok := TypeNamed(string(name))
	if !ok && string(name) != Null.String() {
		return fmt.Errorf("unknown type %q", name)
	}
	*t = found
	return nil
}

// Field is a column's name and type.
type Field struct {
	Name string
	Type Type
}

// Schema lists the columns of a batch.
type Schema []Field

// Types returns the type of each column.
func (s Schema) Types() []Type {
	out := make([]Type, len(s))
	for i, f := range s {
		out[i] = f.Type
	}
	return out
}

// Names returns the name of each column.
func (s Schema) Names() []string {
	out := make([]string, len(s))
	for i, f := range s {
		out[i] = f.Name
	}
	return out
}

// Index finds a column by name in any letter case, or returns -1.
func (s Schema) Index(name string) int {
	for i, f := range s {
		if strings.EqualFold(f.Name, name) {
			return i
		}
	}
	return -1
}
