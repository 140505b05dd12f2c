package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/moteql/moteql/internal/connector"
	"github.com/moteql/moteql/internal/option"
	"github.com/moteql/moteql/sql"
)

// A rig is an engine with the connector 'rig', which is a broker and a sink in memory. Its
// clock is synctest's, which begins at 2000-01-01 and moves only while all goroutines wait.
type rig struct {
	*testing.T
	*Engine
	folder  string
	options Options

	mu sync.Mutex
	// pending are the messages that have not been acknowledged, which each connection is given anew.
	pending  []*connector.Message
	news     chan struct{}
	down     error
	forgot   int
	got      []string // by the sink, as "url: row"
	ids      []string
	attempts int
	refuse   func(url, row string) error
}

func inRig(t *testing.T, durable bool, test func(*rig)) {
	logger := slog.Default()
	slog.SetDefault(slog.New(slog.DiscardHandler))
	defer slog.SetDefault(logger)
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, news: make(chan struct{}, 1)}
		if durable {
			r.folder = t.TempDir()
		}
		own := append([]connector.Option{{Name: "url", Check: option.NotEmpty, Secret: true, Open: true}}, connector.Login...)
		connector.Register(connector.Connector{
			Name:   "rig",
			Source: &connector.Source{Options: own, Run: r.feed, Forget: func(context.Context, connector.Config) error { r.change(func() { r.forgot++ }); return nil }},
			Sink:   &connector.Sink{Options: own, Open: func(_ context.Context, c connector.Config) (connector.Sender, error) { return rigSender{r, c}, nil }},
		})
		r.open()
		defer func() {
			if r.Engine != nil {
				must(t, r.Close())
			}
		}()
		test(r)
	})
}

func (r *rig) open() {
	var err error
	r.Engine, err = Open(r.folder, r.options)
	must(r.T, err)
	synctest.Wait()
}

func (r *rig) reopen() {
	must(r.T, r.Close())
	r.open()
}

func (r *rig) change(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	signal(r.news)
}

func (r *rig) feed(ctx context.Context, c connector.Config, in connector.Inlet) error {
	defer in.Flush()
	for given, ready := map[*connector.Message]bool{}, false; ; ready = true {
		r.mu.Lock()
		pending, down := slices.Clone(r.pending), r.down
		if r.mu.Unlock(); down != nil {
			return fmt.Errorf("%w for %s", down, c.Get("password"))
		} else if !ready {
			in.Ready()
		}
		for _, m := range pending {
			if !given[m] && in.Receive(*m) != nil {
				return ctx.Err()
			}
			given[m] = true
		}
		select {
		case <-r.news:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// publish returns once the engine is at rest.
func (r *rig) publish(payloads ...string) {
	r.change(func() {
		for _, payload := range payloads {
			m := &connector.Message{Payload: []byte(payload), Topic: "tele/plug7/SENSOR"}
			m.Ack = func() {
				r.mu.Lock()
				defer r.mu.Unlock()
				if i := slices.Index(r.pending, m); i == 0 {
					r.pending = r.pending[1:]
				} else if i > 0 {
					r.Error("a message was acknowledged out of turn")
				}
			}
			r.pending = append(r.pending, m)
		}
	})
	synctest.Wait()
}

// reading is a message of a device, whose time is so many seconds from the start of the year 2000.
func reading(device string, second, v int) string {
	return fmt.Sprintf(`{"ts": %d, "id": %q, "v": %d}`, 946684800+second, device, v)
}

func (r *rig) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

type rigSender struct {
	*rig
	config connector.Config
}

func (s rigSender) Send(_ context.Context, rows connector.Rows) (sent int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.attempts++; sent < rows.N; sent++ {
		row, url := strings.TrimSuffix(rowText(rows.Batch, sent), ",'"+rows.IDs[sent]+"',"), s.config.Get("url")
		if s.ids = append(s.ids, rows.IDs[sent]); s.refuse != nil && s.refuse(url, row) != nil {
			return sent, s.refuse(url, row)
		}
		s.got = append(s.got, url+": "+row)
	}
	return sent, nil
}

func (rigSender) Close() error { return nil }

func (r *rig) do(script string) string {
	r.Helper()
	lines, err := ask(r.Engine, script)
	must(r.T, err)
	synctest.Wait()
	for i := range lines {
		lines[i] = strings.TrimSuffix(lines[i], ",")
	}
	return strings.Join(lines, " ")
}

func (r *rig) expect(query, want string) {
	r.Helper()
	if got := r.do(query); got != want {
		r.Fatalf("%s\n got: %s\nwant: %s", query, got, want)
	}
}

func (r *rig) expectError(script, want string) error {
	r.Helper()
	_, err := ask(r.Engine, script)
	if err == nil || !strings.Contains(err.Error(), want) {
		r.Errorf("%s\n got: %v\nwant: %s", script, err, want)
	}
	return err
}

func (r *rig) expectSent(want ...string) {
	r.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.got, want) {
		r.Fatalf("the sink has %q, and should have %q", r.got, want)
	}
}

func (r *rig) unacknowledged() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.pending)
}

// begin runs one statement up to its first rows.
func (r *rig) begin(s *Session, statement string) (result *Result, err error) {
	for st, fault := range sql.Split("", strings.NewReader(statement)) {
		must(r.T, fault)
		result, err = s.Execute(r.Context(), st, nil)
	}
	synctest.Wait()
	return result, err
}

var errDown = errors.New("no way in")
