package eval

import (
	"errors"
	"strings"

	"github.com/moteql/moteql/internal/batch"
)

type number interface{ int64 | float64 }

// numbers returns v.Ints or v.Floats.
func numbers[T number](v *batch.Vector) []T {
	if ints, ok := any(&v.Ints).(*[]T); ok {
		return *ints
	}
	return *any(&v.Floats).(*[]T)
}

// bit compiles to no branch.
func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// unary applies a function that is safe on any value, under NULLs too.
func unary[A, R number](f func(A) R) kernel {
	return func(args vectors, _ int, out *batch.Vector) error {
		results := numbers[R](out)
		for i, x := range numbers[A](args[0]) {
			results[i] = f(x)
		}
		return nil
	}
}

// binary is like unary.
func binary[A, B, R number](f func(A, B) R) kernel {
	return func(args vectors, _ int, out *batch.Vector) error {
		ys, results := numbers[B](args[1]), numbers[R](out)
		for i, x := range numbers[A](args[0]) {
			results[i] = f(x, ys[i])
		}
		return nil
	}
}

// errNull is how a function of one row says that its result is NULL.
var errNull = errors.New("NULL")

// numberRows applies a function to each row that is not NULL.
func numberRows[R number](f func(a vectors, i int) (R, error)) kernel {
	return func(args vectors, _ int, out *batch.Vector) (err error) {
		results := numbers[R](out)
		for i := range results {
			if out.IsNull(i) {
				continue
			}
			if results[i], err = f(args, i); err == errNull {
				out.SetNull(i)
			} else if err != nil {
				return err
			}
		}
		return nil
	}
}

// bytesRows applies a function that appends its result to each row that is not NULL.
func bytesRows(f func(dst []byte, a vectors, i int) ([]byte, error)) kernel {
	return func(args vectors, n int, out *batch.Vector) error {
		for i := range n {
			if !out.IsNull(i) {
				switch data, err := f(out.Data, args, i); {
				case err == errNull:
					out.SetNull(i)
				case err != nil:
					return err
				case len(data) > maxVectorBytes:
					return errVectorSize
				default:
					out.Data = data
				}
			}
			out.EndRow()
		}
		return nil
	}
}

// seeingNulls lets a kernel decide for itself what a NULL argument means.
func seeingNulls(k kernel) kernel {
	return func(args vectors, n int, out *batch.Vector) error {
		out.Valid = out.Valid[:0]
		return k(args, n, out)
	}
}

// remembering returns parse with a memory of its last answer, so that a constant
// pattern is compiled once.
func remembering[T any](parse func(string) (T, error)) func(string) (T, error) {
	var (
		known bool
		last  string
		value T
		err   error
	)
	return func(text string) (T, error) {
		if !known || text != last {
			known, last = true, strings.Clone(text)
			value, err = parse(last)
		}
		return value, err
	}
}

// predicate is numberRows for a test that cannot fail.
func predicate(test func(a vectors, i int) bool) func(site) kernel {
	return shared(numberRows(func(a vectors, i int) (int64, error) { return bit(test(a, i)), nil }))
}
