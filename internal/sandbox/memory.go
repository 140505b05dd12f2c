package sandbox

import "github.com/tetratelabs/wazero/experimental"

const wasmPage = 64 << 10

// A memory is a guest's linear memory. wazero's own limit is that of a whole runtime, and does not tell when it is reached.
type memory struct {
	data    []byte
	limit   uint64
	refused bool // to grow, in this call
}

func (m *memory) Allocate(_, _ uint64) experimental.LinearMemory { return m }

func (m *memory) Reallocate(size uint64) []byte {
	if size > m.limit {
		m.refused = true
		return nil
	} else if size > uint64(cap(m.data)) {
		m.data = append(make([]byte, 0, min(2*size, m.limit)), m.data...)
	}
	m.data = m.data[:size]
	return m.data
}

func (m *memory) Free() { m.data = nil }

// span returns the bytes at an address, unless some are outside the memory. Both numbers are an i32's.
func (m *memory) span(address, length uint64) ([]byte, bool) {
	from, to := uint64(uint32(address)), uint64(uint32(address))+uint64(uint32(length))
	if to > uint64(len(m.data)) {
		return nil, false
	}
	return m.data[from:to:to], true
}
