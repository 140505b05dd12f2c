package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestSenseKeepsTheFirstEventOfEachInterval(t *testing.T) {
	for sched, samples := range map[string]bool{"EventTriggered": true, "TimeTriggered": false} {
		script := `query lines = Sense[file="` + filepath.Join(t.TempDir(), "a.log") + `", sched="` + sched + `", interval=1500]; EXPLAIN lines`
		if status, plan, stderr := invoke("", "-c", script); status != succeeded || strings.Contains(plan, "within 1500ms") != samples {
			t.Errorf("%s: got the plan\n%s%s", sched, plan, stderr)
		}
	}
}
