package http

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/moteql/moteql/adapters/internal/outgoing/sinktest"
	"github.com/moteql/moteql/internal/connector"
)

type inlet struct {
	ready    int
	messages []connector.Message
}

func (in *inlet) Ready()             { in.ready++ }
func (in *inlet) Flush()             {}
func (in *inlet) Lost(int64, string) {}
func (in *inlet) Receive(m connector.Message) error {
	in.messages = append(in.messages, m)
	return nil
}

func runSource(ctx context.Context, t *testing.T, position []byte, settings ...string) (*inlet, error) {
	t.Helper()
	c, _ := connector.Named("http")
	given := sinktest.Options(append(settings, "interval=1ms")...)
	sinktest.Must(t, c.Source.Check(given))
	config, err := connector.NewConfig("feed", given, c.Source.Options)
	sinktest.Must(t, err)
	config.Position = position
	in := &inlet{}
	return in, c.Source.Run(ctx, config, in)
}

// serveTurns answers so many requests, and fails the next, which ends a Run.
func serveTurns(t *testing.T, turns int, answer func(w http.ResponseWriter, r *http.Request, turn int)) *site {
	var count atomic.Int32
	return serve(t, func(w http.ResponseWriter, r *http.Request, _ string) {
		if n := int(count.Add(1)); n%(turns+1) == 0 {
			w.WriteHeader(http.StatusBadGateway)
		} else {
			answer(w, r, n-1)
		}
	})
}

func TestUnchangedAnswersGiveNoRows(t *testing.T) {
	for name, answer := range map[string]func(http.ResponseWriter, *http.Request, int){
		"tag": func(w http.ResponseWriter, r *http.Request, edition int) {
			w.Header().Set("ETag", fmt.Sprintf(`"%d"`, edition))
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(fmt.Sprint(edition)))
		},
		"time": func(w http.ResponseWriter, r *http.Request, edition int) {
			http.ServeContent(w, r, "", time.Unix(int64(edition+1), 0), strings.NewReader(fmt.Sprint(edition)))
		},
		"unheeded tag": func(w http.ResponseWriter, _ *http.Request, edition int) {
			w.Header().Set("ETag", fmt.Sprintf(`"%d"`, edition))
			_, _ = fmt.Fprint(w, edition)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := serveTurns(t, 4, func(w http.ResponseWriter, r *http.Request, turn int) {
				w.Header().Set("Content-Type", "text/csv; charset=utf-8")
				answer(w, r, min(turn/2, 1))
			})
			in, err := runSource(t.Context(), t, nil, "url="+s.URL+"/a/b?c")
			sinktest.Fails(t, err, s.URL+"/a/b", "502")
			var got []string
			for _, m := range in.messages {
				got = append(got, fmt.Sprintf("%s %s %s", m.Topic, m.Format, m.Payload))
			}
			sinktest.Same(t, got, []string{"/a/b csv 0", "/a/b csv 1"})
			sinktest.Same(t, in.ready, 1)

			position := in.messages[1].Position
			in, _ = runSource(t.Context(), t, position, "url="+s.URL+"/a/b?c")
			sinktest.Same(t, len(in.messages), 0)
			in, _ = runSource(t.Context(), t, position, "url="+s.URL+"/other")
			sinktest.Same(t, len(in.messages), 1)
		})
	}
}

func TestLongAnswersAreFaults(t *testing.T) {
	s := serveTurns(t, 3, func(w http.ResponseWriter, _ *http.Request, turn int) {
		var out io.Writer = w
		if turn == 1 {
			w.Header().Set("Content-Encoding", "gzip")
			packer := gzip.NewWriter(w)
			defer func() { _ = packer.Close() }()
			out = packer
		}
		_, _ = out.Write(make([]byte, connector.MaxMessage+1-turn/2))
	})
	in, _ := runSource(t.Context(), t, nil, "url="+s.URL)
	var got []string
	for _, m := range in.messages {
		got = append(got, fmt.Sprint(len(m.Payload), m.Fault))
	}
	sinktest.Same(t, got, []string{"0is longer than the limit of 16 MiB", "0is longer than the limit of 16 MiB", "16777216"})
}

func TestHalfAnAnswerGivesNoRows(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, _ *http.Request, _ string) {
		w.Header().Set("Content-Length", "9")
		_, _ = fmt.Fprint(w, "1\n2")
	})
	in, err := runSource(t.Context(), t, nil, "url="+s.URL)
	sinktest.Fails(t, err, s.URL, "EOF")
	sinktest.Same(t, len(in.messages)+in.ready, 0)
}

func TestASecretURLIsNoTopic(t *testing.T) {
	s := serveTurns(t, 1, func(w http.ResponseWriter, _ *http.Request, _ int) { _, _ = fmt.Fprint(w, "1") })
	t.Setenv("FEED", s.URL+"/hunter2")
	t.Setenv("TOKEN", "t")
	in, err := runSource(t.Context(), t, nil, "url_env=FEED", "token_env=TOKEN")
	m := in.messages[0]
	sinktest.Same(t, strings.Contains(err.Error()+string(m.Position), "hunter2"), false)
	sinktest.Same(t, m.Topic+m.Format, "")
	sinktest.Same(t, s.header("Authorization")[0], "Bearer t")
}

func TestPushedStream(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	in, err := runSource(ctx, t, nil)
	sinktest.Same(t, in.ready == 1 && errors.Is(err, context.DeadlineExceeded), true)
	for _, setting := range []string{"token_env=A", "timeout=1s", "headers=A: b", "tls_ca=f"} {
		sinktest.Fails(t, checkSource(sinktest.Options(setting)), "without a url")
	}
}
