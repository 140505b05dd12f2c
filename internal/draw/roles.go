package draw

import (
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/batch"
)

// idNames are what people call a column of integers that tells devices apart.
var idNames = []string{"mote", "node", "sensor", "device", "station", "channel"}

func namedAsID(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, "_id") || slices.Contains(idNames, strings.TrimSuffix(name, "id")) || name == "id"
}

// timeColumn passes over a column that is all NULL, as window_start often is.
func (r *Rows) timeColumn(named columns) int {
	if named.time >= 0 {
		return named.time
	}
	candidates := []int{r.schema.Index("window_end"), r.schema.Index("window_start")}
	for i := range r.schema {
		candidates = append(candidates, i)
	}
	candidates = slices.DeleteFunc(candidates, func(i int) bool { return i < 0 || r.schema[i].Type != batch.Timestamp })
	for _, i := range candidates {
		for row := range r.all.N {
			if !r.all.Cols[i].IsNull(row) {
				return i
			}
		}
	}
	return candidates[0]
}

// roles completes the user's choice of keys and values. There is always a value.
func (r *Rows) roles(named columns, clock int, order []int32) (keys, values []int) {
	var labels, ids, spare []int
	for i, f := range r.schema {
		switch {
		case slices.Contains(named.values, i) || slices.Contains(named.keys, i):
		case f.Type == batch.Text:
			labels = append(labels, i)
		case f.Type == batch.Int && namedAsID(f.Name):
			ids = append(ids, i)
		case drawable(f.Type):
			spare = append(spare, i)
		}
	}
	if named.values == nil && len(spare) == 0 {
		ids, spare = ids[:len(ids)-1], slices.Clone(ids[len(ids)-1:])
	}
	if keys = named.keys; keys == nil {
		candidates := spare
		if named.values == nil {
			candidates = without(spare, r.likeliestValue(spare))
		}
		keys = r.chooseKeys(append(labels, ids...), candidates, clock, order)
	}
	if named.values != nil {
		return keys, named.values
	}
	spare = without(spare, keys...)
	numbers := slices.DeleteFunc(slices.Clone(spare), func(i int) bool { return r.schema[i].Type == batch.Bool })
	if len(numbers) == 0 {
		return keys, spare
	}
	return keys, numbers
}

// likeliestValue is the column that is kept from becoming a key. Select lists
// put keys first, so it is the last of the best type.
func (r *Rows) likeliestValue(spare []int) int {
	for _, t := range []batch.Type{batch.Double, batch.Duration, batch.Int} {
		for _, i := range slices.Backward(spare) {
			if r.schema[i].Type == t {
				return i
			}
		}
	}
	return spare[len(spare)-1]
}

// chooseKeys takes each of the sure columns, and those integers and booleans
// among the candidates that are needed to give a line one row for each time.
// A column that would leave most lines a single row, such as a serial number or
// a message, is no key, unless the result is itself about that small.
func (r *Rows) chooseKeys(sure, candidates []int, clock int, order []int32) []int {
	times := r.all.Cols[clock].Ints
	split := r.partition(nil, order)
	instants := len(order) - split.repeats(times, order)
	// A few repeats are duplicate readings, and no sign of a key.
	tolerated := len(order) / 20
	var keys, doubtful []int
	for _, i := range slices.Concat(sure, candidates) {
		isSure, t := slices.Contains(sure, i), r.schema[i].Type
		repeats := split.repeats(times, order)
		if !isSure && (repeats <= tolerated || t != batch.Int && t != batch.Bool) {
			continue
		}
		finer := split.by(r.all.Cols[i], order)
		scatters := instants > 1 && 3*finer.count > 2*len(order) && (!isSure || finer.count > len(palette))
		if scatters || !isSure && finer.repeats(times, order) == repeats {
			continue
		}
		split, keys = finer, append(keys, i)
		if !isSure {
			doubtful = append(doubtful, i)
		}
	}
	// A count that stands before the id helped by chance, and the id does without it.
	for _, i := range doubtful {
		if r.partition(without(keys, i), order).repeats(times, order) <= tolerated {
			keys = without(keys, i)
		}
	}
	if r.partition(keys, order).repeats(times, order) > tolerated {
		keys = without(keys, doubtful...)
	}
	slices.Sort(keys)
	return keys
}

func without(list []int, dropped ...int) []int {
	return slices.DeleteFunc(slices.Clone(list), func(i int) bool { return slices.Contains(dropped, i) })
}

// A partition numbers the line of each row of an order.
type partition struct {
	ids   []int32
	count int
}

func (r *Rows) partition(keys []int, order []int32) partition {
	p := partition{ids: make([]int32, len(order)), count: min(len(order), 1)}
	for _, key := range keys {
		p = p.by(r.all.Cols[key], order)
	}
	return p
}

// by splits each line by the values of v.
func (p partition) by(v *batch.Vector, order []int32) partition {
	type part struct {
		line  int32
		value batch.Value
	}
	seen := map[part]int32{}
	ids := make([]int32, len(order))
	for i, row := range order {
		key := part{p.ids[i], v.Value(int(row))}
		id, ok := seen[key]
		if !ok {
			id = int32(len(seen))
			seen[key] = id
		}
		ids[i] = id
	}
	return partition{ids: ids, count: len(seen)}
}

// repeats counts the rows that have the time of the row before them in their line.
func (p partition) repeats(times []int64, order []int32) int {
	last := slices.Repeat([]int64{batch.NoTime}, p.count)
	n := 0
	for i, row := range order {
		if last[p.ids[i]] == times[row] {
			n++
		}
		last[p.ids[i]] = times[row]
	}
	return n
}
