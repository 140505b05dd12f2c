//go:build unix

package target_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
)

var (
	seed  = flag.Uint64("seed", 1, "the first random plan")
	plans = flag.Uint64("plans", map[bool]uint64{false: 6, true: 50}[testsAll], "how many random plans there are")
)

// A writer makes queries over streams with the columns k TEXT, n INT, v DOUBLE and up BOOLEAN.
type writer struct{ *rand.Rand }

// one picks among some texts, and fills its holes.
func (w writer) one(texts ...string) string {
	text := texts[w.IntN(len(texts))]
	for before, rest, found := strings.Cut(text, "«"); found; before, rest, found = strings.Cut(text, "«") {
		hole, after, _ := strings.Cut(rest, "»")
		text = before + w.one(grammar[hole]...) + after
	}
	return text
}

// Doubles are multiples of a quarter, so that their sums are exact in any order.
var grammar = map[string][]string{
	"int": {"n", "n", "n", "n", "3", "-2", "(«int» + «int»)", "(«int» - n)", "(n * «int»)", "(«int» DIV n)", "(n % 3)", "abs(n)", "-n", "coalesce(n, 7)",
		"least(n, 2)", "greatest(n, «int»)", "nullif(n, 1)", "sign(v)", "v::INT", "up::INT", "CASE WHEN «bool» THEN n END"},
	"real": {"v", "v", "v", "v", "v", "1.5", "(«real» + «real»)", "(v - «int»)", "(v * 0.5)", "abs(«real»)", "floor(v)", "ceil(v)", "round(v)", "-v", "(v % 2)",
		"if(«bool», v, 0.25)", "least(v, 3)", "(v + @limit)"},
	"inexact": {"«real»", "(«real» / «int»)", "sqrt(v)", "round(v / 3, 2)"},
	"bool": {"up", "v > 2", "v > @limit", "n <> 1", "«int» <= «int»", "«real» >= «real»", "n < v", "k = 'a'", "k > 'a*/'", "n IN (1, 2, -3)", "k IN ('a', NULL)", "v IS NULL",
		"n IS DISTINCT FROM 2", "(«bool» AND «bool»)", "(«bool» OR «bool»)", "(NOT («bool»))"},
	"where": {"", "", " WHERE «bool»"},
	"call": {"count(*)", "count(«int»)", "sum(«int»)", "avg(«int»)", "sum(«real»)", "avg(«real»)", "min(«real»)", "max(«int»)", "min(k)", "bool_or(up)", "bool_and(«bool»)",
		"variance(v)", "median(v)", "quantile(n, 0.3)", "stddev_pop(v)", "first(v)", "last(k)", "arg_min(v, n)", "arg_max(k, v)", "regr_slope(v, n)", "count(*) FILTER (WHERE «bool»)"},
	"calls":   {"«call» AS x", "«call» AS x, «call» AS y", "«call» AS x, «call» AS y, «call» AS z"},
	"in time": {"TUMBLING 10s", "TUMBLING 7s", "RANGE 12s SLIDE 4s", "RANGE 10s SLIDE 4s", "RANGE 2s SLIDE 5s", "RANGE 4s", "NOW", "UNBOUNDED"},
	"in rows": {"ROWS 4", "ROWS 4 SLIDE 4", "ROWS 5 SLIDE 2", "ROWS 2 SLIDE 3"},
	"window":  {"«in time»", "«in time»", "«in rows»", "PARTITION BY k «in rows»"},
	"side":    {"NOW", "RANGE 3s", "ROWS 2", "PARTITION BY k ROWS 1"},
	"stream":  {"fleet", "fleet", "a"},
	"operator": {"EWMA[field=v, gain=0.25]", "EWMA[field=v, gain=0.5, initial=3, by=k]", "Delta[field=v]", "Delta[field=n, by=k]", "Deadband[field=v, value=2]", "Threshold[\"v > 1\"]",
		"Average[field=v, window=4]", "Variance[field=v, window=3, slide=2]", "RMS[field=v, window=2]", "Ratio[field=v]"},
	"sense": {"Sense[stream=«stream»]", "Sense[stream=«stream», interval=3000]", "Sense[stream=a, repeat=20]", "Sense[stream=a, until=\"v > 9\"]"},
	"query": {
		"CREATE VIEW q AS SELECT ts, «int» AS x, «inexact» AS y, «bool» AS z, k FROM «stream»«where»",
		"CREATE VIEW q AS SELECT window_start, window_end, «calls» FROM «stream» [«window»]«where»",
		"CREATE VIEW q AS SELECT window_end, k, «calls» FROM «stream» [«window»]«where» GROUP BY k",
		"CREATE VIEW q AS SELECT window_end, up, «calls» FROM fleet [«in time»]«where» GROUP BY up HAVING count(*) > 1",
		"CREATE VIEW q AS SELECT window_end, mote, «calls» FROM fleet [«in time»]«where» GROUP BY mote",
		"CREATE VIEW q AS SELECT window_end, mote, «calls» FROM fleet [PARTITION BY mote «in rows»]«where» GROUP BY mote",
		"CREATE VIEW q AS SELECT window_end, increase(v) AS x, time_avg(v) AS y FROM a [TUMBLING 10s]",
		"CREATE VIEW q AS SELECT ts, lag(k) OVER w AS x, row_number() OVER w AS y FROM fleet«where» WINDOW w AS (PARTITION BY mote, up ORDER BY ts)",
		"CREATE VIEW q AS SELECT ts, v FROM a [ROWS 3] WHERE «bool»",
		"CREATE VIEW q AS SELECT ts, n, room FROM «stream» «left» JOIN rooms ON n = id«where»",
		"CREATE VIEW q AS SELECT window_end, room, «calls» FROM fleet [TUMBLING 10s] JOIN rooms ON n = id GROUP BY room",
		"CREATE VIEW q AS SELECT a.ts, a.v, b.ts AS other, b.n FROM a [«side»] JOIN b [«side»] ON a.k = b.k«and»",
		"CREATE VIEW q AS SELECT a.ts, a.v, b.n FROM a [NOW] «left» JOIN b [PARTITION BY k ROWS 1] ON a.k = b.k«and»",
		"CREATE VIEW q AS SELECT window_end, a.v, b.n FROM a [RANGE 4s SLIDE 2s] JOIN b [RANGE 4s SLIDE 2s] ON a.k = b.k«and»",
		"CREATE VIEW q AS SELECT ts, v FROM a«where» UNION ALL SELECT ts, v FROM b«where»",
		"a, b : $1.Filter(\"«bool»\"), Merge() : q",
		"query q = «sense» -> «operator»",
		"query q = «sense» -> «operator» -> «operator»",
		"query q = Sense[stream=a] -> («operator» | «operator»)",
		"query q = Sense[stream=a] -> ([type=\"duplicate\"] EWMA[field=v, gain=0.5] | Delta[field=v]) -> Ratio[field=v]",
	},
	"left": {"", "LEFT"},
	"and":  {"", " AND a.v > b.v"},
}

// script has motes in a chain or a fork, and often a base that can do nothing, so that they must do all.
func (w writer) script(t testing.TB) string {
	log := func(motes ...string) string {
		return recorded(t, "", 60*len(motes), func(i int, _ *rand.Rand) string {
			if second := i / len(motes); w.IntN(8) > 0 && second/5 != 6 {
				cell := func(text string) string { return map[bool]string{true: text}[w.IntN(10) > 0] }
				return fmt.Sprintf("%d,%s%s,%s,%s,%s\n", epoch+second, motes[i%len(motes)], cell(w.one("a", "b", "a*/\\")), cell(fmt.Sprint(w.IntN(7)-2)),
					cell(fmt.Sprint(float64(w.IntN(48)-8)/4)), cell(w.one("true", "false")))
			}
			return ""
		})
	}
	const columns = "k TEXT, n INT, v DOUBLE, up BOOLEAN) WITH (header = false, time_format = 'epoch_s', interval = '1s', path = "
	return fmt.Sprintf(`CREATE NODE TYPE roomy WITH (like = 'mica2', memory = '1MB'); CREATE NODE TYPE idle WITH (operators = 'none'); %s
		INSERT INTO system.nodes (name, type) VALUES (1, 'roomy'), (2, 'roomy'), (3, 'roomy'); CREATE LINK "1" TO base; CREATE LINK "2" TO "1"; CREATE LINK "3" TO "%s";
		CREATE STREAM fleet (ts TIMESTAMP, mote INT, %s'%s', node_column = 'mote');
		CREATE STREAM a (ts TIMESTAMP, %[3]s'%[5]s', node = '3'); CREATE STREAM b (ts TIMESTAMP, %[3]s'%[6]s', node = '%[7]s');
		CREATE TABLE rooms (id INT, room TEXT); INSERT INTO rooms VALUES (1, 'hall'), (2, '"lab"'), (2, 'stairs'), (NULL, 'none'), (3, NULL);
		SET @limit = 2.5; SET curfew = '%s'; SET heartbeat = '5s';`,
		w.one("", "CREATE OR REPLACE NODE base WITH (type = 'idle');"), w.one("1", "2"), columns, log("1,", "2,", "3,"), log(""), log(""), w.one("2", "3", "3"), w.one("0s", "0s", "4s"))
}

func TestRandomPlansOnMotes(t *testing.T) {
	need(t, "make", "gcc")
	_, noAVR := exec.LookPath("avr-gcc")
	var refused atomic.Uint64
	t.Cleanup(func() {
		if refused.Load() > *plans/4+1 {
			t.Errorf("%d of %d plans had no place", refused.Load(), *plans)
		}
	})
	for i := range *plans {
		t.Run(fmt.Sprint(*seed+i), func(t *testing.T) {
			t.Parallel()
			w := writer{rand.New(rand.NewPCG(*seed+i, 9))}
			r, query := newRig(t, w.script(t)), w.one("«query»")
			t.Log(query)
			r.do(query)
			motes, err := r.export()
			if err != nil && (strings.Contains(err.Error(), "which lacks") || strings.Contains(err.Error(), "would need ever more")) {
				refused.Add(1)
				t.Skip(err)
			}
			check(t, err)
			r.replay(motes, posix)
			r.expectAnswer(1e-9)
			if last := motes[len(motes)-1]; noAVR == nil && last.Estimate < 4096 {
				r.build(last, "sample")
			}
		})
	}
}
