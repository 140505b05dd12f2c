package moteql_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/moteql/moteql"
)

const sumOfMany = manyRows * (manyRows - 1) / 2

// openCounted returns a database whose view v (ts, n) has manyLines, and counts the rows computed for it.
func openCounted(t *testing.T, settings string) (*moteql.DB, *atomic.Int64) {
	t.Helper()
	db, calls := open(t, ""), new(atomic.Int64)
	check(t, moteql.RegisterScalar(db, "counted", func(n int64) (int64, error) { calls.Add(1); return n, nil }))
	exec(t, db, fileStream(t, manyLines(), "")+"CREATE VIEW v AS SELECT ts, counted(n) AS n FROM s; SET batch_size = 200;"+settings)
	return db, calls
}

func TestASharedViewRunsOnce(t *testing.T) {
	queries := []struct{ name, text, want string }{
		{"union", "SELECT n FROM v WHERE n < 2 UNION ALL SELECT -n FROM v WHERE n % 49999 = 1", "0; 1; -1"},
		{"window join", "SELECT count(*) FROM (SELECT a.n FROM v [NOW] a JOIN v [ROWS 2] b ON a.n = b.n + 1)", "49999"},
		{"scalar subquery", "SELECT n FROM v WHERE n + 1 >= (SELECT max(n) FROM v)", "49998; 49999"},
		{"aggregates", "SELECT min(n) FROM v UNION ALL SELECT max(n) FROM v UNION ALL SELECT sum(n) FROM v", fmt.Sprint("0; 49999; ", sumOfMany)},
		{"one reader stops early", "SELECT sum(n) FROM (SELECT n FROM v LIMIT 3) UNION ALL SELECT max(n) FROM v", "3; 49999"},
		{"crossed", "SELECT count(*) FROM v WHERE n IN (SELECT n + 1 FROM v) UNION ALL SELECT count(*) FROM v WHERE n > (SELECT avg(n) FROM v)", "49999; 25000"},
		{"written out twice", "SELECT min(a) FROM (SELECT counted(n) AS a FROM s) UNION ALL SELECT max(b) FROM (SELECT counted(n) AS b FROM s)", "0; 49999"},
	}
	for _, threads := range []string{"1", "4"} {
		db, calls := openCounted(t, "SET threads = "+threads)
		for _, q := range queries {
			t.Run(q.name+"/threads="+threads, func(t *testing.T) {
				calls.Store(0)
				if wantRows(t, db, q.want, q.text); calls.Load() != manyRows {
					t.Errorf("%d calls for %d rows", calls.Load(), manyRows)
				}
			})
		}
	}
}

func TestWithoutFastPathsEachReaderRunsAView(t *testing.T) {
	db, calls := openCounted(t, "SET fast_paths = false")
	if wantRows(t, db, "0; 49999", "SELECT min(n) FROM v UNION ALL SELECT max(n) FROM v"); calls.Load() != 2*manyRows {
		t.Errorf("%d calls for %d rows", calls.Load(), manyRows)
	}
}

func TestSharedViewsNest(t *testing.T) {
	text := "WITH w0 AS (SELECT 1 AS n)"
	for i := range 10 {
		text += fmt.Sprintf(", w%d AS (SELECT a.n + b.n AS n FROM w%d a, w%[2]d b)", i+1, i)
	}
	for _, fast := range []string{"true", "false"} {
		db := open(t, "")
		exec(t, db, "SET fast_paths = "+fast)
		wantRows(t, db, fmt.Sprint(1<<10), text+" SELECT n FROM w10")
	}
}

func TestSharingKeepsAFilterThatGuards(t *testing.T) {
	db := open(t, "")
	exec(t, db, `CREATE TABLE t (kind TEXT, v TEXT); INSERT INTO t VALUES ('a', '1'), ('b', '2'), ('c', 'three');
		CREATE VIEW sums AS SELECT kind, sum(CAST(v AS INT)) AS n FROM t GROUP BY kind;
		CREATE VIEW casts AS SELECT kind, CAST(v AS INT) AS n FROM (SELECT DISTINCT * FROM t)`)
	wantRows(t, db, "1; 2", "SELECT n FROM sums WHERE kind = 'a' UNION ALL SELECT n FROM sums WHERE kind = 'b' AND n > 0")
	wantRows(t, db, "1; 3", "SELECT n FROM casts WHERE kind = 'a' UNION ALL SELECT count(*) FROM casts")
}

func TestBranchesOverlap(t *testing.T) {
	db, _ := openCounted(t, "SET threads = 2")
	var arrived sync.WaitGroup
	check(t, moteql.RegisterScalar(db, "meet", func(n int64) (int64, error) {
		if n == 0 {
			arrived.Done()
			arrived.Wait()
		}
		return n, nil
	}))
	for _, from := range []string{"s", "v"} {
		arrived.Add(2)
		wantRows(t, db, "49999; -49999", "SELECT max(meet(n)) FROM "+from+" UNION ALL SELECT min(meet(-n)) FROM "+from)
	}
}

func TestABacklogSpills(t *testing.T) {
	const query = "SELECT sum(n) FROM v WHERE n <= (SELECT max(n) FROM v)"
	for limit, spills := range map[string]bool{"64KiB": true, "64MiB": false} {
		db, _ := openCounted(t, "SET memory_limit = '"+limit+"'")
		wantRows(t, db, fmt.Sprint(sumOfMany), query)
		plan, err := show(db.Query(t.Context(), "EXPLAIN ANALYZE "+query))
		if check(t, err); strings.Contains(plan, "spilled to disk") != spills {
			t.Errorf("under %s: %s", limit, plan)
		}
		db.RestoreAtEachStep()
		wantRows(t, db, fmt.Sprint(sumOfMany), query)
	}
}

func TestAnUnreadResultHoldsItsProducersBack(t *testing.T) {
	db, calls := openCounted(t, "SET threads = 4")
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	wantRows(t, db, "0; 1", "SELECT n FROM v UNION ALL SELECT max(n) FROM v LIMIT 2")
	if calls.Load() > manyRows/2 {
		t.Errorf("%d rows were computed for a result of 2", calls.Load())
	}
}

func TestABranchFailsOnlyWhenItIsRead(t *testing.T) {
	db, _ := openCounted(t, "SET threads = 4")
	check(t, moteql.RegisterScalar(db, "refuse", func(int64) (int64, error) { return 0, errors.New("refused") }))
	check(t, moteql.RegisterScalar(db, "vanish", func(int64) (int64, error) { runtime.Goexit(); return 0, nil }))
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for function, message := range map[string]string{"refuse": "refused", "vanish": "ended its goroutine"} {
		query := "SELECT max(n) FROM v UNION ALL SELECT max(" + function + "(n)) FROM v"
		wantRows(t, db, "49999", query+" LIMIT 1")
		got, err := show(db.Query(t.Context(), query))
		if wantError(t, err, message); got != "49999" {
			t.Errorf("got %q before the error", got)
		}
	}
}

func TestCancellingStopsAllBranches(t *testing.T) {
	db, _ := openCounted(t, "SET threads = 4")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	check(t, moteql.RegisterScalar(db, "halt", func(n int64) (int64, error) { cancel(); return n, nil }))
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	if _, err := db.Exec(ctx, "SELECT max(halt(n)) FROM v UNION ALL SELECT min(n) FROM v"); !errors.Is(err, context.Canceled) {
		t.Errorf("got error %v", err)
	}
}

func TestAReaderThatIsStuckDoesNotHoldUpTheResult(t *testing.T) {
	db, _ := openCounted(t, "SET threads = 4; SET batch_size = 2000")
	finished := make(chan struct{})
	check(t, moteql.RegisterScalar(db, "stall", func(n int64) (int64, error) { <-finished; return n, nil }))
	rows, err := db.Query(t.Context(), "SELECT max(n) FROM v UNION ALL SELECT min(stall(n)) FROM v")
	close(finished)
	if got, err := show(rows, err); got != "49999; 0" || err != nil {
		t.Errorf("got %s (error %v)", got, err)
	}
}

func TestStandardInputIsSharedAndLetGo(t *testing.T) {
	in, out, err := os.Pipe()
	check(t, err)
	was := os.Stdin
	os.Stdin = in
	defer func() {
		os.Stdin = was
		check(t, errors.Join(out.Close(), in.Close()))
	}()
	_, err = out.WriteString("ts,n\n1,1\n2,2\n3,3\n4,4\n")
	check(t, err)
	db := open(t, "")
	exec(t, db, "CREATE STREAM s (ts TIMESTAMP, n INT) WITH (path = '-', format = 'csv', time_format = 'epoch_s', lateness = '0s')")
	wantRows(t, db, "1; -1; 2", "SELECT n FROM s UNION ALL SELECT -n FROM s LIMIT 3")
}
