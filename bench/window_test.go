//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/moteql/moteql"
)

// inMemory returns a database whose stream s has so many rows of noise, a millisecond apart.
func inMemory(b *testing.B, rows int) *moteql.DB {
	db, err := moteql.Open("")
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = db.Close() })
	if _, err := db.Exec(b.Context(), "CREATE STREAM s (ts TIMESTAMP, v DOUBLE)"); err != nil {
		b.Fatal(err)
	}
	random, chunk := rand.New(rand.NewPCG(1, 2)), make([][]any, 0, 4096)
	for i := range rows {
		if chunk = append(chunk, []any{time.UnixMilli(int64(i)), random.NormFloat64()}); len(chunk) < cap(chunk) && i < rows-1 {
			continue
		}
		if err := db.AppendRows(b.Context(), "s", chunk...); err != nil {
			b.Fatal(err)
		}
		chunk = chunk[:0]
	}
	return db
}

// BenchmarkWindowLength gives a result for every row, from windows of 10 and of 100,000 rows.
func BenchmarkWindowLength(b *testing.B) {
	const rows = 2_000_000
	db := inMemory(b, rows)
	for _, function := range []string{"sum", "avg", "min", "max", "first", "last", "stddev"} {
		for _, window := range []struct{ name, text string }{{"rows", "ROWS %d"}, {"range", "RANGE %dms"}} {
			b.Run(function+"/"+window.name, func(b *testing.B) {
				byTurns(b, rows, 10, 100_000, func(length int) time.Duration {
					return cpuOfQuery(b, db, fmt.Sprintf("SELECT %s(v) FROM s ["+window.text+"]", function, length))
				})
			})
		}
	}
}
