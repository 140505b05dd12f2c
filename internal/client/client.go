// Package client runs statements on a moteql serve. Its sessions and results
// have the methods of the engine's, and mean the same by them.
package client

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/connector"
	"github.com/moteql/moteql/internal/wire"
)

const (
	// patience is for what a server that is well answers at once.
	patience = 10 * time.Second
	// idleTime is shorter than the server's, so that no request meets a connection as it is being closed.
	idleTime   = time.Minute
	maxFailure = 1 << 20
)

// Client is a way to one server. It is safe for concurrent use.
type Client struct {
	address
	transport *http.Transport
	life      context.Context
	end       context.CancelFunc
	holding   sync.Map // has the sessions with a hold as its keys
}

// New does not connect yet.
func New(serverURL string) (*Client, error) {
	a, err := parseAddress(serverURL)
	if err != nil {
		return nil, err
	}
	c := &Client{address: a, transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: patience}).DialContext,
		TLSClientConfig: a.tls, TLSHandshakeTimeout: patience,
		IdleConnTimeout: idleTime, MaxIdleConnsPerHost: 16, DisableCompression: true,
	}}
	c.life, c.end = context.WithCancel(context.Background())
	return c, nil
}

// Close kills the queries that its sessions follow, and rolls back their transactions.
// The server would do so by itself, but maybe not before the next client looks.
func (c *Client) Close() {
	ctx, cancel := context.WithTimeout(c.life, patience)
	defer cancel()
	var ending sync.WaitGroup
	for s := range c.holding.Range {
		ending.Go(func() { s.(*Session).abandon(ctx) })
	}
	ending.Wait()
	c.end()
	c.transport.CloseIdleConnections()
}

// Ping finds out whether the server is there and takes the token.
func (c *Client) Ping(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err := c.call(limited, wire.Ping, wire.Request{})
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return fmt.Errorf("the server at %s did not answer within %s", c.base, patience)
	}
	return err
}

// Columns returns the columns of a stream or table that take values.
func (c *Client) Columns(ctx context.Context, stream string) (batch.Schema, error) {
	reply, err := c.call(ctx, wire.Columns, wire.Request{Stream: stream})
	return reply.Columns, err
}

// Append adds rows to a stream or table.
func (c *Client) Append(ctx context.Context, stream string, names []string, b *batch.Batch, warn func(string)) error {
	reply, err := c.call(ctx, wire.Append, wire.Request{Stream: stream, Names: names, Rows: wire.RowsOf(b)})
	for _, warning := range reply.Warnings {
		warn(warning)
	}
	return err
}

func (c *Client) call(ctx context.Context, name string, request wire.Request) (reply wire.Reply, _ error) {
	body, err := c.post(ctx, name, request)
	if err != nil {
		return reply, err
	}
	defer drain(body)
	if err := gob.NewDecoder(body).Decode(&reply); err != nil {
		return reply, c.lost(ctx, err)
	}
	return reply, nil
}

// drain lets the connection be used again.
func drain(body io.ReadCloser) {
	_, _ = io.CopyN(io.Discard, body, 1)
	_ = body.Close()
}

var errGone = errors.New("the server no longer has the session")

// A refusal is an error after which it is known what the server has done.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func refused(err error) bool { return errors.As(err, new(refusal)) }

// post follows no redirect, so the token goes nowhere else.
func (c *Client) post(ctx context.Context, name string, request wire.Request) (io.ReadCloser, error) {
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(request); err != nil {
		return nil, refusal{err}
	} else if body.Len() > connector.MaxMessage {
		return nil, refusal{fmt.Errorf("the request is over the server's limit of %d MiB; send less at a time", connector.MaxMessage>>20)}
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, c.base+wire.Prefix+name, &body)
	if err != nil {
		return nil, refusal{err}
	}
	r.Header.Set("Content-Type", wire.ContentType)
	if c.token != "" {
		r.Header.Set("Authorization", "Bearer "+c.token)
	}
	answer, err := c.transport.RoundTrip(r)
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" && ctx.Err() == nil {
		return nil, refusal{fmt.Errorf("cannot reach the server at %s: %w", c.base, dial.Err)}
	} else if err != nil {
		return nil, c.lost(ctx, err)
	}
	if answer.StatusCode == http.StatusOK && answer.Header.Get("Content-Type") == wire.ContentType {
		return answer.Body, nil
	}
	defer drain(answer.Body)
	return nil, c.failure(answer)
}

func (c *Client) failure(answer *http.Response) error {
	var f wire.Failure
	err := json.NewDecoder(io.LimitReader(answer.Body, maxFailure)).Decode(&f)
	switch {
	case err != nil || f.Text == "" || answer.StatusCode == http.StatusNotFound:
		return fmt.Errorf("%s answered %s, which is not what a MoteQL server of this version would", c.base, answer.Status)
	case answer.StatusCode == http.StatusGone:
		return refusal{errGone}
	case answer.StatusCode == http.StatusUnauthorized && c.token == "":
		return refusal{fmt.Errorf("the server at %s needs a token\nhint: set MOTEQL_TOKEN, or give --token-file", c.base)}
	case answer.StatusCode == http.StatusUnauthorized:
		return refusal{fmt.Errorf("the server at %s does not take this token", c.base)}
	}
	return refusal{f.Err()}
}

// lost is for an answer that did not come, or not whole.
func (c *Client) lost(ctx context.Context, cause error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// The cause is not wrapped: it may be io.EOF, which a caller could take for the end of the rows.
	return fmt.Errorf("the connection to %s failed: %v", c.base, cause)
}
