package parquet

import (
	"math/bits"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// buffers is an allocator that reuses memory. Without it each column of each
// row group leaves its page buffers to the garbage collector.
type buffers struct{}

// pools holds buffers by the power of two that is their capacity, up to 8 MiB.
var pools [24]sync.Pool

func (buffers) Allocate(size int) []byte {
	class := bits.Len(uint(max(size, 1) - 1))
	if class >= len(pools) {
		return memory.DefaultAllocator.Allocate(size)
	}
	if b, ok := pools[class].Get().(*[]byte); ok {
		clear((*b)[:size])
		return (*b)[:size]
	}
	return memory.DefaultAllocator.Allocate(1 << class)[:size]
}

func (a buffers) Reallocate(size int, old []byte) []byte {
	b := a.Allocate(size)
	copy(b, old)
	return b
}

func (buffers) Free(b []byte) {
	if class := bits.Len(uint(cap(b) - 1)); class < len(pools) && cap(b) == 1<<class {
		pools[class].Put(&b)
	}
}
