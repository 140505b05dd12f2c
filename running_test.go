package moteql_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/moteql/moteql"
)

// withStream returns a database with the stream s, which has no source.
func withStream(t *testing.T, options string) *moteql.DB {
	t.Helper()
	db := open(t, "")
	exec(t, db, "CREATE STREAM s (ts TIMESTAMP, k INT, v INT) "+options)
	return db
}

// start runs a view, and returns its rows.
func start(t *testing.T, db *moteql.DB, name, query string) *moteql.Rows {
	t.Helper()
	rows, err := db.Query(t.Context(), fmt.Sprintf("CREATE VIEW %s AS %s; exec %[1]s", name, query))
	check(t, err)
	return rows
}

// add inserts a row at each of some seconds, whose value is that number.
func add(t *testing.T, db *moteql.DB, seconds ...int) (warnings string) {
	t.Helper()
	var rows []string
	for _, n := range seconds {
		rows = append(rows, fmt.Sprintf("('2026-01-01 00:00:%02d', 1, %[1]d)", n))
	}
	return strings.Join(exec(t, db, "INSERT INTO s VALUES "+strings.Join(rows, ", ")).Warnings, "\n")
}

func wantGiven(t *testing.T, rows *moteql.Rows, want string) {
	t.Helper()
	if got, err := show(rows, nil); err != nil || got != want {
		t.Errorf("got %q and error %v, want %q", got, err, want)
	}
}

func wantRefusal(t *testing.T, db *moteql.DB, text, part string) {
	t.Helper()
	_, err := db.Exec(t.Context(), text)
	wantError(t, err, part)
}

func TestRunningQueriesAnswerAsSelectDoes(t *testing.T) {
	queries := []string{
		"SELECT k, v * 2 AS w FROM s WHERE v > 30",
		"SELECT window_end, k, sum(v) AS total FROM s [TUMBLING 10 SECONDS] GROUP BY k",
		"SELECT window_end, k, sum(v) AS total FROM s [TUMBLING 10 SECONDS] GROUP BY k",
		"SELECT max(v) AS top FROM s [RANGE 20 SECONDS SLIDE 5 SECONDS]",
		"SELECT k, avg(v) AS mean FROM s [PARTITION BY k ROWS 3] GROUP BY k",
		"SELECT k, count(*) AS n FROM s [PARTITION BY k SESSION 3 SECONDS] GROUP BY k",
		"SELECT v - lag(v) OVER (PARTITION BY k ORDER BY ts) AS step FROM s",
		"SELECT a.v, b.v AS w FROM s [RANGE 2 SECONDS] a, s [ROWS 2] b WHERE a.k = b.k",
		"SELECT name, v FROM s JOIN names USING (k)",
		"SELECT name, v FROM s JOIN names USING (k)",
		"SELECT a.v, b.v AS w FROM s [NOW] a, old [RANGE 5 SECONDS] b",
		"SELECT v FROM s WHERE k = 0 UNION ALL SELECT v FROM old",
		"SELECT v FROM s LIMIT 7",
		"SELECT * FROM ratios", "SELECT * FROM ratios", "SELECT * FROM dealt", "SELECT * FROM merged", "SELECT * FROM merged",
	}
	const derived = `
		query ratios = Sense[stream=s] -> Select[field="v"] -> Map[expr="v + 1.0"]
			-> ([type="duplicate"] EWMA[gain=0.5] | EWMA[gain=0.1]) -> Ratio;
		query dealt = Sense[stream=s] -> Select[field="v"] -> (Average[window=3] | Median[window=4]);
		(s: Filter("k = 0"), Map("v AS a")), (s: Filter("k = 1"), Map("v AS b")): Merge() : merged`
	old := filepath.Join(t.TempDir(), "old.csv")
	check(t, os.WriteFile(old, []byte("ts,v\n1970-01-01 00:00:05,-1\n1970-01-01 00:00:40,-2\n"), 0o600))
	for _, lateness := range []int{0, 4} {
		for _, size := range []int{1, 7, 200} {
			t.Run(fmt.Sprintf("lateness %d, %d at a time", lateness, size), func(t *testing.T) {
				db := withStream(t, fmt.Sprintf("WITH (lateness = '%ds')", lateness))
				exec(t, db, "CREATE TABLE names (k INT, name TEXT); INSERT INTO names VALUES (0, 'a'), (1, 'b');"+
					"CREATE STREAM old WITH (path = '"+old+"');"+derived)
				var results []*moteql.Rows
				for i, query := range queries {
					results = append(results, start(t, db, fmt.Sprint("q", i), query))
				}
				random, now, input := rand.New(rand.NewPCG(1, 2)), 10, [][]any{}
				for range 200 {
					now += random.IntN(3)
					input = append(input, []any{time.Unix(int64(now-random.IntN(lateness+1)), 0), random.IntN(3), random.IntN(100)})
				}
				for part := range slices.Chunk(input, size) {
					check(t, db.AppendRows(t.Context(), "s", part...))
				}
				for i, query := range queries {
					exec(t, db, fmt.Sprint("kill q", i))
					want, err := show(db.Query(t.Context(), query))
					if check(t, err); want == "" {
						t.Errorf("%s gives nothing", query)
					}
					wantGiven(t, results[i], want)
				}
			})
		}
	}
}

func withCounter(t *testing.T, db *moteql.DB) *atomic.Int64 {
	t.Helper()
	var calls atomic.Int64
	check(t, moteql.RegisterScalar(db, "counted", func(v int64) (int64, error) {
		calls.Add(1)
		return v, nil
	}))
	return &calls
}

func TestRunningQueriesShareWorkFromOnePositionOnly(t *testing.T) {
	db := withStream(t, "")
	calls := withCounter(t, db)
	exec(t, db, "CREATE VIEW sums AS SELECT counted(sum(v)) AS total FROM s [ROWS 2]")
	all, large := start(t, db, "a", "SELECT total FROM sums"), start(t, db, "b", "SELECT total + 100 AS more FROM sums")
	if add(t, db, 1, 2, 3); calls.Load() > 3 || calls.Load() == 0 {
		t.Errorf("two queries made %d calls for 3 rows", calls.Load())
	}
	later := start(t, db, "c", "SELECT total FROM sums")
	add(t, db, 4, 5)
	wantRows(t, db, "c,running,2,0,1,(null)", "status c")
	exec(t, db, "kill c")
	wantGiven(t, later, "4; 9")
	if got := strings.Join(later.Warnings(), ""); !strings.Contains(got, "SELECT reads the 3 rows") {
		t.Errorf("got the warning %q", got)
	}
	exec(t, db, "kill a")
	add(t, db, 6)
	exec(t, db, "kill b")
	wantGiven(t, all, "1; 3; 5; 7; 9")
	wantGiven(t, large, "101; 103; 105; 107; 109; 111")
}

func TestLanguagesShareWork(t *testing.T) {
	db := withStream(t, "")
	calls := withCounter(t, db)
	exec(t, db, `CREATE VIEW a AS SELECT * FROM s WHERE counted(v) > 1;
		s: Filter("counted(v) > 1") : b;
		query c = Sense[stream=s] -> Threshold["counted(v) > 1"];
		exec a; exec b; exec c`)
	if add(t, db, 1, 2, 3); calls.Load() != 3 {
		t.Errorf("three queries made %d calls for 3 rows", calls.Load())
	}
}

func TestFiltersStayAboveSharedWork(t *testing.T) {
	db := withStream(t, "")
	calls := withCounter(t, db)
	exec(t, db, "CREATE VIEW costly AS SELECT v, counted(v) AS c FROM s")
	low, high := start(t, db, "a", "SELECT c FROM costly WHERE v > 0"), start(t, db, "b", "SELECT c FROM costly WHERE v > 1")
	if add(t, db, 1, 2, 3); calls.Load() != 3 {
		t.Errorf("two queries made %d calls for 3 rows", calls.Load())
	}
	exec(t, db, "kill a; kill b")
	wantGiven(t, low, "1; 2; 3")
	wantGiven(t, high, "2; 3")
}

func TestAnotherQueryMakesNoRowLate(t *testing.T) {
	db := withStream(t, "")
	start(t, db, "a", "SELECT v FROM s")
	add(t, db, 9)
	later := start(t, db, "b", "SELECT v FROM s")
	add(t, db, 1)
	exec(t, db, "kill b")
	wantGiven(t, later, "1")
}

func TestTablesAreSeenAsTheyAre(t *testing.T) {
	db := withStream(t, "")
	exec(t, db, "CREATE TABLE names (k INT, name TEXT); INSERT INTO names VALUES (1, 'a')")
	first := start(t, db, "a", "SELECT name FROM s JOIN names USING (k)")
	add(t, db, 0)
	exec(t, db, "INSERT INTO names VALUES (1, 'b')")
	second := start(t, db, "b", "SELECT name FROM s JOIN names USING (k)")
	add(t, db, 1)
	exec(t, db, "kill a; kill b")
	wantGiven(t, first, "a; a; b")
	wantGiven(t, second, "a; b")
}

func TestFailureLeavesOtherQueriesRunning(t *testing.T) {
	db := withStream(t, "")
	check(t, moteql.RegisterScalar(db, "picky", func(v int64) (int64, error) {
		if v == 2 {
			return 0, errors.New("not two")
		}
		return v, nil
	}))
	bad, good := start(t, db, "bad", "SELECT picky(v) AS v FROM s"), start(t, db, "good", "SELECT v FROM s")
	add(t, db, 1)
	if warning := add(t, db, 2); !strings.Contains(warning, "bad failed") {
		t.Errorf("got the warning %q", warning)
	}
	add(t, db, 3)
	got, err := show(bad, nil)
	if wantError(t, err, "not two"); got != "1" {
		t.Errorf("got %q before the failure", got)
	}
	wantRefusal(t, db, "kill bad", "not two")
	exec(t, db, "kill good")
	wantGiven(t, good, "1; 2; 3")
}

func TestMemoryLimitEndsOnlyItsOwnQuery(t *testing.T) {
	db := withStream(t, "")
	const holding = "SELECT median(v) AS m FROM s [TUMBLING 1 DAY]"
	roomy := start(t, db, "roomy", holding)
	exec(t, db, "SET memory_limit = '1MiB'")
	tight, unread := start(t, db, "tight", holding), start(t, db, "unread", "SELECT * FROM s")
	exec(t, db, "CREATE VIEW detached AS SELECT * FROM s; exec detached; SET memory_limit = '1GiB'")
	input := make([][]any, 200_001)
	for i := range input {
		input[i] = []any{time.UnixMilli(int64(i)), 0, i}
	}
	check(t, db.AppendRows(moteql.WithWarnings(t.Context(), func(string) {}), "s", input...))
	_, err := show(tight, nil)
	wantError(t, err, "more than its memory_limit")
	_, err = show(unread, nil)
	wantError(t, err, "unread rows")
	exec(t, db, "kill roomy; kill detached")
	wantGiven(t, roomy, "100000")
	wantRows(t, db, "detached,killed,200001,0,0,(null)", "status detached")
}

func TestLateRowsOfRunningQueries(t *testing.T) {
	db := withStream(t, "WITH (lateness = '2s', late_into = 'tardy')")
	rows, late := start(t, db, "q", "SELECT v FROM s"), start(t, db, "l", "SELECT v FROM tardy")
	add(t, db, 10, 9)
	if warning := add(t, db, 3, 3, 13); !strings.Contains(warning, "2 late rows of s") {
		t.Errorf("got the warning %q", warning)
	}
	add(t, db, 3)
	exec(t, db, "kill q; kill l")
	wantRows(t, db, "q,killed,3,3,0,(null)", "status q")
	wantGiven(t, rows, "9; 10; 13")
	wantGiven(t, late, "3; 3; 3")
	wantRows(t, db, "6", "SELECT count(*) FROM s")
}

func TestSinksOfRunningQueries(t *testing.T) {
	db, dir := withStream(t, ""), t.TempDir()
	log, whole := filepath.Join(dir, "log.csv"), filepath.Join(dir, "whole.parquet")
	exec(t, db, `CREATE STREAM high (ts TIMESTAMP, k INT, v INT);
		query up = Sense[stream=s] -> Threshold["v > 1"] -> Sink[sink=high];
		query back = Sense[stream=high] -> Sink[sink=s];
		query logged = Sense[stream=high] -> Sink[logfile="`+log+`"];
		query packed = Sense[stream=high] -> Sink[logfile="`+whole+`"];
		exec logged; exec packed; exec up`)
	wantRefusal(t, db, "exec back", "cycle")
	add(t, db, 1, 2, 3)
	wantRows(t, db, "2; 3", "SELECT v FROM '"+log+"'")
	exec(t, db, "kill logged; kill packed")
	wantRows(t, db, "2; 3", "SELECT v FROM '"+whole+"'")
	wantRefusal(t, db, "DROP STREAM high", "first run kill up")
}

func TestCloseFinishesSinks(t *testing.T) {
	db, log := withStream(t, "WITH (lateness = '1h')"), filepath.Join(t.TempDir(), "log.csv")
	exec(t, db, `CREATE STREAM copied (ts TIMESTAMP, k INT, v INT);
		query down = Sense[stream=copied] -> Sink[logfile="`+log+`"];
		query up = Sense[stream=s] -> Sink[sink=copied]; exec down; exec up`)
	add(t, db, 2, 1)
	check(t, db.Close())
	wantRows(t, open(t, ""), "1; 2", "SELECT v FROM '"+log+"'")
}

func TestStatesAndRefusals(t *testing.T) {
	db := withStream(t, "")
	exec(t, db, "CREATE VIEW q AS SELECT v FROM s; CREATE VIEW once AS SELECT 1 AS x; CREATE VIEW two AS SELECT v FROM s LIMIT 2")
	wantRows(t, db, "q,defined,0,0,0,(null)", "status q")
	wantRefusal(t, db, "kill q", "q is not running")
	wantRows(t, db, "1", "exec once")
	wantRows(t, db, "once,finished,1,(null),0,(null)", "kill once; status once")
	exec(t, db, "exec q; exec two")
	wantRefusal(t, db, "exec q", "running already")
	wantRefusal(t, db, "DROP STREAM s", "first run kill q")
	wantRefusal(t, db, "CREATE OR REPLACE STREAM s (ts TIMESTAMP)", "first run kill q")
	wantRefusal(t, db, `s: Filter("v > 1") : q`, "while it runs")
	add(t, db, 1, 2, 3)
	wantRows(t, db, "two,finished,2,0,0,(null)", "kill two; status two")
	wantRefusal(t, db, "kill q; kill q", "killed already")
	for query, cause := range map[string]string{
		"SELECT v FROM s ORDER BY v":                        "ORDER BY",
		"SELECT sum(v) AS total FROM s":                     "without a window",
		"SELECT rank() OVER (ORDER BY v) AS r FROM s":       "OVER the whole input",
		"SELECT v FROM s UNION ALL SELECT 1":                "a union",
		"SELECT v FROM s WHERE k IN (SELECT v FROM s AS t)": "as a table",
	} {
		wantRefusal(t, db, "CREATE OR REPLACE VIEW q AS "+query+"; exec q", cause)
	}
	exec(t, db, "DROP STREAM s")
}

func TestReadersStopRunningQueries(t *testing.T) {
	db := withStream(t, "")
	rows := start(t, db, "q", "SELECT v FROM s")
	var reading sync.WaitGroup
	reading.Go(func() { rows.Next() })
	check(t, rows.Close())
	reading.Wait()
	wantRows(t, db, "q,killed,0,0,0,(null)", "status q")

	ctx, cancel := context.WithCancel(t.Context())
	rows, err := db.Query(ctx, "exec q")
	check(t, err)
	if cancel(); rows.Next() || !errors.Is(rows.Err(), context.Canceled) {
		t.Errorf("got error %v after cancelling", rows.Err())
	}
	rows, err = db.Query(t.Context(), "exec q")
	check(t, err)
	if check(t, db.Close()); rows.Next() || !errors.Is(rows.Err(), moteql.ErrClosed) {
		t.Errorf("got error %v after closing", rows.Err())
	}
}

func TestRunningQueryKeepsTheOrderOfConcurrentAppends(t *testing.T) {
	db := withStream(t, "")
	pool := sql.OpenDB(db.Connector())
	defer func() { check(t, pool.Close()) }()
	rows, err := pool.QueryContext(t.Context(), "CREATE VIEW q AS SELECT v FROM s; exec q")
	check(t, err)
	var writers, killer sync.WaitGroup
	for w := range 4 {
		writers.Go(func() {
			for i := range 50 {
				if err := db.AppendRows(t.Context(), "s", []any{time.Unix(0, 0), w, w*50 + i}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	killer.Go(func() {
		writers.Wait()
		if _, err := pool.ExecContext(t.Context(), "kill q"); err != nil {
			t.Error(err)
		}
	})
	var got []string
	for rows.Next() {
		var v string
		check(t, rows.Scan(&v))
		got = append(got, v)
	}
	killer.Wait()
	check(t, errors.Join(rows.Err(), rows.Close()))
	wantRows(t, db, strings.Join(got, "; "), "SELECT v FROM s")
}
