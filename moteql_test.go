package moteql_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/moteql/moteql"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

func open(t *testing.T, dir string) *moteql.DB {
	t.Helper()
	db, err := moteql.Open(dir)
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func exec(t *testing.T, db *moteql.DB, text string, args ...any) moteql.Result {
	t.Helper()
	result, err := db.Exec(t.Context(), text, args...)
	check(t, err)
	return result
}

// show reads rows to their end, as "a,b; c,d".
func show(rows *moteql.Rows, err error) (string, error) {
	if err != nil {
		return "", err
	}
	var lines []string
	for rows.Next() {
		record := rows.RecordBatch()
		for i := range int(record.NumRows()) {
			var cells []string
			for _, column := range record.Columns() {
				cells = append(cells, column.ValueStr(i))
			}
			lines = append(lines, strings.Join(cells, ","))
		}
	}
	return strings.Join(lines, "; "), rows.Err()
}

func wantRows(t *testing.T, db *moteql.DB, want, text string, args ...any) {
	t.Helper()
	if got, err := show(db.Query(t.Context(), text, args...)); got != want || err != nil {
		t.Errorf("%s\n got %s (error %v)\nwant %s", text, got, err, want)
	}
}

// fileStream returns the statement that makes a stream s (ts, n) of the CSV lines.
func fileStream(t *testing.T, lines, options string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.csv")
	check(t, os.WriteFile(path, []byte("ts,n\n"+lines), 0o600))
	return fmt.Sprintf("CREATE STREAM s (ts TIMESTAMP, n INT) WITH (path = '%s', time_format = 'epoch_s', lateness = '0s'%s);", path, options)
}

const manyRows = 50_000

// manyLines has row i at second i, with the value i.
func manyLines() string {
	var lines strings.Builder
	for i := range manyRows {
		fmt.Fprintf(&lines, "%d,%d\n", i, i)
	}
	return lines.String()
}

const oneLateLine = "10,1\n5,2\n11,3\n"

func wantOneLateRow(t *testing.T, warnings []string) {
	t.Helper()
	if len(warnings) != 1 || !strings.Contains(warnings[0], "1 late row") {
		t.Errorf("warnings are %q, want one of 1 late row", warnings)
	}
}

func TestStatementsTakeArgumentsInTurn(t *testing.T) {
	db := open(t, "")
	result := exec(t, db, "CREATE TABLE t (a INT, b TEXT); INSERT INTO t VALUES (?, ?); INSERT INTO t VALUES ($2, $1), ($2 + 1, ';')", 1, "x", "y", 2)
	if result.RowsAffected != 3 {
		t.Errorf("%d rows affected, want 3", result.RowsAffected)
	}
	wantRows(t, db, "2,y; 3,;; 4,z", "INSERT INTO t VALUES (4, ?); SELECT * FROM t WHERE a > ? ORDER BY a; -- done", "z", 1)
	wantRows(t, db, "", "-- nothing")
}

func TestWhatRunsBeforeAFailure(t *testing.T) {
	db := open(t, "")
	exec(t, db, "CREATE TABLE t (a INT)")
	const insert = "INSERT INTO t VALUES (1);\n"
	_, err := db.Exec(t.Context(), insert+"SELECT ?, ?", 1)
	wantError(t, err, "need 2, and got 1")
	_, err = db.Exec(t.Context(), insert+"SELECT ?", struct{}{})
	wantError(t, err, "argument 1")
	_, err = db.Exec(t.Context(), insert+"SELECT FROM FROM")
	wantError(t, err, "FROM")
	wantRows(t, db, "0", "SELECT count(*) FROM t")

	result, err := db.Exec(t.Context(), insert+"SELECT nope FROM t;"+insert)
	if place, ok := errors.AsType[*moteql.Error](err); !ok || place.Line != 2 || place.Column != 8 || result.RowsAffected != 1 {
		t.Errorf("got %+v and %#v, want 1 row and an error at 2:8", result, err)
	}
	wantRows(t, db, "1", "SELECT count(*) FROM t")
}

func TestWarningsReachEveryCaller(t *testing.T) {
	db := open(t, "")
	wantOneLateRow(t, exec(t, db, fileStream(t, oneLateLine, "")+"SELECT * FROM s; SELECT 1").Warnings)
	for _, text := range []string{"SELECT * FROM s", "SELECT * FROM s; SELECT 1"} {
		var handled []string
		rows, err := db.Query(moteql.WithWarnings(t.Context(), func(w string) { handled = append(handled, w) }), text)
		_, err = show(rows, err)
		check(t, errors.Join(err, rows.Close()))
		wantOneLateRow(t, rows.Warnings())
		wantOneLateRow(t, handled)
	}
}

func TestSessionsHaveTheirOwnSettings(t *testing.T) {
	db := open(t, "")
	berlin, other := db.NewSession(), db.NewSession()
	rows, err := berlin.Query(t.Context(), "SET timezone = 'Europe/Berlin'; SELECT TIMESTAMP '2026-01-01 12:00:00' AS t")
	check(t, err)
	got := fmt.Sprint(rows.Schema().Field(0).Type, berlin.Location(), other.Location())
	if want := "timestamp[ns, tz=Europe/Berlin] Europe/Berlin UTC"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRunEndsAtTheFirstError(t *testing.T) {
	for script, want := range map[string][]string{
		"CREATE TABLE t (a INT); SELECT 1;\nSELECT nope; SELECT 2": {"", "1", "script.sql"},
		"SELECT 1; SELECT ?; SELECT 2":                             {"1", "parameter"},
		"SELECT 1; SELECT 'open":                                   {"1", "script.sql"},
		// The bad cell is far enough in for rows to come first.
		fileStream(t, manyLines()+"99999,bad\n", "") + "SELECT n FROM s; SELECT 2": {"", "0; 1; 2", `"bad"`},
	} {
		var got []string
		var last error
		for rows, err := range open(t, "").NewSession().Run(t.Context(), "script.sql", strings.NewReader(script)) {
			text, _ := show(rows, err)
			if last = err; err != nil {
				text = err.Error()
			}
			got = append(got, text)
		}
		if last == nil || !slices.EqualFunc(got, want, strings.Contains) {
			t.Errorf("%s: got %.80q, want %q", script, got, want)
		}
	}
}

func TestRunClosesRows(t *testing.T) {
	session := open(t, "").NewSession()
	var all []*moteql.Rows
	script := fileStream(t, manyLines(), "") + "SELECT * FROM s; SELECT * FROM s; DROP STREAM s"
	for rows, err := range session.Run(t.Context(), "", strings.NewReader(script)) {
		check(t, err)
		if all = append(all, rows); len(all) == 3 {
			break
		}
	}
	if slices.ContainsFunc(all, (*moteql.Rows).Next) {
		t.Error("rows are still open")
	}
	_, err := session.Exec(t.Context(), "SELECT * FROM s")
	check(t, err)
	if p := session.Progress(); p.Rows != manyRows || p.Bytes != p.TotalBytes || p.Bytes == 0 {
		t.Errorf("progress at the end is %+v", p)
	}
}

func TestDBsShareADirectory(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "db")
	first, second := open(t, dir), open(t, dir+"/../db/")
	exec(t, first, "CREATE VIEW v AS SELECT 7 AS a; CREATE TABLE t (a INT); INSERT INTO t VALUES (1)")
	check(t, first.Close())
	check(t, first.Close())
	wantRows(t, second, "1", "SELECT * FROM t")
	check(t, second.Close())
	wantRows(t, open(t, dir), "7", "SELECT * FROM v")

	_, err := moteql.Open(filepath.Dir(dir))
	wantError(t, err, "not a MoteQL database")
}

func TestCloseStopsRunningWork(t *testing.T) {
	db := open(t, "")
	exec(t, db, fileStream(t, manyLines(), "")+"CREATE TABLE t (a INT)")
	abandoned, err := db.Query(t.Context(), "SELECT * FROM s")
	check(t, err)
	var started, stopped sync.WaitGroup
	for _, work := range []func() error{
		func() error { _, err := db.Exec(t.Context(), "SELECT sum(n) FROM s [RANGE 1 HOUR]"); return err },
		func() error {
			_, err := show(db.Query(t.Context(), "SELECT n FROM s ORDER BY n DESC LIMIT 3"))
			return err
		},
		func() error { return db.AppendRows(t.Context(), "t", []any{1}) },
	} {
		started.Add(1)
		stopped.Go(func() {
			err := work()
			started.Done()
			for err == nil {
				err = work()
			}
			if !errors.Is(err, moteql.ErrClosed) {
				t.Errorf("got %v, want ErrClosed", err)
			}
		})
	}
	started.Wait()
	check(t, db.Close())
	stopped.Wait()
	if abandoned.Next() || !errors.Is(abandoned.Err(), moteql.ErrClosed) {
		t.Errorf("abandoned rows have the error %v, want ErrClosed", abandoned.Err())
	}
}

func TestCancellation(t *testing.T) {
	db := open(t, "")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	rows, err := db.Query(ctx, fileStream(t, manyLines(), "")+"SELECT * FROM s")
	check(t, err)
	rows.Next()
	cancel()
	if rows.Next() || !errors.Is(rows.Err(), context.Canceled) {
		t.Errorf("got %v, want context.Canceled", rows.Err())
	}
	if _, err := db.Exec(ctx, "DROP STREAM s"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
	wantRows(t, db, fmt.Sprint(manyRows), "SELECT count(*) FROM s")
}

func TestOtherDatabasesAddressesMakeNoDirectory(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"127.0.0.1:8710", "moteql://plant", "file:x.db?mode=rwc"} {
		_, err := moteql.Open(name)
		wantError(t, err, "is not the name of a directory")
	}
	exec(t, open(t, ":memory:"), "CREATE TABLE t (x INT)")
	if made, err := os.ReadDir("."); len(made) > 0 || err != nil {
		t.Errorf("there is %v: %v", made, err)
	}
}
