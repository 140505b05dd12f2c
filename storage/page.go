package storage

import (
	"encoding/binary"
	"fmt"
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

// pageBatch returns the rows of a page that has passed its checksum.
func pageBatch(page []byte) (*batch.Batch, error) {
	rest := page
	types := make([]batch.Type, takeCount(&rest))
	for i := range types {
		types[i] = batch.Type(rest[i])
	}
	b := batch.New(types)
	return b, readPage(page, b)
}

// readPage reverses appendPage, for a page that has passed its checksum.
func readPage(page []byte, into *batch.Batch) error {
	columns := takeCount(&page)
	if !slices.EqualFunc(page[:columns], into.Cols, func(t byte, v *batch.Vector) bool { return batch.Type(t) == v.Type }) {
		return fmt.Errorf("a spilled page does not have the column types %v", into.Types())
	}
	page = page[columns:]
	into.Reset()
	into.N = takeCount(&page)
	takeBuffer(&page, &into.Time)
	for _, v := range into.Cols {
		takeBuffer(&page, &v.Valid)
		switch v.Type.Layout() {
		case batch.IntLayout:
			takeBuffer(&page, &v.Ints)
		case batch.FloatLayout:
			takeBuffer(&page, &v.Floats)
		case batch.BytesLayout:
			takeBuffer(&page, &v.Offsets)
			takeBuffer(&page, &v.Data)
		}
	}
	return nil
}

func takeCount(page *[]byte) int {
	n, size := binary.Uvarint(*page)
	*page = (*page)[size:]
	return int(n)
}

func takeBuffer[T element](page *[]byte, buffer *[]T) {
	*buffer = batch.Sized(*buffer, takeCount(page))
	*page = (*page)[copy(arrow.GetBytes(*buffer), *page):]
}
