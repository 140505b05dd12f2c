package judge

import (
	"slices"

	"github.com/moteql/moteql/internal/batch"
)

type fill struct {
	method string // NULL, PREVIOUS, LINEAR, or empty for number
	number int64
	maxGap extent
	// from and to are the first and last instant that WHERE allows, or NULL.
	from, to value
}

func (f *fill) String() string {
	switch {
	case f.method == "":
		return "FILL(" + quote(integer(f.number)) + ")"
	case f.maxGap.count > 0:
		return "FILL(" + f.method + ", INTERVAL " + f.maxGap.long() + ")"
	}
	return "FILL(" + f.method + ")"
}

func (c *call) isSum() bool { return c.name == "sum" || c.name == "increase" || c.name == "integral" }

// interpolates reports whether the fill makes a DOUBLE of the call's numbers.
func (f *fill) interpolates(c *call) bool {
	return f != nil && f.method == "LINEAR" && c.name != "count" && !c.isSum()
}

// apply adds the empty windows of each group. Groups come in key order.
func (f *fill) apply(s *selection, w *window, reported []outcome) []outcome {
	groups := groupBy(reported, func(o outcome) []value { return keyOf(s.keys)(tuple{values: o.row}) })
	if len(groups) == 0 && len(s.keys) == 0 && f.from.Valid && f.to.Valid {
		groups = [][]outcome{nil}
	}
	var out []outcome
	for _, group := range groups {
		first := f.from.Int
		if !f.from.Valid {
			first = group[0].end.Int - 1
		}
		for end := w.calendar.next(first, w.slide); ; end = w.calendar.next(end, w.slide) {
			at := w.firingAt(end, nil)
			if f.to.Valid && at.start.Int > f.to.Int || !f.to.Valid && end > group[len(group)-1].end.Int {
				break
			}
			out = append(out, f.outcomeAt(at, group, s.calls()))
		}
	}
	return out
}

func (f *fill) outcomeAt(at firing, group []outcome, calls []*call) outcome {
	i, found := slices.BinarySearchFunc(group, at.end, func(o outcome, end value) int { return compare(o.end, end) })
	if found {
		return group[i]
	}
	o := outcome{scope{nil, at.start, at.end, map[*call]value{}}, at.time}
	var before, after outcome
	if i > 0 {
		before, o.row = group[i-1], group[i-1].row
	}
	if i < len(group) {
		after, o.row = group[i], group[i].row
	}
	for _, c := range calls {
		o.results[c] = f.value(c, before, after, at.end.Int)
	}
	return o
}

func (f *fill) value(c *call, before, after outcome, end int64) value {
	if c.name == "count" {
		return integer(0)
	}
	a, b, numeric := before.results[c], after.results[c], c.args[0].typ.Numeric()
	gap := after.end.Int - before.end.Int
	switch {
	case f.method == "" && numeric:
		return integer(f.number)
	case f.method == "PREVIOUS" && !c.isSum():
		return a
	case !f.interpolates(c) || !numeric || !a.Valid || !b.Valid || f.maxGap.count > 0 && gap > f.maxGap.nanos():
		return null
	case a.Type == batch.Null || b.Type == batch.Null || infinite(number(a)) || infinite(number(b)):
		return unspecified
	}
	return double(number(a) + (number(b)-number(a))*float64(end-before.end.Int)/float64(gap))
}
