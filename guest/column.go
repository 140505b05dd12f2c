package guest

import "encoding/binary"

var le = binary.LittleEndian

// A message is what is left to read of one from the host.
type message []byte

func (m *message) take(n int) []byte {
	taken := (*m)[:n]
	*m = (*m)[n:]
	return taken
}

func (m *message) number() int { return int(le.Uint32(m.take(4))) }

func (m *message) columns() []*column {
	columns := make([]*column, m.number())
	for i := range columns {
		columns[i] = &column{kind: kind(m.number()), name: string(m.take(m.number()))}
	}
	return columns
}

// A kind is an attribute's type, by its number in the ABI.
type kind int

const (
	boolKind kind = iota + 1
	intKind
	doubleKind
	textKind
	timestampKind
	durationKind
	blobKind
	jsonKind
	arrayKind
)

func (k kind) String() string {
	return [...]string{"NULL", "BOOLEAN", "INT", "DOUBLE", "TEXT", "TIMESTAMP", "DURATION", "BLOB", "JSON", "DOUBLE[]"}[k]
}

// sized reports whether a value's word is the length of its bytes.
func (k kind) sized() bool { return k == textKind || k >= blobKind }

// A column has the values of an attribute that are yet to be read, or that have been written.
type column struct {
	name               string
	kind               kind
	bound              bool // to a field
	nulls, words, data []byte
}

func (c *column) load(m *message, rows int) {
	c.nulls, c.words = m.take(rows), m.take(8*rows)
	size := 0
	for i := 0; i < rows && c.kind.sized(); i++ {
		size += int(le.Uint64(c.words[8*i:]))
	}
	c.data = m.take(size)
}

func (c *column) next() (null bool, word uint64, data []byte) {
	null, word = c.nulls[0] != 0, le.Uint64(c.words)
	if c.nulls, c.words = c.nulls[1:], c.words[8:]; c.kind.sized() {
		data, c.data = c.data[:word], c.data[word:]
	}
	return null, word, data
}

func (c *column) add(null byte, word uint64) {
	c.nulls, c.words = append(c.nulls, null), le.AppendUint64(c.words, word)
}

// unload moves the values to a message. It leaves zeros, which take no room in a checkpoint.
func (c *column) unload(dst []byte) []byte {
	dst = append(append(append(dst, c.nulls...), c.words...), c.data...)
	clear(c.data)
	c.nulls, c.words, c.data = c.nulls[:0], c.words[:0], c.data[:0]
	return dst
}
