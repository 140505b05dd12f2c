//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The README's commands run as they stand, but for their ports, and where the program and its files are.
func TestColdChainExample(t *testing.T) {
	needPrograms(t, "mosquitto", "mosquitto_pub")
	dir := t.TempDir()
	changes := []string{"bin/moteql", "moteql", "bin/coldchain.db", filepath.Join(dir, "db"), "examples/coldchain/alarm.sql", filepath.Join(dir, "alarm.sql")}
	changes = append(changes, onFreePorts(t, "1883", "9000", "8710")...)
	read := func(name string) string {
		text, err := os.ReadFile("../../examples/coldchain/" + name)
		check(t, err)
		return strings.NewReplacer(changes...).Replace(string(text))
	}
	check(t, os.WriteFile(filepath.Join(dir, "alarm.sql"), []byte(read("alarm.sql")), 0o600))
	var blocks []string
	for _, block := range regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(read("README.md"), -1) {
		blocks = append(blocks, block[1])
	}
	start := func(line string) *bufio.Reader { return startInShell(t, "../..", line) }
	var terminals []*bufio.Reader
	for i, ready := range []string{"running", "listening", "listening"} {
		terminals = append(terminals, start(strings.Split(blocks[0], "\n")[i]))
		readUntil(t, terminals[i], ready)
		readUntil(t, terminals[i], "\n")
	}
	start(strings.TrimSpace(blocks[1]))
	for want := range strings.Lines(blocks[2]) {
		got, err := terminals[1].ReadString('\n')
		if ids := regexp.MustCompile(`"\w+-(\d)"}`); err != nil || ids.ReplaceAllString(got, "$1") != ids.ReplaceAllString(want, "$1") {
			t.Fatalf("the webhook has %q, not %q: %v", got, want, err)
		}
	}
	if got, _ := io.ReadAll(start(strings.TrimSpace(blocks[3]))); string(got) != blocks[4] {
		t.Errorf("the query gives %q", got)
	}
}
