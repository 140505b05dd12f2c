package email

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"github.com/moteql/moteql/internal/connector"
)

// sender connects anew for each mail, since alarms are rare and servers drop an idle connection.
type sender struct {
	server
	*composer
	tls              *tls.Config
	batch            int
	timeout, spacing time.Duration
	last             time.Time
}

func open(ctx context.Context, c connector.Config) (connector.Sender, error) {
	s := &sender{batch: c.Int("batch", 100), timeout: c.Duration("timeout", time.Minute), spacing: c.Duration("spacing", time.Second)}
	var err error
	if s.server, err = serverOf(c.Options); err != nil {
		return nil, err
	}
	if s.composer, err = newComposer(c, s.username); err != nil {
		return nil, err
	}
	if s.tls, err = c.TLS(); err != nil {
		return nil, err
	}
	s.tls.ServerName = s.host
	if err := s.converse(ctx, nil); err != nil {
		return nil, s.describe(err)
	}
	return s, nil
}

func (s *sender) describe(err error) error {
	return fmt.Errorf("cannot send mail through %s: %w", s.address, err)
}

// Send sends one mail. It halves one that is refused until the row at fault is alone.
func (s *sender) Send(ctx context.Context, rows connector.Rows) (int, error) {
	if rows.N < s.batch {
		select {
		case <-ctx.Done():
			return 0, ctx.Err()
		case <-time.After(time.Until(s.last.Add(s.spacing))):
		}
	}
	for n := min(rows.N, s.batch); ; n /= 2 {
		message, err := s.compose(rows, n)
		if err == nil {
			err = s.converse(ctx, message)
		}
		switch _, refused := errors.AsType[*connector.Refusal](err); {
		case err == nil:
			s.last = time.Now()
			return n, nil
		case !refused && !refusesContent(err):
			return 0, s.describe(err)
		case n == 1:
			return 0, &connector.Refusal{Cause: s.describe(err).Error()}
		}
	}
}

// refusesContent is true of a mail too large or malformed. Other permanent codes also stand for quotas and policies, which pass.
func refusesContent(err error) bool {
	e, ok := errors.AsType[*mail.SendError](err)
	if !ok || e.Reason != mail.ErrSMTPDataClose {
		return false
	}
	status := e.EnhancedStatusCode()
	return status == "5.3.4" || status == "5.2.3" || strings.HasPrefix(status, "5.6.") || status == "" && e.ErrorCode() == 552
}

// converse connects, logs in, and sends the message unless that is nil.
func (s *sender) converse(ctx context.Context, message *mail.Msg) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.address)
	if err != nil {
		return err
	}
	// go-mail heeds a context only while it dials, and leaves the connection open when the greeting fails.
	hangUp := func() { _ = conn.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	if err := s.talk(ctx, conn, message); err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return nil
}

func (s *sender) talk(ctx context.Context, conn net.Conn, message *mail.Msg) error {
	policy := mail.NoTLS
	switch s.security {
	case startTLS:
		policy = mail.TLSMandatory
	case implicitTLS:
		conn = tls.Client(conn, s.tls)
	}
	client, err := mail.NewClient(s.host, mail.WithTLSPolicy(policy), mail.WithTLSConfig(s.tls), mail.WithTimeout(s.timeout), mail.WithoutNoop(),
		mail.WithDialContextFunc(func(context.Context, string, string) (net.Conn, error) { return conn, nil }))
	if err != nil {
		return err
	}
	session, err := client.DialToSMTPClientWithContext(ctx)
	if err != nil {
		return err
	}
	if err := s.logIn(session); err != nil {
		return err
	}
	if message != nil {
		// Nothing that fails once the server has taken the mail may cause it to be sent again.
		if err := client.SendWithSMTPClient(session, message); !message.IsDelivered() {
			return err
		}
	}
	_ = session.Quit()
	return nil
}

// logIn chooses the mechanism itself, as go-mail would prefer NTLM and CRAM-MD5, which servers offer
// even for accounts that lack them. serverOf has seen to it that the connection is private.
func (s *sender) logIn(session *smtp.Client) error {
	if s.username == "" {
		return nil
	}
	_, offer := session.Extension("AUTH")
	var auth smtp.Auth
	switch offered := strings.Fields(strings.ToUpper(offer)); {
	case slices.Contains(offered, "PLAIN"):
		auth = smtp.PlainAuth("", s.username, s.password, s.host, true)
	case slices.Contains(offered, "LOGIN"):
		auth = smtp.LoginAuth(s.username, s.password, s.host, true)
	case slices.Contains(offered, "CRAM-MD5"):
		auth = smtp.CRAMMD5Auth(s.username, s.password)
	default:
		return errors.New("the server offers no login by PLAIN, LOGIN or CRAM-MD5")
	}
	if err := session.Auth(auth); err != nil {
		return fmt.Errorf("cannot log in as %s: %w", s.username, err)
	}
	return nil
}

func (s *sender) Close() error { return nil }
