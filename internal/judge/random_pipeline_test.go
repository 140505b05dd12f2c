package judge

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// A sample is a row of a pipeline. NaN is a missing value.
type sample struct {
	second, node, id int
	v                float64
	causes           []int // its cause's number at each split that it is inside
}

// A stage is a part of a pipeline, and what it must do.
type stage struct {
	text string
	run  func([]sample) []sample
}

// perNode runs a step on each value, given all of its node's values so far.
func perNode(text string, step func(xs []float64) (float64, bool)) stage {
	return stage{text, func(in []sample) (out []sample) {
		seen := map[int][]float64{}
		for _, s := range in {
			if math.IsNaN(s.v) {
				continue
			}
			seen[s.node] = append(seen[s.node], s.v)
			if v, given := step(seen[s.node]); given {
				s.v = v
				out = append(out, s)
			}
		}
		return out
	}}
}

// randomOperator keeps to values that floats hold exactly, so that no threshold depends on rounding.
func randomOperator(r *rand.Rand) stage {
	n, m := 1+r.IntN(3), 1+r.IntN(3)
	newest := func(xs []float64, n int) []float64 { return slices.Clone(xs[max(0, len(xs)-n):]) }
	switch r.IntN(7) {
	case 0:
		return perNode(fmt.Sprintf(`Map[expr="$3 + %d"]`, n), func(xs []float64) (float64, bool) { return xs[len(xs)-1] + float64(n), true })
	case 1:
		return perNode(fmt.Sprintf("Threshold[value=%d]", n), func(xs []float64) (float64, bool) { return xs[len(xs)-1], xs[len(xs)-1] > float64(n) })
	case 2:
		return perNode("Delta", func(xs []float64) (float64, bool) { return xs[len(xs)-1] - xs[max(0, len(xs)-2)], len(xs) > 1 })
	case 3:
		return perNode(fmt.Sprintf("Median[window=%d, slide=%d]", n, m), func(xs []float64) (float64, bool) {
			return quantile(newest(xs, n), 0.5).Float, len(xs)%m == 0
		})
	case 4:
		return perNode("Average[window=2]", func(xs []float64) (float64, bool) { return mean(newest(xs, 2)), len(xs)%2 == 0 })
	case 5:
		return perNode("EWMA[gain=1]", func(xs []float64) (float64, bool) { return xs[len(xs)-1], true })
	}
	return perNode(fmt.Sprintf("Deadband[value=%d]", n), func(xs []float64) (last float64, given bool) {
		for i, x := range xs {
			if given = i == 0 || math.Abs(x-last) > float64(n); given {
				last = x
			}
		}
		return last, given
	})
}

func randomChain(r *rand.Rand, depth int) stage {
	stages := make([]stage, 1+r.IntN(2))
	for i := range stages {
		if stages[i] = randomOperator(r); depth > 0 && r.IntN(2) == 0 {
			stages[i] = randomSplit(r, depth-1)
		}
	}
	return stage{strings.Join(each(stages, func(s stage) string { return s.text }), " -> "), func(rows []sample) []sample {
		for _, s := range stages {
			rows = s.run(rows)
		}
		return rows
	}}
}

func randomSplit(r *rand.Rand, depth int) stage {
	branches, duplicate, head := make([]stage, 2+r.IntN(2)), r.IntN(2) == 0, ""
	for i := range branches {
		branches[i] = randomChain(r, depth)
	}
	if duplicate {
		head = `[type="duplicate"] `
	}
	return stage{"(" + head + strings.Join(each(branches, func(s stage) string { return s.text }), " | ") + ")", func(in []sample) (out []sample) {
		for b, branch := range branches {
			var own []sample
			for i, s := range in {
				if s.causes = append(slices.Clone(s.causes), i); duplicate || i%len(branches) == b {
					own = append(own, s)
				}
			}
			out = append(out, branch.run(own)...)
		}
		slices.SortStableFunc(out, func(x, y sample) int { return cmp.Compare(x.causes[len(x.causes)-1], y.causes[len(y.causes)-1]) })
		return each(out, func(s sample) sample { s.causes = s.causes[:len(s.causes)-1]; return s })
	}}
}

func TestRandomPipelines(t *testing.T) {
	rowsSeen := 0
	for _, seed := range seeds(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		rows, second := make([]sample, 40), 0
		for i := range rows {
			second += r.IntN(2)
			if rows[i] = (sample{second: second, node: r.IntN(2), id: i, v: float64(r.IntN(12))}); r.IntN(8) == 0 {
				rows[i].v = math.NaN()
			}
		}
		chain := randomChain(r, 3)
		script := fmt.Sprintf(`CREATE STREAM s (ts TIMESTAMP, node INT, id TEXT, v DOUBLE) WITH (node_column = node);
			INSERT INTO s VALUES %s; SET batch_size = %d; SET threads = %d; SET fast_paths = %t;
			query q = Sense[stream=s] -> %s; SELECT concat_ws(' ', epoch_ms(ts) // 1000, node, id), v FROM q`,
			commas(rows, func(s sample) string {
				return fmt.Sprintf("(to_timestamp(%d), %d, '%d', '%g')", s.second, s.node, s.id, s.v)
			}),
			[]int{1, 3, 4096}[r.IntN(3)], 1+r.IntN(3), r.IntN(4) > 0, chain.text)
		if d := (dice{r}); d.chance(50) {
			script = strings.Join(d.network([]string{"1", "relay", "0"}), "\n") + strings.Replace(script, "SELECT concat_ws", "SIMULATE SELECT concat_ws", 1)
		}
		u := newUser(t)
		if r.IntN(8) == 0 {
			u.session.RestoreAtEachStep()
		}
		answers, err := u.perform(block{text: script})
		if u.leave(t); err != nil {
			t.Fatalf("seed %d: %s\n%v", seed, script, err)
		}
		got := each(answers[len(answers)-1].rows, func(row []value) string { return fmt.Sprint(row[0].Bytes, " ", row[1].Float) })
		want := each(chain.run(rows), func(s sample) string { return fmt.Sprint(s.second, s.node, s.id, s.v) })
		if rowsSeen += len(want); !slices.Equal(got, want) {
			t.Fatalf("seed %d: %s\ngot  %q\nwant %q", seed, script, got, want)
		}
	}
	if rowsSeen == 0 {
		t.Error("no pipeline gave a row")
	}
}
