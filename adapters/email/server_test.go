package email

import (
	"bytes"
	"crypto/tls"
	"io"
	"log"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"github.com/moteql/moteql/adapters/internal/outgoing/sinktest"
)

type letter struct {
	from, user, subject, body string
	to                        []string
	header                    mail.Header
	encrypted                 bool
}

// office is an SMTP server. It turns down a mail with certain words in it.
type office struct {
	address string
	lock    sync.Mutex
	letters []letter
}

func serve(t *testing.T, security security, config *tls.Config) *office {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	sinktest.Must(t, err)
	o := &office{address: listener.Addr().String()}
	s := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) { return &visit{office: o, conn: c}, nil }))
	s.AllowInsecureAuth, s.ErrorLog = true, log.New(io.Discard, "", 0)
	if s.TLSConfig = config; security == implicitTLS {
		listener = tls.NewListener(listener, config)
	}
	go func() { _ = s.Serve(listener) }()
	t.Cleanup(func() { _, _ = s.Close(), listener.Close() })
	return o
}

func (o *office) received() []letter {
	o.lock.Lock()
	defer o.lock.Unlock()
	return slices.Clone(o.letters)
}

func (o *office) bodies() (bodies []string) {
	for _, l := range o.received() {
		bodies = append(bodies, l.body)
	}
	return bodies
}

type visit struct {
	letter
	office *office
	conn   *smtp.Conn
}

func (v *visit) Reset()                   {}
func (v *visit) Logout() error            { return nil }
func (v *visit) AuthMechanisms() []string { return []string{sasl.Plain} }

func (v *visit) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if v.user = user; password != "hunter2" {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (v *visit) Mail(from string, _ *smtp.MailOptions) error {
	v.from = from
	return nil
}

func (v *visit) Rcpt(to string, _ *smtp.RcptOptions) error {
	if v.to = append(v.to, to); strings.HasPrefix(to, "nobody@") {
		return &smtp.SMTPError{Code: 550, Message: "no such user"}
	}
	return nil
}

func (v *visit) Data(r io.Reader) error {
	data, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	m, err := mail.ReadMessage(bytes.NewReader(data))
	if err != nil {
		return err
	}
	body, _ := io.ReadAll(quotedprintable.NewReader(m.Body))
	v.header, v.body = m.Header, strings.ReplaceAll(string(body), "\r\n", "\n")
	v.subject, _ = new(mime.WordDecoder).DecodeHeader(m.Header.Get("Subject"))
	_, v.encrypted = v.conn.TLSConnectionState()
	switch {
	case strings.Contains(v.body, "huge"):
		return smtp.ErrDataTooLarge
	case strings.Contains(v.body, "later"):
		return &smtp.SMTPError{Code: 451, Message: "try later"}
	case strings.Contains(v.body, "quota"):
		return &smtp.SMTPError{Code: 550, EnhancedCode: smtp.EnhancedCode{5, 4, 5}, Message: "over quota"}
	}
	v.office.lock.Lock()
	defer v.office.lock.Unlock()
	v.office.letters = append(v.office.letters, v.letter)
	return nil
}
