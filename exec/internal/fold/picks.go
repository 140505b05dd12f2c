package fold

import "github.com/moteql/moteql/internal/batch"

type best[V value] struct {
	Value V
	Set   bool
}

// extreme is min or max.
type extreme[V value] struct {
	slotted[best[V]]
	values   reader[V]
	results  filler[V]
	greatest bool
}

func beats[V value](x, y V, greatest bool) bool {
	if greatest {
		return x > y
	}
	return x < y
}

func (a *extreme[V]) update(slots []int32, args []*batch.Vector, from int) error {
	v, states, greatest := args[0], a.states, a.greatest
	text := v.Type.Layout() == batch.BytesLayout
	for i, x := range a.values.read(v, from, len(slots)) {
		if s := &states[slots[i]]; (!s.Set || beats(x, s.Value, greatest)) && !v.IsNull(from+i) {
			if *s = (best[V]{x, true}); text {
				own(&s.Value)
			}
		}
	}
	return nil
}

func (a *extreme[V]) run(p *program) error {
	states := a.states
	if a.greatest {
		for _, m := range p.merges {
			winner := states[m.older]
			if newer := states[m.newer]; newer.Set && (newer.Value > winner.Value || !winner.Set) {
				winner = newer
			}
			states[m.dst] = winner
		}
		return nil
	}
	for _, m := range p.merges {
		winner := states[m.older]
		if newer := states[m.newer]; newer.Set && (newer.Value < winner.Value || !winner.Set) {
			winner = newer
		}
		states[m.dst] = winner
	}
	return nil
}

func (a *extreme[V]) finish(slots []int32, out *batch.Vector) error {
	values, base := a.results.room(out, len(slots))
	for i, slot := range slots {
		s := &a.states[slot]
		if values[i] = s.Value; !s.Set {
			out.SetNull(base + i)
		}
	}
	a.results.commit(out)
	return nil
}

func (a *extreme[V]) size() int { return a.slotted.size() + len(a.states)*a.values.meanBytes() }

type picked[V, K value] struct {
	Value     V
	By        K
	Origin    int64 // settles ties between the states of different senders, and is 0 elsewhere
	Set, Null bool
}

// pick gives the value on the row with the least or greatest key: arg_min and
// arg_max, and first and last, whose key is the time.
type pick[V, K value] struct {
	slotted[picked[V, K]]
	values   reader[V]
	results  filler[V]
	keys     reader[K]
	greatest bool
	latest   bool // of rows with equal keys, the last wins
	nulls    bool // rows whose value is NULL take part
}

func pickBy[V value](key batch.Type, greatest bool) accumulator {
	switch key.Layout() {
	case batch.IntLayout:
		return &pick[V, int64]{greatest: greatest}
	case batch.FloatLayout:
		return &pick[V, float64]{greatest: greatest}
	default:
		return &pick[V, string]{greatest: greatest}
	}
}

func (a *pick[V, K]) update(slots []int32, args []*batch.Vector, from int) error {
	v, by := args[0], args[1]
	text := v.Type.Layout() == batch.BytesLayout || by.Type.Layout() == batch.BytesLayout
	values := a.values.read(v, from, len(slots))
	for i, key := range a.keys.read(by, from, len(slots)) {
		s, null := &a.states[slots[i]], v.IsNull(from+i)
		if null && !a.nulls || by.IsNull(from+i) {
			continue
		}
		if !s.Set || beats(key, s.By, a.greatest) || a.latest && key == s.By {
			if *s = (picked[V, K]{values[i], key, 0, true, null}); text {
				own(&s.Value)
				own(&s.By)
			}
			if len(args) > 2 {
				s.Origin = args[2].Ints[from+i]
			}
		}
	}
	return nil
}

func (a *pick[V, K]) run(p *program) error {
	states := a.states
	for _, m := range p.merges {
		winner, older, newer := m.older, &states[m.older], &states[m.newer]
		if newer.Set && (!older.Set || beats(newer.By, older.By, a.greatest) || newer.By == older.By && a.latest == (newer.Origin >= older.Origin)) {
			winner = m.newer
		}
		states[m.dst] = states[winner]
	}
	return nil
}

func (a *pick[V, K]) finish(slots []int32, out *batch.Vector) error {
	values, base := a.results.room(out, len(slots))
	for i, slot := range slots {
		s := &a.states[slot]
		if values[i] = s.Value; !s.Set || s.Null {
			out.SetNull(base + i)
		}
	}
	a.results.commit(out)
	return nil
}

func (a *pick[V, K]) size() int {
	return a.slotted.size() + len(a.states)*(a.values.meanBytes()+a.keys.meanBytes())
}
