package judge

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// network returns statements that join some nodes to the base by a random tree with some more
// links. Prices vary so widely that an operator may be cheapest anywhere, and some types lack some operators.
func (d dice) network(nodes []string) []string {
	var statements []string
	for _, kind := range []string{"hub", "t0", "t1"} {
		options := fmt.Sprintf("battery = 1e15, capacity = 1e17, memory = 'unlimited', payload = %d, cycle_energy = %s, send_energy = %s",
			pick(d, 8, 29, 1000), pick(d, "0", "0", "'1nJ'"), pick(d, "'1uJ'", "'1mJ'"))
		if kind == "hub" {
			options = "like = 'server', battery = 1e15, cycle_energy = " + pick(d, "0", "'1mJ'", "'1mJ'")
		} else if d.chance(20) {
			options += ", operators = ('filter', 'map', 'number', 'over')"
		}
		statements = append(statements, fmt.Sprintf("CREATE NODE TYPE %s WITH (mote = true, %s);", kind, options))
	}
	statements = append(statements, "CREATE OR REPLACE NODE base WITH (type = 'hub');")
	joined := []string{"base"}
	for _, node := range nodes {
		link := func(to string) string {
			return fmt.Sprintf(`CREATE LINK IF NOT EXISTS BETWEEN "%s" AND "%s" WITH (delivery = %s, latency = '%s');`,
				node, to, pick(d, "1", "0.9", "0.3"), pick(d, "0s", "20ms", "3s"))
		}
		statements = append(statements, fmt.Sprintf(`CREATE NODE "%s" WITH (type = 't%d');`, node, d.IntN(2)), link(joined[len(joined)-1-d.IntN(min(2, len(joined)))]))
		if d.chance(20) {
			statements = append(statements, link(pick(d, joined...)))
		}
		joined = append(joined, node)
	}
	return append(statements,
		"SET placement = "+pick(d, "best", "best", "best", "exact", "local", "cut", "forward")+";", "SET placement_budget = 200000;",
		"SET objective = "+pick(d, "energy", "energy", "energy", "bandwidth", "latency", "lifetime", "'energy=1, latency=2'")+";",
		"SET curfew = "+pick(d, "0s", "0s", "1h")+";", fmt.Sprint("SET seed = ", d.IntN(100), ";"))
}

// spread puts the trial's inputs on the nodes of a network, and has the query simulated.
func (g *generator) spread(tr *trial) {
	nodes := append([]string{"relay"}, each(g.ints, spell)...)
	g.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	for _, in := range tr.inputs() {
		switch in.analysed = g.chance(40); {
		case in.timed && g.chance(70):
			in.options = "node_column = k"
			for _, r := range in.rows {
				if !r.values[1].Valid {
					r.values[1] = g.ints[0]
				}
			}
		case g.chance(40):
			in.options = "node = '" + pick(g.dice, nodes...) + "'"
		}
	}
	tr.network = append(g.network(nodes), fmt.Sprintf("SET heartbeat = '%dms';", 5*g.tick.nanos()/1e6))
}

func TestRandomPlacements(t *testing.T) {
	t.Chdir(t.TempDir())
	unseen := []string{"partial", "merge", "Join", "Values", "ROWS", "SESSION", "ON row", "Over", "median("}
	all, failures := seeds(500), 0
	for _, seed := range all {
		g := newGenerator(t, seed)
		g.farApart = false // nodes would tell the time all through the gaps
		tr := g.trial()
		if g.spread(tr); !try(t, seed, tr) {
			if failures++; failures == mostFailures {
				t.FailNow()
			}
		}
		unseen = slices.DeleteFunc(unseen, func(feature string) bool { return strings.Contains(tr.remote, feature) })
	}
	if len(all) >= 500 && len(unseen) > 0 {
		t.Errorf("no placement had %q away from the base", unseen)
	}
}

var lossWarning = regexp.MustCompile(`(?:never taken|lost on the way).*: (\d+)`)

// Batteries run out and packets are lost. Every reading must still arrive or be counted, and a run must repeat.
func TestRandomFailures(t *testing.T) {
	gained := 0
	for _, seed := range seeds(60) {
		d, nodes := newDice(seed), []string{"1", "2", "3", "4", "5", "6"}
		script := d.network(nodes)
		for range d.between(1, 3) {
			script = append(script, fmt.Sprintf("CREATE OR REPLACE NODE %s WITH (type = 'mica2', battery = %g);", pick(d, nodes...), d.Float64()/50),
				fmt.Sprintf("CREATE LINK IF NOT EXISTS %s TO base WITH (delivery = 0.1);", pick(d, nodes...)))
		}
		script = append(script, `CREATE STREAM s (ts TIMESTAMP, k INT, x INT) WITH (node_column = k, interval = '1s');
			INSERT INTO s SELECT to_timestamp(10 * a + b), k, 1 FROM UNNEST([0, 1, 2, 3, 4, 5]) AS t(a), UNNEST([0, 2, 4, 6, 8]) AS u(b), UNNEST([1, 2, 3, 4, 5, 6]) AS v(k);
			SET retries = `+pick(d, "1", "unlimited", "unlimited")+";")
		const readings = 180
		query := pick(d, "x FROM s", "sum(x) FROM s [TUMBLING 6s]", "sum(x) FROM s [PARTITION BY k ROWS 2 SLIDE 2]", "sum(x) FROM s [ROWS 3 SLIDE 3]")
		u, arrived := newUser(t), map[string]int{}
		if _, err := u.perform(block{text: strings.Join(script, "\n")}); err != nil {
			t.Fatal(err)
		}
		for _, mode := range []string{"continue", "replace"} {
			answers, err := u.perform(block{text: "SET on_empty_battery = " + mode + strings.Repeat("; SIMULATE SELECT "+query, 2)})
			if err != nil {
				t.Fatalf("seed %d, %s: %v", seed, mode, err)
			}
			a, again, counted := answers[len(answers)-2], answers[len(answers)-1], 0
			for _, row := range a.rows {
				arrived[mode] += int(row[0].Int)
			}
			for _, match := range lossWarning.FindAllStringSubmatch(strings.Join(a.warnings, "\n"), -1) {
				n, _ := strconv.Atoi(match[1]) // the pattern admits only digits
				counted += n
			}
			// A partial state that is lost counts once for all its readings.
			if n := arrived[mode]; n+counted > readings && query[0] == 'x' || n > readings || n+counted < readings && (query[0] == 'x' || len(a.warnings) == 0) {
				t.Errorf("seed %d, %s, %s: %d of %d readings arrived, with the warnings %q", seed, mode, query, n, readings, a.warnings)
			}
			if a.table() != again.table() || !slices.Equal(a.notes, again.notes) || !slices.Equal(a.warnings, again.warnings) {
				t.Errorf("seed %d, %s: two runs differ: %q and %q", seed, mode, a.notes, again.notes)
			}
		}
		gained += arrived["replace"] - arrived["continue"]
		u.leave(t)
	}
	if gained <= 0 {
		t.Errorf("placing again brought in %d more readings", gained)
	}
}

var sentNote = regexp.MustCompile(`sent (\d+) bytes.* (\d+) bytes were predicted`)

// Under any curfew the bytes are predicted within 15%, and the motes use no more energy than without one.
func TestRandomPlacementsUnderCurfew(t *testing.T) {
	d, rows := newDice(1), []string{}
	for i := range 6 * 400 {
		if temp := fmt.Sprint(d.between(40, 160), "/4.0"); d.chance(90) {
			rows = append(rows, fmt.Sprintf("(to_timestamp(%d), %d, %s, %d)", 1800000000+i/6*30, 1+i%6, map[bool]string{true: temp, false: "NULL"}[d.chance(95)], d.IntN(4)))
		}
	}
	u := newUser(t)
	defer u.leave(t)
	if _, err := u.perform(block{text: `CREATE NODE gw; CREATE LINK gw TO base;
		INSERT INTO system.nodes (name, type) SELECT CAST(n AS INT), 'mica2' FROM UNNEST([1, 2, 3, 4, 5, 6]) AS t(n);
		INSERT INTO system.links (sender, receiver) VALUES ('1', 'gw'), ('2', '1'), ('3', '1'), ('4', '2'), ('5', '2'), ('6', 'gw');
		CREATE STREAM s (ts TIMESTAMP, mote INT, temp DOUBLE, k INT) WITH (node_column = mote, interval = '30s');
		INSERT INTO s VALUES ` + strings.Join(rows, ", ") + "; ANALYZE s;"}); err != nil {
		t.Fatal(err)
	}
	for _, query := range []string{
		"avg(temp) FROM s [PARTITION BY mote ROWS 3]", "k FROM s", "temp FROM s", "k FROM s WHERE temp > 35",
		"avg(temp) FROM s [TUMBLING 1min]", "median(k) FROM s [TUMBLING 2min]", "k, count(*) FROM s [TUMBLING 1min] GROUP BY k",
	} {
		without := 0.0
		for _, curfew := range []string{"0s", "45s", "5min", "1h"} {
			answers, err := u.perform(block{text: fmt.Sprintf("SET curfew = '%s'; SIMULATE SELECT %s; SELECT sum(radio_joules + cpu_joules) FROM system.simulation;", curfew, query)})
			if err != nil {
				t.Fatal(err)
			}
			notes, joules := answers[len(answers)-2].notes, answers[len(answers)-1].rows[0][0].Float
			match := sentNote.FindStringSubmatch(strings.Join(notes, "\n"))
			if match == nil {
				t.Fatalf("%s: the notes are %q", query, notes)
			}
			sent, _ := strconv.ParseFloat(match[1], 64) // the pattern admits only digits
			predicted, _ := strconv.ParseFloat(match[2], 64)
			if without = cmp.Or(without, joules); joules > without || math.Abs(predicted/sent-1) > 0.15 {
				t.Errorf("%s under a curfew of %s: %s, for %g J against %g J without", query, curfew, match[0], joules, without)
			}
		}
	}
}
