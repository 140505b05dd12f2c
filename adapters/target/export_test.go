//go:build unix

package target_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

func oneMote(t testing.TB, kind string, line func(i int) string) string {
	log := recorded(t, "ts,k,v", 100, func(i int, _ *rand.Rand) string { return line(i) })
	return `CREATE NODE m WITH (type = '` + kind + `'); CREATE NODE relay WITH (type = 'mica2'); CREATE LINK m TO relay; CREATE LINK relay TO base;
		CREATE STREAM s (ts TIMESTAMP, k INT, v DOUBLE) WITH (path = '` + log + `', time_format = 'epoch_s', interval = '1s', node = 'm');`
}

func steady(i int) string { return fmt.Sprintf("%d,%d,%d\n", epoch+i, i, i%7) }

func TestNothingIsLostSilently(t *testing.T) {
	t.Parallel()
	need(t, "make", "gcc")
	replayed := func(query string) *rig {
		r := newRig(t, oneMote(t, "btnode", steady)+query)
		motes, err := r.export()
		check(t, err)
		r.replay(motes, posix)
		r.do(r.read("out", "base", "query.sql"))
		return r
	}
	const all = "SELECT count(*) FROM q_exported"
	replayed(`s : Aggregate("sum(v) AS total", group-by="k", window(size="1min", slide="1min"), node=m) : q`).expectError(all, `"m" is a node with a count of 1 for rows that found no room`)
	replayed(`s : Map("k * 1000000000000000000 AS big", node=m) : q`).expectError(all, "results that overflowed")

	r := replayed(`s : Filter("v > 1", node=m) : q`)
	packets := slices.Collect(strings.Lines(r.read("capture")))
	with := func(lines ...[]string) {
		check(t, os.WriteFile(r.path("capture"), []byte(strings.Join(slices.Concat(lines...), "")), 0o600))
	}
	with(packets[:9], packets[7:])
	r.expectAnswer(0)
	with(packets[:5], packets[8:])
	r.expectError(all, `capture, line 6: "m" is a node whose packets have a gap of 3 before the number 8`)
	with(packets[:5], []string{"x" + packets[5][1:]}, packets[6:])
	r.expectError(all, "line 6")
	r.do(strings.Replace(r.read("out", "base", "query.sql"), "WITH (", "WITH (on_error = 'skip', ", 1))
	r.await(all+" UNION ALL SELECT count(*) FROM q", "[[69] [70]]")

	r.do(`s : Map("v", node=m) : q; EXPORT q TO '` + r.path("out") + "' WITH (path = '" + r.path("capture") + "');" + r.read("out", "base", "query.sql"))
	r.expectError(r.read("out", "base", "query.sql")+all, "is no packet of this export")
}

func TestACurfewFillsPackets(t *testing.T) {
	t.Parallel()
	need(t, "make", "gcc")
	count := func(curfew string) int {
		r := newRig(t, oneMote(t, "telosb", steady)+"SET curfew = '"+curfew+"'; CREATE VIEW q AS SELECT ts, k FROM s")
		motes, err := r.export()
		check(t, err)
		r.replay(motes, posix)
		r.expectAnswer(0)
		return strings.Count(r.read("capture"), "\n")
	}
	// The last packet tells the end. A relay's payload of 29 bytes does not cut those of others.
	if none, short, long := count("0s"), count("5s"), count("1h"); none != 101 || short < 17 || short > 21 || long > 6 {
		t.Errorf("100 readings take %d, %d and %d packets", none, short, long)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	t.Parallel()
	need(t, "make", "gcc")
	const node, column, text = "../x */ ??/\n#error", "v */ \\\n#error \"", "*/ ??/\"\n\\'%s"
	log := recorded(t, "", 20, func(i int, _ *rand.Rand) string { return fmt.Sprintf("%d,%d\n", epoch+i, i) })
	name, literal := func(s string) string { return `"` + strings.ReplaceAll(s, `"`, `""`) + `"` }, func(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }
	r := newRig(t, fmt.Sprintf(`CREATE NODE TYPE idle WITH (operators = 'none'); CREATE OR REPLACE NODE base WITH (type = 'idle'); CREATE NODE %s WITH (type = 'mica2'); CREATE LINK %[1]s TO base;
		CREATE STREAM s (ts TIMESTAMP, %s INT) WITH (path = '%s', header = false, time_format = 'epoch_s', node = %s);
		CREATE VIEW q AS SELECT ts, if(%[2]s > 5, %[5]s, 'é') AS %[2]s FROM s`, name(node), name(column), log, literal(node), literal(text)))
	motes, err := r.export()
	check(t, err)
	var recording []byte
	for i := range 20 {
		recording = fmt.Appendf(recording, "0,%d000000000,%d\n", epoch+i, i)
	}
	check(t, os.WriteFile(r.path("capture"), posix(r, motes[0], recording), 0o600))
	if r.expectAnswer(0); strings.ContainsAny(motes[0].Folder, "/ \n") {
		t.Errorf("the folder is %q", motes[0].Folder)
	}
}

func TestExportReplacesOnlyItsOwnFiles(t *testing.T) {
	r := newRig(t, oneMote(t, "mica2", steady)+"CREATE VIEW q AS SELECT * FROM s")
	_, err := r.export()
	check(t, err)
	check(t, os.WriteFile(r.path("out", "m", "board_mine.c"), []byte("mine"), 0o600))
	r.do("DROP NODE relay; CREATE LINK m TO base")
	_, err = r.export()
	check(t, err)
	if _, err := os.Stat(r.path("out", "relay")); err == nil || r.read("out", "m", "board_mine.c") != "mine" {
		t.Error("the folder of a node that is gone is still there")
	}
	r.expectError("EXPORT q TO '"+r.dir+"'", "it has other files, and is no earlier export")
}

func TestTheRestOfAPlanIsChecked(t *testing.T) {
	r := newRig(t, oneMote(t, "mica2", steady)+"CREATE VIEW q AS SELECT * FROM s")
	_, err := r.export()
	check(t, err)
	script := r.read("out", "base", "query.sql")
	r.expectError(strings.Replace(script, `  "q_packets");`, "s);", 1), "the exported plan reads a column lane TEXT of this, which has none")
	r.expectError(strings.Replace(script, `,
  "q_packets");`, ");", 1), "has an input that is not given")
	r.expectError(strings.Replace(script, "'TVFMUAE", "'TVFMUAF", 1), "this is no exported plan")
	r.expectError(strings.Replace(script, `"lane" TEXT`, `"lane" INT`, 1), "the columns are not those of the layout")
	r.expectError(strings.Replace(script, `"e",`, `"?",`, 1), "the layout cannot be read")
	r.expectError("CREATE STREAM p WITH (path = '"+r.path("capture")+"', format = 'mote')", "needs the option layout")
}
