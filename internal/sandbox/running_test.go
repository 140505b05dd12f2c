package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestFaultsFailTheirOwnQuery(t *testing.T) {
	for _, c := range []struct {
		act  string
		n    int
		want string
	}{
		{"loop", 0, "it ran for longer than its timeout of 500ms"},
		{"recurse", 60, "it ran for longer than its timeout of 500ms"},
		{"sleep", 0, "it ran for longer than its timeout of 500ms"},
		{"hog", 0, "it needs more than its memory of 16 MiB"},
		{"panic", 0, "panic: lens cap on"},
		{"panic", 100_000, "panic: lens cap on!!!"},
		{"exit", 0, "it exited with status 3"},
		{"error", 0, "no such lens"},
		{"garble", 0, "its output is malformed: in the attribute note, a value is not valid TEXT"},
	} {
		t.Run(c.act, func(t *testing.T) {
			db := withProbes(t, "", "WITH (memory = '16MiB', timeout = '500ms')")
			bad, good := db.query("a : one() : bad; exec bad"), db.query("CREATE VIEW good AS SELECT seen FROM one(b); exec good")
			db.add("b", 1, "b1", 0)
			db.add("a", 1, c.act, c.n)
			db.add("b", 2, "b2", 0)
			db.run("kill good")
			_, err := show(bad, nil)
			if wantError(t, err, "the transformer one failed: "+c.want); len(fmt.Sprint(err)) > 600 {
				t.Errorf("the error is long: %v", err)
			}
			if got, err := show(good, nil); got != "1; 2" || err != nil {
				t.Errorf("the other query gives %s: %v", got, err)
			}
		})
	}
}

func TestGuestsSeeNothingOutside(t *testing.T) {
	db := withProbes(t, "", "")
	db.add("a", 1, "look", 0)
	db.want("SELECT note FROM one(a)", "true 0 2000")
}

func TestTimeoutIsForEachRow(t *testing.T) {
	db := withProbes(t, "", "WITH (timeout = '300ms')")
	db.run("INSERT INTO a SELECT TIMESTAMP '2026-01-01', 'burn', 1000000 FROM " + hundred)
	db.want("SELECT count(*) FROM one(a)", "100")
}

const hundred = "UNNEST([0,1,2,3,4,5,6,7,8,9]) AS x(i), UNNEST([0,1,2,3,4,5,6,7,8,9]) AS y(j)"

func TestCancellingStopsAGuest(t *testing.T) {
	db := withProbes(t, "", "WITH (timeout = '1h')")
	db.add("a", 1, "loop", 0)
	db.run("CREATE STREAM out OF report")
	for _, head := range []string{"", "SUBSCRIBE ", "CREATE QUERY q FROM BEGINNING AS INSERT INTO out "} {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		time.AfterFunc(100*time.Millisecond, runtime.GC) // which needs the guest to yield
		if _, err := show(db.Query(ctx, head+"SELECT * FROM one(a)")); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%sSELECT ends with %v", head, err)
		}
		cancel()
	}
}

func TestMemoryLimitCountsTheGuest(t *testing.T) {
	db := withProbes(t, "", "")
	db.add("a", 1, "keep", 20<<20)
	db.refuses("SET memory_limit = '16MiB'; SELECT * FROM one(a)", "the Transform operator holds")
}

func TestLaterQueriesJoinARunningTransformer(t *testing.T) {
	db := withProbes(t, "", "")
	early := db.query("CREATE VIEW early AS SELECT seen, note FROM two(a, b); exec early")
	db.add("a", 1, "a1", 0)
	db.add("b", 2, "b2", 0)
	late := db.query(`a, b : two(), Filter("input = 1"), Map("seen") : late; exec late`)
	db.add("a", 3, "a3", 0)
	db.add("b", 4, "b4", 0)
	db.run("kill early")
	db.add("a", 5, "a5", 0)
	db.add("b", 6, "b6", 0)
	db.run("kill late")
	if got, err := show(early, nil); got != "1,a1; 2,b2; 3,a3; 4,b4" || err != nil {
		t.Errorf("the first query gives %s: %v", got, err)
	}
	if got, err := show(late, nil); got != "2; 4; 6" || err != nil {
		t.Errorf("the second query gives %s: %v", got, err)
	}
}

// The guest collects garbage, draws random numbers, ranges over a map and reads the clock.
func TestBatchingAndRestartsChangeNothing(t *testing.T) {
	dir := t.TempDir()
	db := withProbes(t, dir, "")
	db.run("CREATE STREAM out OF report; CREATE QUERY q AS INSERT INTO out SELECT * FROM two(a, b)")
	const rows = 24
	for i := range rows {
		if db.add([]string{"b", "a"}[i%2], i/2, "churn", 60); i%8 == 5 {
			check(t, db.Close())
			db = open(t, dir)
		}
	}
	db.add("a", rows, "repeat", 0)
	db.add("b", rows, "repeat", 0)
	want := db.rows("SELECT * FROM two(a, b)")
	if strings.Count(want, ";") != rows-1 {
		t.Fatalf("the rows are %s", want)
	}
	db.want("SELECT * FROM out", want)
	db.want("SET batch_size = 1; SELECT * FROM two(a, b)", want)
	db.want("SET batch_size = 5; SET threads = 1; SELECT * FROM two(a, b)", want)
	db.want(fmt.Sprint("SUBSCRIBE SELECT * FROM two(a, b) LIMIT ", rows), want)
}

func TestEndedQueriesFreeTheirGuests(t *testing.T) {
	db := withProbes(t, "", "")
	db.run("a : one() : v")
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	running := db.query("exec v")
	db.add("a", 1, "keep", 20<<20)
	db.rows("kill v; SELECT * FROM v; SUBSCRIBE SELECT * FROM v LIMIT 1")
	if grown := heap() - before; grown > 10<<20 {
		t.Errorf("the heap has grown by %d MiB", grown>>20)
	}
	check(t, running.Close())
}
