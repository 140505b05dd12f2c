//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCompareAnswers(t *testing.T) {
	write := func(text string) string {
		path := filepath.Join(t.TempDir(), "answer.csv")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	const ours = "ts,sensor,mean\n2026-01-01T00:00:00.100Z,b,20\n2026-01-01T00:00:00Z,a,0.30000000000000004\n"
	const theirs = "ts,sensor,mean\n2026-01-01 00:00:00,a,0.3\n2026-01-01 00:00:00.1,b,20.0\n"
	if rows, err := compareAnswers(write(ours), write(theirs)); rows != 2 || err != nil {
		t.Errorf("equal answers: %d rows, %v", rows, err)
	}
	for _, edit := range [][2]string{
		{"20.0", "20.000001"}, {"20.0", ""}, {"20.0", "inf"}, {",b,", ",c,"}, {"00.1", "00.2"}, {"mean", "hi"},
		{"2026-01-01 00:00:00,a,0.3\n", ""}, {theirs, ""},
	} {
		if _, err := compareAnswers(write(ours), write(strings.Replace(theirs, edit[0], edit[1], 1))); err == nil {
			t.Errorf("changing %q to %q went unnoticed", edit[0], edit[1])
		}
	}
}

func TestMedian(t *testing.T) {
	if odd, even := median([]float64{9, 1, 2}), median([]float64{9, 1, 2, 4}); odd != 2 || even != 3 {
		t.Errorf("got %v and %v, want 2 and 3", odd, even)
	}
}

func TestEveryWorkloadHasBothQueries(t *testing.T) {
	for _, name := range workloads {
		if !strings.Contains(query("moteql", name), "SELECT") || !strings.Contains(query("duckdb", name), "SELECT") {
			t.Errorf("%s lacks a query", name)
		}
	}
}
