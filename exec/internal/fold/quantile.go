package fold

import (
	"math"
	"slices"
	"sort"

	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/batch"
)

type number interface{ int64 | float64 }

// quantile keeps each group's values in order.
type quantile[V number] struct {
	bags[V]
	q      float64
	groups []ranking[V]
}

func (a *quantile[V]) update(slots []int32, args []*batch.Vector, from int) error {
	for i, x := range a.values.read(args[0], from, len(slots)) {
		if !args[0].IsNull(from + i) {
			a.put(slots[i], x)
		}
	}
	return nil
}

func (a *quantile[V]) run(p *program) error {
	for _, e := range p.edits {
		a.groups = state.Cover(a.groups, int(e.group)+1)
		group := &a.groups[e.group]
		a.held.Count -= group.Count
		switch e.kind {
		case addEdit:
			group.add(a.held.Slots[e.slot])
		case removeEdit:
			group.remove(a.held.Slots[e.slot])
			a.drop(e.slot)
		case restartEdit:
			*group = ranking[V]{}
		case resultEdit:
			a.appendResult(group)
		}
		a.held.Count += group.Count
	}
	return nil
}

func (a *quantile[V]) appendResult(r *ranking[V]) {
	if r.Count == 0 {
		a.results.AppendNull()
		return
	}
	whole, part := math.Modf(a.q * float64(r.Count-1))
	low := r.at(int(whole))
	high := low
	if part > 0 {
		high = r.at(int(whole) + 1)
	}
	switch gap := float64(high) - float64(low); {
	case a.results.Type != batch.Double:
		a.results.Ints = append(a.results.Ints, int64(low)+int64(uint64(part*float64(uint64(high-low)))))
	case low == high:
		a.results.AppendFloat(float64(low))
	case math.IsInf(gap, 0):
		a.results.AppendFloat(float64(low)*(1-part) + float64(high)*part)
	default:
		a.results.AppendFloat(float64(low) + gap*part)
	}
}

func (a *quantile[V]) state(c *state.Codec) {
	state.Keep(c, &a.held)
	state.Keep(c, &a.groups)
}

func (a *quantile[V]) size() int {
	const entry = 10 // a value, with its slice's slack
	return state.SizeOf(a.held.Slots) + state.SizeOf(a.groups) + a.held.Count*entry
}

// ranking is a sorted list, cut into blocks so that a change moves few values.
type ranking[V number] struct {
	Blocks [][]V // none is empty
	Count  int
}

const blockValues = 512

func (r *ranking[V]) add(values []V) {
	if len(values) > blockValues && len(values) > r.Count/8 || r.Count == 0 {
		all := slices.Concat(append(r.Blocks, values)...)
		slices.Sort(all)
		r.Blocks, r.Count = slices.Collect(slices.Chunk(all, blockValues)), len(all)
		return
	}
	for _, x := range values {
		b, i := r.find(x)
		block := slices.Insert(r.Blocks[b], i, x)
		if r.Blocks[b] = block; len(block) >= 2*blockValues {
			r.Blocks = slices.Replace(r.Blocks, b, b+1, block[:blockValues:blockValues], block[blockValues:])
		}
	}
	r.Count += len(values)
}

func (r *ranking[V]) remove(values []V) {
	if r.Count -= len(values); r.Count == 0 {
		r.Blocks = nil
		return
	}
	for _, x := range values {
		b, i := r.find(x)
		if r.Blocks[b] = slices.Delete(r.Blocks[b], i, i+1); len(r.Blocks[b]) == 0 {
			r.Blocks = slices.Delete(r.Blocks, b, b+1)
		}
	}
}

// find returns where x first stands, or would stand.
func (r *ranking[V]) find(x V) (block, index int) {
	block = sort.Search(len(r.Blocks)-1, func(b int) bool { return r.Blocks[b][len(r.Blocks[b])-1] >= x })
	index, _ = slices.BinarySearch(r.Blocks[block], x)
	return block, index
}

func (r *ranking[V]) at(rank int) V {
	b := 0
	for ; rank >= len(r.Blocks[b]); b++ {
		rank -= len(r.Blocks[b])
	}
	return r.Blocks[b][rank]
}
