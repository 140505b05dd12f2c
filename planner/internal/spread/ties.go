package spread

import (
	"cmp"
	"slices"
)

// moves returns what it costs to bring the state of a deployed plan to its nodes.
func (l *layout) moves(at prices) (sum float64) {
	for _, c := range l.pieces {
		if site := l.sites[c.index]; l.deploying && l.carriesState(c) && site != l.previous[c.index] {
			sum += c.moveCost(l.router.To(site).Sum(at.delivered)[l.previous[c.index]])
		}
	}
	return sum
}

// orAsWell returns the layout with other sites if that works and is no worse, and else l.
func (l *layout) orAsWell(sites []int) *layout {
	if slices.Equal(sites, l.sites) {
		return l
	}
	if other, err := l.lay(sites); err == nil && !l.beats(other) {
		return other
	}
	return l
}

// staying takes back the moves that gain nothing. Neighbours may tie only if they
// go back together, so it tries all at once, then those of each node, then each alone.
func (l *layout) staying() *layout {
	back := func(chosen func(i int) bool) {
		sites := slices.Clone(l.sites)
		for i, c := range l.pieces {
			if l.carriesState(c) && chosen(i) {
				sites[i] = l.previous[i]
			}
		}
		l = l.orAsWell(sites)
	}
	back(func(int) bool { return true })
	for _, node := range slices.Compact(slices.Sorted(slices.Values(l.previous))) {
		back(func(i int) bool { return l.previous[i] == node })
	}
	for one := range l.pieces {
		back(func(i int) bool { return i == one })
	}
	return l
}

// besideInputs moves each piece that does not add rows to the node of its busiest input, where that costs no more.
func (l *layout) besideInputs() *layout {
	for _, c := range l.pieces {
		if work := c.load(false); c.pin != anywhere || len(c.inputs) == 0 || work.out.Rate > work.rowsIn {
			continue
		}
		busiest := slices.MaxFunc(c.inputs, func(a, b *piece) int { return cmp.Compare(a.load(false).out.Rate, b.load(false).out.Rate) })
		if !l.cutOff(busiest) {
			sites := slices.Clone(l.sites)
			sites[c.index] = sites[busiest.index]
			l = l.orAsWell(sites)
		}
	}
	return l
}
