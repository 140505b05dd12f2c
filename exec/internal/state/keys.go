package state

import (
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
	for i := range k.Values.Columns {
		// Both zeros are one key, which must not show which of them came first.
		if c := &k.Values.Columns[i]; c.Type == batch.Double && c.Floats[id] == 0 {
			c.Floats[id] = 0
		}
	}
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

// Crowded reports whether the keys have doubled since the last sweep.
func (k *Keys) Crowded() bool { return k.Count >= 2*k.Swept+8 }

// Sweep forgets the keys for which idle is true, so that keys which come and go
// do not add up. It acts only if they are Crowded.
func (k *Keys) Sweep(idle func(id int32) bool) {
	if !k.Crowded() {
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
