package fold

import (
	"maps"
	"slices"

	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/batch"
)

// bags is what the accumulators that follow edits share: the values in each
// slot, and the results that the program has worked out, in its order.
type bags[V value] struct {
	held    bagState[V]
	values  reader[V]
	results *batch.Vector
}

type bagState[V value] struct {
	Slots [][]V
	Count int // of the values in all slots and groups
}

func (b *bags[V]) prepare(n int, empty []int32) {
	b.held.Slots = state.Cover(b.held.Slots, n)
	for _, slot := range empty {
		b.drop(slot)
	}
}

func (b *bags[V]) drop(slot int32) {
	values := b.held.Slots[slot]
	b.held.Count -= len(values)
	if b.held.Slots[slot] = values[:0]; cap(values) > 4 {
		b.held.Slots[slot] = nil
	}
}

func (b *bags[V]) put(slot int32, x V) {
	b.held.Slots[slot] = append(b.held.Slots[slot], x)
	b.held.Count++
}

func (b *bags[V]) finish(_ []int32, out *batch.Vector) error {
	out.AppendRange(b.results, 0, b.results.Len())
	b.results.Reset()
	return nil
}

// distinct is count, sum or avg with DISTINCT. For each group it counts the slots that hold each value.
type distinct[V value] struct {
	bags[V]
	name   string
	groups []tally[V]
	// seen has the values of the large slots that are still being filled.
	seen map[int32]map[V]bool
}

type tally[V value] struct{ Slots map[V]int32 }

// smallBag is the size up to which looking through a slot beats keeping a set for it.
const smallBag = 16

func (a *distinct[V]) update(slots []int32, args []*batch.Vector, from int) error {
	for i, x := range a.values.read(args[0], from, len(slots)) {
		if !args[0].IsNull(from+i) && !a.has(slots[i], x) {
			own(&x)
			a.put(slots[i], x)
			if set := a.seen[slots[i]]; set != nil {
				set[x] = true
			}
		}
	}
	return nil
}

func (a *distinct[V]) has(slot int32, x V) bool {
	values := a.held.Slots[slot]
	if len(values) <= smallBag {
		return slices.Contains(values, x)
	}
	set := a.seen[slot]
	if set == nil {
		set = make(map[V]bool, 2*len(values))
		for _, known := range values {
			set[known] = true
		}
		if a.seen == nil {
			a.seen = map[int32]map[V]bool{}
		}
		a.seen[slot] = set
	}
	return set[x]
}

func (a *distinct[V]) run(p *program) error {
	for _, e := range p.edits {
		a.groups = state.Cover(a.groups, int(e.group)+1)
		group := &a.groups[e.group]
		a.held.Count -= len(group.Slots)
		switch e.kind {
		case addEdit:
			delete(a.seen, e.slot)
			group.add(a.held.Slots[e.slot])
		case removeEdit:
			group.remove(a.held.Slots[e.slot])
			a.drop(e.slot)
		case restartEdit:
			group.Slots = nil
		case resultEdit:
			if err := a.appendResult(group.Slots); err != nil {
				return err
			}
		}
		a.held.Count += len(group.Slots)
	}
	return nil
}

func (t *tally[V]) add(values []V) {
	if t.Slots == nil {
		t.Slots = make(map[V]int32, len(values))
	}
	for _, x := range values {
		t.Slots[x]++
	}
}

func (t *tally[V]) remove(values []V) {
	for _, x := range values {
		if t.Slots[x]--; t.Slots[x] == 0 {
			delete(t.Slots, x)
		}
	}
}

func (a *distinct[V]) appendResult(set map[V]int32) error {
	if a.name == "count" {
		a.results.Ints = append(a.results.Ints, int64(len(set)))
		return nil
	}
	switch set := any(set).(type) {
	case map[int64]int32:
		var total intTotal
		for x := range set {
			total = total.plus(totalOf(x))
		}
		return total.appendTo(a.results, a.name == "avg")
	case map[float64]int32:
		total := floatTotal{N: int64(len(set))}
		// A fixed order gives the same rounding on every run.
		for _, x := range slices.Sorted(maps.Keys(set)) {
			total.Sum += x
		}
		a.results.AppendFloat(total.result(a.name == "avg"))
	}
	return nil
}

func (a *distinct[V]) state(c *state.Codec) {
	state.Keep(c, &a.held)
	state.Keep(c, &a.groups)
}

func (a *distinct[V]) size() int {
	const entry = 40 // in a slice and a map, with their slack
	return state.SizeOf(a.held.Slots) + state.SizeOf(a.groups) + a.held.Count*(entry+a.values.meanBytes())
}
