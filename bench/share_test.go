//go:build unix

package main

import (
	"fmt"
	"math"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/moteql/moteql"
)

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkSharedSubgraph has one reader, and then 16 different ones, of a costly view.
// The second should take at most 1.5 times the CPU time of the first.
func BenchmarkSharedSubgraph(b *testing.B) {
	db := inMemory(b, 1_000_000)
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
		for _, readers := range []int{1, 16} {
			branches := make([]string, readers)
			for i := range branches {
				branches[i] = fmt.Sprintf("SELECT max(x) FROM costly WHERE x < %d", i+1)
			}
			query := "WITH costly AS (" + view.text + ") " + strings.Join(branches, " UNION ALL ")
			b.Run(fmt.Sprintf("%s/readers=%d", view.name, readers), func(b *testing.B) {
				before := cpuTime(b)
				for b.Loop() {
					if _, err := db.Exec(b.Context(), query); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric((cpuTime(b)-before).Seconds()*1e3/float64(b.N), "cpu-ms/op")
			})
		}
	}
}
