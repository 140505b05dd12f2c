package moteql_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/moteql/moteql"
)

const everyAggregate = `count(*) c, count(DISTINCT v) cd, sum(v) su, sum(DISTINCT v) sd, avg(x) av, min(x) mi, max(w) ma, first(w) fi, last(x) la,
	arg_max(w, x) am, arg_min(v, x) an, bool_and(v > 0) ba, bool_or(v = 0) bo, corr(x, v) co, regr_slope(x, v) rs, stddev(x) st,
	median(x) me, quantile(v, 0.9) qu, count(DISTINCT w) cw, trail(w) tr`

const sensorAggregates = "increase(v) inc, integral(x) area, time_avg(x) mean"

// statefulQueries has every kind of operator that carries something from one batch to the next.
var statefulQueries = []string{
	"SELECT window_end e, k, " + everyAggregate + " FROM s [TUMBLING 10 SECONDS] GROUP BY k",
	"SELECT window_end e, k, " + everyAggregate + " FROM s [RANGE 20 SECONDS SLIDE 6 SECONDS] GROUP BY k",
	"SELECT k, " + everyAggregate + " FROM s [RANGE 15 SECONDS] GROUP BY k",
	"SELECT " + everyAggregate + " FROM s [ROWS 9]",
	"SELECT k, " + everyAggregate + " FROM s [UNBOUNDED] GROUP BY k",
	"SELECT window_start b, k, " + everyAggregate + " FROM s [SESSION 4 SECONDS] GROUP BY k",
	"SELECT k, " + sensorAggregates + " FROM s [TUMBLING 10 SECONDS] GROUP BY k",
	"SELECT k, " + sensorAggregates + " FROM s [RANGE 20 SECONDS SLIDE 5 SECONDS] GROUP BY k",
	"SELECT w, sum(v) n FROM s [TUMBLING 1 MINUTE] GROUP BY w HAVING count(*) > 1",
	"SELECT v FROM s [RANGE 3 SECONDS SLIDE 10 SECONDS]",
	"SELECT sum(v) n FROM s [ROWS 7 SLIDE 3]",
	"SELECT k, sum(v) n FROM s [PARTITION BY k ROWS 4 SLIDE 4] GROUP BY k",
	"SELECT avg(x) m FROM s [PARTITION BY w ROWS 1]",
	"SELECT k, max(x) m FROM s [PARTITION BY k RANGE 8 SECONDS] GROUP BY k",
	"SELECT sum(v) n FROM s [RANGE 20 ON odometer]",
	"SELECT count(*) n FROM s [NOW]",
	"SELECT count(*) n, avg(x) m FROM s [TUMBLING 1 SECOND] FILL(LINEAR)",
	"SELECT sum(m) n FROM (SELECT max(v) m FROM s [TUMBLING 1 SECOND] FILL(PREVIOUS)) [TUMBLING 7 SECONDS]",
	"SELECT lag(w, 2) OVER p a, lag(x IGNORE NULLS) OVER p b, row_number() OVER p c, rank() OVER p d, dense_rank() OVER p e FROM s",
	"SELECT lead(x, 2) OVER p a, first_value(w) OVER p b, last_value(x IGNORE NULLS) OVER p c, sum(v) OVER p d, median(x) OVER p e FROM s [UNBOUNDED]",
	"SELECT avg(x) OVER (PARTITION BY k ORDER BY ts ROWS BETWEEN 3 PRECEDING AND 1 FOLLOWING) a FROM s",
	"SELECT max(w) OVER (ORDER BY ts RANGE BETWEEN 5s PRECEDING AND CURRENT ROW) a FROM s",
	"SELECT sustained(v > 1, 3s) OVER p a FROM s",
	"SELECT ewma(x, 0.2) OVER p a, average(x, 3) OVER p b, variance(x, 4) OVER p c, median(x, 5) OVER p d, rms(x, 3) OVER p e, zscore(x, 4) OVER p f FROM s",
	"SELECT lowpassfilter(x, 0.1, 2, 1s) OVER p a, highpassfilter(x, 0.1, 3, 1s) OVER p b, delta(x) OVER p c, deadband(x, 2) OVER p d, ratio(x) OVER p e FROM s",
	"SELECT k, row_number() OVER (PARTITION BY window_end ORDER BY sum(v), k) n FROM s [TUMBLING 10 SECONDS] GROUP BY k",
	"SELECT DISTINCT k, v FROM s [UNBOUNDED]",
	"SELECT DISTINCT ts, k FROM s",
	"ISTREAM(SELECT k, v FROM s)",
	"SELECT a.w, b.v FROM s a, u b WHERE a.k = b.k AND abs(a.ts - b.ts) < 3s",
	"SELECT DISTINCT w FROM s [TUMBLING 10 SECONDS]",
	"ISTREAM(SELECT DISTINCT w FROM s [RANGE 5 SECONDS])",
	"DSTREAM(SELECT DISTINCT window_end e, k FROM s [RANGE 4 SECONDS])",
	"DSTREAM(SELECT k, max(v) m FROM s [ROWS 5] GROUP BY k)",
	"RSTREAM(SELECT w, x FROM s [PARTITION BY k ROWS 1])",
	"ISTREAM(SELECT v FROM s [RANGE 3 SECONDS] UNION ALL SELECT v FROM u [ROWS 2])",
	"SELECT a.w, b.v FROM s [RANGE 4 SECONDS] a JOIN u [ROWS 3] b ON a.k = b.k",
	"SELECT a.w, b.v FROM s [RANGE 2 SECONDS] a LEFT JOIN u [RANGE 2 SECONDS] b ON a.k = b.k",
	"SELECT a.k, count(*) n FROM s [TUMBLING 10 SECONDS] a JOIN u [TUMBLING 10 SECONDS] b ON a.k = b.k GROUP BY a.k",
	"SELECT a.w, b.v FROM s a JOIN u b ON a.k = b.k AND b.ts BETWEEN a.ts - 3s AND a.ts + 2s",
	"SELECT a.w, b.v FROM s [NOW] a JOIN u [PARTITION BY k ROWS 1] b ON a.k = b.k",
	"SELECT a.w, b.v FROM s [NOW] a LEFT JOIN u [PARTITION BY k ROWS 1] b ON a.k = b.k",
	"SELECT a.w, b.v FROM s [NOW] a, old [RANGE 50 SECONDS] b",
	"SELECT name, sum(v) n FROM s [TUMBLING 10 SECONDS] JOIN names USING (k) GROUP BY name",
	"SELECT name, sum(v) n FROM s [ROWS 5] LEFT JOIN names USING (k) GROUP BY name",
	"SELECT v FROM s WHERE k IN (SELECT k FROM names) AND v > (SELECT max(k) FROM names)",
	"SELECT v FROM s UNION ALL SELECT v FROM u",
	"SELECT v FROM s UNION ALL SELECT v FROM old",
	"SELECT k, v FROM s [UNBOUNDED] UNION SELECT k, v FROM u [UNBOUNDED]",
	"SELECT max(n) m FROM (SELECT k, sum(v) n FROM s [TUMBLING 5 SECONDS] GROUP BY k) [TUMBLING 20 SECONDS]",
	"SELECT v FROM s LIMIT 70 OFFSET 45",
	"SELECT k, v FROM once",
	"SELECT * FROM ratios", "SELECT * FROM dealt", "SELECT * FROM spectrum", "SELECT * FROM outline", "SELECT * FROM sampled",
	"SELECT * FROM summed", "SELECT * FROM merged", "SELECT * FROM resampled",
}

const statefulStreams = `
	CREATE STREAM s (ts TIMESTAMP, k INT, v INT, x DOUBLE, w TEXT, odometer INT AS (epoch(ts)::INT)) WITH (lateness = '2s');
	CREATE STREAM u (ts TIMESTAMP, k INT, v INT);
	CREATE STREAM once (ts TIMESTAMP, k INT, v INT) WITH (unique = (k, v), unique_within = '30s');
	CREATE TABLE lines (q INT, line TEXT);
	CREATE TABLE names (k INT, name TEXT); INSERT INTO names VALUES (0, 'a'), (1, '');
	query ratios = Sense[stream=s] -> Select[field="x"] -> ([type="duplicate"] EWMA[gain=0.5] | EWMA[gain=0.1, initial=10]) -> Ratio;
	query dealt = Sense[stream=s] -> Select[field="x"] -> (Average[window=3] | Median[window=4]);
	query spectrum = Sense[stream=s, interval=1000] -> Select[field="x"] -> FFT[window=8];
	query outline = Sense[stream=s] -> Select[field="x"] -> Skyline[type="message", window=7];
	query sampled = Sense[stream=u, interval=5000, repeat=20];
	query summed = Sense[stream=u] -> Total[field="v", by="k"];
	(s: Filter("k = 0"), Map("v AS a")), (u: Filter("k = 1"), Map("v AS b")): Merge() : merged;
	u: Map("ts, v"), Resample(every="1s", fill="linear") : resampled;`

// openStateful opens a database with an aggregate and an operator that are written in Go.
func openStateful(t *testing.T, dir string) *moteql.DB {
	t.Helper()
	db := open(t, dir)
	check(t, moteql.RegisterOperator(db, "Total", moteql.Operator[none, int, int, int]{
		Takes: 1, Gives: 1,
		Step: func(_ none, total *int, in, out []int) ([]int, error) {
			*total += in[0]
			return append(out, *total), nil
		},
	}))
	check(t, moteql.RegisterAggregate(db, "trail",
		func(sizes []int, w string) []int { return append(sizes, len(w)) },
		func(older, newer []int) []int { return append(older, newer...) },
		func(sizes []int) (string, error) { return fmt.Sprint(sizes), nil }))
	return db
}

// runStateful feeds all the queries the same rows in parts, with a call of interrupt after each. It returns what they have stored.
func runStateful(t *testing.T, dir string, interrupt func(db *moteql.DB, part int) *moteql.DB) (given []string) {
	t.Helper()
	db, old := openStateful(t, dir), filepath.Join(t.TempDir(), "old.csv")
	check(t, os.WriteFile(old, []byte("ts,v\n1969-12-31 23:59:50,-1\n1970-01-01 00:01:00,-2\n1970-01-01 00:01:50,-3\n"), 0o600))
	exec(t, db, statefulStreams+"CREATE STREAM old WITH (path = '"+old+"')")
	for i, query := range statefulQueries {
		query = strings.ReplaceAll(query, "OVER p", "OVER (PARTITION BY k ORDER BY ts)")
		rows, err := db.Query(t.Context(), query)
		check(t, err)
		check(t, rows.Close())
		var cells []string
		for _, f := range rows.Schema().Fields() {
			cells = append(cells, fmt.Sprintf(`"%s"::TEXT, ','`, f.Name))
		}
		exec(t, db, fmt.Sprintf("CREATE QUERY q%d AS INSERT INTO lines SELECT %[1]d, concat(%s) FROM (%s)", i, strings.Join(cells, ", "), query))
	}
	// Zeros, empty texts and the epoch itself are what gob leaves out.
	random, now := rand.New(rand.NewPCG(1, 2)), int64(-20)
	for part, size := range []int{0, 1, 19, 2, 30, 7, 1, 40, 13, 50} {
		var s, u [][]any
		for range size {
			now += random.Int64N(3)
			row := []any{time.Unix(now-random.Int64N(4), 0), random.IntN(3), random.IntN(6), float64(random.IntN(40)) / 4, strings.Repeat("longer text", random.IntN(4))}
			if missing := 2 + random.IntN(20); missing < len(row) {
				row[missing] = nil
			}
			s, u = append(s, row), append(u, []any{time.Unix(now, 0), random.IntN(3), random.IntN(6)})
		}
		quiet := moteql.WithWarnings(t.Context(), func(string) {})
		check(t, db.AppendRows(quiet, "s", s...))
		check(t, db.AppendRows(quiet, "u", u...))
		check(t, db.AppendRows(quiet, "once", u...))
		db = interrupt(db, part)
	}
	wantRows(t, db, "", "SELECT name, state, error FROM system.queries WHERE state NOT IN ('running', 'finished')")
	for i := range statefulQueries {
		rows, err := show(db.Query(t.Context(), "SELECT line FROM lines WHERE q = ?", i))
		check(t, err)
		counts, err := show(db.Query(t.Context(), "SELECT state, rows_out FROM system.queries WHERE name = ?", fmt.Sprint("q", i)))
		if check(t, err); rows == "" {
			t.Errorf("%s gives nothing", statefulQueries[i])
		}
		given = append(given, rows+"; "+counts)
	}
	return given
}

func TestInterruptionsChangeNoRowOfAQuery(t *testing.T) {
	want := runStateful(t, "", func(db *moteql.DB, _ int) *moteql.DB { return db })
	every := func(t *testing.T, db *moteql.DB, verb, state string) {
		names, err := show(db.Query(t.Context(), "SELECT name FROM system.queries WHERE state = ?", state))
		check(t, err)
		for name := range strings.SplitSeq(names, "; ") {
			exec(t, db, verb+" QUERY "+name)
		}
	}
	compare := func(t *testing.T, given []string) {
		for i := range want {
			if got, want := strings.Split(given[i], "; "), strings.Split(want[i], "; "); !slices.Equal(got, want) {
				row := 0
				for row < min(len(got), len(want))-1 && got[row] == want[row] {
					row++
				}
				t.Errorf("%s\nrow %d is %s, want %s", statefulQueries[i], row+1, got[row], want[row])
			}
		}
	}
	t.Run("stopped and started", func(t *testing.T) {
		compare(t, runStateful(t, "", func(db *moteql.DB, part int) *moteql.DB {
			if part != 5 { // they miss a part, and must catch up
				every(t, db, "STOP", "running")
			}
			if part != 4 {
				every(t, db, "START", "stopped")
			}
			return db
		}))
	})
	t.Run("closed and opened", func(t *testing.T) {
		dir := t.TempDir()
		compare(t, runStateful(t, dir, func(db *moteql.DB, part int) *moteql.DB {
			// A backup is as a crash would leave things, with rows given since the last checkpoint.
			if part%3 == 1 {
				dir = filepath.Join(t.TempDir(), "backup")
				exec(t, db, "BACKUP TO '"+dir+"'")
			}
			check(t, db.Close())
			return openStateful(t, dir)
		}))
	})
}
