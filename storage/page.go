package storage

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/moteql/moteql/internal/batch"
)

type element interface {
	byte | int32 | int64 | float64
}

// appendPage writes a batch's buffers as they are in memory, which is little-endian wherever MoteQL runs.
func appendPage(page []byte, b *batch.Batch) []byte {
	page = appendCount(page, len(b.Cols))
	for _, v := range b.Cols {
		page = append(page, byte(v.Type))
	}
	page = appendCount(page, b.N)
	page = appendBuffer(page, b.Time)
	for _, v := range b.Cols {
		page = appendBuffer(page, v.Valid)
		switch v.Type.Layout() {
		case batch.IntLayout:
			page = appendBuffer(page, v.Ints)
		case batch.FloatLayout:
			page = appendBuffer(page, v.Floats)
		case batch.BytesLayout:
			page = appendBuffer(appendBuffer(page, v.Offsets), v.Data)
		}
	}
	return page
}

func appendCount(page []byte, n int) []byte { return binary.AppendUvarint(page, uint64(n)) }

func appendBuffer[T element](page []byte, buffer []T) []byte {
	return append(appendCount(page, len(buffer)), arrow.GetBytes(buffer)...)
}

var errBadPage = errors.New("a page of rows is malformed")

// pageBatch returns the rows of a page of the log. A checksum does not show who wrote a file, so their shape is checked too.
func pageBatch(page []byte) (*batch.Batch, error) {
	head := pageReader{rest: page}
	var types []batch.Type
	for _, t := range head.take(1) {
		if types = append(types, batch.Type(t)); batch.Type(t) > batch.Array {
			return nil, errBadPage
		}
	}
	b := batch.New(types)
	if err := readPage(page, b); err != nil {
		return nil, err
	} else if len(b.Time) > 0 && len(b.Time) < b.N || slices.ContainsFunc(b.Cols, func(v *batch.Vector) bool { return !holdsRows(v, b.N) }) {
		return nil, errBadPage
	}
	return b, nil
}

func holdsRows(v *batch.Vector, n int) bool {
	if v.Type.Layout() != batch.BytesLayout {
		return v.Len() >= n
	}
	return len(v.Offsets) > n && v.Offsets[0] >= 0 && slices.IsSorted(v.Offsets) && int(v.Offsets[len(v.Offsets)-1]) <= len(v.Data)
}

// readPage reverses appendPage.
func readPage(page []byte, into *batch.Batch) error {
	r := &pageReader{rest: page}
	if !slices.EqualFunc(r.take(1), into.Cols, func(t byte, v *batch.Vector) bool { return batch.Type(t) == v.Type }) {
		return fmt.Errorf("a spilled page does not have the column types %v", into.Types())
	}
	into.Reset()
	into.N = r.count()
	takeBuffer(r, &into.Time)
	for _, v := range into.Cols {
		takeBuffer(r, &v.Valid)
		switch v.Type.Layout() {
		case batch.IntLayout:
			takeBuffer(r, &v.Ints)
		case batch.FloatLayout:
			takeBuffer(r, &v.Floats)
		case batch.BytesLayout:
			takeBuffer(r, &v.Offsets)
			takeBuffer(r, &v.Data)
		}
	}
	return r.err
}

// After its first fault a pageReader gives nothing.
type pageReader struct {
	rest []byte
	err  error
}

func (r *pageReader) count() int {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 || n > math.MaxInt32 {
		r.rest, r.err = nil, errBadPage
		return 0
	}
	r.rest = r.rest[size:]
	return int(n)
}

// take reads a count, and returns the bytes of that many elements of a size.
func (r *pageReader) take(size int) []byte {
	n := r.count()
	if n > len(r.rest)/size {
		r.rest, r.err = nil, errBadPage
		return nil
	}
	taken := r.rest[:n*size]
	r.rest = r.rest[n*size:]
	return taken
}

func takeBuffer[T element](r *pageReader, buffer *[]T) {
	size := binary.Size(T(0))
	data := r.take(size)
	*buffer = batch.Sized(*buffer, len(data)/size)
	copy(arrow.GetBytes(*buffer), data)
}
