package sql

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/moteql/moteql/adapters/internal/outgoing/sinktest"
	"github.com/moteql/moteql/internal/connector"
)

// place is a database under test. Its query gives each row as text, with | between the values.
type place struct {
	settings []string
	query    func(t testing.TB, statement string) []string
}

func (p place) open(t testing.TB, settings ...string) connector.Sender {
	t.Helper()
	return sinktest.Open(t, "sql", slices.Concat(settings, p.settings)...)
}

func rowsOf(t testing.TB, columns string, lines ...string) connector.Rows {
	return sinktest.WithIDs(sinktest.Rows(t, columns, lines...), "r")
}

func allTypes(t *testing.T) connector.Rows {
	return rowsOf(t, "b BOOLEAN, i INT, d DOUBLE, s TEXT, ts TIMESTAMP, du DURATION, bl BLOB, j JSON, a DOUBLE[], z NULL",
		`true|-9223372036854775808|0.1|é|2026-01-02 03:04:05.999999999|-26h0.5s|\x00a|{"k": 1}|[1.5, NULL, -inf]|NULL`,
		`false|0|inf||1970-01-01 00:00:00|0s||12|[]|NULL`,
		strings.Repeat("NULL|", 9)+"NULL")
}

// conform tests what holds for both kinds of database.
func conform(t *testing.T, p place) {
	t.Run("a repeat adds nothing", func(t *testing.T) {
		sinktest.Deliver(t, p.open(t), rowsOf(t, "n INT", "1", "2"))
		sinktest.Deliver(t, p.open(t), rowsOf(t, "n INT", "1", "2", "3"))
		sinktest.Same(t, p.query(t, "SELECT * FROM alarms ORDER BY n"), []string{"1|r-0", "2|r-1", "3|r-2"})
	})
	t.Run("text stays text", func(t *testing.T) {
		const odd = `x"'); DROP TABLE alarms; -- $1 ?1 \`
		sinktest.Deliver(t, p.open(t, "table="+odd), rowsOf(t, odd+" TEXT, n INT, N INT", odd+"|1|2"))
		sinktest.Same(t, p.query(t, `SELECT `+quote(odd)+`, n, "N_1" FROM `+quote(odd)), []string{odd + "|1|2"})
	})
	t.Run("an existing table", func(t *testing.T) {
		p.query(t, `CREATE TABLE plain (other TEXT DEFAULT 'd', "Temp" REAL, n INT)`)
		s := p.open(t, "table=Plain")
		sinktest.Deliver(t, s, rowsOf(t, "N DOUBLE, temp INT", "1.0|2"))
		sinktest.Deliver(t, s, rowsOf(t, "n INT", "3"))
		sinktest.Same(t, p.query(t, `SELECT other, CAST("Temp" AS INT), n FROM plain ORDER BY n`), []string{"d|2|1", "d|NULL|3"})
		_, err := s.Send(t.Context(), rowsOf(t, "tmp INT", "1"))
		sinktest.Fails(t, err, "Plain", "no column tmp")
	})
	t.Run("other indexes of the id", func(t *testing.T) {
		for i, c := range [][2]string{{"", "2"}, {", UNIQUE (n, row_id)", "1"}} {
			name := fmt.Sprint("keyed", i)
			p.query(t, "CREATE TABLE "+name+" (n INT, ROW_ID TEXT"+c[0]+")")
			for range 2 {
				sinktest.Deliver(t, p.open(t, "table="+name), rowsOf(t, "n INT", "1"))
			}
			sinktest.Same(t, p.query(t, "SELECT count(row_id) FROM "+name), c[1:])
		}
	})
	t.Run("a bad row is refused alone", func(t *testing.T) {
		p.query(t, "CREATE TABLE known (n INT PRIMARY KEY); INSERT INTO known VALUES (-1), (1), (2), (3)")
		p.query(t, "CREATE TABLE picky (n INT NOT NULL UNIQUE CHECK (n > 0) REFERENCES known DEFERRABLE INITIALLY DEFERRED, s TEXT, row_id TEXT UNIQUE)")
		rows := rowsOf(t, "n INT, s TEXT", "1|", "-1|", "NULL|", "2|", "2|", "9|", "3|"+strings.Repeat("x", connector.MaxMessage), "3|")
		sinktest.Same(t, sinktest.Deliver(t, p.open(t, "table=picky"), rows), []string{"r-1", "r-2", "r-4", "r-5", "r-6"})
		sinktest.Same(t, p.query(t, "SELECT row_id FROM picky ORDER BY n"), []string{"r-0", "r-3", "r-7"})
	})
	t.Run("a column that no row has refuses none", func(t *testing.T) {
		p.query(t, "CREATE TABLE needy (n INT, site TEXT NOT NULL)")
		_, err := p.open(t, "table=needy").Send(t.Context(), rowsOf(t, "n INT", "1"))
		sinktest.Fails(t, err, "site")
	})
	t.Run("a lock is not waited for without end", func(t *testing.T) {
		sinktest.Deliver(t, p.open(t, "table=locked"), rowsOf(t, "n INT", "0"))
		p.query(t, "BEGIN; DELETE FROM locked")
		defer p.query(t, "ROLLBACK")
		_, err := p.open(t, "table=locked", "timeout=500ms").Send(t.Context(), rowsOf(t, "n INT", "0"))
		sinktest.Fails(t, err, "locked at")
		ctx, cancel := context.WithCancel(t.Context())
		s, start := p.open(t, "table=locked"), time.Now()
		time.AfterFunc(50*time.Millisecond, cancel)
		_, err = s.Send(ctx, rowsOf(t, "n INT", "0"))
		sinktest.Fails(t, err, "locked at")
		sinktest.Same(t, time.Since(start) < 10*time.Second, true)
	})
}

func TestCheck(t *testing.T) {
	const server = "url=postgres://example.com/db"
	for _, c := range [][]string{
		{"needs a url"},
		{"is for PostgreSQL", "path=a.db", server},
		{"is for PostgreSQL", "path=a.db", "password_env=P"},
		{"a URL with one host", "url=mysql://example.com"},
		{"a URL with one host", "url=postgres:///db"},
		{"password_env", server + "?password=x"},
		{"tls_key", server + "?ssl%6bey=/k"},
		{"other than", server + "?servicefile=/f"},
		{"other than", server + "?host=/run"},
		{"schema.table", server, "table=a.b.c"},
		{"63 bytes", server, "table=" + strings.Repeat("x", 64)},
		{"NUL", "path=a.db", "table=a\x00"},
	} {
		sinktest.Fails(t, sinktest.Check("sql", nil, c[1:]...), c[0])
	}
}

func benchmark(b *testing.B, p place) {
	lines := slices.Repeat([]string{"2026-01-02 03:04:05|fridge-7|4.25"}, 4096)
	s, round := p.open(b), 0
	for b.Loop() {
		round++
		sinktest.Deliver(b, s, sinktest.WithIDs(sinktest.Rows(b, "ts TIMESTAMP, device TEXT, v DOUBLE", lines...), fmt.Sprint(round)))
	}
	b.ReportMetric(float64(b.N*len(lines))/b.Elapsed().Seconds(), "rows/s")
}
