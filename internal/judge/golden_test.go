package judge

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var rewrite = flag.Bool("rewrite", false, "replace the outputs in testdata's scripts with what the engine gives")

// A replay is a way of running a script that must not change what it prints.
type replay struct {
	name, settings string
	restore        bool
}

var replays = []replay{
	{name: "default"},
	{name: "batch_size=1", settings: "SET batch_size = 1;"},
	{name: "batch_size=3", settings: "SET batch_size = 3;"},
	{name: "no_fast_paths", settings: "SET fast_paths = false;"},
	{name: "restored", settings: "SET batch_size = 2;", restore: true},
}

func TestGoldens(t *testing.T) {
	root, err := filepath.Abs("../../testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range []string{"exec", "errors", "plan"} {
		paths, err := filepath.Glob(filepath.Join(root, folder, "*.txt"))
		if err != nil || len(paths) == 0 {
			t.Fatalf("no scripts in testdata/%s: %v", folder, err)
		}
		for _, path := range paths {
			for i, r := range replays {
				if i == 0 || folder == "exec" {
					name := folder + "/" + strings.TrimSuffix(filepath.Base(path), ".txt") + "/" + r.name
					t.Run(name, func(t *testing.T) { r.play(t, path, *rewrite && i == 0) })
				}
			}
		}
	}
}

func (r replay) play(t *testing.T, path string, rewrite bool) {
	script, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	t.Chdir(dir)
	u := newUser(t)
	defer u.leave(t)
	if _, err := u.perform(block{text: r.settings}); err != nil {
		t.Fatal(err)
	}
	// Restoring after every other row of a long file would take minutes.
	if r.restore && !strings.Contains(string(script), " times}") {
		u.session.RestoreAtEachStep()
	}
	blocks := parseScript(string(script))
	for i, b := range blocks {
		if b.isProse() {
			continue
		}
		got := strings.ReplaceAll(u.transcript(b), dir+string(filepath.Separator), "")
		if got != b.output && !rewrite {
			t.Errorf("%s:%d:\n%s\ngot:\n%s\nwant:\n%s", path, b.line, b.text, got, b.output)
		}
		blocks[i].output = got
	}
	if rewrite {
		if err := os.WriteFile(path, []byte(formatScript(blocks)), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// transcript performs a block and returns what it prints.
func (u *user) transcript(b block) string {
	if name, ok := strings.CutPrefix(b.text, "cat "); ok && b.file == "" {
		contents, err := os.ReadFile(name)
		if err != nil {
			return "(no file)"
		}
		return strings.TrimSuffix(string(contents), "\n")
	}
	answers, err := u.perform(b)
	var lines []string
	for _, a := range answers {
		if a.schema != nil {
			lines = append(lines, a.table())
		}
		for _, note := range a.notes {
			lines = append(lines, "note: "+note)
		}
		for _, warning := range a.warnings {
			lines = append(lines, "warning: "+warning)
		}
	}
	if err != nil {
		lines = append(lines, "error: "+err.Error())
	}
	return strings.Join(lines, "\n")
}
