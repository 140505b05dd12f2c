package draw

import (
	"math"
	"slices"
)

// A point is in fractions of a panel, from its bottom left corner.
type point struct{ x, y float64 }

// runs returns the unbroken stretches of a line for a panel that is so many
// dots wide. Of the rows in one column of dots it keeps the first, lowest,
// highest and last, which light the same dots as all of them would. A gap that
// lies inside one column is too narrow to show.
func (l line) runs(axis timeAxis, scale extent, dots int) [][]point {
	var runs [][]point
	column := func(i int) int { return int(axis.fraction(l.ts[i]) * float64(dots)) }
	previous := -2
	for i := 0; i < len(l.ys); {
		if math.IsNaN(l.ys[i]) {
			i++
			continue
		}
		first, low, high, last := i, i, i, i
		for here := column(i); i < len(l.ys) && column(i) == here; i++ {
			if l.ys[i] < l.ys[low] {
				low = i
			}
			if l.ys[i] > l.ys[high] {
				high = i
			}
			if !math.IsNaN(l.ys[i]) {
				last = i
			}
		}
		if first != previous+1 {
			runs = append(runs, nil)
		}
		run := &runs[len(runs)-1]
		for _, k := range slices.Compact([]int{first, min(low, high), max(low, high), last}) {
			*run = append(*run, point{axis.fraction(l.ts[k]), scale.fraction(l.ys[k])})
		}
		previous = last
	}
	return runs
}
