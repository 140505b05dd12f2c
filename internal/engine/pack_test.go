package engine

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// packQuery gives queries that share operators, pick rows by key or by bound, and wait for windows, in all mixtures.
func packQuery(dice *rand.Rand) string {
	pick := func(choices ...string) string { return choices[dice.IntN(len(choices))] }
	key, limit := fmt.Sprintf("'k%d'", dice.IntN(6)), dice.IntN(100)
	where := pick("id = "+key, "id = "+key, "id IN ("+key+", 'k1', 'k1')", fmt.Sprint(key, " = id AND v > ", limit), fmt.Sprint("v >= ", limit), fmt.Sprint(limit, " > n"),
		fmt.Sprint("n = ", limit%5), "v > @limit AND id = "+key, "v + n > 50")
	return fmt.Sprintf(pick(
		"SELECT ts, v FROM s WHERE %s",
		"SELECT window_end, sum(v) FROM s [TUMBLING 10s] WHERE %s",
		"SELECT window_end, sum(v) FROM s [TUMBLING 10s] WHERE %s HAVING count(*) > 1",
		"SELECT window_end, max(v) FROM s [RANGE 21s SLIDE 7s] WHERE %s GROUP BY n",
		"SELECT window_end, avg(v) FROM s [RANGE 5s] WHERE %s",
		"SELECT window_end, min(v) FROM s [SESSION 3s] WHERE %s",
	), where)
}

// Each query has a twin that joins a table of one row, and so runs alone. After every statement the two must have given the same.
func TestQueriesInAPackGiveWhatTheyWouldAlone(t *testing.T) {
	for seed, lateness := range []string{"0s", "4s", "30s", "0s", "1s", "9s"} {
		if testing.Short() && seed == 2 {
			break
		}
		inRig(t, true, func(r *rig) {
			dice := rand.New(rand.NewPCG(uint64(seed), 1))
			r.do(`CREATE STREAM s (ts TIMESTAMP, id TEXT, v DOUBLE, n INT) WITH (lateness = '` + lateness + `'); SET @limit = 30;
				CREATE TABLE one AS SELECT 1 AS yes; CREATE TABLE packed (q INT, ts TIMESTAMP, v DOUBLE); CREATE TABLE alone (q INT, ts TIMESTAMP, v DOUBLE)`)
			queries, now := 0, 0
			create := func(i int) {
				r.do(fmt.Sprintf(`CREATE OR REPLACE QUERY p%d AS INSERT INTO packed SELECT %[1]d, * FROM (%s);
					CREATE OR REPLACE QUERY a%[1]d AS INSERT INTO alone SELECT %[1]d, r.* FROM (%s) AS r, one`, i, packQuery(dice)))
			}
			for ; queries < 30; queries++ {
				create(queries)
			}
			for step := range 40 {
				var rows []string
				for range 1 + dice.IntN(40) {
					now += dice.IntN(400)
					rows = append(rows, fmt.Sprintf("(to_timestamp(%d / 1000), 'k%d', nullif(%d, 7), %d)", 946684800000+now-dice.IntN(8)/6*5000, dice.IntN(7), dice.IntN(100), dice.IntN(100)%(5+step)))
				}
				r.do("INSERT INTO s VALUES " + strings.Join(rows, ", "))
				switch i := dice.IntN(queries); dice.IntN(9) {
				case 0:
					create(queries)
					queries++
				case 1:
					create(i)
				case 2:
					r.do(fmt.Sprintf("STOP QUERY p%d; INSERT INTO s VALUES (to_timestamp(%d / 1000), 'k1', 99, 1); START QUERY p%[1]d", i, 946684800000+now))
				case 3:
					r.do(fmt.Sprint("SET @limit = ", dice.IntN(100)))
				case 4:
					r.reopen()
				case 5:
					r.wait(11 * time.Second)
				}
				r.expect(`SELECT q, ts, v, sum(side), definition FROM (SELECT *, 1 AS side FROM packed UNION ALL SELECT *, -1 FROM alone), system.queries
					WHERE name = 'p' || q GROUP BY q, ts, v, definition HAVING sum(side) <> 0`, "")
			}
			r.expect("SELECT count(*) > 2000, count(DISTINCT q) > 25 FROM packed", "TRUE,TRUE")
			r.expect("SELECT count(*) FROM system.queries WHERE state <> 'running'", "0")
			if packs := len(merged(r.queries.packs)); packs != queries+1 {
				t.Errorf("there are %d packs for %d pairs of queries", packs, queries)
			}
		})
	}
}

func TestASharedStateIsStoredOnceAndForgotten(t *testing.T) {
	inRig(t, true, func(r *rig) {
		r.do("CREATE STREAM s (ts TIMESTAMP, v INT) WITH (lateness = '1h'); CREATE TABLE t (v INT); CREATE TABLE strict (v INT, PRIMARY KEY (v))")
		for i := range 12 {
			r.do(fmt.Sprintf("CREATE QUERY q%d AS INSERT INTO t SELECT v FROM s WHERE v = %[1]d", i))
		}
		for i := range 3 {
			r.do(fmt.Sprintf("CREATE QUERY strict%d AS INSERT INTO strict SELECT nullif(v, 1) FROM s WHERE v = %[1]d", i))
		}
		var rows []string
		for i := range 1000 {
			rows = append(rows, fmt.Sprintf("(to_timestamp(%d), %[1]d)", i))
		}
		for _, more := range []string{strings.Join(rows, ", "), "(to_timestamp(1001), 1001)"} {
			if r.do("INSERT INTO s VALUES " + more + "; CHECKPOINT"); len(r.store.NoteNames(sharedNotes)) != 1 {
				t.Fatalf("the shared states are %q", r.store.NoteNames(sharedNotes))
			}
		}
		r.reopen()
		r.do("INSERT INTO s VALUES (to_timestamp(9000), 9000); CHECKPOINT")
		r.expect("SELECT count(*), sum(v) FROM t", "12,66")
		r.expect("SELECT count(*), sum(v) FROM strict", "2,2")
		r.expect("SELECT name FROM system.queries WHERE state = 'failed'", "'strict1'")
		for _, q := range append([]*standing(nil), r.queries.standing...) {
			r.do("DROP QUERY " + q.Name)
		}
		if left := r.store.NoteNames(sharedNotes); len(left) > 0 {
			t.Errorf("the shared states %q are left", left)
		}
	})
}
