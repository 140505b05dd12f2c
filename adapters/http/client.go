package http

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/moteql/moteql/adapters/internal/outgoing"
	"github.com/moteql/moteql/internal/connector"
)

const (
	maxRedirects = 5
	maxPause     = time.Hour
)

// client makes the requests of a source or sink.
type client struct {
	http    http.Client
	config  connector.Config
	header  http.Header
	address string // for errors
	secret  bool   // all of the URL but its origin is
}

func newClient(c connector.Config, u *url.URL) (*client, error) {
	header, err := headersOf(c.Options)
	if err != nil {
		return nil, err
	}
	tlsConfig, err := c.TLS()
	if err != nil {
		return nil, err
	}
	if header.Get("User-Agent") == "" {
		header.Set("User-Agent", "moteql")
	}
	if c.Has("username") {
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(c.Get("username")+":"+c.Get("password"))))
	}
	if c.Has("token_header") {
		header.Set(c.Get("token_header"), c.Get("token"))
	} else if c.Has("token") {
		header.Set("Authorization", "Bearer "+c.Get("token"))
	}
	timeout := c.Duration("timeout", 30*time.Second)
	cl := &client{config: c, header: header, address: c.Get("url"), secret: outgoing.Secret(c.Options, "url"), http: http.Client{
		Timeout: timeout, CheckRedirect: checkRedirect,
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: tlsConfig, TLSHandshakeTimeout: timeout,
			IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: 1 << 20,
		},
	}}
	if cl.address, _, _ = strings.Cut(cl.address, "?"); cl.secret || u.User != nil {
		cl.address = origin(u)
	}
	return cl, nil
}

func origin(u *url.URL) string { return u.Scheme + "://" + u.Host }

// checkRedirect follows only where the body is kept and the credentials go to nobody new.
func checkRedirect(next *http.Request, before []*http.Request) error {
	if first := before[0]; len(before) > maxRedirects || next.Method != first.Method || !strings.EqualFold(origin(next.URL), origin(first.URL)) {
		return http.ErrUseLastResponse
	}
	return nil
}

// do makes a request. The user's headers prevail over those given here.
func (c *client) do(ctx context.Context, method, target string, header http.Header, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return nil, c.describe(err)
	}
	maps.Copy(header, c.header)
	request.Header = header
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.describe(err)
	}
	return response, nil
}

// describe names the address in place of the whole URL.
func (c *client) describe(err error) error {
	if cause, ok := errors.AsType[*url.Error](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("no answer from %s: %w", c.address, err)
}

// failure is the error for an answer that is no success.
func (c *client) failure(r *http.Response) error {
	err := errors.New(strings.TrimSpace(fmt.Sprintf("%s answered %d %s", c.address, r.StatusCode, http.StatusText(r.StatusCode))))
	if to, missing := r.Location(); missing == nil && r.StatusCode/100 == 3 {
		return fmt.Errorf("%w, pointing to %s\nhint: give the final url; only a few redirects are followed, which keep the scheme, host, port and method", err, origin(to))
	}
	if words := c.excerpt(r.Body); words != "" {
		err = fmt.Errorf("%w: %q", err, words)
	}
	if wait := retryAfter(r.Header); wait > 0 && (r.StatusCode == http.StatusTooManyRequests || r.StatusCode == http.StatusServiceUnavailable) {
		return connector.PauseFor(min(wait, maxPause), err)
	}
	return err
}

// excerpt returns the start of an answer. That may echo the request: so secrets go before it is
// cut, and with a secret URL, any part of which it might have, there is none.
func (c *client) excerpt(body io.Reader) string {
	if c.secret {
		return ""
	}
	start, _ := io.ReadAll(io.LimitReader(body, 64<<10))
	text := string(start)
	if basic, ok := strings.CutPrefix(c.header.Get("Authorization"), "Basic "); ok {
		text = strings.ReplaceAll(text, basic, "[secret]")
	}
	return fmt.Sprintf("%.200s", strings.TrimSpace(c.config.Redact(text)))
}

func retryAfter(header http.Header) time.Duration {
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	until, err := http.ParseTime(header.Get("Retry-After"))
	if err != nil {
		return 0
	}
	// The server's own clock, where it shows it, makes a wrong one here harmless.
	if now, err := http.ParseTime(header.Get("Date")); err == nil {
		return until.Sub(now)
	}
	return time.Until(until)
}

func (c *client) Close() error {
	c.http.CloseIdleConnections()
	return nil
}
