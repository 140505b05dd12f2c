package moteql_test

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Over history, a RANGE window's aggregate runs in an operator of its own. A running query must give the same bits.
func TestSlidingAggregatesAreTheSameLive(t *testing.T) {
	const query = `SELECT window_start, window_end, k, count(v), sum(v), avg(v), min(v), max(v), last(v), last(k), stddev(v), median(v)
		FROM s [RANGE 20s] GROUP BY k HAVING count(*) <> 3`
	db, err := sql.Open("moteql", "")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	dice, second := rand.New(rand.NewPCG(3, 4)), 0
	var rows []string
	for range 3000 {
		second += dice.IntN(10) / 8 * (1 + dice.IntN(40)/39*30)
		rows = append(rows, fmt.Sprintf("(to_timestamp(%d), %d, if(%t, NULL, %g))", second, dice.IntN(9)*dice.IntN(5), dice.IntN(4) == 0, dice.NormFloat64()/3))
	}
	_, err = db.ExecContext(t.Context(), `CREATE STREAM s (ts TIMESTAMP, k INT, v DOUBLE) WITH (lateness = '0s'); CREATE TABLE live AS `+query+
		`; CREATE QUERY q AS INSERT INTO live `+query+"; INSERT INTO s VALUES "+strings.Join(rows, ", ")+`; INSERT INTO s VALUES ('2000-01-01', 0, 0);
		SET batch_size = 7; CREATE TABLE history AS SELECT * FROM (`+query+") WHERE window_end < '2000-01-01'")
	if err != nil {
		t.Fatal(err)
	}
	var live, history, distinct int
	err = db.QueryRowContext(t.Context(), `SELECT (SELECT count(*) FROM live), (SELECT count(*) FROM history),
		(SELECT count(*) FROM (SELECT DISTINCT * FROM (SELECT * FROM live UNION ALL SELECT * FROM history)))`).Scan(&live, &history, &distinct)
	if err != nil || live < 1000 || history != live || distinct != live {
		t.Errorf("there are %d live rows, %d of history, and %d different ones: %v", live, history, distinct, err)
	}
}

func TestSlidingAggregatesLetGoOfQuietGroups(t *testing.T) {
	db := open(t, "")
	var lines strings.Builder
	// All sensors are known from the start. Then each has a burst that fills the window, and falls silent.
	for i := range 100_200 {
		sensor := i % 200
		if i >= 200 {
			sensor = (i - 200) / 500
		}
		fmt.Fprintf(&lines, "%d,%d\n", i, sensor)
	}
	path := filepath.Join(t.TempDir(), "bursts.csv")
	check(t, os.WriteFile(path, []byte("ts,k\n"+lines.String()), 0o644))
	exec(t, db, "CREATE STREAM s (ts TIMESTAMP, k INT) WITH (path = '"+path+"', time_format = 'epoch_s', lateness = '0s'); SET batch_size = 256; SET threads = 1; SET memory_limit = '256KiB'")
	wantRows(t, db, "500", "SELECT max(n) FROM (SELECT count(*) AS n FROM s [RANGE 500s] GROUP BY k)")
}
