package server

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/moteql/moteql/internal/engine"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type fixture struct {
	*testing.T
	url    string
	client *http.Client
	stop   func()
}

func start(t *testing.T, c Config) *fixture {
	e, err := engine.Open("", engine.Options{})
	check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- Serve(ctx, listener, e, c) }()
	f := &fixture{T: t, url: "http://" + listener.Addr().String(), client: &http.Client{Transport: &http.Transport{}, Timeout: 20 * time.Second}}
	f.stop = sync.OnceFunc(func() {
		f.client.CloseIdleConnections()
		cancel()
		check(t, <-served)
		check(t, e.Close())
	})
	t.Cleanup(f.stop)
	return f
}

// open takes a call such as "POST /query", and headers as names and values in turn.
func (f *fixture) open(call, body string, headers ...string) *http.Response {
	f.Helper()
	method, path, _ := strings.Cut(call, " ")
	r, err := http.NewRequest(method, f.url+path, strings.NewReader(body))
	check(f.T, err)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	answer, err := f.client.Do(r)
	check(f.T, err)
	f.Cleanup(func() { _ = answer.Body.Close() })
	return answer
}

func (f *fixture) want(status int, part, call, body string, headers ...string) *http.Response {
	f.Helper()
	answer := f.open(call, body, headers...)
	got, err := io.ReadAll(answer.Body)
	if err != nil || answer.StatusCode != status || !strings.Contains(string(got), part) {
		f.Errorf("%s %.80q %q: status %d, body %.2000q, %v; want %d and %q", call, body, headers, answer.StatusCode, got, err, status, part)
	}
	return answer
}

func (f *fixture) run(text string) {
	f.Helper()
	f.want(200, "", "POST /query", text)
}

func (f *fixture) eventually(part, call, body string) {
	f.Helper()
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		got, err := io.ReadAll(f.open(call, body).Body)
		if strings.Contains(string(got), part) {
			return
		} else if err != nil || time.Now().After(deadline) {
			f.Fatalf("%s %s: no %q in %q: %v", call, body, part, got, err)
		}
	}
}
