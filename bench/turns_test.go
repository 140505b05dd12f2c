//go:build unix

package main

import (
	"syscall"
	"testing"
	"time"

	"github.com/moteql/moteql"
)

// cpuSpent runs work, and returns the CPU time that the process took for it.
func cpuSpent(b *testing.B, work func() error) time.Duration {
	now := func() time.Duration {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := now()
	if err := work(); err != nil {
		b.Fatal(err)
	}
	return now() - before
}

// byTurns measures two sizes of one job in turn, so that a drift in the machine's
// speed touches both alike. It reports their CPU time for each row, and its ratio.
func byTurns(b *testing.B, rows, small, large int, measure func(size int) time.Duration) {
	var spent [2]time.Duration
	for b.Loop() {
		spent[0] += measure(small)
		spent[1] += measure(large)
	}
	b.ReportMetric(float64(spent[0])/float64(b.N*rows), "small-ns/row")
	b.ReportMetric(float64(spent[1])/float64(b.N*rows), "large-ns/row")
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "ratio")
}

func cpuOfQuery(b *testing.B, db *moteql.DB, query string) time.Duration {
	return cpuSpent(b, func() error {
		_, err := db.Exec(b.Context(), query)
		return err
	})
}
