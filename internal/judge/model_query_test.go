package judge

import (
	"fmt"
	"slices"
	"strings"
)

// A query can print itself as CQL and work out its own answer.
type query interface {
	fmt.Stringer
	columns() []column
	shape() shape
	// run returns the answer in time order.
	run() []tuple
	// sources lists the items of every FROM within, each after those that it reads.
	sources() []source
}

type shape struct {
	timed bool // a stream, not a table
	loose bool // the language leaves open the order of rows with the same time
}

// A union is UNION ALL.
type union struct{ arms []*selection }

func (u *union) String() string {
	return strings.Join(each(u.arms, func(arm *selection) string {
		if arm.with() != "" {
			return "(" + arm.String() + ")"
		}
		return arm.String()
	}), "\nUNION ALL ")
}

func (u *union) columns() []column {
	columns := u.arms[0].columns()
	for i := range columns {
		columns[i].rising, columns[i].eventTime = false, false
		for _, arm := range u.arms {
			columns[i].grade = max(columns[i].grade, arm.items[i].grade)
		}
	}
	return columns
}

func (u *union) shape() shape {
	return shape{timed: true, loose: slices.ContainsFunc(u.arms, func(arm *selection) bool { return arm.shape().loose })}
}

func (u *union) run() []tuple {
	rows := slices.Concat(each(u.arms, (*selection).run)...)
	sortByTime(rows)
	return rows
}

func (u *union) sources() []source { return slices.Concat(each(u.arms, (*selection).sources)...) }

// A report is ISTREAM, DSTREAM or RSTREAM of one SELECT or of a union.
type report struct {
	union
	kind   string
	inList bool // written as SELECT ISTREAM(…) FROM …
}

func (r *report) String() string {
	if arm := r.arms[0]; r.inList && len(r.arms) == 1 && !arm.distinct {
		return arm.print(r.kind + "(" + arm.list() + ")")
	}
	return r.kind + "(" + r.union.String() + ")"
}

// shape fixes the order only for groups that can be told apart, which come by key.
func (r *report) shape() shape {
	arm := r.arms[0]
	hidden := slices.ContainsFunc(arm.keys, func(k *expr) bool { return !slices.Contains(arm.items, k) })
	return shape{timed: true, loose: len(r.arms) > 1 || !arm.grouped() || arm.distinct || hidden}
}

func (r *report) run() []tuple {
	scenes := each(r.arms, func(arm *selection) scene { return setScene(arm.from, arm.keys, true) })
	changes := each(scenes, func(sc scene) []int64 { return sc.instants(side.changes) })
	var out, before []tuple
	for _, t := range sortedSet(slices.Concat(changes...)) {
		var rows []tuple
		for i, arm := range r.arms {
			// An arm is as it was at its own latest change. Its window_end is left NULL until after the comparison.
			if past := keep(changes[i], func(c int64) bool { return c <= t }); len(past) > 0 {
				rows = append(rows, arm.answer(firing{rows: allFresh(scenes[i].relationAt(past[len(past)-1]))}, true)...)
			}
		}
		told := rows
		switch r.kind {
		case "ISTREAM":
			told = without(rows, before)
		case "DSTREAM":
			told = without(before, rows)
		}
		for _, row := range told {
			row = tuple{time: scenes[0].leader().firingAt(t, nil).time, values: slices.Clone(row.values)}
			if i := slices.Index(r.arms[0].items, windowEnd); i >= 0 {
				row.values[i] = timestamp(t)
			}
			out = append(out, row)
		}
		before = rows
	}
	return out
}

// without is the difference of two bags.
func without(rows, others []tuple) []tuple {
	others = slices.Clone(others)
	return keep(rows, func(row tuple) bool {
		i := slices.IndexFunc(others, func(o tuple) bool { return compareAll(o.values, row.values) == 0 })
		if i >= 0 {
			others = slices.Delete(others, i, i+1)
		}
		return i < 0
	})
}
