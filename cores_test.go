package moteql_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestCoresChangeNoBitOfAnAnswer(t *testing.T) {
	db, dice, second := open(t, ""), rand.New(rand.NewPCG(5, 6)), 0
	var rows []string
	for range 2000 {
		second += dice.IntN(10) / 7 * (1 + dice.IntN(40)/39*30)
		rows = append(rows, fmt.Sprintf("(to_timestamp(%d), nullif('m%d', 'm0'), %d, if(%t, NULL, %g))", second, dice.IntN(9)*dice.IntN(5), dice.IntN(3), dice.IntN(6) == 0, dice.NormFloat64()/3))
	}
	exec(t, db, "CREATE STREAM s (ts TIMESTAMP, k TEXT, j INT, v DOUBLE); INSERT INTO s VALUES "+strings.Join(rows, ", "))
	for _, query := range []string{
		"SELECT window_end, k, sum(v), stddev(v), last(v) FROM s [RANGE 20s] GROUP BY k",
		"SELECT window_end, j, k, avg(v) FROM s [RANGE 1min] WHERE v < 0.3 GROUP BY j, k HAVING count(*) <> 2",
		"SELECT window_end, k, sum(v) FROM s [PARTITION BY k ROWS 7] GROUP BY k",
		"SELECT window_end, k, sum(v), median(v) FROM s [RANGE 1min SLIDE 10s] GROUP BY k",
		"SELECT window_end, k, sum(v), count(DISTINCT j) FROM s [SESSION 5s] GROUP BY k",
		"SELECT k, sum(v), median(v) FROM s GROUP BY k",
		"SELECT window_end, v * 0 AS zero, k, median(v) FROM s [TUMBLING 20s] GROUP BY zero, k",
		"ISTREAM(SELECT window_end, k, sum(v) FROM s [RANGE 20s] GROUP BY k)",
		"SELECT ts, k, sum(v) OVER (PARTITION BY k ORDER BY ts ROWS 5 PRECEDING), lead(v) OVER (PARTITION BY j ORDER BY ts) FROM s",
		"SELECT window_end, k, sum(v) FROM s [RANGE 20s] GROUP BY k LIMIT 150",
	} {
		exec(t, db, "SET threads = 1")
		want, err := show(db.Query(t.Context(), query))
		if check(t, err); len(want) < 500 {
			t.Errorf("%s gives only %s", query, want)
		}
		for _, settings := range []string{"SET threads = 3; SET batch_size = 7", "SET threads = 40; SET batch_size = 4096"} {
			exec(t, db, settings)
			wantRows(t, db, want, query)
		}
	}
}
