package http

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/moteql/moteql/adapters/internal/outgoing/sinktest"
	"github.com/moteql/moteql/internal/connector"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// site records the requests to it.
type site struct {
	*httptest.Server
	lock    sync.Mutex
	lines   []string
	headers []http.Header
}

func serve(t testing.TB, answer func(w http.ResponseWriter, r *http.Request, body string)) *site {
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.lock.Lock()
		s.lines, s.headers = append(s.lines, fmt.Sprintf("%s %s %s", r.Method, r.RequestURI, body)), append(s.headers, r.Header)
		s.lock.Unlock()
		if answer != nil {
			answer(w, r, string(body))
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *site) requests() []string {
	s.lock.Lock()
	defer s.lock.Unlock()
	return slices.Clone(s.lines)
}

func (s *site) header(name string) (values []string) {
	s.lock.Lock()
	defer s.lock.Unlock()
	for _, h := range s.headers {
		values = append(values, h.Get(name))
	}
	return values
}

func sendOne(t *testing.T, settings ...string) error {
	t.Helper()
	_, err := sinktest.Open(t, "http", settings...).Send(t.Context(), sinktest.Rows(t, "n INT", "1"))
	return err
}

func TestBodies(t *testing.T) {
	for _, c := range []struct {
		settings, want []string
		contentType    string
	}{
		{nil, []string{`POST / {"n":1}`, `POST / {"n":2}`, `POST / {"n":3}`}, "application/json"},
		{[]string{"batch=2", "method=put"}, []string{`PUT / [{"n":1},{"n":2}]`, `PUT / [{"n":3}]`}, "application/json"},
		{[]string{"batch=9", "format=csv", "header=true"}, []string{"POST / n\n1\n2\n3\n"}, "text/csv; charset=utf-8"},
		{[]string{"batch=9", "format=csv", "headers=content-type: text/plain"}, []string{"POST / 1\n2\n3\n"}, "text/plain"},
	} {
		s := serve(t, nil)
		sinktest.Deliver(t, sinktest.Open(t, "http", append(c.settings, "url="+s.URL)...), sinktest.Rows(t, "n INT", "1", "2", "3"))
		sinktest.Same(t, s.requests(), c.want)
		keys := s.header("Idempotency-Key")
		sinktest.Same(t, s.header("Content-Type")[0], c.contentType)
		sinktest.Same(t, keys[0] == "r-0", c.settings == nil)
	}
}

func TestValuesStayValues(t *testing.T) {
	s := serve(t, nil)
	sink := sinktest.Open(t, "http", "url="+s.URL+"/é/{s}/x?q={s}", "format=csv", "batch=9")
	refused := sinktest.Deliver(t, sink, sinktest.Rows(t, "s TEXT", "a/b?c#d&e=+ %", "..", ".", "a/../b", "NULL", strings.Repeat("x", maxURL), "a.b", "a.b"))
	sinktest.Same(t, refused, []string{"r-1", "r-2", "r-3", "r-4", "r-5"})
	const escaped = "a%2Fb%3Fc%23d%26e%3D%2B%20%25"
	sinktest.Same(t, s.requests(), []string{"POST /%C3%A9/" + escaped + "/x?q=" + escaped + " a/b?c#d&e=+ %\n", "POST /%C3%A9/a.b/x?q=a.b a.b\na.b\n"})
}

func TestFindsTheRefusedRow(t *testing.T) {
	for _, code := range []int{400, 413, 422} {
		s := serve(t, func(w http.ResponseWriter, _ *http.Request, body string) {
			if strings.Contains(body, "2") {
				w.WriteHeader(code)
			}
		})
		refused := sinktest.Deliver(t, sinktest.Open(t, "http", "url="+s.URL, "batch=3", "format=csv"), sinktest.Rows(t, "n INT", "1", "2", "3", "4", "5"))
		sinktest.Same(t, refused, []string{"r-1"})
		sinktest.Same(t, s.requests(), []string{"POST / 1\n2\n3\n", "POST / 1\n", "POST / 2\n", "POST / 3\n", "POST / 4\n5\n"})
	}
}

func TestRefusesARowOverTheLimit(t *testing.T) {
	s := serve(t, nil)
	rows := sinktest.Rows(t, "s TEXT", "a", strings.Repeat("x", connector.MaxMessage), "b")
	sinktest.Same(t, sinktest.Deliver(t, sinktest.Open(t, "http", "url="+s.URL, "batch=3"), rows), []string{"r-1"})
	sinktest.Same(t, len(s.requests()), 2)
}

func TestFailuresKeepTheRow(t *testing.T) {
	for _, c := range []struct {
		code  int
		after string
		pause time.Duration
	}{{401, "", 0}, {404, "", 0}, {500, "7", 0}, {429, "", 0}, {429, "7", 7 * time.Second}, {503, "999999", maxPause}, {503, "Sat, 01 Jan 2000 00:01:00 GMT", time.Minute}} {
		s := serve(t, func(w http.ResponseWriter, _ *http.Request, body string) {
			if strings.Contains(body, "2") {
				w.Header().Set("Retry-After", c.after)
				w.Header().Set("Date", "Sat, 01 Jan 2000 00:00:00 GMT")
				http.Error(w, "not now", c.code)
			}
		})
		sink := sinktest.Open(t, "http", "url="+s.URL+"/in")
		sent, err := sink.Send(t.Context(), sinktest.Rows(t, "n INT", "1", "2"))
		if sinktest.Same(t, sent, 1); err == nil { // its turn was over
			_, err = sink.Send(t.Context(), sinktest.Rows(t, "n INT", "2"))
		}
		sinktest.Fails(t, err, s.URL+"/in", fmt.Sprint(c.code), "not now")
		var pause time.Duration
		if p, ok := errors.AsType[*connector.Pause](err); ok {
			pause = p.For
		}
		sinktest.Same(t, pause, c.pause)
	}
}

func TestRedirects(t *testing.T) {
	other := serve(t, nil)
	s := serve(t, func(w http.ResponseWriter, r *http.Request, _ string) {
		switch r.URL.Path {
		case "/kept":
			http.Redirect(w, r, "/new", http.StatusPermanentRedirect)
		case "/lost":
			http.Redirect(w, r, "/new", http.StatusFound)
		case "/away":
			http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusTemporaryRedirect)
		}
	})
	sinktest.Must(t, sendOne(t, "url="+s.URL+"/kept"))
	sinktest.Fails(t, sendOne(t, "url="+s.URL+"/lost"), "302")
	sinktest.Fails(t, sendOne(t, "url="+s.URL+"/away"), other.URL)
	sinktest.Same(t, s.requests(), []string{`POST /kept {"n":1}`, `POST /new {"n":1}`, `POST /lost {"n":1}`, `POST /away {"n":1}`})
	sinktest.Fails(t, sendOne(t, "url="+s.URL+"/loop"), "307")
	sinktest.Same(t, other.requests(), nil)
}

func TestSecretsAreSentAndNotShown(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request, _ string) {
		http.Error(w, r.RequestURI+r.Header.Get("Authorization")+r.Header.Get("X-Api-Key"), http.StatusForbidden)
	})
	t.Setenv("SECRET", "hunter2")
	t.Setenv("HOOK", s.URL+"/hunter2/{n}")
	for _, settings := range [][]string{
		{"url=" + s.URL, "token_env=SECRET"},
		{"url=" + s.URL, "username=u", "password_env=SECRET"},
		{"url=" + s.URL, "token_env=SECRET", "token_header=X-API-Key"},
		{"url_env=HOOK"},
	} {
		err := sendOne(t, settings...)
		if sinktest.Fails(t, err, s.URL, "403"); strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "dTpo") {
			t.Errorf("a secret shows in %q", err)
		}
	}
	sinktest.Same(t, s.header("Authorization"), []string{"Bearer hunter2", "Basic dTpodW50ZXIy", "", ""})
	sinktest.Same(t, s.header("X-API-Key")[2], "hunter2")
}

func TestCertificates(t *testing.T) {
	cert, key, config := sinktest.Certificate(t, t.TempDir())
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	config.ClientAuth = tls.RequireAndVerifyClientCert
	s.TLS, s.Config.ErrorLog = config, log.New(io.Discard, "", 0)
	s.StartTLS()
	defer s.Close()
	sinktest.Fails(t, sendOne(t, "url="+s.URL), s.URL, "certificate")
	sinktest.Fails(t, sendOne(t, "url="+s.URL, "tls_ca="+cert), s.URL)
	sinktest.Must(t, sendOne(t, "url="+s.URL, "tls_ca="+cert, "tls_cert="+cert, "tls_key="+key))
}

func TestGivesUpOnASilentServer(t *testing.T) {
	s := serve(t, func(_ http.ResponseWriter, r *http.Request, _ string) { <-r.Context().Done() })
	sinktest.Fails(t, sendOne(t, "url="+s.URL, "timeout=50ms"), s.URL, "Timeout")
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(50*time.Millisecond, cancel)
	_, err := sinktest.Open(t, "http", "url="+s.URL).Send(ctx, sinktest.Rows(t, "n INT", "1"))
	sinktest.Fails(t, err, "canceled")
}

func TestCheckSink(t *testing.T) {
	columns := sinktest.Rows(t, "s TEXT").Schema
	for _, c := range [][]string{
		{"only in its path", "url=http://{s}/"},
		{"only in its path", "url=http://example.com{s}"},
		{"only in its path", "url={s}://example.com/"},
		{"a URL such as", "url=ftp://example.com/"},
		{"a URL such as", "url=http://example.com/#{s}"},
		{"a URL such as", "url=http://example.com/%2{s}"},
		{"no such column", "url=http://example.com/{t}"},
		{"token_env", "headers=authorization: Bearer x"},
		{"token_header", "headers=X-API-Key: x"},
		{"on one line", "headers=A: b\r\nC: d"},
		{"connector's", "headers=Host: x"},
		{"not both", "token_env=A", "username=u"},
		{"needs the option username", "password_file=f"},
		{"one of", "method=GET"},
	} {
		sinktest.Fails(t, sinktest.Check("http", columns, c[1:]...), c[0])
	}
}

func BenchmarkSend(b *testing.B) {
	s := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	defer s.Close()
	rows := sinktest.Rows(b, "ts TIMESTAMP, device TEXT, v DOUBLE", slices.Repeat([]string{"2026-01-02 03:04:05|fridge-7|4.25"}, 4096)...)
	for _, setting := range []string{"batch=1", "batch=1000"} {
		b.Run(setting, func(b *testing.B) {
			sink := sinktest.Open(b, "http", "url="+s.URL, setting)
			for b.Loop() {
				sinktest.Deliver(b, sink, rows)
			}
			b.ReportMetric(float64(b.N*rows.N)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
