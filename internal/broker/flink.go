package broker

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Flink is a standalone cluster of two processes.
type Flink struct {
	// URL is that of its REST API. Env lets the programs in Home's bin find it.
	URL, Home string
	Env       []string
	dir       string
}

const flinkConfig = `
jobmanager.bind-host: 127.0.0.1
jobmanager.rpc.address: 127.0.0.1
jobmanager.rpc.port: %[1]s
jobmanager.memory.process.size: 1600m
jobmanager.memory.jvm-metaspace.size: 512m
taskmanager.bind-host: 127.0.0.1
taskmanager.host: 127.0.0.1
taskmanager.numberOfTaskSlots: %[4]d
taskmanager.memory.process.size: 2400m
taskmanager.memory.managed.size: 900m
rest.address: 127.0.0.1
rest.bind-address: 127.0.0.1
rest.port: %[2]s
io.tmp.dirs: '%[3]s'
web.tmpdir: '%[3]s'
env.pid.dir: '%[3]s'
env.log.dir: '%[3]s'
env.java.opts.all: -XX:TieredStopAtLevel=1 -XX:-UsePerfData --add-opens=java.base/java.lang=ALL-UNNAMED --add-opens=java.base/java.util=ALL-UNNAMED
`

// FlinkForTest starts the Flink in $FLINK_HOME, which stops with the test. Only under MOTEQL_TEST_ALL=1 is the test not skipped.
func FlinkForTest(t testing.TB, slots int) *Flink {
	t.Helper()
	f := &Flink{Home: os.Getenv("FLINK_HOME"), dir: t.TempDir()}
	if os.Getenv("MOTEQL_TEST_ALL") != "1" {
		t.Skip("Flink runs only under make test-all")
	} else if f.Home == "" {
		t.Fatal("FLINK_HOME is not set; make test-all installs Flink and sets it")
	}
	rpc, err := FreeAddress()
	rest, fault := FreeAddress()
	port := func(address string) string { _, p, _ := net.SplitHostPort(address); return p }
	config := fmt.Sprintf(flinkConfig, port(rpc), port(rest), f.dir, slots)
	if err = errors.Join(err, fault, os.WriteFile(filepath.Join(f.dir, "config.yaml"), []byte(config), 0o600)); err != nil {
		t.Fatal(err)
	}
	f.URL, f.Env = "http://"+rest, append(os.Environ(), "FLINK_CONF_DIR="+f.dir)
	f.start(t, "jobmanager.sh")
	f.start(t, "taskmanager.sh")
	for deadline := time.Now().Add(2 * time.Minute); !strings.Contains(f.Ask(http.MethodGet, "/overview"), `"taskmanagers":1`); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			log, _ := os.ReadFile(filepath.Join(f.dir, "output"))
			t.Fatalf("Flink did not start:\n%s", log)
		}
	}
	return f
}

// start runs a script that becomes the Java process.
func (f *Flink) start(t testing.TB, script string) {
	log, err := os.OpenFile(filepath.Join(f.dir, "output"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = log.Close() }()
	cmd := exec.Command(filepath.Join(f.Home, "bin", script), "start-foreground")
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = f.Env, log, log, withParent()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
}

// Ask returns the body of the REST API's answer, or "".
func (f *Flink) Ask(method, resource string) string {
	request, _ := http.NewRequest(method, f.URL+resource, nil)
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		return ""
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}
