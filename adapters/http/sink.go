package http

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/moteql/moteql/adapters/internal/outgoing"
	"github.com/moteql/moteql/internal/connector"
)

// turn is how long a Send goes on making requests. A crash repeats what it has not yet reported.
const turn = 250 * time.Millisecond

var contentTypes = map[string]string{
	"json": "application/json", "jsonl": "application/x-ndjson", "csv": "text/csv; charset=utf-8", "parquet": "application/vnd.apache.parquet",
}

type sender struct {
	*client
	target target
	method string
	batch  int
	singly int // how many of the next rows were in a request that was refused
}

func open(_ context.Context, c connector.Config) (connector.Sender, error) {
	t, err := parseTarget(c.Get("url"))
	if err != nil {
		return nil, fmt.Errorf("url %w", err)
	}
	cl, err := newClient(c, t.sample)
	if err != nil {
		return nil, err
	}
	return &sender{client: cl, target: t, method: cmp.Or(strings.ToUpper(c.Get("method")), http.MethodPost), batch: c.Int("batch", 1)}, nil
}

func (s *sender) Send(ctx context.Context, rows connector.Rows) (sent int, err error) {
	for start := time.Now(); sent < rows.N && (sent == 0 || time.Since(start) < turn); {
		n, err := s.request(ctx, rows, sent)
		if _, refused := errors.AsType[*connector.Refusal](err); refused && n > 1 {
			s.singly = n
			continue
		}
		if s.singly = max(0, s.singly-1); err != nil {
			return sent, err
		}
		sent += n
	}
	return sent, nil
}

// request sends a row with those after it that have the same URL, and returns how many it tried.
func (s *sender) request(ctx context.Context, rows connector.Rows, from int) (int, error) {
	target, err := s.target.of(rows, from)
	if err != nil {
		return 1, fmt.Errorf("cannot send to %s: %w", s.address, err)
	}
	n := 1
	for ; s.singly == 0 && n < s.batch && from+n < rows.N; n++ {
		if next, _ := s.target.of(rows, from+n); next != target {
			break
		}
	}
	body, err := s.body(rows, from, n)
	for err == nil && len(body) > connector.MaxMessage {
		if n == 1 {
			return 1, &connector.Refusal{Cause: "the row makes a request to " + s.address + " longer than the limit of 16 MiB"}
		}
		n /= 2
		body, err = s.body(rows, from, n)
	}
	if err != nil {
		return n, fmt.Errorf("cannot send to %s: %w", s.address, err)
	}
	response, err := s.do(ctx, s.method, target, http.Header{
		"Content-Type":    {cmp.Or(contentTypes[outgoing.Format(s.config.Options)], "application/octet-stream")},
		"Idempotency-Key": {outgoing.Key(rows.IDs[from : from+n])},
	}, body)
	if err != nil {
		return n, err
	}
	defer func() { _ = response.Body.Close() }()
	switch code := response.StatusCode; {
	case code/100 == 2:
		// The rows are taken. Reading on only lets the connection be used again.
		_, _ = io.CopyN(io.Discard, response.Body, 64<<10)
		return n, nil
	case code == http.StatusBadRequest, code == http.StatusRequestEntityTooLarge, code == http.StatusUnprocessableEntity:
		return n, &connector.Refusal{Cause: s.failure(response).Error()}
	}
	return n, s.failure(response)
}

func (s *sender) body(rows connector.Rows, from, n int) ([]byte, error) {
	body, err := outgoing.Payload(rows, from, from+n, s.config.Options)
	if n == 1 && s.batch > 1 && outgoing.Format(s.config.Options) == "json" {
		body = fmt.Appendf(nil, "[%s]", body)
	}
	return body, err
}
