package meter

import (
	"encoding/binary"
	"fmt"
)

// A reader keeps its first fault and then stands at the end, so that callers need not check.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) fail(format string, args ...any) {
	if r.rest = nil; r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

func (r *reader) take(n int) []byte {
	if n > len(r.rest) {
		r.fail("it is cut short or damaged")
		return nil
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) byte() byte {
	if b := r.take(1); len(b) == 1 {
		return b[0]
	}
	return 0
}

// number reads an unsigned LEB128 of 32 bits.
func (r *reader) number() uint32 {
	x, n := binary.Uvarint(r.rest)
	if n <= 0 || n > 5 || x>>32 != 0 {
		r.fail("it is cut short or damaged")
		return 0
	}
	r.take(n)
	return uint32(x)
}

// skipNumber passes over a LEB128 of any size and sign.
func (r *reader) skipNumber() {
	for r.byte()&0x80 != 0 {
		continue
	}
}

// count reads the length of a vector, each of whose items takes at least a byte.
func (r *reader) count() int {
	n := r.number()
	if uint64(n) > uint64(len(r.rest)) {
		r.fail("it is cut short or damaged")
		return 0
	}
	return int(n)
}

func (r *reader) bytes() []byte { return r.take(r.count()) }

// each reads a vector, and returns its length.
func (r *reader) each(item func(i int)) int {
	n := r.count()
	for i := 0; i < n && r.err == nil; i++ {
		item(i)
	}
	return n
}

func appendNumber(dst []byte, n int) []byte { return binary.AppendUvarint(dst, uint64(n)) }

func appendSized(dst, data []byte) []byte { return append(appendNumber(dst, len(data)), data...) }
