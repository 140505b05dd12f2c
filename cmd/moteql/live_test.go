//go:build unix

package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/moteql/moteql/internal/connector"
)

// The test's sensor gives rows of two days, and then stays connected.
func init() {
	connector.Register(connector.Connector{Name: "twice", Source: &connector.Source{
		Run: func(ctx context.Context, _ connector.Config, in connector.Inlet) error {
			in.Ready()
			if err := in.Receive(connector.Message{Payload: []byte(`{"ts": "2025-01-01"}` + "\n" + `{"ts": "2025-01-02"}`)}); err != nil {
				return err
			}
			<-ctx.Done()
			return ctx.Err()
		},
	}})
}

const liveQuery = `CREATE STREAM s (ts TIMESTAMP) WITH (connector = 'twice', lateness = '0s');
	CREATE VIEW q AS SELECT window_end FROM s [TUMBLING 1 DAY] GROUP BY window_end; exec q;`

func TestExecOnALiveSourcePrintsUntilASignal(t *testing.T) {
	for _, flags := range [][]string{nil, {"--connect", serve(t).url}} {
		cmd, stderr := process(t, append(flags, "-c", liveQuery)...)
		pipe, err := cmd.StdoutPipe()
		check(t, err)
		check(t, cmd.Start())
		stdout := bufio.NewReader(pipe)
		readUntil(t, stdout, "window_end\n2025-01-02T00:00:00Z\n")
		check(t, cmd.Process.Signal(syscall.SIGTERM))
		rest, _ := io.ReadAll(stdout)
		if err := cmd.Wait(); err != nil || string(rest) != "2025-01-03T00:00:00Z\n" {
			t.Errorf("%v: %v, last rows %q, messages %q", flags, err, rest, stderr)
		}
	}
}

func TestAKilledClientsQueryEnds(t *testing.T) {
	s := serve(t)
	cmd, _ := process(t, "--connect", s.url, "-c", liveQuery)
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	readUntil(t, stdout, "2025-01-02")
	metrics, err := http.Get(s.url + "/metrics")
	check(t, err)
	page := bufio.NewReader(metrics.Body)
	readUntil(t, page, `moteql_source_up{stream="s"} 1`)
	readUntil(t, page, `moteql_source_watermark_seconds{stream="s"} 1.7357`)
	check(t, metrics.Body.Close())

	check(t, cmd.Process.Kill())
	_ = cmd.Wait() // it was killed
	for {
		if status, stdout, _ := invoke("", "--connect", s.url, "-c", "status q"); status != succeeded {
			t.Fatal("the query still ran when the server's time was up")
		} else if strings.Contains(stdout, "killed") {
			return
		}
	}
}

func TestLeavingTheShellDoesNotWaitForALiveSource(t *testing.T) {
	cmd, _ := process(t)
	cmd.Stderr = nil
	terminal, err := pty.Start(cmd)
	check(t, err)
	readUntil(t, terminal, "moteql> ")
	_, err = terminal.WriteString(strings.ReplaceAll(liveQuery, "\n\t", " ") + " \\q\r")
	check(t, err)
	screen, _ := io.ReadAll(terminal)
	if err := cmd.Wait(); err != nil || strings.Contains(string(screen), "error") {
		t.Errorf("%v, screen %q", err, screen)
	}
	check(t, terminal.Close())
}
