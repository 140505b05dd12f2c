package parquet

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/moteql/moteql/internal/batch"
)

// pages reads at most len(defs) levels, all from one page, and appends their
// values to v with no place left for NULLs. It returns the number of levels.
type pages func(v *batch.Vector, defs, reps []int16) (int, error)

type typedReader[T any] interface {
	ReadBatchInPage(n int64, values []T, defs, reps []int16) (levels int64, read int, err error)
}

// direct decodes straight into one of a vector's slices.
func direct[T any](slice func(*batch.Vector) *[]T) func(file.ColumnChunkReader) pages {
	return func(chunk file.ColumnChunkReader) pages {
		typed := chunk.(typedReader[T])
		return func(v *batch.Vector, defs, reps []int16) (int, error) {
			values := slice(v)
			n := len(*values)
			all := slices.Grow(*values, len(defs))[:n+len(defs)]
			levels, read, err := typed.ReadBatchInPage(int64(len(defs)), all[n:], defs, reps)
			*values = all[:n+read]
			return int(levels), err
		}
	}
}

func converted[T any](add func(*batch.Vector, []T) error) func(file.ColumnChunkReader) pages {
	return func(chunk file.ColumnChunkReader) pages {
		var values []T
		typed := chunk.(typedReader[T])
		return func(v *batch.Vector, defs, reps []int16) (int, error) {
			values = batch.Sized(values, len(defs))
			levels, read, err := typed.ReadBatchInPage(int64(len(defs)), values, defs, reps)
			if err == nil {
				err = add(v, values[:read])
			}
			return int(levels), err
		}
	}
}

func eachInt[T any](convert func(T) int64) func(file.ColumnChunkReader) pages {
	return converted(func(v *batch.Vector, xs []T) error {
		for _, x := range xs {
			v.Ints = append(v.Ints, convert(x))
		}
		return nil
	})
}

func eachFloat[T any](convert func(T) float64) func(file.ColumnChunkReader) pages {
	return converted(func(v *batch.Vector, xs []T) error {
		for _, x := range xs {
			v.Floats = append(v.Floats, convert(x))
		}
		return nil
	})
}

// maxBatchBytes keeps the offsets of a vector within 32 bits.
const maxBatchBytes = 1 << 30

var errBatchTooLarge = errors.New("one batch of its values is over 1 GiB; SET batch_size lower")

func appendArrays[T ~[]byte](v *batch.Vector, xs []T) error {
	const word = 16
	size := len(v.Data)
	for _, x := range xs {
		size += len(x)
	}
	if size > maxBatchBytes {
		return errBatchTooLarge
	}
	at, rows := len(v.Data), len(v.Offsets)
	data := slices.Grow(v.Data, size+word-at)[:size+word]
	v.Offsets = slices.Grow(v.Offsets, len(xs))[:rows+len(xs)]
	ends := v.Offsets[rows:][:len(xs)]
	for i, x := range xs {
		// A dictionary's values have no spare capacity, so short ones go as two words that overlap.
		switch n, le := len(x), binary.LittleEndian; {
		case n >= 4 && n <= 8:
			le.PutUint64(data[at:], uint64(le.Uint32(x))|uint64(le.Uint32(x[n-4:]))<<(8*(n-4)&63))
		case n > 8 && n <= word:
			le.PutUint64(data[at:], le.Uint64(x))
			le.PutUint64(data[at+n-8:], le.Uint64(x[n-8:]))
		default:
			copy(data[at:], x)
		}
		at += len(x)
		ends[i] = int32(at)
	}
	v.Data = data[:size]
	return nil
}

// spread moves dense values to the rows whose level says that they have one.
func spread(v *batch.Vector, defs []int16, present int16) {
	for i, level := range defs {
		if level != present {
			v.SetNull(i)
		}
	}
	switch v.Type.Layout() {
	case batch.IntLayout:
		v.Ints = spreadSlice(v.Ints, defs, present)
	case batch.FloatLayout:
		v.Floats = spreadSlice(v.Floats, defs, present)
	case batch.BytesLayout:
		dense := len(v.Offsets) - 1
		v.Offsets = slices.Grow(v.Offsets, len(defs)-dense)[:len(defs)+1]
		for i := len(defs) - 1; i >= 0; i-- {
			if v.Offsets[i+1] = v.Offsets[dense]; defs[i] == present {
				dense--
			}
		}
	}
}

func spreadSlice[T int64 | float64](values []T, defs []int16, present int16) []T {
	dense := len(values)
	values = slices.Grow(values, len(defs)-dense)[:len(defs)]
	for i := len(defs) - 1; i >= 0; i-- {
		var x T
		if defs[i] == present {
			dense--
			x = values[dense]
		}
		values[i] = x
	}
	return values
}
