package moteql_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// Each shape makes a stream (ts, k, n) of one or two others, and a small number.
var sharingShapes = []string{
	"SELECT ts, k, n FROM $a WHERE k <> $n",
	"SELECT ts, k, n FROM $a WHERE n > $n UNION ALL SELECT ts, k, n FROM $b WHERE k = $n",
	"SELECT ts, k, n FROM $a LIMIT $n5",
	"SELECT ts, k, coalesce(lag(n) OVER (PARTITION BY k), $n) AS n FROM $a",
	"SELECT window_end AS ts, k, max(n) AS n FROM $a [TUMBLING 1$ns] GROUP BY k",
	"SELECT ts, k, n FROM $a WHERE n >= (SELECT avg(n) - $n FROM $b)",
	"SELECT ts, k, n FROM $a WHERE n IN (SELECT n + $n FROM $b WHERE k < 2)",
	"SELECT x.ts, x.k, y.n FROM $a [NOW] x JOIN $b [PARTITION BY k ROWS 1] y ON x.k = y.k",
	"SELECT x.ts, y.k, x.n FROM $a [NOW] x JOIN $b [ROWS 2] y ON x.n > y.n",
}

var sharingEnds = []string{
	"SELECT k, n FROM $a UNION ALL SELECT k, n FROM $b",
	"SELECT count(*) FROM $a UNION ALL SELECT n FROM $b UNION ALL SELECT sum(k) FROM $a",
	"SELECT first(n) FROM $a WHERE k = 1 UNION ALL SELECT last(n) FROM $b WHERE k = $n",
	"SELECT n FROM $a WHERE k = 0 UNION ALL SELECT min(n) FROM $b LIMIT $n5",
}

func randomSharingQuery(random *rand.Rand) string {
	names := []string{"s"}
	fill := func(shapes []string) string {
		recent := func() string { return names[max(0, len(names)-1-random.IntN(3))] }
		return strings.NewReplacer("$a", recent(), "$b", recent(), "$n", fmt.Sprint(random.IntN(4))).Replace(shapes[random.IntN(len(shapes))])
	}
	var definitions []string
	for i := range 2 + random.IntN(4) {
		definitions = append(definitions, fmt.Sprintf("w%d AS (%s)", i, fill(sharingShapes)))
		names = append(names, fmt.Sprint("w", i))
	}
	return "WITH " + strings.Join(definitions, ", ") + " " + fill(sharingEnds)
}

func TestSharingAndThreadsChangeNoAnswer(t *testing.T) {
	random, db := rand.New(rand.NewPCG(1, 2)), open(t, "")
	var rows []string
	for range 150 {
		rows = append(rows, fmt.Sprintf("(TIMESTAMP '2026-01-01' + %ds, %d, %d)", random.IntN(200), random.IntN(4), random.IntN(20)))
	}
	exec(t, db, "CREATE STREAM s (ts TIMESTAMP, k INT, n INT); INSERT INTO s VALUES "+strings.Join(rows, ", "))
	for range 150 {
		query := randomSharingQuery(random)
		exec(t, db, "SET fast_paths = false; SET threads = 1; SET batch_size = 4096")
		want, err := show(db.Query(t.Context(), query))
		if err != nil {
			t.Fatalf("%s: %v", query, err)
		}
		exec(t, db, fmt.Sprintf("SET fast_paths = true; SET threads = %d; SET batch_size = %d", 1+random.IntN(4), 1+random.IntN(4)))
		wantRows(t, db, want, query)
	}
}
