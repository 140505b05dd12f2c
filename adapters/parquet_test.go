package adapters

import (
	"cmp"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/codec"
)

func duckDB(t *testing.T, dir, script string) string {
	t.Helper()
	program, err := exec.LookPath(cmp.Or(os.Getenv("DUCKDB"), "duckdb"))
	if err != nil && os.Getenv("MOTEQL_TEST_ALL") != "1" {
		t.Skip("DuckDB is not installed")
	}
	check(t, err)
	command := exec.CommandContext(t.Context(), program, "-list", "-noheader", "-c", "SET timezone = 'UTC'; "+script)
	command.Dir = dir
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestParquetFromDuckDB(t *testing.T) {
	dir := t.TempDir()
	duckDB(t, dir, `COPY (SELECT -1::TINYINT a, 4000000000::UINTEGER b, 1.5::FLOAT c, -1.25::DECIMAL(9,2) d, -1e20::DECIMAL(30,1) e,
		DATE '2026-01-31' f, TIMESTAMP '2026-07-01 12:00:00' g, TIMESTAMPTZ '2026-07-01 12:00:00' h, TIME '01:30:00' i, INTERVAL 26 HOUR j,
		'00000000-0000-0000-0000-0000000000ab'::UUID k, {'x': 'y', 'w': [1, NULL]} s, 'NaN'::DOUBLE n, 18446744073709551615::UBIGINT big,
		TIMESTAMP '9999-01-01' far, ['p'] tags) TO 'f.parquet' (COMPRESSION zstd)`)
	s := define(filepath.Join(dir, "f.parquet"), "", "timezone=Europe/Berlin|on_error=null")
	wantError(t, scanAll(t, s).err, "column tags is a list of TEXT")
	o := scanColumns(t, s, everyColumn(s)[:len(s.Columns)-1])
	check(t, o.err)
	wantList(t, o.rows, "1:-1|4000000000|1.5|-1.25|-1e+20|2026-01-30T23:00:00Z|2026-07-01T10:00:00Z|2026-07-01T12:00:00Z|01:30:00|1 day 02:00:00|"+
		"00000000-0000-0000-0000-0000000000ab|y|[1.0, NULL]|∅|∅|∅")
	wantList(t, o.notes, "1:big 1:far")
}

func TestParquetToDuckDB(t *testing.T) {
	const columns = "ts TIMESTAMP, s TEXT, w DOUBLE[]"
	path := filepath.Join(t.TempDir(), "f.parquet")
	values := []batch.Value{batch.IntOf(batch.Timestamp, 15e8), batch.BytesOf(batch.Text, "é"), batch.BytesOf(batch.Array, string(batch.AppendElements(nil, 1, 2)))}
	write(t, path, columns, table(columns, 1, func(_, column int) batch.Value { return values[column] }))
	wantList(t, []string{duckDB(t, filepath.Dir(path), "FROM 'f.parquet' WHERE s = 'é'")}, "1970-01-01 00:00:01.5+00|é|[1.0, 2.0]")
}

func TestParquetAsOtherTypes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f.parquet")
	write(t, path, "t INT, v INT", table("t INT, v INT", 1, func(int, int) batch.Value { return batch.IntOf(batch.Int, 1500) }))
	wantList(t, scanAll(t, define(path, "", "time_format=epoch_ms")).rows, "1:1970-01-01T00:00:01.5Z|1500")
	wantList(t, scanAll(t, define(path, "v DOUBLE, t TEXT", "")).rows, "1:1500.0|1500")
	wantError(t, scanAll(t, define(path, "t TIMESTAMP", "")).err, "epoch_ms")
}

func TestDamagedParquet(t *testing.T) {
	const columns = "i INT, s TEXT, w DOUBLE[]"
	path, r := filepath.Join(t.TempDir(), "f.parquet"), rand.New(rand.NewPCG(9, 9))
	types := define("", columns, "").Schema().Types()
	write(t, path, columns, table(columns, 50, func(_, column int) batch.Value { return randomValue(r, types[column]) }))
	whole, err := os.ReadFile(path)
	check(t, err)
	for range 500 {
		damaged := []byte(string(whole))
		damaged[r.IntN(len(damaged))] ^= 1 << r.IntN(8)
		check(t, os.WriteFile(path, damaged, 0o600))
		if err := scanOnce(t, codec.Request{Source: define(path, columns, ""), Columns: []int{0, 1, 2}}).err; err != nil {
			wantError(t, err, path)
		}
	}
}
