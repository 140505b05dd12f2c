//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The README's commands run as they stand, but for where the program and its files are.
func TestMotionExample(t *testing.T) {
	takesLong(t)
	program, err := os.Executable()
	check(t, err)
	dir := t.TempDir()
	script := filepath.Join(dir, "motion.sql")
	read := func(name string) string {
		text, err := os.ReadFile("../../examples/motion/" + name)
		check(t, err)
		return strings.NewReplacer("bin/moteql", program, "bin/motion.wasm", filepath.Join(dir, "motion.wasm"), "examples/motion/motion.sql", script).Replace(string(text))
	}
	check(t, os.WriteFile(script, []byte(read("motion.sql")), 0o600))
	blocks := regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(read("README.md"), -1)
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", blocks[0][1])
	cmd.Dir, cmd.Env = "../..", append(os.Environ(), asCommand+"=1")
	if got, err := cmd.CombinedOutput(); err != nil || string(got) != blocks[1][1] {
		t.Errorf("the commands give %s: %v", got, err)
	}
}
