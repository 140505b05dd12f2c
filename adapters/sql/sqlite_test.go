package sql

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"github.com/moteql/moteql/adapters/internal/outgoing/sinktest"
)

func sqliteAt(t testing.TB, path string) place {
	conn, err := sqlite3.OpenFlags(path, 0)
	sinktest.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return place{[]string{"path=" + path}, func(t testing.TB, statement string) (rows []string) {
		t.Helper()
		if !strings.HasPrefix(statement, "SELECT") {
			sinktest.Must(t, conn.Exec(statement))
			return nil
		}
		query, _, err := conn.Prepare(statement)
		sinktest.Must(t, err)
		for query.Step() {
			values := make([]string, query.ColumnCount())
			for i := range values {
				if values[i] = "NULL"; query.ColumnType(i) != sqlite3.NULL {
					values[i] = query.ColumnText(i)
				}
			}
			rows = append(rows, strings.Join(values, "|"))
		}
		sinktest.Must(t, query.Close())
		return rows
	}}
}

func TestSQLite(t *testing.T) { conform(t, sqliteAt(t, filepath.Join(t.TempDir(), "a.db"))) }

func TestSQLiteTypes(t *testing.T) {
	p := sqliteAt(t, filepath.Join(t.TempDir(), "a.db"))
	sinktest.Deliver(t, p.open(t, "table=a.b"), allTypes(t))
	sinktest.Same(t, p.query(t, `SELECT *, date(ts), json_valid(a) FROM "a.b"`), []string{
		"1|-9223372036854775808|0.1|é|2026-01-02T03:04:05.999999999Z|-93600500000000|\x00a|{\"k\": 1}|[1.5,null,-9e999]|NULL|r-0|2026-01-02|1",
		"0|0|Inf||1970-01-01T00:00:00.000000000Z|0||12|[]|NULL|r-1|1970-01-01|1",
		strings.Repeat("NULL|", 10) + "r-2|NULL|NULL",
	})
}

func TestSQLitePathStaysAPath(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no file on Windows has such a name")
	}
	t.Chdir(t.TempDir())
	for _, name := range []string{"file:a.db?mode=memory", ":memory:", "a%20b#c"} {
		s := sinktest.Open(t, "sql", "path="+name)
		sinktest.Deliver(t, s, rowsOf(t, "n INT", "1"))
		sinktest.Must(t, os.Remove(name))
		_, err := s.Send(t.Context(), rowsOf(t, "n INT", "2"))
		sinktest.Fails(t, err, name, "deleted")
	}
}

func TestSQLiteLeavesAnotherFileAlone(t *testing.T) {
	path, text := filepath.Join(t.TempDir(), "notes"), strings.Repeat("no database\n", 100)
	sinktest.Must(t, os.WriteFile(path, []byte(text), 0o600))
	_, err := sinktest.Open(t, "sql", "path="+path).Send(t.Context(), rowsOf(t, "n INT", "1"))
	sinktest.Fails(t, err, path, "not a database")
	after, _ := os.ReadFile(path)
	sinktest.Same(t, string(after), text)
}

func BenchmarkSQLite(b *testing.B) { benchmark(b, sqliteAt(b, filepath.Join(b.TempDir(), "a.db"))) }
