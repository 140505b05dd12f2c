package relate_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/moteql/moteql/exec/internal/replay"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

func call(t *testing.T, name string, args ...*algebra.Expr) *algebra.Expr {
	t.Helper()
	e, err := algebra.NewCall(algebra.FunctionNamed(name), args, "UTC")
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestNumber(t *testing.T) {
	s := replay.Streams{}
	s.Want(t, algebra.New(&algebra.Number{}, s.Parse(t, "1 a; 1 -; 2 b; 5 c", batch.Text)), "1 a 0; 1 - 1; 2 b 2; 5 c 3")
}

func TestUntil(t *testing.T) {
	s := replay.Streams{}
	until := &algebra.Until{Cond: call(t, ">", call(t, "abs", algebra.Column(0, batch.Int)), algebra.Const(batch.IntOf(batch.Int, 5)))}
	s.Want(t, algebra.New(until, s.Parse(t, "1 1; 2 -; 3 2; 4 6; 4 7; 5 1", batch.Int)), "1 1; 2 -; 3 2; 4 6")
	s.Want(t, algebra.New(until, s.Parse(t, "1 1; 2 2", batch.Int)), "1 1; 2 2")
	const overflows = "-9223372036854775808"
	s.Want(t, algebra.New(until, s.Parse(t, "1 1; 2 6; 3 "+overflows, batch.Int)), "1 1; 2 6")
	s.WantError(t, algebra.New(until, s.Parse(t, "1 "+overflows+"; 2 6", batch.Int)), "INT")
}

func TestMerge(t *testing.T) {
	s := replay.Streams{}
	a := s.Parse(t, "1 a; 2 b; 3 -; 5 c; 5 d; 6 e; 9 f; 12 g", batch.Text)
	b := s.Parse(t, "2 1; 4 2; 5 3; 7 -; 8 5; 8 6", batch.Int)
	s.Want(t, algebra.New(&algebra.Merge{}, a, b), "2 b 1; 4 - 2; 5 d 3; 7 e -; 9 f 6")
	s.Want(t, algebra.New(&algebra.Merge{}, b, a, s.Parse(t, "0 1.5; 8 2.5", batch.Double)), "2 1 b 1.5; 8 6 e 2.5")
	s.Want(t, algebra.New(&algebra.Merge{}, b), "2 1; 4 2; 5 3; 7 -; 8 6")
	s.Want(t, algebra.New(&algebra.Merge{}, a, s.Parse(t, "", batch.Int)), "")
}

func resample(keys int, method algebra.FillMethod, in *algebra.Node) *algebra.Node {
	return algebra.New(&algebra.Resample{Every: algebra.Extent{Count: 10}, Zone: "UTC", Keys: keys, Method: method}, in)
}

func TestResample(t *testing.T) {
	s := replay.Streams{}
	in := s.Parse(t, "-15 0 1; 25 99 9; 25 8 -; 30 7 7; 30 1 2; 50 - 4; 65 3 4; 69 3 4", batch.Double, batch.Double)
	s.Want(t, resample(0, algebra.FillLinear, in), "-10 1 -; 0 3 -; 10 5 -; 20 7 -; 30 1 2; 40 - 3; 50 - 4; 60 - 4")
	s.Want(t, resample(0, algebra.FillPrevious, in), "-10 0 1; 0 0 1; 10 0 1; 20 0 1; 30 1 2; 40 1 2; 50 - 4; 60 - 4")

	keyed := s.Parse(t, "0 a 0; 5 - 1; 7 c 1; 20 a 9; 20 - 4; 20 a 2; 40 - 0", batch.Text, batch.Double)
	s.Want(t, resample(1, algebra.FillLinear, keyed), "0 a 0; 10 a 1; 20 a 2; 10 - 2; 20 - 4; 30 - 2; 40 - 0")
	s.WantError(t, resample(0, algebra.FillLinear, s.Parse(t, "-9e18 1; 9e18 2", batch.Double)), "rows for one gap")
}

// A Union would put its rows out of order if the watermarks before it ran ahead.
func TestWatermarks(t *testing.T) {
	s := replay.Streams{}
	other := s.Parse(t, "1 -; 12 -; 21 -; 22 -; 31 -; 45 -", batch.Double)
	sparse := s.Parse(t, "0 0; 9 0; 11 0; 43 32", batch.Double)
	s.Want(t, algebra.New(&algebra.Union{}, other, resample(0, algebra.FillLinear, sparse)),
		"0 0; 1 -; 10 0; 12 -; 20 9; 21 -; 22 -; 30 19; 31 -; 40 29; 45 -")
	s.Want(t, algebra.New(&algebra.Union{}, other, algebra.New(&algebra.Merge{}, sparse)),
		"0 0; 1 -; 9 0; 11 0; 12 -; 21 -; 22 -; 31 -; 43 32; 45 -")
}

func TestUnionLooksOnlyAtNextRows(t *testing.T) {
	s := replay.Streams{}
	a, b := s.Parse(t, "1 5; 1 0; 2 1", batch.Int), s.Parse(t, "1 3; 1 7; 2 0", batch.Int)
	s.Want(t, algebra.New(&algebra.Union{Tie: algebra.Column(0, batch.Int)}, a, b), "1 3; 1 5; 1 0; 1 7; 2 0; 2 1")
}

func TestUnionIsAStableSort(t *testing.T) {
	type row struct {
		time, tie int
		text      string
	}
	join := func(rows []row) string {
		lines := make([]string, len(rows))
		for i, r := range rows {
			lines[i] = fmt.Sprint(r.time, r.tie, " ", r.text)
		}
		return strings.Join(lines, "; ")
	}
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 40 {
		s, union, weight := replay.Streams{}, &algebra.Union{}, round%2
		if weight == 1 {
			union.Tie = algebra.Column(0, batch.Int)
		}
		var all []row
		var inputs []*algebra.Node
		for input := range 2 + random.IntN(3) {
			rows, last := make([]row, random.IntN(20)), row{}
			for i := range rows {
				last = row{last.time + random.IntN(3)/2, last.tie + random.IntN(2), fmt.Sprintf("in%d %d", input, i)}
				if rows[i] = last; random.IntN(5) == 0 {
					rows[i].text = "- -"
				}
			}
			all, inputs = append(all, rows...), append(inputs, s.Parse(t, join(rows), batch.Int, batch.Text, batch.Double))
		}
		slices.SortStableFunc(all, func(a, b row) int { return cmp.Or(a.time-b.time, weight*(a.tie-b.tie)) })
		s.Want(t, algebra.New(union, inputs...), join(all))
	}
}

func TestUnionOfInputsThatTakeTurns(t *testing.T) {
	for _, missing := range []int{-1, 200, 201} {
		s, all, lines := replay.Streams{}, []string{}, [2][]string{}
		for i := range 300 {
			line := fmt.Sprintf("%d %d r%d %d", i/6, i/2, i, i)
			if i%7 == 0 {
				line = fmt.Sprintf("%d %d - -", i/6, i/2)
			}
			if i != missing {
				all, lines[i%2] = append(all, line), append(lines[i%2], line)
			}
		}
		var inputs []*algebra.Node
		for _, own := range lines {
			inputs = append(inputs, s.Parse(t, strings.Join(own, "; "), batch.Int, batch.Text, batch.Double))
		}
		s.Want(t, algebra.New(&algebra.Union{Tie: algebra.Column(0, batch.Int)}, inputs...), strings.Join(all, "; "))
	}
}
