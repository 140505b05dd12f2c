package judge

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/moteql/moteql/internal/batch"
)

// near reports whether got is want, up to float rounding.
func near(got, want value) bool {
	if want == unspecified || compare(got, want) == 0 {
		return true
	}
	if !got.Valid || !want.Valid || got.Type != batch.Double || infinite(want.Float) {
		return false
	}
	return math.Abs(got.Float-number(want)) <= 1e-9+1e-6*math.Abs(number(want))
}

// matches reports whether every row of got can be paired with a row of its own in want.
func matches(got [][]value, want []tuple) bool {
	partner := slices.Repeat([]int{-1}, len(want))
	var place func(i int, tried []bool) bool
	place = func(i int, tried []bool) bool {
		// Free rows first; then, as near is no equivalence, try to move an earlier row elsewhere.
		for _, free := range []bool{true, false} {
			for j, w := range want {
				if partner[j] < 0 == free && !tried[j] && slices.EqualFunc(got[i], w.values, near) {
					if tried[j] = true; free || place(partner[j], tried) {
						partner[j] = i
						return true
					}
				}
			}
		}
		return false
	}
	for i := range got {
		if !place(i, make([]bool, len(want))) {
			return false
		}
	}
	return true
}

// agree checks an answer against runs of rows, each of which may come in any order.
// Unless limit is 0, the answer ends after so many rows.
func agree(got answer, want [][]tuple, limit int) error {
	all := slices.Concat(want...)
	if limit > 0 {
		all = all[:min(limit, len(all))]
	}
	at := 0
	for _, run := range want {
		end := min(at+len(run), len(all))
		if end > len(got.rows) || !matches(got.rows[at:end], run) {
			break
		}
		at = end
	}
	if at == len(all) && at == len(got.rows) {
		return nil
	}
	excerpt := func(rows [][]value) string {
		part := got
		part.rows = rows[max(at-3, 0):min(at+12, len(rows))]
		return fmt.Sprintf("%d rows; from row %d:\n%s", len(rows), max(at-3, 0)+1, part.table())
	}
	return fmt.Errorf("%w from row %d\ngot %s\nwant %s", errWrongAnswer, at+1,
		excerpt(got.rows), excerpt(each(all, func(r tuple) []value { return r.values })))
}

// A judge that agreed with anything would pass every other test.
func TestAgreeNoticesDifferences(t *testing.T) {
	run := func(values ...value) []tuple {
		return each(values, func(v value) tuple { return tuple{values: []value{v}} })
	}
	one, two, three := double(1), double(2), double(3)
	want := [][]tuple{run(unspecified, one), run(two, three), run(null)}
	for _, c := range []struct {
		got    []value
		limit  int
		agrees bool
	}{
		{[]value{one, two, three, double(2 + 1e-12), null}, 0, true},
		{[]value{one, two, three}, 3, true},
		{[]value{one, two, three, two}, 0, false},
		{[]value{one, two, three, two, null, null}, 0, false},
		{[]value{one, two, three, three, null}, 0, false},
		{[]value{two, three, one, two, null}, 0, false},
		{[]value{one, two, three, two, double(0)}, 0, false},
		{[]value{one, two, three, double(2.001), null}, 0, false},
	} {
		got := answer{schema: batch.Schema{{Name: "x", Type: batch.Double}}, rows: each(c.got, func(v value) []value { return []value{v} })}
		if err := agree(got, want, c.limit); (err == nil) != c.agrees {
			t.Errorf("%s with limit %d: got %v", commas(c.got, quote), c.limit, err)
		}
	}
}
