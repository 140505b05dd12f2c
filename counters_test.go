package moteql_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/moteql/moteql"
)

// addCycles adds four rows a second, in which k and v go round from 0 to 9.
func addCycles(t *testing.T, db *moteql.DB, from, to int) {
	var rows []string
	for i := from; i < to; i++ {
		rows = append(rows, fmt.Sprintf("(to_timestamp(%d / 4), %d, %[2]d)", i, i%10))
	}
	exec(t, db, "INSERT INTO s VALUES "+strings.Join(rows, ", "))
}

func wantMatch(t *testing.T, db *moteql.DB, text, pattern string) {
	t.Helper()
	if got, err := show(db.Query(t.Context(), text)); err != nil || !regexp.MustCompile(pattern).MatchString(got) {
		t.Errorf("%s\n got %s (error %v)\nwant %s", text, got, err, pattern)
	}
}

func TestThePlannerHasTheCountersOfStandingQueries(t *testing.T) {
	for _, queries := range []int{1, 10} { // alone, and behind a router
		db := inMemory(t, "")
		for i := range queries {
			exec(t, db, fmt.Sprintf("CREATE QUERY above%d AS INSERT INTO o SELECT ts, v FROM s WHERE v > %[1]d", i))
			exec(t, db, fmt.Sprintf("CREATE QUERY only%d AS INSERT INTO o SELECT ts, v FROM s WHERE k = %d", i, 10*i))
		}
		addCycles(t, db, 0, 500)
		addCycles(t, db, 500, 1000)
		for i := range queries {
			wantMatch(t, db, fmt.Sprint("EXPLAIN PLACEMENT above", i), fmt.Sprintf(`Scan s [^;]*,base,4,.*Filter v > %d,base,%.4g,`, i, 0.4*float64(9-i)))
			wantMatch(t, db, fmt.Sprint("EXPLAIN PLACEMENT only", i), fmt.Sprintf(`Filter k = \d+,base,%s,`, map[bool]string{true: "0.4", false: "0"}[i == 0]))
		}
	}
}

func TestAStandingQuerysPlacementIsKeptUnderItsName(t *testing.T) {
	db := inMemory(t, "CREATE QUERY Totals AS "+sums)
	exec(t, db, "EXPLAIN PLACEMENT totals")
	wantRows(t, db, "Totals,base", "SELECT query, node FROM system.partial_queries")
	exec(t, db, "DROP QUERY totals")
	wantRows(t, db, "", "SELECT query FROM system.partial_queries")
}

func TestExplainAnalyzeExpectsRowsByTheInterval(t *testing.T) {
	db := open(t, "")
	exec(t, db, "CREATE STREAM s (ts TIMESTAMP, k INT, v INT) WITH (interval = '500ms')")
	addCycles(t, db, 0, 401)
	wantMatch(t, db, "EXPLAIN ANALYZE SELECT * FROM s WHERE v > 0", `Filter.*360 rows \(67 expected\).*Scan.*401 rows \(201 expected\)`)
}
