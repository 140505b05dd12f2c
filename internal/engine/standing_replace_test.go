package engine

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/connector"
)

func (r *rig) warningsOf(statement string) string {
	r.Helper()
	result, err := r.begin(r.NewSession(), statement)
	must(r.T, err)
	return strings.Join(result.Warnings(), "\n")
}

func TestReplacingWithTheSameChangesNothing(t *testing.T) {
	inRig(t, true, func(r *rig) {
		script := func(url string) string {
			return `CREATE STREAM IF NOT EXISTS s (ts TIMESTAMP, id TEXT, v INT) WITH (connector = 'rig', time_format = 'epoch_s');
				CREATE OR REPLACE SINK out WITH (connector = 'rig', url = '` + url + `');
				CREATE OR REPLACE QUERY q AS INSERT INTO out SELECT sum(v) FROM s [TUMBLING 1min]`
		}
		r.do(strings.Replace(script("a"), "OR REPLACE QUERY", "QUERY", 1))
		r.publish(reading("a", -115, 1), reading("a", -100, 2))
		r.do("ALTER STREAM s SET (idle = '1h');" + script("a"))
		r.reopen()
		r.do(script("b"))
		r.publish(reading("a", -90, 4), reading("a", -1, 8))
		r.expectSent("b: 7")
	})
}

func TestReplacingGivesEachRowOnce(t *testing.T) {
	for _, options := range []string{"connector = 'rig', time_format = 'epoch_s', retention = '1d'", "lateness = '10s'"} {
		inRig(t, true, func(r *rig) {
			r.do("CREATE STREAM s (ts TIMESTAMP, id TEXT, v INT) WITH (" + options + "); CREATE TABLE seen (v INT)")
			const rows = 300
			replace := func(n int) {
				r.do(fmt.Sprintf("CREATE OR REPLACE QUERY q AS INSERT INTO seen SELECT v FROM s WHERE v > -%d", n))
			}
			replace(0)
			written := make(chan struct{})
			go func() {
				defer close(written)
				for v := 1; v <= rows; v++ {
					if _, err := ask(r.Engine, fmt.Sprintf("INSERT INTO s VALUES (to_timestamp(946684000 + %d), 'a', %[1]d)", v)); err != nil {
						t.Error(err)
					}
				}
			}()
			for n := 1; n < 100; n++ {
				_, err := ask(r.Engine, fmt.Sprintf("CREATE OR REPLACE QUERY q AS INSERT INTO seen SELECT v FROM s WHERE v > -%d", n))
				must(t, err)
			}
			<-written
			replace(100)
			r.reopen()
			r.expect("SELECT count(*), count(DISTINCT v) FROM seen", "300,300")
		})
	}
}

func TestReplacingSendsTheWaitingRows(t *testing.T) {
	inRig(t, false, func(r *rig) {
		r.do(counting("") + "CREATE SINK out WITH (connector = 'rig', url = 'u'); CREATE QUERY each AS INSERT INTO out SELECT v FROM s")
		r.publish(reading("a", -62, 1), reading("a", -58, 2))
		r.do("CREATE OR REPLACE QUERY each AS INSERT INTO out SELECT -v FROM s; CREATE OR REPLACE QUERY q AS INSERT INTO sums SELECT 0, v FROM s")
		r.expect("SELECT * FROM sums", "-2,1")
		r.publish(reading("a", -60, 4))
		r.wait(time.Minute)
		r.expectSent("u: 1", "u: 2", "u: -4")
	})
}

func TestReplacingAStoppedQueryWarns(t *testing.T) {
	inRig(t, false, func(r *rig) {
		const replace = "CREATE OR REPLACE QUERY q AS INSERT INTO sums SELECT 0, v FROM s"
		r.do(counting(""))
		for i, c := range []struct{ before, after []string }{{}, {before: []string{reading("a", -9, 1)}}, {after: []string{reading("a", -8, 1)}}} {
			r.publish(c.before...)
			r.do("STOP QUERY q")
			r.publish(c.after...)
			if got := r.warningsOf(replace); strings.Contains(got, "was stopped, with rows yet to process") != (i > 0) {
				t.Errorf("case %d warns %q", i, got)
			}
		}
	})
}

func TestALargeStateStallsNoSource(t *testing.T) {
	inRig(t, false, func(r *rig) {
		r.do(`CREATE STREAM s (v TEXT) WITH (connector = 'rig', format = 'text'); CREATE TABLE n (n INT);
			CREATE QUERY q AS INSERT INTO n SELECT count(DISTINCT v) FROM s [TUMBLING 1h]`)
		publish := func(from, to int) {
			for i := from; i < to; i++ {
				r.publish(fmt.Sprint(i, strings.Repeat("x", 1<<20)))
			}
		}
		publish(0, 40)
		r.expect("SELECT state, rows FROM system.sources", "'connected',40")
		// While another query holds the log, saving this one is of no use.
		r.do("CREATE QUERY other AS INSERT INTO n SELECT length(v) FROM s; STOP QUERY other")
		publish(40, 60)
		saved := r.queries.standingNamed("q").pack.saved
		r.do("INSERT INTO n VALUES (0)")
		r.wait(2 * time.Second)
		if r.expect("SELECT state FROM system.sources", "'waiting'"); r.queries.standingNamed("q").pack.saved != saved {
			t.Error("the state was saved again")
		}
		r.do("DROP QUERY other")
		r.wait(time.Second)
		r.expect("SELECT state, rows FROM system.sources", "'connected',60")
	})
}

func TestOneHeaderForASink(t *testing.T) {
	inRig(t, true, func(r *rig) {
		c, _ := connector.Named("rig")
		c.Sink.Uniform = func(o algebra.Options) bool { return o.Get("url") == "csv" }
		r.do(`CREATE STREAM s (ts TIMESTAMP, a INT, b INT); CREATE SINK out WITH (connector = 'rig', url = 'csv');
			CREATE QUERY one AS INSERT INTO out SELECT b FROM s; CREATE OR REPLACE QUERY one AS INSERT INTO out SELECT a FROM s;
			CREATE QUERY two AS INSERT INTO out SELECT b AS a FROM s; DROP QUERY two; STOP QUERY one`)
		r.reopen()
		const second = "CREATE QUERY two AS INSERT INTO out SELECT b FROM s"
		_ = r.expectError(second, "one gives it (a) and two gives it (b)")
		r.do("CREATE OR REPLACE SINK out WITH (connector = 'rig', url = 'jsonl');" + second)
		_ = r.expectError("CREATE OR REPLACE SINK out WITH (connector = 'rig', url = 'csv')", "has one header for all rows")
	})
}
