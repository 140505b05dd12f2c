package edit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestHistoryKeepsTheNewestEntriesExactly(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "history")
	var added []string
	for i := range 2*historyLimit + 5 {
		added = append(added, fmt.Sprintf(" SELECT '\\n\n\"é', -- %d\n1;", i))
		if err := HistoryFile(path).Add(added[i]); err != nil {
			t.Fatal(err)
		}
	}
	for range 2 {
		got, err := HistoryFile(path).Load()
		if err != nil || !slices.Equal(got, added[len(added)-historyLimit:]) {
			t.Fatalf("%d entries, %v", len(got), err)
		}
	}
	data, err := os.ReadFile(path)
	if n := strings.Count(string(data), "\n"); err != nil || n != historyLimit {
		t.Errorf("the file has %d lines, %v", n, err)
	}
}
