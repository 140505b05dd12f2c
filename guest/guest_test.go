package guest

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

func numbers(xs ...uint32) (out []byte) {
	for _, x := range xs {
		out = le.AppendUint32(out, x)
	}
	return out
}

func attribute(k kind, name string) []byte {
	return append(numbers(1, uint32(k), uint32(len(name))), name...)
}

func TestEachInputHasItsHandler(t *testing.T) {
	type size struct{ N int }
	Register(
		On(func(_ Row, in struct{ Word string }, emit func(size)) error { emit(size{len(in.Word)}); return nil }),
		On(func(row Row, in struct{ Flag *bool }, emit func(size)) error {
			if in.Flag == nil {
				emit(size{int(row.Time.UnixNano())})
			}
			return nil
		}))
	word, flag, n := attribute(textKind, "word"), attribute(boolKind, "flag"), attribute(intKind, "n")
	if err := registered.Start(slices.Concat(numbers(abiVersion, 3), word, flag, flag, n)); err == nil || !strings.Contains(err.Error(), "handlers for 2 inputs") {
		t.Errorf("three inputs give the error %v", err)
	}
	if err := registered.Start(slices.Concat(numbers(abiVersion, 2), word, flag, n)); err != nil {
		t.Fatal(err)
	}
	// A NULL on the second input at the time 7, and "abc" on the first at 9.
	batch := slices.Concat(numbers(2, 1, 0, 7, 0, 9, 0), numbers(1), []byte{0}, numbers(3, 0), []byte("abc"), numbers(1), []byte{1}, numbers(0, 0))
	got, err := registered.Transform(batch, func() {})
	if want := slices.Concat(numbers(2, 0, 1), []byte{0, 0}, numbers(7, 0, 3, 0)); err != nil || !bytes.Equal(got, want) {
		t.Errorf("the reply is %v, not %v: %v", got, want, err)
	}
}
