package flink_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/moteql/moteql/internal/broker"
)

// readings returns a CSV file with ties, NULLs, and times on either side of a second, of a window's end and of 1970.
func readings(t *testing.T, seed uint64, rows int) string {
	dice, at := rand.New(rand.NewPCG(seed, 0)), time.Unix(-200, 0).UTC()
	pick := func(choices ...string) string { return choices[dice.IntN(len(choices))] }
	text := []byte("ts,k,v,name\n")
	for range rows {
		at = at.Add(time.Duration(dice.IntN(3)) * time.Second / 2)
		jitter := []time.Duration{0, 0, -1, 1, 999_999, -1_000_001}[dice.IntN(6)]
		text = fmt.Appendf(text, "%s,%s,%s,%s\n", at.Add(jitter).Format(time.RFC3339Nano), pick("1", "2", "3", "-4", ""),
			pick("", "0", "-0.0", fmt.Sprint(float64(dice.IntN(400)-100)/8), fmt.Sprint(float64(dice.IntN(100))/4)), pick("a", "b", "é😀", "ｚ", "it's", ""))
	}
	path := filepath.Join(t.TempDir(), "readings.csv")
	must(t, os.WriteFile(path, text, 0o600))
	return path
}

const (
	sensorColumns = " (ts TIMESTAMP, k INT, v DOUBLE, name TEXT)"
	// edges has each pair of some awkward numbers.
	edges = `CREATE TABLE ints AS SELECT * FROM (VALUES (0), (-7), (2), (NULL), (9007199254740993), (-9007199254740993)) AS t(i);
		CREATE TABLE doubles AS SELECT * FROM (VALUES (0.0), (-0.0), (2.5), (-0.125), (0.49999999999999994), (NULL), (9007199254740992.0), (1e308), (1e308 * 10), (-1e308 * 10)) AS t(x);
		CREATE TABLE edges AS SELECT a.i, b.i AS j, c.x, d.x AS y FROM ints a, ints b, doubles c, doubles d;`
)

// finiteCases are run without Flink, and with a base that has no operators.
var finiteCases = map[string]string{
	"filter":    "SELECT * FROM a WHERE v > 10 OR name = 'it''s' AND k IS NULL OR name || '\\;${data}\n' = 'é😀\\;${data}\n'",
	"long list": "SELECT ts FROM a WHERE k IN (" + strings.Repeat("k + 1, ", 40) + "2) AND v IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22)",
	"none":      "SELECT count(*) FROM a [TUMBLING 1 MINUTE] WHERE k > 2 AND k < 1",
	"values": `SELECT i + j, i - j, i * 3, i DIV j, i % j, -i, abs(i), i / j, x + y, x - y, x * y, x / y, x % y, -x, abs(x), sign(x), floor(x), ceil(x), round(x), round(x, 2),
		sqrt(x), exp(x), sin(least(x, 9)), cos(least(x, 9)), tan(least(x, 9)), asin(x), acos(x), atan(x), atan2(x, y), least(i, j, 1), greatest(x, y), i < x, x <= i, i = x,
		i IS DISTINCT FROM x, x IS DISTINCT FROM y, x = y, x IN (0, 2.5, 7), i NOT IN (2, j), nullif(x, 0), coalesce(i, j + 1), coalesce(x, y), x > 0 AND i > 0, x > 0 OR NOT i > 0,
		CASE WHEN abs(x) < 1e18 THEN CAST(x AS INT) END, CAST(i AS BOOLEAN), CAST(x AS BOOLEAN), CAST(i > 0 AS INT), CAST(i > 0 AS DOUBLE), if(i > 0, 'yes', 'no'), i * 1ns / 2, i * 1ns / (j * 1ns) FROM edges`,
	"union": "SELECT ts, epoch(ts), epoch_ns(ts - 1s), k, v FROM a WHERE k > 1 UNION ALL SELECT ts, 0.5, 1, k * 2, v FROM b UNION ALL SELECT ts, 1.5, 2, k, v FROM a",
	"tumble": `SELECT window_start, window_end, k, name, count(*), count(v), count(DISTINCT v), sum(v), avg(v), sum(k), avg(k), sum(DISTINCT k), sum(v > 1), min(v + 1), max(ts),
		bool_and(v > 0), bool_or(v > 20), count(*) FILTER (WHERE v > 3) FROM a [TUMBLING 1 MINUTE] GROUP BY k, name HAVING count(*) > 1 AND window_end > '1969-12-31 23:58:00'`,
	"hop":           "SELECT window_start, window_end, v + 1, avg(k), count(*) FROM a [RANGE 7500ms SLIDE 1500ms] WHERE k <> 2 GROUP BY v",
	"hop of rows":   "SELECT window_end, * FROM a [RANGE 20 SECONDS SLIDE 10 SECONDS] WHERE k = 1",
	"zone":          "SET timezone = 'Asia/Kathmandu'; SELECT window_start, count(*) FROM a [RANGE 22 MINUTES SLIDE 11 MINUTES]",
	"weeks":         "SELECT window_start, window_end, count(*) FROM a [RANGE 20 WEEKS SLIDE 1 WEEK]",
	"two windows":   "SELECT window_end, max(n) FROM (SELECT k, count(*) AS n FROM a [TUMBLING 10 SECONDS] GROUP BY k) [TUMBLING 1 MINUTE]",
	"interval join": "SELECT window_start, window_end, * FROM a [RANGE 3 SECONDS] JOIN b [RANGE 1 SECOND] ON a.k = b.k AND a.name <> b.name",
	"self join":     "SELECT * FROM a AS x [NOW] JOIN a AS y [RANGE 2 SECONDS] ON x.v > y.v",
	"bounded join":  "SELECT a.ts, b.ts, a.v - b.v FROM a JOIN b ON a.v = b.v AND b.ts BETWEEN a.ts - 2s AND a.ts + 1s",
	"window join":   "SELECT window_end, * FROM a [TUMBLING 5 SECONDS] JOIN b [TUMBLING 5 SECONDS] ON a.k = b.k AND a.v < b.v",
	"grouped join":  "SELECT window_end, a.k, sum(b.v) FROM a [RANGE 10 SECONDS SLIDE 5 SECONDS] JOIN b [RANGE 10 SECONDS SLIDE 5 SECONDS] ON a.name = b.name GROUP BY a.k",
}

type realCluster struct {
	*broker.Flink
	node, files string
}

// TestOnARealCluster compares Flink's answers, in their order, with the engine's own.
func TestOnARealCluster(t *testing.T) {
	c := realCluster{Flink: broker.FlinkForTest(t, 8)}
	c.node = fmt.Sprintf("CREATE NODE f WITH (type = 'flink', url = '%s', parallelism = 2);", c.URL)
	c.files = fmt.Sprintf("CREATE STREAM a %s WITH (path = '%s'); CREATE STREAM b %[1]s WITH (path = '%[3]s');", sensorColumns, readings(t, 1, 3000), readings(t, 2, 2000))
	for name, query := range finiteCases {
		t.Run(name, func(t *testing.T) {
			setup := c.files + edges + "SET batch_size = 500;"
			if set, rest, ok := strings.Cut(query, "; SELECT"); ok {
				setup, query = setup+set+";", "SELECT"+rest
			}
			want, d := open(t, "", setup).do(query), open(t, "", setup+c.node+thinBase)
			before := len(c.jobs(t))
			if d.expect(query, want); len(c.jobs(t)) == before || (want == "") != (name == "none") {
				t.Errorf("it gives %d bytes, from %d jobs", len(want), len(c.jobs(t))-before)
			}
		})
	}
	t.Run("overflow", func(t *testing.T) {
		d := open(t, "", c.files+c.node+thinBase)
		d.fails("SELECT k * 4611686018427387904 FROM a WHERE k = 2", "the job failed: overflow: 2 * 4611686018427387904 is out of range")
		d.fails("SELECT sum(k + 4611686018427387904) FROM a [TUMBLING 1 MINUTE]", "the job failed: overflow: the total")
	})
	t.Run("memory", func(t *testing.T) {
		const query = "SELECT a.ts, b.v FROM a [NOW] JOIN b [RANGE 10 MINUTES] ON a.k = b.k WHERE a.v > 35 ORDER BY 2, 1 LIMIT 200"
		d, before := open(t, "", c.files+c.node), len(c.jobs(t))
		want := d.do(query)
		if d.expect("CREATE OR REPLACE NODE base WITH (memory = '8KiB');"+query, want); len(c.jobs(t)) != before+1 {
			t.Errorf("%d jobs ran, and only the second query needed one", len(c.jobs(t))-before)
		}
	})
	t.Run("running", c.running)
	t.Run("export", c.export)
	eventually(t, "no job runs", func() bool { return len(c.jobs(t, "RUNNING")) == 0 })
	if jars := c.Ask(http.MethodGet, "/jars"); !strings.Contains(jars, `"files":[]`) {
		t.Errorf("jars are left: %s", jars)
	}
}

func (c realCluster) jobs(t *testing.T, states ...string) (ids []string) {
	var listing struct{ Jobs []struct{ ID, Status string } }
	must(t, json.Unmarshal([]byte(c.Ask(http.MethodGet, "/jobs")), &listing))
	for _, job := range listing.Jobs {
		if len(states) == 0 || slices.Contains(states, job.Status) {
			ids = append(ids, job.ID)
		}
	}
	return ids
}

// running keeps pinned queries going through a restart of MoteQL and the loss of their jobs, with windows open at each.
func (c realCluster) running(t *testing.T) {
	const queries = `CREATE STREAM s` + sensorColumns + `; CREATE STREAM other` + sensorColumns + `;
		s: Filter("k <> 3", node="f"), Aggregate("avg(v) AS m, count(*) AS n", group-by="k", window(size="30", slide="10", size-by="SECONDS"), node="f") : means;
		s, other: Join("$1.k = $2.k", window1(size="4", size-by="SECONDS"), window2(size="2", size-by="SECONDS"), node="f") : pairs;
		CREATE STREAM kept_means (since TIMESTAMP, ts TIMESTAMP, k INT, m DOUBLE, n INT) WITH (time = 'ts');
		CREATE STREAM kept_pairs (ts TIMESTAMP, other TIMESTAMP, v DOUBLE);
		CREATE QUERY one AS INSERT INTO kept_means SELECT * FROM means;
		CREATE QUERY two AS INSERT INTO kept_pairs SELECT ts, ts_2, v - v_2 FROM pairs;`
	dir := t.TempDir()
	alone, d := open(t, "", c.files+queries), open(t, dir, c.files+c.node+queries)
	second := -200
	feed := func(rounds int) (insert string) {
		for range rounds {
			insert += fmt.Sprintf(`INSERT INTO s SELECT * FROM a WHERE epoch(ts) >= %d AND epoch(ts) < %d;
				INSERT INTO other SELECT * FROM b WHERE epoch(ts) >= %[1]d AND epoch(ts) < %[2]d;`, second, second+13)
			second += 13
		}
		alone.do(insert)
		return insert
	}
	level := func() {
		t.Helper()
		// Rows at the end of a second let the join's millisecond pass.
		tick := fmt.Sprintf("INSERT INTO s (ts) VALUES (to_timestamp(%d)); INSERT INTO other (ts) VALUES (to_timestamp(%[1]d));", second)
		alone.do(tick)
		d.do(tick)
		for _, kept := range []string{"SELECT * FROM kept_means", "SELECT * FROM kept_pairs"} {
			want := alone.do(kept)
			if d.expect(kept, want); want == "" {
				t.Fatal(kept + " has no rows")
			}
		}
	}
	d.do(feed(6))
	if level(); len(c.jobs(t, "RUNNING")) != 2 {
		t.Fatalf("these jobs run: %v", c.jobs(t, "RUNNING"))
	}
	for _, id := range c.jobs(t, "RUNNING") {
		if job := c.Ask(http.MethodGet, "/jobs/"+id); !strings.Contains(job, `"parallelism":2`) {
			t.Errorf("nothing runs in parallel: %s", job)
		}
	}
	d.do("CHECKPOINT")
	d.do(feed(3))
	d.close()
	eventually(t, "the jobs ended with the database", func() bool { return len(c.jobs(t, "RUNNING")) == 0 })
	d = open(t, dir, feed(6))
	level()
	for _, id := range c.jobs(t, "RUNNING") {
		c.Ask(http.MethodPatch, "/jobs/"+id+"?mode=cancel")
	}
	d.awaitFailure("one", "the job was canceled on the cluster")
	d.awaitFailure("two", "the job was canceled on the cluster")
	d.do(feed(3) + "START QUERY one; START QUERY two;" + feed(3))
	level()
	d.do("DROP QUERY one; DROP QUERY two")
	eventually(t, "the jobs ended with their queries", func() bool { return len(c.jobs(t, "RUNNING")) == 0 })
}

func (c realCluster) export(t *testing.T) {
	dir := t.TempDir()
	d := open(t, "", c.node+"CREATE OR REPLACE NODE base WITH (type = 'flink'); CREATE STREAM s (ts TIMESTAMP, k INT, v DOUBLE);"+
		`s: Filter("v > 0", node="f"), Aggregate("avg(v) AS m", group-by="k", window(size="1", slide="1", size-by="MINUTES"), node="f"),
			Aggregate("sum(m) AS total", window(size="1", slide="1", size-by="HOURS"), node="f") : means;`+
		fmt.Sprintf("EXPORT means TO '%s/job'", dir))
	rows := `{"mq_time": 61000000000, "k": 1, "v": 4} {"mq_time": 1, "k": 1, "v": 1} {"mq_time": 59999999999, "k": 1, "v": 2} {"mq_time": 2, "k": 1, "v": -9}`
	must(t, os.WriteFile(filepath.Join(dir, "stream_1"), []byte(strings.ReplaceAll(rows, "} ", "}\n")), 0o600))
	submit := exec.Command("sh", filepath.Join(dir, "job", "f", "submit.sh"), dir)
	submit.Env = c.Env
	if output, err := submit.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	d.expect(fmt.Sprintf("CREATE TABLE results (mq_time INT, m DOUBLE, total DOUBLE) WITH (path = '%s/stream_*/part-*', format = 'jsonl'); SELECT * FROM results ORDER BY 1", dir),
		"59999999999,1.5,NULL\n119999999999,4,NULL\n3599999999999,NULL,5.5\n")
}
