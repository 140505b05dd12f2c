package moteql_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/moteql/moteql"
)

// boundedJoins have a side without a window, and a bound on the time difference.
var boundedJoins = []string{
	"a.v, b.v AS w FROM a JOIN b ON a.k = b.k WHERE a.ts BETWEEN b.ts - 1s AND b.ts + 2s",
	"a.v, b.v AS w FROM a JOIN b USING (k) WHERE abs(a.ts - b.ts) < 2s",
	"a.v, b.v AS w FROM a, b WHERE a.ts - b.ts < 2s AND b.ts - a.ts < 3s AND a.k = b.k",
	"a.v, b.v AS w FROM a JOIN b ON a.k = b.k AND a.ts = b.ts",
	"a.v, b.v AS w FROM a JOIN b ON a.ts = b.ts + 2s",
	"a.v, b.v AS w FROM a JOIN b USING (ts)",
	"a.v, b.v AS w FROM a [NOW] JOIN b USING (ts)",
	"a.v, b.v AS w FROM a [NOW] LEFT JOIN b USING (ts, k)",
	"a.v, b.v AS w FROM a [RANGE 2s] LEFT JOIN b ON abs(a.ts - b.ts) <= 1s AND a.k = b.k",
	"v FROM (SELECT a.v, a.ts AS x, b.ts AS y FROM a, b) WHERE abs(x - y) < 1s",
	"a.v, b.v AS w, c.v AS x FROM a, b, a c WHERE abs(a.ts - b.ts) < 2s AND abs(c.ts - a.ts) < 2s AND a.k = c.k",
	"a.v, b.v AS w, c.v AS x FROM a [RANGE 3s], b, a c WHERE abs(a.ts - b.ts) < 2s AND abs(c.ts - b.ts) < 2s AND a.k = c.k",
	"count(*) AS n, sum(b.v) AS total FROM a [RANGE 4s] JOIN b ON abs(a.ts - b.ts) < 2s",
	"count(*) AS n, count(b.v) AS found FROM a [RANGE 4s] LEFT JOIN b ON a.ts = b.ts",
	"DSTREAM(a.v, b.v AS w) FROM a [RANGE 4s] JOIN b ON abs(a.ts - b.ts) < 2s",
	"x.n, y.n AS m FROM (SELECT window_start, count(*) AS n FROM a [TUMBLING 5s]) x " +
		"JOIN (SELECT window_start, count(*) AS n FROM b [RANGE 10s SLIDE 5s]) y USING (window_start)",
}

// forgetful queries have no window either, and need none.
var forgetful = []string{
	"DISTINCT ts, k FROM a",
	"ts, k FROM a UNION SELECT ts, k FROM b",
	"window_end, count(*) AS n FROM a [TUMBLING 2s] UNION SELECT window_end, count(*) FROM b [TUMBLING 2s]",
	"DISTINCT a.ts, a.k FROM a JOIN b ON abs(a.ts - b.ts) < 3s",
	"ISTREAM(k, v) FROM a",
	"median(v) OVER (ORDER BY ts RANGE 10s PRECEDING) AS m FROM a",
}

func withTwoStreams(t *testing.T) *moteql.DB {
	return inMemory(t, "CREATE STREAM a (ts TIMESTAMP, k INT, v INT); CREATE STREAM b (ts TIMESTAMP, k INT, v INT)")
}

// feedBoth adds rows to a and b for some seconds, of which some have none and some several.
func feedBoth(t *testing.T, db *moteql.DB, from, to int) {
	random := rand.New(rand.NewPCG(uint64(from), 1))
	for _, stream := range []string{"a", "b"} {
		rows := []string{fmt.Sprintf("(to_timestamp(%d), 0, 0)", from)}
		for second := from; second < to; second++ {
			for range random.IntN(3) {
				rows = append(rows, fmt.Sprintf("(to_timestamp(%d), %d, %d)", second, random.IntN(2), second))
			}
		}
		exec(t, db, "INSERT INTO "+stream+" VALUES "+strings.Join(rows, ", "))
	}
}

func TestLiveQueriesWithoutWindowsAnswerAsPlainPlansDo(t *testing.T) {
	db := withTwoStreams(t)
	feedBoth(t, db, 0, 200)
	for _, query := range append(boundedJoins, forgetful...) {
		exec(t, db, "SET fast_paths = false")
		want, err := show(db.Query(t.Context(), "SELECT "+query+" LIMIT 30"))
		if check(t, err); strings.Count(want, ";") != 29 {
			t.Fatalf("%s gives too few rows: %s", query, want)
		}
		exec(t, db, "SET fast_paths = true")
		wantRows(t, db, want, "SELECT "+query+" LIMIT 30")
		wantRows(t, db, want, "SUBSCRIBE SELECT "+query+" LIMIT 30")
	}
}

func TestLiveQueriesWithoutWindowsStaySmall(t *testing.T) {
	db := withTwoStreams(t)
	exec(t, db, "SET memory_limit = '256KiB'")
	for i, query := range append(boundedJoins, forgetful...) {
		exec(t, db, fmt.Sprintf("CREATE QUERY q%d AS INSERT INTO o SELECT to_timestamp(0), 1 FROM (SELECT %s) LIMIT 1 OFFSET 1000000", i, query))
	}
	for from := 0; from < 20_000; from += 100 {
		feedBoth(t, db, from, from+100)
	}
	wantRows(t, db, "", "SELECT name, error FROM system.queries WHERE state <> 'running'")
}

func TestDistinctRemembersAKeyForAsLongAsItCanRepeat(t *testing.T) {
	db := withTwoStreams(t)
	feedBoth(t, db, 0, 3000)
	exec(t, db, "SET batch_size = 7")
	for _, rows := range []string{
		"a.ts AS x FROM a JOIN b ON abs(a.ts - b.ts) < 4s",
		"b.ts AS x FROM a [NOW] LEFT JOIN b [NOW] USING (k)",
		"window_start AS x FROM a [RANGE 9s SLIDE 3s] UNION ALL SELECT ts FROM b",
	} {
		want, err := show(db.Query(t.Context(), "SELECT count(*) FROM (SELECT x FROM (SELECT "+rows+") GROUP BY x)"))
		check(t, err)
		got, err := show(db.Query(t.Context(), "SELECT DISTINCT x FROM (SELECT "+rows+")"))
		if check(t, err); fmt.Sprint(strings.Count(got, ";")+1) != want {
			t.Errorf("%s: got %d rows, want %s", rows, strings.Count(got, ";")+1, want)
		}
	}
}

func TestLiveQueriesThatWouldGrowAreRefusedWithAFix(t *testing.T) {
	db := withTwoStreams(t)
	exec(t, db, `CREATE STREAM once (ts TIMESTAMP, k INT) WITH (unique = (k));
		CREATE STREAM lately (ts TIMESTAMP, k INT) WITH (unique = (k), unique_within = '10min');
		a : Resample(every="1s", group-by="k") : each; a : Filter("k = 1"), Resample(every="1s", group-by="") : one`)
	for _, c := range [][]string{ // a query, a part of its refusal, and its fixes
		{"SELECT DISTINCT v FROM a", "DISTINCT", "SELECT DISTINCT ts, v FROM a", "SELECT DISTINCT v FROM a [TUMBLING 1 MINUTE]",
			"SELECT DISTINCT v FROM a [UNBOUNDED]", "SELECT DISTINCT v FROM a LIMIT 3", "SELECT DISTINCT v FROM (SELECT * FROM a LIMIT 3)"},
		{"SELECT v FROM a UNION SELECT v FROM b", "UNION ALL", "SELECT v FROM a UNION ALL SELECT v FROM b", "SELECT v FROM a [UNBOUNDED] UNION SELECT v FROM b [UNBOUNDED]"},
		{"SELECT DISTINCT n FROM (SELECT count(*) AS n FROM a [TUMBLING 1s])", "DISTINCT"},
		{"SELECT median(v) OVER (ORDER BY ts) FROM a", "give it a frame", "SELECT median(v) OVER (ORDER BY ts RANGE 1h PRECEDING) FROM a",
			"SELECT median(v) OVER (ORDER BY ts) FROM a [UNBOUNDED]"},
		{"SELECT count(DISTINCT v) OVER (PARTITION BY k ORDER BY ts) FROM a", "every value", "SELECT count(DISTINCT v) OVER (ORDER BY ts ROWS 100 PRECEDING) FROM a",
			"SELECT sum(v) OVER (PARTITION BY k ORDER BY ts) FROM a", "SELECT median(v) OVER (PARTITION BY window_end) FROM a [TUMBLING 1s]"},
		{"RSTREAM(SELECT k FROM a)", "RSTREAM", "RSTREAM(SELECT k FROM a [NOW])", "RSTREAM(SELECT k FROM a [UNBOUNDED])", "RSTREAM(SELECT k, count(*) FROM a GROUP BY k)"},
		{"DSTREAM(SELECT * FROM a)", "DSTREAM", "DSTREAM(SELECT * FROM a [RANGE 1 HOUR])", "DSTREAM(SELECT max(v) FROM a)"},
		{"ISTREAM(SELECT DISTINCT v FROM a)", "DISTINCT", "ISTREAM(SELECT DISTINCT v FROM a [RANGE 1 HOUR])"},
		{"ISTREAM(SELECT median(v) FROM a)", "every value", "ISTREAM(SELECT median(v) FROM a [UNBOUNDED])", "ISTREAM(SELECT avg(v) FROM a)"},
		{"ISTREAM(SELECT v FROM a UNION ALL SELECT v FROM b)", "UNION", "ISTREAM(SELECT v FROM a [NOW] UNION ALL SELECT v FROM b [NOW])"},
		{"SELECT * FROM once", "unique_within", "SELECT * FROM lately"},
		{"SELECT a.v FROM a JOIN b USING (k) WHERE a.ts < b.ts + 1s", "both ways", "SELECT a.v FROM a JOIN b ON abs(a.ts - b.ts) < 1s"},
		{"SELECT a.v FROM a LEFT JOIN b ON abs(a.ts - b.ts) <= 1s", "when the row leaves its window", "SELECT a.v FROM a [RANGE 2s] LEFT JOIN b ON abs(a.ts - b.ts) <= 1s"},
		{"SELECT k, avg(v) FROM a [TUMBLING 1s] GROUP BY k FILL(LINEAR, 1h)", "also after more than the longest gap", "SELECT avg(v) FROM a [TUMBLING 1s] WHERE k = 1 FILL(LINEAR, 1h)"},
		{"SELECT k, avg(v) FROM a [TUMBLING 1s] GROUP BY k FILL(NULL)", "only if it comes back"},
		{"SELECT * FROM each", "Resample with group-by", "SELECT * FROM one"},
	} {
		wantRefusal(t, db, "SUBSCRIBE "+c[0], c[1])
		for _, fix := range c[2:] {
			rows, err := db.Query(t.Context(), "SUBSCRIBE "+fix)
			check(t, err)
			check(t, rows.Close())
		}
	}
	wantRefusal(t, db, "CREATE QUERY q AS INSERT INTO o SELECT ts, median(v) OVER (ORDER BY ts) FROM a", "every value")
}
