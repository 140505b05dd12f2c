//go:build unix

package main

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/moteql/moteql/internal/broker"
)

// A fleet is a base and its workers, as processes that keep their folders and addresses when they are started again.
type fleet struct {
	testing.TB
	dir, http, nats string
	baseFlags       []string
	members         map[string]*member
	written         int // readings
}

type member struct {
	cmd *exec.Cmd
	mu  sync.Mutex
	log bytes.Buffer
}

func (m *member) Write(p []byte) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.log.Write(p)
}

func (m *member) said() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.log.String()
}

func freeAddress(t testing.TB) string {
	address, err := broker.FreeAddress()
	check(t, err)
	return address
}

// newFleet embeds NATS in the base, unless it is given the URL of one.
func newFleet(t testing.TB, nats string, workers ...string) *fleet {
	f := &fleet{TB: t, dir: t.TempDir(), http: freeAddress(t), nats: nats, baseFlags: []string{"--nats", nats}, members: map[string]*member{}}
	if address := freeAddress(t); nats == "" {
		f.nats, f.baseFlags = "nats://"+address, []string{"--cluster", address}
	}
	check(t, os.WriteFile(f.path("token"), []byte("sesame"), 0o600))
	check(t, os.WriteFile(f.path("log.csv"), []byte("ts,k,v\n"), 0o600))
	f.startBase()
	for _, name := range workers {
		f.startWorker(name)
	}
	return f
}

func (f *fleet) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fleet) start(name, ready string, args ...string) {
	m := &member{}
	m.cmd, _ = process(f.TB, append(args, "--db", f.path(name), "--files", f.dir, "--token-file", f.path("token"))...)
	m.cmd.Stderr, f.members[name] = m, m
	check(f.TB, m.cmd.Start())
	f.Cleanup(func() {
		if _ = m.cmd.Wait(); f.Failed() { // the end of the test's context has killed it
			f.Logf("%s said:\n%s", name, m.said())
		}
	})
	f.until(name+" is ready", func() bool { return strings.Contains(m.said(), ready) || strings.Contains(m.said(), "error: ") })
	if !strings.Contains(m.said(), ready) {
		f.FailNow()
	}
}

func (f *fleet) startBase() {
	f.start("base", "listening", append([]string{"serve", "--http", f.http}, f.baseFlags...)...)
}

func (f *fleet) startWorker(name string, flags ...string) {
	f.start(name, "joined", append([]string{"node", "--name", name, "--join", f.nats}, flags...)...)
}

func (f *fleet) signal(name string, signal syscall.Signal) {
	m := f.members[name]
	check(f.TB, m.cmd.Process.Signal(signal))
	switch signal {
	case syscall.SIGKILL:
		_ = m.cmd.Wait()
	case syscall.SIGTERM:
		check(f.TB, m.cmd.Wait())
	}
}

func (f *fleet) until(what string, holds func() bool) {
	f.Helper()
	for began := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > time.Minute { // only in a test that has failed
			f.Fatalf("it never holds that %s\n%s", what, f.try("SHOW WORKERS; SHOW STEPS; SHOW QUERIES; SHOW SOURCES"))
		}
	}
}

// try returns all that a script prints.
func (f *fleet) try(script string) string {
	_, stdout, stderr := invoke("", "--connect", "http://"+f.http, "--token-file", f.path("token"), "-c", script)
	return stdout + stderr
}

// do returns the rows of a script, which must go well, on one line.
func (f *fleet) do(script string) string {
	f.Helper()
	out := f.try(script)
	if strings.Contains(out, "error: ") || strings.Contains(out, "warning: ") {
		f.Fatalf("%s\n%s", script, out)
	}
	_, rows, _ := strings.Cut(out, "\n")
	return strings.Join(strings.Fields(rows), " ")
}

func (f *fleet) await(query, want string) {
	f.Helper()
	f.until(query+" gives "+want, func() bool { return f.do(query) == want })
}

func (f *fleet) expectError(script, want string) {
	f.Helper()
	if out := f.try(script); !strings.Contains(out, "error: ") || !strings.Contains(out, want) {
		f.Errorf("%s\n got: %s\nwant: %s", script, out, want)
	}
}

// write adds readings to the log, ten for each second.
func (f *fleet) write(n int) {
	var lines []byte
	for end := f.written + n; f.written < end; f.written++ {
		lines = fmt.Appendf(lines, "%d,k%d,%d\n", 1767225600+f.written/10, f.written*7%13, f.written*37%101)
	}
	f.appendLog(lines)
}

func (f *fleet) appendLog(lines []byte) {
	file, err := os.OpenFile(f.path("log.csv"), os.O_APPEND|os.O_WRONLY, 0)
	check(f.TB, err)
	_, err = file.Write(lines)
	check(f.TB, err)
	check(f.TB, file.Close())
}

// flowing goes on writing readings while something is done.
func (f *fleet) flowing(work func()) {
	done, stopped := make(chan struct{}), make(chan struct{})
	defer func() { close(done); <-stopped }()
	go func() {
		defer close(stopped)
		for {
			select {
			case <-done:
				return
			case <-time.After(10 * time.Millisecond):
				f.write(17)
			}
		}
	}()
	work()
}

// A link is a way to an address that can be cut.
type link struct {
	address string
	mu      sync.Mutex
	cut     bool
	open    []net.Conn
}

func newLink(t testing.TB, to string) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	l := &link{address: listener.Addr().String()}
	t.Cleanup(func() { _ = listener.Close(); l.set(true) })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			l.mu.Lock()
			if far, err := net.Dial("tcp", to); err != nil {
				_ = near.Close()
			} else if l.open = append(l.open, near, far); l.cut {
				_, _ = near.Close(), far.Close()
			} else {
				go func() { _, _ = io.Copy(near, far); _ = near.Close() }()
				go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
			}
			l.mu.Unlock()
		}
	}()
	return l
}

func (l *link) set(cut bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, conn := range l.open {
		_ = conn.Close()
	}
	l.cut, l.open = cut, nil
}
