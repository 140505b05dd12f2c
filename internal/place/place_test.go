package place

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func instance(t testing.TB, name string) (*Problem, float64) {
	text, err := os.ReadFile("testdata/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	p, err := Read(strings.NewReader(string(text)), 2)
	if err != nil {
		t.Fatal(err)
	}
	text, _ = os.ReadFile("testdata/" + name + ".optimum")
	optimum, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	if err != nil {
		t.Fatal(err)
	}
	return p, optimum
}

// The optima were found by GLPK.
func TestKnownOptima(t *testing.T) {
	for name, proved := range map[string]bool{
		"volcano": true, "tree": true, "series_parallel": true, "series_parallel_large": true, "dag": true, "capacities": false, "dag_capacities": false,
	} {
		p, optimum := instance(t, name)
		s, err := Solve(t.Context(), p, Best, DefaultBudget)
		if err != nil || s.Cost < optimum || s.Cost > optimum*1.02 || s.Optimal && s.Cost != optimum || proved && !s.Optimal {
			t.Errorf("%s: cost %v, optimal %v, error %v; the optimum is %v", name, s.Cost, s.Optimal, err, optimum)
		}
	}
}

// randomProblem has a tree, and so many channels besides.
func randomProblem(dice *rand.Rand, operators, nodes, extra int, limited bool) *Problem {
	p := &Problem{Base: dice.IntN(nodes)}
	figures := func(most int, missing float64) (list []float64) {
		for range nodes {
			if list = append(list, float64(dice.IntN(most))); dice.Float64() < missing {
				list[len(list)-1] = never
			}
		}
		return list
	}
	for i := range nodes {
		n := Node{fmt.Sprint("n", i), never, never}
		if limited && dice.IntN(5) > 0 {
			n.Capacity, n.Memory = float64(dice.IntN(8*operators/nodes+3)), float64(dice.IntN(10*operators/nodes+3))
		}
		p.Nodes, p.Near, p.Distance = append(p.Nodes, n), append(p.Near, dice.IntN(3) > 0), append(p.Distance, figures(6, 0.05))
		p.Distance[i][i] = float64(dice.IntN(8) / 7)
	}
	if dice.IntN(4) == 0 {
		p.Distance = nil
	}
	for i := range operators {
		p.Operators = append(p.Operators, Operator{Name: fmt.Sprint("o", i), Cost: figures(20, 0.2), Move: figures(5, 0), Loads: figures(6, 0), Memories: figures(6, 0)})
		if i > 0 {
			p.Channels = append(p.Channels, Channel{i, dice.IntN(i), float64(dice.IntN(9))})
		}
	}
	for range extra {
		p.Channels = append(p.Channels, Channel{dice.IntN(operators), dice.IntN(operators), float64(dice.IntN(9))})
	}
	return p
}

func bruteForce(p *Problem, nodes []int) float64 {
	if len(nodes) == len(p.Operators) {
		if cost, err := p.CostOf(nodes); err == nil {
			return cost
		}
		return never
	}
	best := never
	for node := range p.Nodes {
		best = min(best, bruteForce(p, append(nodes, node)))
	}
	return best
}

func TestAgainstBruteForce(t *testing.T) {
	ways, infeasible := map[string]bool{}, 0
	for seed := range uint64(1500) {
		dice := rand.New(rand.NewPCG(seed, 0))
		p := randomProblem(dice, 1+dice.IntN(6), 1+dice.IntN(4), dice.IntN(3)*dice.IntN(7), dice.IntN(2) == 0)
		want := bruteForce(p, nil)
		if want == never {
			infeasible++
		}
		for m := range Forward + 1 {
			s, err := Solve(t.Context(), p, m, 1_000_000)
			if err != nil {
				if want < never && m <= Exact {
					t.Fatalf("seed %d, %s: %v; the optimum is %v", seed, m, err, want)
				}
				continue
			}
			ways[s.How] = true
			cost, err := p.CostOf(s.Nodes)
			if err != nil || cost != s.Cost || s.Optimal && cost != want || m <= Exact && !s.Optimal {
				t.Fatalf("seed %d, %s: %+v costs %v, %v; the optimum is %v", seed, m, s, cost, err, want)
			}
			for _, node := range s.Nodes {
				if m == Local && !p.Near[node] && !slices.ContainsFunc(p.Operators, func(o Operator) bool { return o.pin() == node }) {
					t.Fatalf("seed %d: local uses the far node %d", seed, node)
				}
			}
		}
	}
	if len(ways) < 7 || infeasible < 50 {
		t.Errorf("the problems are too alike: %d had no solution, and the others were solved by %v", infeasible, ways)
	}
}

// With two nodes and no limits, a minimum cut is the optimum.
func TestCutOfTwoNodes(t *testing.T) {
	for seed := range uint64(300) {
		p := randomProblem(rand.New(rand.NewPCG(seed, 1)), 8, 2, 6, false)
		p.Distance = nil
		if s, err := Solve(t.Context(), p, Cut, DefaultBudget); err == nil && s.Cost != bruteForce(p, nil) {
			t.Fatalf("seed %d: cost %v, want %v", seed, s.Cost, bruteForce(p, nil))
		}
	}
}

// The short cuts that many nodes allow must find what trying every choice does.
func TestCheapestAmongManyNodes(t *testing.T) {
	for seed := range uint64(40) {
		dice := rand.New(rand.NewPCG(seed, 4))
		g, err := newGraph(randomProblem(dice, 2, 2*fewChoices, dice.IntN(3), false), nil)
		if err != nil {
			t.Fatal(err)
		}
		v := g.vertices[seed%2]
		e := v.edges[0]
		sums := make([]float64, len(e.other(v).nodes))
		g.cheapest(e, v, v.cost, sums)
		for j, got := range sums {
			if _, want := least(len(v.nodes), func(i int) float64 { return v.cost[i] + g.cost(e, v, i, j) }); got != want {
				t.Fatalf("seed %d, choice %d: got %v, want %v", seed, j, got, want)
			}
		}
	}
}

func TestLargeSearchRepeats(t *testing.T) {
	p := randomProblem(rand.New(rand.NewPCG(3, 2)), 120, 20, 30, true)
	first, err := Solve(t.Context(), p, Best, DefaultBudget/10)
	again, _ := Solve(t.Context(), p, Best, DefaultBudget/10)
	cut, _ := Solve(t.Context(), p, Cut, DefaultBudget/10)
	if err != nil || !slices.Equal(first.Nodes, again.Nodes) || cut.Nodes != nil && first.Cost > cut.Cost {
		t.Errorf("costs %v and %v, %v by cuts; error %v", first.Cost, again.Cost, cut.Cost, err)
	}
}

func TestBadProblems(t *testing.T) {
	const two = `"nodes": [{"name": "a", "capacity": 3}, {"name": "b", "capacity": 1}], `
	for text, want := range map[string]string{
		``:                     "ends before",
		"{\n  \"nodes\": [,]}": "line 2, column 13",
		`{"nodes": 3}`:         `the number is out of place in "Nodes"`,
		`{"node": []}`:         `unknown field "node"`,
		`{} {}`:                "more after",
		"\ufeff{}":             "there are no nodes",
		`{"nodes": [{"name": "a"}, {"name": "a"}]}`:                                                                      `two nodes are called "a"`,
		`{` + two + `"distance": [[0, 1]]}`:                                                                              "distance has 1 rows",
		`{` + two + `"operators": [{"name": "f", "cost": [1]}]}`:                                                         "the cost of f has 1 entries",
		`{` + two + `"operators": [{"name": "f", "cost": [1, -1]}]}`:                                                     "entry 2 of the cost of f is -1",
		`{` + two + `"operators": [{"name": "f", "cost": [null, null]}]}`:                                                "no node can run f",
		`{` + two + `"operators": [{"name": "f", "cost": [1, 1], "load": 4}]}`:                                           "f fits on no node: it needs 4 of the node a, whose capacity is 3",
		`{` + two + `"channels": [{"from": "f", "to": "g", "bandwidth": 1}]}`:                                            `channel 1 names the unknown operator "f"`,
		`{` + two + `"operators": [{"name": "f", "cost": [1, 1], "load": 2}, {"name": "g", "cost": [1, 1], "load": 2}]}`: "no placement works: in the nearest, the node a has a capacity of 3, and would need 4",
		`{` + two + `"distance": [[0, null], [1, 0]], "operators": [{"name": "f", "cost": [1, null]}, {"name": "g", "cost": [null, 1]}],
			"channels": [{"from": "f", "to": "g", "bandwidth": 0}]}`: "no route from the node a, for f, to the node b, for g",
	} {
		p, err := Read(strings.NewReader(text), 2)
		if err == nil {
			_, err = Solve(t.Context(), p, Best, DefaultBudget)
		}
		if err == nil || !strings.Contains(strings.ToLower(err.Error()), strings.ToLower(want)) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func benchmark(b *testing.B, p *Problem) {
	for b.Loop() {
		if _, err := Solve(b.Context(), p, Best, DefaultBudget); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkInstances(b *testing.B) {
	for _, name := range []string{"series_parallel", "series_parallel_large", "dag", "capacities", "dag_capacities"} {
		p, _ := instance(b, name)
		b.Run(name, func(b *testing.B) { benchmark(b, p) })
	}
}

// The nodes are points in a plane. Sending is cheap beside computing in one case, and dear in the other.
func BenchmarkTreeOfAThousand(b *testing.B) {
	for _, scale := range []float64{1, 100} {
		dice := rand.New(rand.NewPCG(1, 3))
		p := randomProblem(dice, 1000, 1000, 0, false)
		points := make([][2]float64, len(p.Nodes))
		for i := range points {
			points[i] = [2]float64{scale * dice.Float64(), scale * dice.Float64()}
		}
		p.Distance = make([][]float64, len(points))
		for i, from := range points {
			for _, to := range points {
				p.Distance[i] = append(p.Distance[i], math.Hypot(from[0]-to[0], from[1]-to[1]))
			}
		}
		b.Run(fmt.Sprint("width=", scale), func(b *testing.B) { benchmark(b, p) })
	}
}
