package email

import (
	"context"
	"maps"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/moteql/moteql/adapters/internal/outgoing/sinktest"
	"github.com/moteql/moteql/internal/connector"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func (o *office) open(t *testing.T, settings ...string) connector.Sender {
	t.Helper()
	return sinktest.Open(t, "email", append(settings, "url=smtp://"+o.address, "from=Mote <mote@example.com>", "to=ops@example.com", "spacing=0s")...)
}

func TestDefaults(t *testing.T) {
	o := serve(t, plain, nil)
	sinktest.Deliver(t, o.open(t, "to=Zoë <zoe@example.com>"), sinktest.Rows(t, "s TEXT, n INT", "a\nn: 2|1"))
	l := o.received()[0]
	sinktest.Same(t, []string{l.from, l.subject, l.body, l.header.Get("Message-ID")}, []string{"mote@example.com", "alarms", "s: a\n  n: 2\nn: 1\n", "<r-0@example.com>"})
	sinktest.Same(t, l.to, []string{"zoe@example.com", "ops@example.com"})
}

func TestBatches(t *testing.T) {
	o := serve(t, plain, nil)
	s := o.open(t, "batch=2", "subject=at {n}", "body={n}!")
	for range 2 {
		sinktest.Deliver(t, s, sinktest.Rows(t, "n INT", "1", "2", "3"))
	}
	l := o.received()
	sinktest.Same(t, o.bodies()[:2], []string{"1!\n\n2!\n", "3!\n"})
	sinktest.Same(t, l[0].subject+l[1].subject, "at 1at 3")
	sinktest.Same(t, l[2].header.Get("Message-ID"), l[0].header.Get("Message-ID"))
}

func TestOnlyAFullMailFollowsAtOnce(t *testing.T) {
	o := serve(t, plain, nil)
	s := o.open(t, "batch=2", "spacing=1h")
	sinktest.Deliver(t, s, sinktest.Rows(t, "n INT", "1"))
	sinktest.Deliver(t, s, sinktest.Rows(t, "n INT", "2", "3"))
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := s.Send(ctx, sinktest.Rows(t, "n INT", "4"))
	sinktest.Fails(t, err, "deadline")
	sinktest.Same(t, len(o.received()), 2)
}

func TestValuesStayText(t *testing.T) {
	for value, subject := range map[string]string{
		"a\r\nBcc: x@example.com\r\n\r\nb":        "a Bcc: x@example.com b",
		"a\r\n.\r\nRCPT TO:<x@example.com>\n.\nb": "a . RCPT TO:<x@example.com> . b",
		"4 °C\u2028To: x\u0085\x00ü":              "4 °C To: x ü",
		"=?utf-8?q?a=0D=0ABcc:_x?=":               "=?utf-8?q?a=0D=0ABcc:_x?=",
		strings.Repeat("x", 5000):                 strings.Repeat("x", maxSubject-1) + "…",
	} {
		o := serve(t, plain, nil)
		sinktest.Deliver(t, o.open(t, "subject={s}", "body={s}"), sinktest.Rows(t, "s TEXT", value))
		l := o.received()[0]
		sinktest.Same(t, l.subject, subject)
		sinktest.Same(t, o.bodies(), []string{strings.ReplaceAll(value, "\r\n", "\n") + "\n"})
		sinktest.Same(t, l.to, []string{"ops@example.com"})
		sinktest.Same(t, slices.Sorted(maps.Keys(l.header)), strings.Fields("Auto-Submitted Content-Transfer-Encoding Content-Type Date From Message-Id Mime-Version Subject To"))
	}
}

func TestOnlyContentRefusesARow(t *testing.T) {
	o := serve(t, plain, nil)
	s := o.open(t, "body={s}")
	refused := sinktest.Deliver(t, s, sinktest.Rows(t, "s TEXT", "a", "b", "huge", strings.Repeat("x", connector.MaxMessage), "c"))
	sinktest.Same(t, refused, []string{"r-2", "r-3"})
	for _, word := range []string{"later", "quota"} {
		_, err := s.Send(t.Context(), sinktest.Rows(t, "s TEXT", word))
		sinktest.Fails(t, err, o.address, word)
	}
	_, err := o.open(t, "to=nobody@example.com").Send(t.Context(), sinktest.Rows(t, "s TEXT", "d"))
	sinktest.Fails(t, err, "no such user", "nobody@example.com")
	sinktest.Same(t, o.bodies(), []string{"a\n\nb\n", "c\n"})
}

func TestEncryptionAndLogin(t *testing.T) {
	cert, _, config := sinktest.Certificate(t, t.TempDir())
	t.Setenv("RIGHT", "hunter2")
	t.Setenv("WRONG", "guess")
	for security, settings := range map[security][]string{plain: {"smtp"}, startTLS: {"smtp", "tls_ca=" + cert}, implicitTLS: {"smtps", "tls_ca=" + cert}} {
		o := serve(t, security, config)
		settings = append(settings[1:], "url="+settings[0]+"://"+o.address, "to=ops@example.com", "username=u@example.com")
		_, err := sinktest.Try(t, "email", append(settings, "password_env=WRONG")...)
		sinktest.Fails(t, err, o.address, "cannot log in")
		sinktest.Deliver(t, sinktest.Open(t, "email", append(settings, "password_env=RIGHT")...), sinktest.Rows(t, "n INT", "1"))
		l := o.received()[0]
		sinktest.Same(t, []string{l.user, l.from}, []string{"u@example.com", "u@example.com"})
		sinktest.Same(t, l.encrypted, security != plain)
	}
	_, err := sinktest.Try(t, "email", "url=smtp://"+serve(t, plain, nil).address, "tls=starttls")
	sinktest.Fails(t, err, "does not support STARTTLS")
	_, err = sinktest.Try(t, "email", "url=smtp://"+serve(t, startTLS, config).address, "tls=starttls")
	sinktest.Fails(t, err, "certificate")
}

func TestOtherHostsNeedSTARTTLS(t *testing.T) {
	s, err := serverOf(sinktest.Options("url=smtp://mail.example.com"))
	sinktest.Must(t, err)
	sinktest.Same(t, s, server{host: "mail.example.com", address: "mail.example.com:587", security: startTLS})
	s, _ = serverOf(sinktest.Options("url=smtp://mail.example.com", "tls=none"))
	sinktest.Same(t, s.security, plain)
}

func TestGivesUpOnASilentServer(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	sinktest.Must(t, err)
	defer func() { _ = listener.Close() }()
	address := listener.Addr().String()
	_, err = sinktest.Try(t, "email", "url=smtp://"+address, "timeout=50ms")
	sinktest.Fails(t, err, address)
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(50*time.Millisecond, cancel)
	_, err = open(ctx, connector.Config{Options: sinktest.Options("url=smtps://" + address)})
	sinktest.Fails(t, err, address, "canceled")
}

func TestCheck(t *testing.T) {
	for _, c := range [][]string{
		{"a URL such as", "url=http://example.com"},
		{"a URL such as", "url=smtp://example.com:99999"},
		{"one address", "to=a@example.com, b@example.com"},
		{"one address", "from=a@example.com\r\nBcc: b@example.com"},
		{"no such column", "subject={t}"},
		{"braces", "body={"},
		{"always has TLS", "url=smtps://example.com", "tls=none"},
		{"unencrypted", "url=smtp://example.com", "tls=none", "username=u"},
		{"needs the option username", "url=smtp://example.com", "password_env=P"},
	} {
		sinktest.Fails(t, sinktest.Check("email", sinktest.Rows(t, "s TEXT").Schema, c[1:]...), c[0])
	}
}
