package tinysql

import (
	"fmt"
	"math"
	"slices"
)

// unbounded is beyond every reading. Readings are whole numbers.
const unbounded = math.MaxInt32

// A span is the readings of an attribute from low to high.
type span struct {
	attribute string
	low, high int
}

// A region is what one WHERE can say: the readings that are in all of its spans, of which an
// attribute has at most one. The regions of a list have no reading in common.
type region []span

func (r region) within(s span) (_ region, possible bool) {
	i := slices.IndexFunc(r, func(known span) bool { return known.attribute == s.attribute })
	if i < 0 {
		return append(slices.Clone(r), s), s.low <= s.high
	}
	r = slices.Clone(r)
	r[i].low, r[i].high = max(r[i].low, s.low), min(r[i].high, s.high)
	return r, r[i].low <= r[i].high
}

func intersect(a, b []region) (both []region) {
	for _, x := range a {
	pairs:
		for _, y := range b {
			r := x
			for _, s := range y {
				var possible bool
				if r, possible = r.within(s); !possible {
					continue pairs
				}
			}
			both = append(both, r)
		}
	}
	return both
}

func (r region) conjuncts() (all []string) {
	for _, s := range r {
		if s.low == s.high {
			all = append(all, fmt.Sprint(s.attribute, " = ", s.low))
			continue
		}
		if s.low > -unbounded {
			all = append(all, fmt.Sprint(s.attribute, " >= ", s.low))
		}
		if s.high < 0 { // a constant has no sign
			all = append(all, s.attribute+" < 0")
		} else if s.high < unbounded {
			all = append(all, fmt.Sprint(s.attribute, " <= ", s.high))
		}
	}
	return all
}
