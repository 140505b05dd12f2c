//go:build unix

package main

import (
	"bufio"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

type served struct {
	url string
	cmd *exec.Cmd
	log *bufio.Reader
}

func serve(t *testing.T, args ...string) served {
	cmd, _ := process(t, append([]string{"serve", "--http", "127.0.0.1:0"}, args...)...)
	cmd.Stderr = nil
	stderr, err := cmd.StderrPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context has killed it
	s := served{cmd: cmd, log: bufio.NewReader(stderr)}
	for all := ""; s.url == ""; s.url = regexp.MustCompile(`https?://[\d.:]+`).FindString(all) {
		line, err := s.log.ReadString('\n')
		if all += line; err != nil {
			t.Fatalf("the server said %q: %v", all, err)
		}
	}
	return s
}

func (s served) stop(t *testing.T, signal os.Signal) (log string) {
	check(t, s.cmd.Process.Signal(signal))
	rest, _ := io.ReadAll(s.log)
	if err := s.cmd.Wait(); err != nil {
		t.Errorf("%v, after %q", err, rest)
	}
	return string(rest)
}

func wantRun(t *testing.T, status int, part string, args ...string) {
	t.Helper()
	if got, stdout, stderr := invoke("", args...); got != status || !strings.Contains(stdout+stderr, part) {
		t.Errorf("%q: status %d, output %q, messages %q; want %d and %q", args, got, stdout, stderr, status, part)
	}
}

func TestConnectBehavesAsLocally(t *testing.T) {
	inFreshDirectory(t)
	s := serve(t, "--files", ".")
	const (
		live   = "CREATE STREAM e (ts TIMESTAMP); CREATE VIEW q AS SELECT window_end, count(*) AS n FROM e [TUMBLING 1 DAY]; exec q;"
		insert = "INSERT INTO e VALUES ('2025-01-01'); INSERT INTO e VALUES ('2025-01-02'), ('2025-01-02'); SELECT 1;"
	)
	for _, format := range []string{"csv", "jsonl", "table", "markdown"} {
		for _, args := range [][]string{
			{"-c", "SELECT 1.5 AS x, '' AS e, NULL AS n, 'a|b' AS t, true AS b, 5s AS d, CAST('{}' AS JSON) AS j"},
			{"-c", "SET timezone = 'Asia/Tokyo'", "-c", "SELECT * FROM 'motes.csv'; SELECT ts FROM 'motes.csv' WHERE false"},
			{"-c", "EXPLAIN SELECT 1"},
			{"-c", "SET batch_size = 1; SELECT 9223372036854775806 + mote AS x FROM 'motes.csv'"},
			{"-c", "CREATE OR REPLACE STREAM l WITH (path = 'motes.csv', lateness = '1s'); SELECT * FROM l [NOW]"},
			{"run", "broken.sql"},
			{"-c", `load "broken.sql"`},
			{}, // with standard input
		} {
			args = append(args, "--format", format)
			status, stdout, stderr := invoke(live+insert, args...)
			if gotStatus, gotOut, gotErr := invoke(live+insert, append(args, "--connect", s.url)...); gotStatus != status || gotOut != stdout || gotErr != stderr {
				t.Errorf("%q:\nremote %d %q %q\nlocal  %d %q %q", args, gotStatus, gotOut, gotErr, status, stdout, stderr)
			}
		}
		wantRun(t, succeeded, "", "--connect", s.url, "-c", "DROP VIEW q; DROP STREAM e")
	}
	if log := s.stop(t, os.Interrupt); strings.Contains(log, "SELECT") || strings.Contains(log, "nope") {
		t.Errorf("the log has statements: %s", log)
	}
}

func TestServeRunsScriptsAndStopsCleanly(t *testing.T) {
	inFreshDirectory(t)
	s := serve(t, "--db", "kept", "--log-format", "json", "define.sql",
		"-c", "CREATE STREAM e (ts TIMESTAMP, x INT) WITH (lateness = '0s'); CREATE VIEW q AS SELECT x FROM e; exec q")
	wantRun(t, succeeded, "q,running", "--connect", s.url, "-c", "INSERT INTO e VALUES ('2026-01-01', 777); status q")
	wantRun(t, succeeded, "n\n3\n", "--connect", s.url, "run", "count.sql")
	wantRun(t, failed, "--files", "--connect", s.url, "-c", "SELECT * FROM 'motes.csv'")
	wantRun(t, failed, "--connect", "--db", "kept", "-c", "SELECT 1")

	for want, end := range []func(*exec.Cmd){
		func(client *exec.Cmd) { check(t, client.Process.Signal(os.Interrupt)) },
		func(*exec.Cmd) { s.stop(t, syscall.SIGTERM) },
	} {
		client, stderr := process(t, "--connect", s.url, "-c", "SUBSCRIBE e")
		stdout, err := client.StdoutPipe()
		check(t, err)
		check(t, client.Start())
		readUntil(t, stdout, "777")
		end(client)
		if err := client.Wait(); client.ProcessState.ExitCode() != failed || stderr.String() != []string{"interrupted\n", "error: the server is shutting down\n"}[want] {
			t.Errorf("%v, messages %q", err, stderr)
		}
	}
	wantRun(t, succeeded, "777", "--db", "kept", "-c", "SELECT x FROM e")
	wantRun(t, failed, "cannot reach", "--connect", s.url, "-c", "SELECT 1")
}

func TestTheShellOnAServer(t *testing.T) {
	s := serve(t, "-c", "CREATE STREAM e (ts TIMESTAMP, x INT) WITH (lateness = '0s'); INSERT INTO e VALUES ('2026-01-01', 777)")
	cmd, _ := process(t, "--connect", s.url)
	cmd.Stderr = nil
	terminal, err := pty.Start(cmd)
	check(t, err)
	screen := bufio.NewReader(terminal)
	for _, step := range [][2]string{
		{"", "moteql> "}, {"SET timezone = '+09:00'; SUBSCRIBE e;\r", "777"}, {"\x03", "interrupted"}, {"", "moteql> "},
		{"SELECT ts FROM e;\r", "T09:00:00+09:00"}, {"", "moteql> "},
	} {
		_, err = terminal.WriteString(step[0])
		check(t, err)
		readUntil(t, screen, step[1])
	}
	_, err = terminal.WriteString("\\q\r")
	check(t, err)
	check(t, cmd.Wait())
	check(t, terminal.Close())
}

func TestTokenAndTLS(t *testing.T) {
	inFreshDirectory(t)
	t.Setenv("MOTEQL_TOKEN", "")
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	check(t, err)
	check(t, os.WriteFile("key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	check(t, os.WriteFile("cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 0o600))
	check(t, os.WriteFile("token", []byte("sesame\n"), 0o600))
	check(t, os.WriteFile("empty", nil, 0o600))
	s := serve(t, "--token-file", "token", "--tls-cert", "cert.pem", "--tls-key", "key.pem", "--log-level", "debug")
	wantRun(t, succeeded, "a\n1\n", "--connect", s.url, "--tls-ca", "cert.pem", "--token-file", "token", "-c", "SELECT 1 AS a")
	wantRun(t, failed, "needs a token", "--connect", s.url, "--tls-ca", "cert.pem", "-c", "SELECT 1")
	wantRun(t, failed, "certificate", "--connect", s.url, "--token-file", "token", "-c", "SELECT 1")
	if log := s.stop(t, syscall.SIGTERM); strings.Contains(log, "sesame") {
		t.Errorf("the log has the token: %s", log)
	}

	for _, test := range []struct {
		status     int
		part, args string
	}{
		{failed, "needs a token", "serve --http 0.0.0.0:0"},
		{failed, "needs a token", "serve --http :0"},
		{failed, "is empty", "serve --http 127.0.0.1:0 --token-file empty"},
		{failed, "broken.sql:2:8", "serve --http 127.0.0.1:0 broken.sql"},
		{wrongUsage, "go together", "serve --tls-key key.pem"},
		{wrongUsage, "unknown log level", "serve --log-level loud"},
		{wrongUsage, "only with serve", "--files ."},
		{wrongUsage, "not both", "--db d --connect " + s.url},
		{wrongUsage, "needs a URL", "--connect d"},
	} {
		cmd, stderr := process(t, strings.Fields(test.args)...)
		if err := cmd.Run(); cmd.ProcessState.ExitCode() != test.status || !strings.Contains(stderr.String(), test.part) {
			t.Errorf("%s: %v, messages %q", test.args, err, stderr)
		}
	}
}
