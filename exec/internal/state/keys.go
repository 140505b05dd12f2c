package state

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/moteql/moteql/internal/batch"
)

// Keys turns the values of some columns into dense numbers, from 1. NULL is a
// value like any other.
type Keys struct {
	Values Store // by number
	Prints []Print
	Long   map[int32]string // the encoded keys that their prints do not spell out
	Count  int
	// LongBytes is the memory under Long, and Swept the Count after the last sweep.
	LongBytes, Swept int

	table   []int32 // open addressing; rebuilt when missing
	encoded []byte
}

// Print is a key of up to 15 bytes with its length, or a longer key's hash. The zero Print is unused.
type Print struct{ Low, High uint64 }

const (
	shortKey   = 15
	lengthBits = 56 // High's top byte is the length plus one, or one of these marks
	wordMark   = 0xFD << lengthBits
	nullMark   = 0xFE << lengthBits
	longMark   = 0xFF << lengthBits
)

// NewKeys returns a table with no keys yet.
func NewKeys(types []batch.Type) Keys { return Keys{Values: NewStore(types)} }

// Bound returns a length that every number so far can index.
func (k *Keys) Bound() int { return k.Values.Slots.Bound() }

// Intern returns, in the memory of ids, the number of each of the n rows of cols.
func (k *Keys) Intern(ids []int32, cols []*batch.Vector, n int) []int32 {
	return k.number(ids, cols, n, true)
}

// Find is Intern that gives 0 for an unknown key.
func (k *Keys) Find(ids []int32, cols []*batch.Vector, n int) []int32 {
	return k.number(ids, cols, n, false)
}

func (k *Keys) number(ids []int32, cols []*batch.Vector, n int, add bool) []int32 {
	if k.table == nil {
		k.rehash()
	}
	ids = batch.Sized(ids, n)
	switch {
	case len(cols) == 0 && n > 0:
		id := k.lookup(Print{High: nullMark}, nil, cols, 0, add)
		for i := range ids {
			ids[i] = id
		}
	case len(cols) == 1:
		k.numberColumn(ids, cols, add)
	default:
		for i := range ids {
			k.encoded = encodeRow(k.encoded[:0], cols, i)
			ids[i] = k.lookup(printOf(k.encoded), k.encoded, cols, i, add)
		}
	}
	return ids
}

// numberColumn goes in short loops over a few rows at a time, so that the cache misses of a large table overlap.
func (k *Keys) numberColumn(ids []int32, cols []*batch.Vector, add bool) {
	var room [128]Print
	v := cols[0]
	for from := 0; from < len(ids); from += len(room) {
		prints := room[:min(len(room), len(ids)-from)]
		found := ids[from:][:len(prints)]
		printsOf(prints, v, from)
		table := k.table
		for i, print := range prints {
			found[i] = table[print.hash()&uint64(len(table)-1)]
		}
		// Most rows find their key at the first probe.
		known := k.Prints
		for i, print := range prints {
			if id := found[i]; int(id) >= len(known) || known[id] != print || print.High == longMark {
				found[i] = 0
			}
		}
		for i, id := range found {
			if id != 0 {
				continue
			}
			var key []byte
			if prints[i].High == longMark {
				key = v.Bytes(from + i)
			}
			found[i] = k.lookup(prints[i], key, cols, from+i, add)
		}
	}
}

func printsOf(prints []Print, v *batch.Vector, from int) {
	switch v.Type.Layout() {
	case batch.IntLayout:
		for i, x := range v.Ints[from:][:len(prints)] {
			prints[i] = Print{uint64(x), wordMark}
		}
	case batch.FloatLayout:
		for i, x := range v.Floats[from:][:len(prints)] {
			prints[i] = Print{floatBits(x), wordMark}
		}
	default:
		data, start := v.Data[:cap(v.Data)], int(v.Offsets[from])
		for i, end := range v.Offsets[from+1:][:len(prints)] {
			switch n := uint(int(end) - start); {
			case n < 8 && start+8 <= len(data):
				prints[i] = Print{binary.LittleEndian.Uint64(data[start:]) & (1<<(8*n&63) - 1), uint64(n+1) << lengthBits}
			case n >= 8 && n <= shortKey && start+16 <= len(data):
				prints[i] = Print{binary.LittleEndian.Uint64(data[start:]), binary.LittleEndian.Uint64(data[start+8:])&(1<<(8*(n-8)&63)-1) | uint64(n+1)<<lengthBits}
			default:
				prints[i] = printOf(data[start:end])
			}
			start = int(end)
		}
	}
	for i := 0; v.MayHaveNulls() && i < len(prints); i++ {
		if v.IsNull(from + i) {
			prints[i] = Print{High: nullMark}
		}
	}
}

// floatBits gives both zeros the same bits.
func floatBits(x float64) uint64 {
	if x == 0 {
		return 0
	}
	return math.Float64bits(x)
}

func encodeRow(dst []byte, cols []*batch.Vector, row int) []byte {
	for _, v := range cols {
		switch {
		case v.IsNull(row):
			dst = append(dst, 0)
		case v.Type.Layout() == batch.IntLayout:
			dst = binary.AppendVarint(append(dst, 1), v.Ints[row])
		case v.Type.Layout() == batch.FloatLayout:
			dst = binary.LittleEndian.AppendUint64(append(dst, 1), floatBits(v.Floats[row]))
		default:
			value := v.Bytes(row)
			dst = append(binary.AppendUvarint(dst, uint64(len(value))+1), value...)
		}
	}
	return dst
}

func printOf(key []byte) Print {
	if len(key) > shortKey {
		return Print{xxhash.Sum64(key), longMark}
	}
	var padded [16]byte
	copy(padded[:], key)
	padded[15] = byte(len(key) + 1)
	return Print{binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:])}
}

func (p Print) hash() uint64 {
	high, low := bits.Mul64(p.Low^0xA0761D6478BD642F, p.High^0xE7037ED1A0B428DB)
	return (high ^ low) * 0x9E3779B97F4A7C15 >> 32
}

func (k *Keys) lookup(print Print, key []byte, cols []*batch.Vector, row int, add bool) int32 {
	mask := uint64(len(k.table) - 1)
	at := print.hash() & mask
	for ; k.table[at] != 0; at = (at + 1) & mask {
		if id := k.table[at]; k.Prints[id] == print && (print.High != longMark || k.Long[id] == string(key)) {
			return id
		}
	}
	if !add {
		return 0
	}
	id := k.Values.AddRow(cols, row)
	k.Prints = Cover(k.Prints, int(id)+1)
	k.Prints[id], k.table[at] = print, id
	if print.High == longMark {
		if k.Long == nil {
			k.Long = map[int32]string{}
		}
		k.Long[id] = string(key)
		k.LongBytes += longEntry + len(key)
	}
	if k.Count++; k.Count > k.room() {
		k.rehash()
	}
	return id
}

const longEntry = 40

// room keeps a small table sparse, where that is cheap and saves probes.
func (k *Keys) room() int {
	if len(k.table) <= 1<<15 {
		return len(k.table) / 8
	}
	return len(k.table) / 2
}

func (k *Keys) rehash() {
	size := 16
	for size < 2*k.Count+1 || size <= 1<<15 && size < 8*k.Count+8 {
		size *= 2
	}
	k.table = make([]int32, size)
	for id, print := range k.Prints {
		if print == (Print{}) {
			continue
		}
		at := int(print.hash()) & (size - 1)
		for k.table[at] != 0 {
			at = (at + 1) & (size - 1)
		}
		k.table[at] = int32(id)
	}
}

// Sweep forgets the keys for which idle is true, so that keys which come and go
// do not add up. It acts only once the keys have doubled since it last did.
func (k *Keys) Sweep(idle func(id int32) bool) {
	if k.Count < 2*k.Swept+8 {
		return
	}
	for id, print := range k.Prints {
		if print == (Print{}) || !idle(int32(id)) {
			continue
		}
		if key, long := k.Long[int32(id)]; long {
			k.LongBytes -= longEntry + len(key)
			delete(k.Long, int32(id))
		}
		k.Prints[id] = Print{}
		k.Values.Slots.Retire(int32(id))
		k.Count--
	}
	k.Values.Slots.Recycle()
	k.Swept = k.Count
	k.rehash()
}

// Size returns the bytes held.
func (k *Keys) Size() int { return k.Values.Size() + SizeOf(k.Prints) + SizeOf(k.table) + k.LongBytes }
