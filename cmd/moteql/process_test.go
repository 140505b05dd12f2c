//go:build unix

package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

// untilStuck has a deadline that only ends a test which has failed.
func untilStuck(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func takesLong(t *testing.T) {
	if testing.Short() {
		t.Skip("this waits for timeouts or compiles a transformer; make test-all runs it")
	}
}

// process returns moteql as a command.
func process(t testing.TB, args ...string) (cmd *exec.Cmd, stderr *strings.Builder) {
	program, err := os.Executable()
	check(t, err)
	cmd, stderr = exec.CommandContext(untilStuck(t), program, args...), &strings.Builder{}
	cmd.Env, cmd.Stderr = []string{asCommand + "=1", "HOME=" + t.TempDir(), "NO_COLOR=1", "GORACE=atexit_sleep_ms=0"}, stderr
	return cmd, stderr
}

func readUntil(t *testing.T, r io.Reader, want string) {
	t.Helper()
	in, got := bufio.NewReader(r), ""
	for !strings.HasSuffix(got, want) {
		c, _, err := in.ReadRune()
		if err != nil {
			t.Fatalf("no %q in %q: %v", want, got, err)
		}
		got += string(c)
	}
}

func TestAClosedPipeEndsQuietly(t *testing.T) {
	cmd, stderr := process(t, "-c", "SELECT 1; SELECT nope")
	reader, writer, err := os.Pipe()
	check(t, err)
	check(t, reader.Close())
	cmd.Stdout = writer
	if err := cmd.Run(); err != nil || stderr.Len() > 0 {
		t.Errorf("%v, messages %q", err, stderr)
	}
	check(t, writer.Close())
}

func TestTheNewestRowOfAPipeIsAnsweredOnManyCores(t *testing.T) {
	cmd, stderr := process(t, "-c", `SET threads = 8; CREATE STREAM s (ts TIMESTAMP, k INT) WITH (path = '-', lateness = '0s', header = true);
		SELECT k, count(*) AS n FROM s [PARTITION BY k ROWS 2] GROUP BY k LIMIT 2`)
	stdin, err := cmd.StdinPipe()
	check(t, err)
	_, err = io.WriteString(stdin, "ts,k\n2025-01-01T00:00:00Z,0\n2025-01-01T00:00:01Z,1\n")
	check(t, err)
	if out, err := cmd.Output(); string(out) != "k,n\n0,1\n1,1\n" {
		t.Errorf("got %q, %v and %q", out, err, stderr)
	}
}

func TestSignalsCancelAndCleanUp(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		cmd, stderr := process(t, "-c", "CREATE STREAM s (ts TIMESTAMP, x INT) WITH (path = '-', lateness = '0s'); COPY (SELECT * FROM s) TO 'out.csv'")
		cmd.Dir = t.TempDir()
		stdin, err := cmd.StdinPipe()
		check(t, err)
		check(t, cmd.Start())
		// This is more than a pipe holds, so the copy has begun when it is written.
		_, err = io.WriteString(stdin, "ts,x\n"+strings.Repeat("2025-01-01T00:00:00Z,1\n", 100_000))
		check(t, err)
		check(t, cmd.Process.Signal(signal))
		err = cmd.Wait()
		if files, _ := os.ReadDir(cmd.Dir); cmd.ProcessState.ExitCode() != failed || stderr.String() != "interrupted\n" || len(files) > 0 {
			t.Errorf("%v: %v, messages %q, files %v", signal, err, stderr, files)
		}
	}
}

func TestASignalEndsTheWaitForAStatement(t *testing.T) {
	cmd, stderr := process(t)
	stdin, err := cmd.StdinPipe()
	check(t, err)
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	_, err = io.WriteString(stdin, "SELECT 1 AS a; SELECT 2")
	check(t, err)
	readUntil(t, stdout, "a\n1\n")
	check(t, cmd.Process.Signal(syscall.SIGTERM))
	rest, _ := io.ReadAll(stdout)
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != failed || stderr.String() != "interrupted\n" || len(rest) > 0 {
		t.Errorf("%v, messages %q, output %q", err, stderr, rest)
	}
}

func TestATerminalGetsTheShell(t *testing.T) {
	cmd, _ := process(t)
	cmd.Stderr = nil
	terminal, err := pty.Start(cmd)
	check(t, err)
	readUntil(t, terminal, "moteql> ")
	_, err = terminal.WriteString("SELECT 1 AS a, 2 AS b;\rSELECT 'unsent")
	check(t, err)
	readUntil(t, terminal, "1 │ 2\r\n(1 row)\r\n\x1b[?2004hmoteql> SELECT 'unsent")
	check(t, cmd.Process.Signal(syscall.SIGTERM))
	readUntil(t, terminal, "interrupted\r\n") // the \r shows that the terminal is no longer raw
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != failed {
		t.Error(err)
	}
	check(t, terminal.Close())
}

func TestAScriptOnStandardInputCannotReadIt(t *testing.T) {
	cmd, stderr := process(t)
	cmd.Stdin = strings.NewReader("SELECT count(*) FROM '-';\nSELECT 1;\n")
	if err := cmd.Run(); err == nil || !strings.Contains(stderr.String(), "standard input holds the statements") {
		t.Errorf("%v, messages %q", err, stderr)
	}
}

func TestASubscriptionShowsItsRowsWhileItWaits(t *testing.T) {
	for _, format := range []string{"csv", "jsonl", "table", "markdown"} {
		cmd, stderr := process(t, "--format", format, "-c",
			"CREATE STREAM s (ts TIMESTAMP, x INT); INSERT INTO s VALUES ('2026-01-01', 777); SUBSCRIBE s")
		stdout, err := cmd.StdoutPipe()
		check(t, err)
		check(t, cmd.Start())
		readUntil(t, stdout, "777")
		check(t, cmd.Process.Signal(os.Interrupt))
		if err := cmd.Wait(); stderr.String() != "interrupted\n" {
			t.Errorf("%s: %v, messages %q", format, err, stderr)
		}
	}
}
