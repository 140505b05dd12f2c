//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/moteql/moteql/internal/broker"
	"github.com/moteql/moteql/internal/manual"
)

// startInShell runs commands until the test ends, and returns all that they print. The function moteql stands for the program.
func startInShell(t *testing.T, dir, commands string) *bufio.Reader {
	program, err := os.Executable()
	check(t, err)
	cmd := exec.CommandContext(untilStuck(t), "sh", "-ec", `exec 2>&1; moteql() { "$0" "$@"; }; `+commands, program)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, append(os.Environ(), asCommand+"=1", "PATH="+os.Getenv("PATH")+":/usr/sbin"), &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context has killed it
	return bufio.NewReader(out)
}

// needPrograms skips a test for which one is missing, or under make test-all fails it.
func needPrograms(t *testing.T, names ...string) {
	for _, name := range names {
		if out, _ := io.ReadAll(startInShell(t, ".", "command -v "+name)); len(out) > 0 {
			continue
		} else if os.Getenv("MOTEQL_TEST_ALL") == "1" {
			t.Fatal(name, "is not installed")
		}
		t.Skip(name, "is not installed; make test-all installs it")
	}
}

// onFreePorts returns pairs for a replacer.
func onFreePorts(t *testing.T, usual ...string) (changes []string) {
	for _, port := range usual {
		address, err := broker.FreeAddress()
		check(t, err)
		changes = append(changes, port, strings.TrimPrefix(address, "127.0.0.1:"))
	}
	return changes
}

// shellStep matches a block of commands, and the block after it that has what they print.
var shellStep = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n.*?```\n)?")

// The tutorial's commands run as they stand, but for their ports. Its picture is the one that they draw.
func TestTutorial(t *testing.T) {
	const path = "../../docs/tutorial.md"
	page, err := os.ReadFile(path)
	check(t, err)
	dir, ports := t.TempDir(), strings.NewReplacer(onFreePorts(t, "1883", "8710", "8711", "4222")...)
	check(t, os.CopyFS(filepath.Join(dir, "examples/heat"), os.DirFS("../../examples/heat")))
	ready := map[string]string{"mosquitto -p": "running", "moteql serve": "listening", "moteql node": "joined"}
	sections := strings.SplitAfter(string(page), "\n## ")
	for i, section := range sections[1:] {
		title, _, _ := strings.Cut(section, "\n")
		t.Run(title, func(t *testing.T) {
			if strings.Contains(section, "mosquitto") {
				needPrograms(t, "mosquitto", "mosquitto_pub")
			} else if strings.Contains(section, "make ") {
				needPrograms(t, "cc")
			}
			sections[i+1] = shellStep.ReplaceAllStringFunc(section, func(block string) string {
				commands := shellStep.FindStringSubmatch(block)[1]
				block = "```sh\n" + commands + "```\n"
				lasting, stays := strings.CutSuffix(commands, " &\n")
				out := startInShell(t, dir, ports.Replace(lasting))
				if stays {
					readUntil(t, out, ready[strings.Join(strings.Fields(commands)[:2], " ")])
				} else if printed, _ := io.ReadAll(out); len(printed) > 0 {
					block += "\n```text\n" + string(printed) + "```\n"
				}
				return block
			})
		})
	}
	manual.Want(t, path, strings.Join(sections, ""))
	picture, err := os.ReadFile(filepath.Join(dir, "placement.svg"))
	check(t, err)
	manual.Want(t, "../../docs/placement.svg", string(picture))
}
