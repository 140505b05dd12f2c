package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	inFreshDirectory(t)
	want := func(dir string, status int, part string) {
		t.Helper()
		if got, stdout, stderr := invoke("", "check", dir); got != status || !strings.Contains(stdout+stderr, part) {
			t.Errorf("check %s: status %d, output %q, messages %q; want %d and %q", dir, got, stdout, stderr, status, part)
		}
	}
	if status, _, stderr := invoke("", "--db", "kept", "-c", "CREATE TABLE t AS SELECT * FROM 'motes.csv'"); status != 0 {
		t.Fatal(stderr)
	}
	want("kept", 0, "3 rows")

	segments, err := filepath.Glob("kept/data/*.parquet")
	if err != nil || len(segments) != 1 {
		t.Fatalf("segments %v, error %v", segments, err)
	}
	if err := os.Truncate(segments[0], 40); err != nil {
		t.Fatal(err)
	}
	want("kept", failed, filepath.Base(segments[0]))

	want(".", failed, "not a MoteQL database")
	want("absent", failed, "absent")
	if _, err := os.Stat("absent"); err == nil {
		t.Error("check made a database")
	}
}
