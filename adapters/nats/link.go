package nats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/moteql/moteql/internal/connector"
	"github.com/moteql/moteql/internal/option"
)

const (
	// patience is how long a server has for any answer.
	patience = 10 * time.Second
	// farewell is how long it has for each of the last, when we leave.
	farewell = 2 * time.Second
	// pingInterval is a third of the time after which a silent connection counts as lost.
	pingInterval = 15 * time.Second
)

var (
	ports     = map[string]string{"nats": "4222", "tls": "4222", "ws": "80", "wss": "443"}
	errClosed = errors.New("the connection was closed")
)

// addressOf returns the part of a URL that errors may show.
func addressOf(text string) (string, error) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || ports[u.Scheme] == "" {
		return "", option.Must(false, "a URL such as 'nats://host:4222', with the scheme nats, tls, ws or wss")
	}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), ports[u.Scheme])), nil
}

func checkURL(text string) error {
	_, err := addressOf(text)
	return err
}

// link is one connection. The client does not reconnect, for it would hide the gap and buffer what it cannot send.
type link struct {
	*nats.Conn
	address string
	socket  net.Conn
	// alive ends, with the cause, when the connection does or the server reports an error.
	alive context.Context
}

// dialer lets a context end the client's handshake.
type dialer struct {
	ctx    context.Context
	socket net.Conn
	stop   func() bool
	// err is kept because the client reports a refused connection only as "no servers available".
	err error
}

func (d *dialer) Dial(network, address string) (net.Conn, error) {
	socket, err := (&net.Dialer{Timeout: patience}).DialContext(d.ctx, network, address)
	if d.err = err; err == nil {
		d.socket, d.stop = socket, context.AfterFunc(d.ctx, func() { _ = socket.Close() })
	}
	return socket, err
}

func connect(ctx context.Context, c connector.Config) (*link, error) {
	address, err := addressOf(c.Get("url"))
	if err != nil {
		return nil, fmt.Errorf("url %w", err)
	}
	login, err := loginOptions(c)
	if err != nil {
		return nil, err
	}
	alive, end := context.WithCancelCause(context.Background())
	d := &dialer{ctx: ctx, stop: func() bool { return true }}
	conn, err := nats.Connect(c.Get("url"), append(login,
		nats.Name("moteql "+c.Name), nats.NoReconnect(), nats.SetCustomDialer(d), nats.SkipHostLookup(),
		nats.Timeout(patience), nats.FlusherTimeout(patience), nats.PingInterval(pingInterval),
		nats.ClosedHandler(func(conn *nats.Conn) { end(closure(conn)) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if !harmless(err) {
				end(err)
			}
		}),
	)...)
	if d.stop(); err != nil {
		end(err)
		return nil, fmt.Errorf("cannot connect to the NATS server at %s: %w", address, cmp.Or(ctx.Err(), d.err, err))
	}
	return &link{conn, address, d.socket, alive}, nil
}

func loginOptions(c connector.Config) ([]nats.Option, error) {
	all := []nats.Option{nats.UserInfo(c.Get("username"), c.Get("password")), nats.Token(c.Get("token"))}
	if c.Has("credentials") {
		all = append(all, nats.UserCredentials(c.Get("credentials")))
	}
	if c.Has("tls_ca") || c.Has("tls_cert") {
		config, err := c.TLS()
		if err != nil {
			return nil, err
		}
		all = append(all, nats.Secure(config))
	}
	return all, nil
}

// harmless finds the client's errors that concern single messages. Those that it drops are counted, or delivered again.
func harmless(err error) bool {
	return err == nil || errors.Is(err, nats.ErrSlowConsumer) || errors.Is(err, nats.ErrBadHeaderMsg)
}

func closure(conn *nats.Conn) error {
	if err := conn.LastError(); !harmless(err) && !errors.Is(err, io.EOF) {
		return err
	}
	return errClosed
}

// while returns a context that also ends with the link.
func (l *link) while(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(l.alive, func() { cancel(context.Cause(l.alive)) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// confirm waits until the server has read all that was sent, and returns any objection.
func (l *link) confirm(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := l.FlushWithContext(ctx); err != nil {
		return err
	}
	if err := l.LastError(); !harmless(err) {
		return err
	}
	return nil
}

// failed words an error. Where the link has ended, that is the cause.
func (l *link) failed(ctx context.Context, doing string, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if l.IsClosed() {
		err = closure(l.Conn)
	}
	return fmt.Errorf("cannot %s the NATS server at %s: %w", doing, l.address, cmp.Or(context.Cause(l.alive), err))
}
