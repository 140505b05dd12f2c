//go:build unix

package main

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/moteql/moteql"
)

// BenchmarkSharedSubgraph has one reader, and then 16 different ones, of a costly view.
// The second should take at most 1.5 times the CPU time of the first.
func BenchmarkSharedSubgraph(b *testing.B) {
	const rows = 1_000_000
	db := inMemory(b, rows)
	err := moteql.RegisterScalar(db, "calibrate", func(x float64) (float64, error) {
		for range 16 {
			x += math.Sin(x) / 16
		}
		return x, nil
	})
	if err != nil {
		b.Fatal(err)
	}
	for _, view := range []struct{ name, text string }{
		{"function", "SELECT calibrate(v) AS x FROM s"},
		{"median", "SELECT median(v) AS x FROM s [ROWS 1000]"},
	} {
		b.Run(view.name, func(b *testing.B) {
			byTurns(b, rows, 1, 16, func(readers int) time.Duration {
				branches := make([]string, readers)
				for i := range branches {
					branches[i] = fmt.Sprintf("SELECT max(x) FROM costly WHERE x < %d", i+1)
				}
				return cpuOfQuery(b, db, "WITH costly AS ("+view.text+") "+strings.Join(branches, " UNION ALL "))
			})
		})
	}
}
