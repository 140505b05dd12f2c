//go:build unix

package repl

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const (
	up, down, left = "\x1b[A", "\x1b[B", "\x1b[D"
	ctrlC, ctrlD   = "\x03", "\x04"
	createMotes    = `CREATE STREAM motes WITH (path = 'motes.csv', lateness = '1s');`
)

func writeFile(t *testing.T, dir, name, text string) {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
}

// withMotes returns a directory whose motes.csv has a row a second from each of two motes.
func withMotes(t *testing.T, rows int) string {
	var csv strings.Builder
	csv.WriteString("ts,mote,temp,Light (lx)\n")
	for i := range rows {
		fmt.Fprintf(&csv, "2025-01-01T%02d:%02d:%02dZ,%d,%d.5,%d\n", i/7200, i/120%60, i/2%60, 1+i%2, 20+i%2*5+i/120, i)
	}
	dir := t.TempDir()
	writeFile(t, dir, "motes.csv", csv.String())
	return dir
}

func TestEditingAcrossLines(t *testing.T) {
	term := startShell(t, t.TempDir(), 40, 24)
	term.press("SELECT '温度' AS a,\r  2 AS b")
	term.ends("moteql> SELECT '温度' AS a,\n   ...>   2 AS b▏")
	term.press(up + "\x05" + left + "x" + strings.Repeat(left, 7))
	term.ends("moteql> SELECT '温度▏' AS ax,\n   ...>   2 AS b")
	term.press("\x1b[3~ and a tail that wraps'" + down)
	term.ends("moteql> SELECT '温度 and a tail that wra\nps' AS ax,\n   ...>   2 AS b▏")
	term.press(";\r")
	term.await(`
   ...>   2 AS b;
ax                         │ b
───────────────────────────┼──
温度 and a tail that wraps │ 2
(1 row)`)
}

func TestPastingAnEntryTallerThanTheScreen(t *testing.T) {
	term := startShell(t, t.TempDir(), 40, 6)
	term.press("\x1b[200~SELECT length('a\tb')" + strings.Repeat("\r+\t1", 20) + " AS n;\r\n\x1b[201~")
	term.ends("   ...> +    1 AS n;\n   ...> ▏")
	term.press(strings.Repeat(up, 21))
	term.see("moteql> ▏SELECT")
	term.press("\r")
	term.await(" n\n──\n23\n(1 row)")
	if screen := term.screen(); strings.Count(screen, "SELECT") != 1 || strings.Count(screen, "+    1") != 20 {
		t.Errorf("the entry is not shown once:\n%s", screen)
	}
}

func TestHistoryAcrossRuns(t *testing.T) {
	dir := t.TempDir()
	first := startShell(t, dir, 80, 24)
	first.expect("SELECT 'a\rb' -- a comment;\rAS two;", `a\nb`)
	first.expect("SELECT\r42;", "42")
	first.leave("\\q\r")
	info, err := os.Stat(filepath.Join(dir, ".local/state/moteql/history"))
	if check(t, err); info.Mode().Perm() != 0o600 {
		t.Errorf("the history has the mode %v", info.Mode())
	}

	second := startShell(t, dir, 80, 24)
	second.press(up + up + up)
	second.ends("moteql> SELECT 'a\n   ...> b' -- a comment;\n   ...> AS two;▏")
	second.press("\r")
	second.await("two\n────\na\\nb\n(1 row)")
	second.press("\x1242")
	second.ends("moteql> SELECT\n   ...> ▏42;\nsearch: 42")
	second.press("\r")
	second.await("──\n42\n(1 row)")
}

func TestOnlyCtrlDLeaves(t *testing.T) {
	term := startShell(t, t.TempDir(), 80, 24)
	term.press("SELECT 'open\rstill" + ctrlC)
	term.await("still^C")
	term.press(ctrlC + "\x1b[3~x" + left + ctrlD + "y")
	term.ends("moteql> ^C\nmoteql> y▏")
	term.press("\x15")
	term.expect("SELECT nope;", "error:", "nope")
	term.leave(ctrlD)
}

func TestRowsAndProgressComeUntilCtrlC(t *testing.T) {
	term := startShell(t, withMotes(t, 50_000), 80, 24)
	term.expect("SET batch_size = 1; "+createMotes, "(ok)\n(ok)")
	term.press("SELECT ts, mote FROM motes WHERE slow(\"Light (lx)\") % 40 = 0;\r")
	term.see(`00:01:00Z │    1\n(.*\n)*.*% +[\d,]+ rows +([\d,]+ rows/s|finishing)`)
	term.see(`00:02:00Z │    1\n`)
	term.press(ctrlC)
	term.await("\ninterrupted")
	// The terminal echoes ^C wherever its cursor is, which may be before a row.
	if !regexp.MustCompile(`─\n((\^C)?2025\S+Z │    1\n)+interrupted\n`).MatchString(term.screen()) {
		t.Errorf("the bar has left a trace:\n%s", term.screen())
	}
	term.expect(`\chart mote`, "the query did not finish")
	term.expect("SELECT 6 * 7 AS n;", "42")
}

func TestSubscribeUntilCtrlC(t *testing.T) {
	term := startShell(t, t.TempDir(), 80, 24)
	term.expect("CREATE STREAM s (ts TIMESTAMP, x INT); INSERT INTO s VALUES ('2026-01-01', 6 * 7);", "1 row written")
	term.press("SUBSCRIBE s;\r")
	term.see(`00:00:00Z │ 42\n`)
	term.press(ctrlC)
	term.await("\ninterrupted")
	term.expect("SELECT x + 1 AS n FROM s;", "43")
}

func TestCompletion(t *testing.T) {
	dir := withMotes(t, 4)
	writeFile(t, dir, "rooms.csv", "mote,storey\n1,2\n")
	term := startShell(t, dir, 100, 24)
	term.enter(createMotes)
	for keys, want := range map[string]string{
		"sele\t":                                       "select▏",
		"SELECT 1 FROM mot\t":                          "SELECT 1 FROM motes▏",
		"SELECT tem\t":                                 "SELECT temp▏",
		"SELECT m.lig\t":                               `SELECT m."Light (lx)"▏`,
		"SELECT\rregr_sl\t":                            "regr_slope(▏",
		"CREATE STREAM s WITH (latenes\t":              "WITH (lateness▏",
		"SET memo\t":                                   "SET memory_limit▏",
		"SELECT * FROM 'mo\t":                          "FROM 'motes.csv▏",
		"SELECT * FROM system.fun\t":                   "system.functions▏",
		"SELECT 1 -- sele\t!":                          "-- sele!▏",
		"\\tim\t":                                      `\timing▏`,
		"\\d mo\t":                                     `\d motes▏`,
		"\\help create str\t":                          `\help CREATE STREAM▏`,
		"SELECT window_e\t":                            "SELECT window_end▏",
		"SELECT 1 FROM motes [range 5 min\t":           "[range 5 minute▏",
		"SELECT 1 FROM 'rooms.csv' WHERE stor\t":       "WHERE storey▏",
		"SELECT 1 FROM system.options WHERE descrip\t": "WHERE description▏",
		"SELECT 'a' ILI\t":                             "ILIKE▏",
		"SELECT stdd\t":                                "SELECT stddev▏\nstddev(       stddev_pop(",
	} {
		term.press(keys)
		term.see(regexp.QuoteMeta(want))
		term.press(ctrlC)
		term.await("^C")
		term.enter("")
	}
}

func TestCommands(t *testing.T) {
	dir := withMotes(t, 4)
	writeFile(t, dir, "escape.csv", "a,n\n\x1b[2J,1\n")
	term := startShell(t, dir, 80, 24)
	term.expect(`\d`, "no streams or tables yet")
	term.enter(createMotes)
	term.expect(`\d`, "motes")
	term.expect(`\d MOTES;`, "Light (lx)", "TIMESTAMP │ event time", "DOUBLE    │\n")
	term.expect(`\d 'motes.csv'`, "Light (lx)")
	term.expect(`\d mots`, "did you mean motes?")
	term.expect(`\d motes; DROP STREAM motes`, "error:")
	term.expect(`\help`, `\chart`, "CREATE STREAM")
	term.expect(`\help copy`, "COPY", "Example:")
	term.expect(`\help avg`, "avg(", "Example:")
	term.expect(`\help lateness`, "lateness = ")
	term.expect(`\help timezone`, "SET timezone = 'UTC';")
	term.expect(`\help tumbling`, "TUMBLING")
	term.expect(`\help group by`, "SELECT [DISTINCT]")
	term.expect(`\help left join`, "USING")
	term.expect(`\help functions`, "Aggregates\n  any_value, ", "With OVER")
	term.expect(`\help latness`, "did you mean lateness?")
	term.expect(`\timeing`, `unknown command \timeing; did you mean \timing?`)
	term.expect(`\format jsnl`, "did you mean jsonl?")
	term.expect("SHOW CREATE motes;", "CREATE STREAM motes")
	if printed := term.enter("EXPLAIN SELECT temp FROM motes;"); strings.Contains(printed, "row)") || strings.Contains(printed, "rows)") {
		t.Errorf("a plan is not bare:\n%s", printed)
	}
	term.expect(`SELECT 1 AS a; \format csv`, "─\n1\n", "format is csv")
	term.expect(`\timing`, "timing is on")
	term.expect("SELECT a, 2 AS b FROM 'escape.csv';", "a,b\n\\x1b[2J,2\n")
	term.see(`\(1 row, [\d.]+[mµ]?s\)`)
	term.expect("DROP STREAM motes\r\\d", "needs its ;")
	term.expect(`\d`, "motes")
}

func TestInclude(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "outer.sql", "\\format csv\n\\i 'in ner.sql'\nSELECT\n nope;\nSELECT 'not reached';")
	writeFile(t, dir, "in ner.sql", "SELECT 'one\n\\q' AS a")
	writeFile(t, dir, "loop.sql", "\n\\i loop.sql\n")
	term := startShell(t, dir, 120, 24)
	term.expect(`\i outer.sql`, "a\n\"one\n\\q\"\n", "error: outer.sql:4:2:")
	if strings.Contains(term.screen(), "not reached") {
		t.Error("the file went on after an error")
	}
	term.expect(`\i loop.sql`, `error: loop.sql:2: \i is nested more than 16 deep`)
	term.expect(`\i absent.sql`, "absent.sql: no such file")
}

func TestRunningQuery(t *testing.T) {
	term := startShell(t, t.TempDir(), 120, 24)
	term.expect(`CREATE STREAM s (ts TIMESTAMP, v INT); s: Map("v * 111 AS w") : q; exec q;`, "(ok)")
	term.expect(`INSERT INTO s VALUES ('2025-01-01', 7);`, "777", "(1 row from q)")
	term.expect(`kill q; status q;`, "killed")
}

func TestChart(t *testing.T) {
	term := startShell(t, withMotes(t, 1200), 80, 24, "NO_COLOR=1")
	term.expect(`\chart`, "run a query first")
	term.enter("SET timezone = 'Asia/Tokyo'; " + createMotes)
	term.enter("SELECT window_end, mote, avg(temp) AS mean FROM motes [TUMBLING 1 MINUTE] GROUP BY mote;")
	term.enter(`\d`)
	term.expect(`\chart`, "mean\n", "30 ┤", "09:02", "window_end (Asia/Tokyo)", "mote:  ● 1  × 2")
	term.expect(`\chart mote BY mean OVER window_end`, "mean:  ● 20.5")
	term.expect(`\chart maen`, "did you mean mean?")
	term.enter("SELECT 1;")
	term.expect(`\chart`, "needs a TIMESTAMP column")
}

func TestColourAndWidth(t *testing.T) {
	for env, coloured := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false, "TERM=dumb": false} {
		term := startShell(t, withMotes(t, 4), 40, 24, env)
		term.expect("SELECT * FROM 'motes.csv';", "00:00:01Z │    2 │ 25.5 │ …", "1 of 4 columns left out (Light (lx))", "(4 rows)")
		term.expect(`\chart`, "mote:")
		term.expect("SELEC;", "error:")
		term.mu.Lock()
		if term.coloured != coloured {
			t.Errorf("with %s, colour: %v", env, term.coloured)
		}
		term.mu.Unlock()
	}
}
