package flink_test

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/moteql/moteql/adapters/target/internal/flink"
)

// A mock is a cluster whose every job passes all its rows on, those between two watermarks backwards. They must have no NULL or text.
type mock struct {
	*httptest.Server
	mu       sync.Mutex
	calls    []string
	status   string
	refusal  string
	stalls   bool // the job gets no slots
	conns    []net.Conn
	requests []mockRequest
	working  sync.WaitGroup
}

type mockRequest struct {
	Parallelism     int
	ProgramArgsList []string
}

const trace = "org.apache.flink.runtime.JobException: Recovery is suppressed\n\tat a.B.c(B.java:1)\nCaused by: java.io.IOException: No space left on device\n\tat d.E.f(E.java:2)"

func newMock(t *testing.T) *mock {
	flink.Hurry(t)
	m, routes := &mock{}, http.NewServeMux()
	handle := func(pattern string, answer func(*http.Request) (status int, body string)) {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			m.mu.Lock()
			defer m.mu.Unlock()
			status, body := answer(r)
			if w.WriteHeader(status); r.Method != http.MethodGet {
				m.calls = append(m.calls, strings.TrimSuffix(pattern+"?"+r.URL.RawQuery, "?"))
			}
			_, _ = io.WriteString(w, body)
		})
	}
	handle("POST /jars/upload", func(r *http.Request) (int, string) {
		if _, file, err := r.FormFile("jarfile"); err != nil || file.Size == 0 {
			t.Errorf("no jar came: %v", err)
		}
		return http.StatusOK, `{"filename": "/uploads/1_runner.jar", "status": "success"}`
	})
	handle("POST /jars/1_runner.jar/run", m.run)
	handle("DELETE /jars/1_runner.jar", func(*http.Request) (int, string) { return http.StatusOK, "{}" })
	handle("PATCH /jobs/{id}", func(*http.Request) (int, string) { return http.StatusAccepted, "{}" })
	handle("GET /jobs/{id}/status", func(*http.Request) (int, string) {
		if m.status == "" {
			return http.StatusNotFound, `{"errors": ["Job not found"]}`
		}
		return http.StatusOK, fmt.Sprintf(`{"status": %q}`, m.status)
	})
	handle("GET /jobs/{id}/exceptions", func(*http.Request) (int, string) {
		return http.StatusOK, fmt.Sprintf(`{"exceptionHistory": {"entries": [{"stacktrace": %q}]}}`, trace)
	})
	m.Server = httptest.NewServer(routes)
	t.Cleanup(func() {
		m.Close()
		m.end("")
		m.working.Wait()
	})
	return m
}

func (m *mock) node() string {
	return fmt.Sprintf("CREATE NODE f WITH (type = 'flink', url = '%s', parallelism = 3);", m.URL)
}

func (m *mock) run(r *http.Request) (int, string) {
	var request mockRequest
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil || m.refusal != "" {
		return http.StatusBadRequest, fmt.Sprintf(`{"errors": [%q]}`, m.refusal)
	}
	if m.requests, m.status = append(m.requests, request), "RUNNING"; m.stalls {
		return http.StatusOK, "{}"
	}
	args := request.ProgramArgsList
	// A stranger who says nothing and one with a wrong token come first.
	for _, hello := range []string{"", strings.ToLower(args[4]) + "I", args[4] + "I", args[4] + "O"} {
		conn, err := net.Dial("tcp", net.JoinHostPort(args[2], args[3]))
		if err != nil {
			return http.StatusInternalServerError, fmt.Sprintf(`{"errors": [%q]}`, err)
		}
		_, _ = io.WriteString(conn, hello)
		m.conns = append(m.conns, conn)
	}
	in, out := m.conns[len(m.conns)-2], m.conns[len(m.conns)-1]
	m.working.Go(func() { echo(bufio.NewReader(in), out, 9*strings.Count(args[7], ":")) })
	return http.StatusOK, "{}"
}

func echo(in *bufio.Reader, out io.Writer, rowBytes int) {
	var held [][]byte
	for kind, err := in.ReadByte(); err == nil; kind, err = in.ReadByte() {
		if kind == 'R' {
			var head struct{ Bytes, Input uint32 }
			_ = binary.Read(in, binary.BigEndian, &head)
			rows, _ := io.ReadAll(io.LimitReader(in, int64(head.Bytes)-4))
			for row := range slices.Chunk(rows, rowBytes) {
				held = append(held, append(binary.BigEndian.AppendUint32([]byte{'R'}, uint32(rowBytes)), row...))
			}
			continue
		}
		slices.Reverse(held)
		_, _ = out.Write(append(bytes.Join(held, nil), kind))
		if held = nil; kind == 'M' {
			_, _ = io.CopyN(out, in, 8)
		}
	}
}

// end breaks the job's connections, and gives it a status, or with "" forgets it.
func (m *mock) end(status string) {
	m.change(func() {
		for _, conn := range m.conns {
			_ = conn.Close()
		}
		m.status, m.conns = status, nil
	})
}

func (m *mock) change(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

const (
	submitted = "POST /jars/upload, POST /jars/1_runner.jar/run, DELETE /jars/1_runner.jar"
	cancelled = "PATCH /jobs/{id}?mode=cancel"
)

// expect checks the calls since the last check, other than those that only ask.
func (m *mock) expect(t *testing.T, calls ...string) {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	if got, want := strings.Join(m.calls, ", "), strings.Join(calls, ", "); got != want {
		t.Errorf("the calls were\n%s\nand should be\n%s", got, want)
	}
	m.calls = nil
}
