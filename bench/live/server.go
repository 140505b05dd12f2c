//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"time"
)

const (
	definitions = `
		CREATE STREAM readings (ts TIMESTAMP, sensor TEXT FROM TOPIC 2, temp DOUBLE, humidity DOUBLE, battery INT)
		WITH (connector = 'mqtt', url = '%s', topic = '%s', qos = %d, time_format = 'epoch_ms');
		CREATE STREAM means (ts TIMESTAMP, sensor TEXT, n INT, temp DOUBLE, peak DOUBLE, humidity DOUBLE) WITH (retention = '1d');`
	rollup = `CREATE OR REPLACE QUERY rollup AS INSERT INTO means
		SELECT window_start, sensor, count(*), avg(temp), max(temp), avg(humidity) FROM readings [TUMBLING 1 MINUTE] GROUP BY sensor`
)

// rollups differ in their text, as replacing a query with itself does nothing.
var rollups = [2]string{strings.Replace(rollup, "count(*)", "count(*) AS n", 1), rollup}

type server struct {
	cmd *exec.Cmd
	url string
}

var client = http.Client{Timeout: 5 * time.Minute}

func (s *stage) serve(qos int, durable bool) (*server, error) {
	cmd := exec.Command(*moteql, "serve", "--http", "127.0.0.1:0", "-c", fmt.Sprintf(definitions, s.URL(), topics, qos)+rollup)
	if cmd.SysProcAttr = (&syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}); durable {
		dir, err := os.MkdirTemp(s.dir, "db")
		if err != nil {
			return nil, err
		}
		cmd.Args = append(cmd.Args, "--db", dir)
	}
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	for said, log := "", bufio.NewReader(stderr); err == nil; {
		line, fault := log.ReadString('\n')
		if url := regexp.MustCompile(`http://[\d.:]+`).FindString(line); url != "" {
			go func() { _, _ = io.Copy(io.Discard, log) }() // the counts tell of any trouble
			return &server{cmd, url}, nil
		} else if said += line; fault != nil {
			err = fmt.Errorf("the server ended with %v: %s", cmd.Wait(), said)
		}
	}
	return nil, err
}

// stop first drops the query, so that the broker keeps nothing for it.
func (s *server) stop() {
	_, _, _ = s.do("DROP QUERY rollup"), s.cmd.Process.Signal(syscall.SIGTERM), s.cmd.Wait() // the measuring is over
}

func (s *server) open(statement string) (io.ReadCloser, error) {
	answer, err := client.Post(s.url+"/query", "", strings.NewReader(statement))
	if err != nil {
		return nil, err
	} else if answer.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(answer.Body)
		return nil, fmt.Errorf("%s: %s", answer.Status, text)
	}
	return answer.Body, nil
}

func (s *server) ask(statement string) (string, error) {
	body, err := s.open(statement)
	if err != nil {
		return "", err
	}
	defer func() { _ = body.Close() }() // it was only read
	text, err := io.ReadAll(body)
	return string(text), err
}

func (s *server) do(statement string) error {
	_, err := s.ask(statement)
	return err
}

// watch returns a function that waits until the results' counts add up to exactly so many readings.
func (s *server) watch(readings int) (await func() error, _ error) {
	body, err := s.open(fmt.Sprintf("SUBSCRIBE SELECT sum(n) OVER (ORDER BY ts ROWS UNBOUNDED PRECEDING) AS total FROM means QUALIFY total >= %d LIMIT 1", readings))
	return func() error {
		defer func() { _ = body.Close() }() // it was only read
		text, err := io.ReadAll(body)
		if want := fmt.Sprintf("{\"total\":%d}\n", readings); err == nil && string(text) != want {
			err = fmt.Errorf("the results count %s, not %s", text, want)
		}
		return err
	}, err
}

// memory returns one of the kernel's figures in MiB.
func (s *server) memory(field string) (size float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid))
	_, rest, _ := strings.Cut(string(status), field+":")
	_, _ = fmt.Sscan(rest, &size) // it stays 0 if the process has gone
	return size / 1024
}
