package repl

import (
	"reflect"
	"testing"
	"time"

	"github.com/moteql/moteql"
	"github.com/moteql/moteql/internal/draw"
	"github.com/moteql/moteql/internal/draw/glyph"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestReady(t *testing.T) {
	for entry, want := range map[string]bool{
		"":                       true,
		"-- a note":              true,
		"quit":                   true,
		"SELECT 1":               false,
		"SELECT 1; -- done":      true,
		"SELECT 1 -- not yet;":   false,
		"SELECT ';\n\\q":         false,
		"/*\n\\q":                false,
		"-- a; \\q\nSELECT 1":    false,
		"  \\d it's":             true,
		"SELECT 1; \\chart":      true,
		"\\timing\nSELECT 1":     false,
		"\\d it's\nSELECT 1;\n ": true,
	} {
		if got := ready(entry); got != want {
			t.Errorf("ready(%q) = %v", entry, got)
		}
	}
}

func TestParseChoice(t *testing.T) {
	for argument, want := range map[string]draw.Choice{
		"":                          {},
		`a,b "by" "Temp ""C"", in"`: {Values: []string{"a", "b", "by", `Temp "C", in`}},
		"a by k, l Over t":          {Values: []string{"a"}, Keys: []string{"k", "l"}, Time: "t"},
		"BY":                        {Keys: []string{}},
	} {
		if got, err := parseChoice(argument); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %#v, %v", argument, got, err)
		}
	}
	for _, argument := range []string{"OVER", "OVER a b", `"open`} {
		if _, err := parseChoice(argument); err == nil {
			t.Errorf("%s is accepted", argument)
		}
	}
}

func TestProgressBar(t *testing.T) {
	half := moteql.Progress{Rows: 5_000_000, Bytes: 50, TotalBytes: 100}
	if got, want := progressBar(half, 2*time.Second, 62), "█████░░░░░  50%  5,000,000 rows  2,500,000 rows/s  2.0s"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := progressBar(moteql.Progress{Rows: 10}, time.Second, 79), "10 rows  10 rows/s  1.0s"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := progressBar(moteql.Progress{Rows: 10, Bytes: 9, TotalBytes: 9}, time.Second, 40), "100%  10 rows  finishing  1.0s"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for width := 1; width < 100; width++ {
		if bar := progressBar(half, time.Second, width); glyph.Width(bar) > width {
			t.Errorf("%q is wider than %d", bar, width)
		}
	}
}
