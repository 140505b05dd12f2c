package judge

import (
	"os"
	"testing"
)

// TestGoldens holds the engine to the plans in the script, and this holds those to one another.
func TestLanguagesGiveTheSamePlan(t *testing.T) {
	script, err := os.ReadFile("../../testdata/plan/same_plan.txt")
	if err != nil {
		t.Fatal(err)
	}
	first, compared := "", 0
	for _, b := range parseScript(string(script)) {
		switch {
		case b.isProse():
			first = ""
		case first == "":
			first = b.output
		case b.output != first:
			t.Errorf("line %d has the plan\n%s\nand not\n%s", b.line, b.output, first)
		default:
			compared++
		}
	}
	if compared == 0 {
		t.Error("no plans were compared")
	}
}
