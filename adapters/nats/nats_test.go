package nats

import (
	"crypto/tls"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"
	"go.uber.org/goleak"

	"github.com/moteql/moteql/adapters/internal/rig"
	"github.com/moteql/moteql/internal/broker"
	"github.com/moteql/moteql/internal/connector"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type testServer struct {
	*server.Server
	t            *testing.T
	options      *server.Options
	address, url string
}

func serve(t *testing.T, o *server.Options) *testServer {
	o.Host, o.Port, o.NoLog, o.NoSigs, o.StoreDir = "127.0.0.1", server.RANDOM_PORT, true, true, t.TempDir()
	s := &testServer{t: t, options: o}
	s.start()
	s.options.Port, s.address = s.Addr().(*net.TCPAddr).Port, s.Addr().String()
	s.url = "nats://" + s.address
	t.Cleanup(s.stop)
	return s
}

func (s *testServer) start() {
	var err error
	s.Server, err = server.NewServer(s.options.Clone())
	rig.Check(s.t, err)
	if s.Start(); !s.ReadyForConnections(rig.Patience) {
		s.t.Fatal("the server did not start")
	}
}

func (s *testServer) stop() {
	s.Shutdown()
	s.WaitForShutdown()
}

func (s *testServer) client() *nats.Conn {
	conn, err := nats.Connect(s.url, nats.NoReconnect())
	rig.Check(s.t, err)
	s.t.Cleanup(conn.Close)
	return conn
}

func (s *testServer) publish(subject string, payloads ...string) {
	conn := s.client()
	for _, payload := range payloads {
		rig.Check(s.t, conn.Publish(subject, []byte(payload)))
	}
	rig.Check(s.t, conn.Flush())
}

func listen(t *testing.T, c connector.Config) *rig.Run {
	t.Helper()
	return rig.Start(t, "nats", c).Subscribed()
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(rig.Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never saw " + what)
		}
	}
}

func TestSubjectsKeepOrderAndOutliveTheConnection(t *testing.T) {
	s := serve(t, &server.Options{})
	c := rig.Config("", "url", s.url, "topic", "a.*", "topic", "b.>")
	r, conn := listen(t, c), s.client()
	subjects := []string{"a.1", "b.c.d"}
	rig.Check(t, conn.Publish("a.1.2", []byte("unwanted")))
	for i, payload := range rig.Numbers(100) {
		rig.Check(t, conn.Publish(subjects[i%2], []byte(payload)))
	}
	rig.Check(t, conn.Flush())
	s.stop()
	for i, payload := range rig.Numbers(100) {
		if m := r.Expect(payload); m.Topic != subjects[i%2] || m.Levels != '.' {
			t.Fatalf("got %+v", m)
		}
	}
	rig.Fails(t, r.Ended(), s.address, "closed")
	rig.Fails(t, rig.Start(t, "nats", c).Ended(), s.address, "refused")
}

func TestWhatIsDroppedIsCounted(t *testing.T) {
	for _, c := range []struct{ n, size int }{{backlogMessages + 5000, 1}, {100, 1 << 19}} {
		s := serve(t, &server.Options{})
		r := listen(t, rig.Config("", "url", s.url, "subject", "a"))
		payloads, payload := make([]string, c.n), strings.Repeat("x", c.size)
		for i := range payloads {
			payloads[i] = payload
		}
		s.publish("a", payloads...)
		eventually(t, "a loss", func() bool { return r.Dropped.Load() > 0 })
		taken := 0
		for ; taken+int(r.Dropped.Load()) < c.n && taken < 10; taken++ {
			r.Next()
		}
		if r.Stop(); taken+int(r.Dropped.Load()) != c.n {
			t.Errorf("of %d messages %d were taken and %d lost", c.n, taken, r.Dropped.Load())
		}
	}
}

func TestOversizeIsAFault(t *testing.T) {
	s := serve(t, &server.Options{JetStream: true, MaxPayload: 20 << 20})
	js := s.stream(0)
	runs := []*rig.Run{listen(t, rig.Config("", "url", s.url, "subject", "a.1")), listen(t, rig.Config("session1", "url", s.url, "stream", "S"))}
	store(t, js, "a.1", strings.Repeat("x", connector.MaxMessage+1), "next")
	for _, r := range runs {
		if m := r.Expect(""); m.Fault == "" {
			t.Errorf("got %+v", m)
		}
		r.Expect("next")
	}
}

func TestLogins(t *testing.T) {
	files, err := broker.NewCertificates(t.TempDir())
	rig.Check(t, err)
	secure, err := rig.Config("", "tls_ca", files.CA, "tls_cert", files.Cert, "tls_key", files.Key).TLS()
	rig.Check(t, err)
	secure.ClientCAs, secure.ClientAuth = secure.RootCAs, tls.RequireAndVerifyClientCert
	operated, creds := operator(t)
	for name, c := range map[string]struct {
		options   *server.Options
		good, bad []string
		cause     string
	}{
		"password": {&server.Options{Username: "ann", Password: "sesame"}, []string{"username", "ann", "password", "sesame"}, []string{"username", "ann", "password", "x"}, "Authorization"},
		"token":    {&server.Options{Authorization: "sesame"}, []string{"token", "sesame"}, []string{"token", "x"}, "Authorization"},
		"creds":    {operated, []string{"credentials", creds}, nil, "Authorization"},
		"tls":      {&server.Options{TLSConfig: secure, TLSTimeout: 10}, []string{"tls_ca", files.CA, "tls_cert", files.Cert, "tls_key", files.Key}, nil, "unknown authority"},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, c.options)
			good := rig.Config("", append(c.good, "url", s.url, "subject", "a")...)
			r := listen(t, good)
			rig.Send(t, rig.Open(t, "nats", good), "1")
			r.Expect(`{"v":"1"}`)
			rig.Fails(t, rig.Start(t, "nats", rig.Config("", append(c.bad, "url", s.url, "subject", "a")...)).Ended(), s.address, c.cause)
		})
	}
}

// operator returns the options of a server that takes JWTs, and a user's file.
func operator(t *testing.T) (*server.Options, string) {
	pair := func(create func() (nkeys.KeyPair, error)) (nkeys.KeyPair, string) {
		keys, err := create()
		rig.Check(t, err)
		public, err := keys.PublicKey()
		rig.Check(t, err)
		return keys, public
	}
	operator, operatorID := pair(nkeys.CreateOperator)
	account, accountID := pair(nkeys.CreateAccount)
	user, userID := pair(nkeys.CreateUser)
	accountJWT, err := jwt.NewAccountClaims(accountID).Encode(operator)
	rig.Check(t, err)
	userJWT, err := jwt.NewUserClaims(userID).Encode(account)
	rig.Check(t, err)
	seed, err := user.Seed()
	rig.Check(t, err)
	text, err := jwt.FormatUserConfig(userJWT, seed)
	rig.Check(t, err)
	path, accounts := filepath.Join(t.TempDir(), "user.creds"), &server.MemAccResolver{}
	rig.Check(t, os.WriteFile(path, text, 0o600))
	rig.Check(t, accounts.Store(accountID, accountJWT))
	return &server.Options{TrustedKeys: []string{operatorID}, AccountResolver: accounts}, path
}

func TestPermissions(t *testing.T) {
	closed := &server.SubjectPermission{Deny: []string{"closed"}}
	s := serve(t, &server.Options{Users: []*server.User{{Username: "ann", Password: "sesame", Permissions: &server.Permissions{Publish: closed, Subscribe: closed}}}})
	url := "nats://ann:sesame@" + s.address
	rig.Fails(t, rig.Start(t, "nats", rig.Config("", "url", url, "subject", "closed")).Ended(), "cannot subscribe", "at "+s.address, "Permissions Violation")
	rig.Fail(t, rig.Open(t, "nats", rig.Config("", "url", url, "subject", "{v}")), rig.Rows("a", "closed"), 1, false, "at "+s.address, "Permissions Violation")
}

func TestSink(t *testing.T) {
	s := serve(t, &server.Options{MaxPayload: 1000})
	r := listen(t, rig.Config("", "url", s.url, "subject", "a.*"))
	sender := rig.Open(t, "nats", rig.Config("", "url", s.url, "subject", "a.{v}", "format", "csv"))
	rig.Send(t, sender, rig.Numbers(3000)...)
	for _, value := range rig.Numbers(3000) {
		r.Expect(value + "\n")
	}
	rig.Send(t, sender, "b.*> \r\n%é")
	if m := r.Next(); m.Topic != "a.b%2E%2A%3E%20%0D%0A%25é" {
		t.Errorf("got %+v", m)
	}
	rig.Fail(t, sender, rig.Rows("1", "2", "", "4"), 2, true, "empty levels")
	rig.Fail(t, sender, rig.Rows("1", strings.Repeat("x", 1000)), 1, true, "1000 bytes", s.address)
	rig.Fail(t, sender, rig.Rows(strings.Repeat("x", 4000)), 0, true, "4000 bytes")
	rig.Send(t, sender, "1")
	s.stop()
	rig.Fail(t, sender, rig.Rows("1"), 0, false, s.address)
}

func TestChecks(t *testing.T) {
	for cause, pairs := range map[string][]string{
		"needs the option subject": nil,
		"only one":                 {"subject", "a", "topic", "b"},
		"overlap":                  {"subject", "a.>", "subject", "*.b"},
		"needs the option stream":  {"subject", "a", "deliver", "all"},
	} {
		rig.Fails(t, checkSource(rig.Config("", pairs...).Options), cause)
	}
	rig.Check(t, checkSource(rig.Config("", "stream", "S").Options))
	rig.Fails(t, checkSink(rig.Config("", "stream", "S").Options, nil), "needs the option subject")
	rig.Fails(t, checkSink(rig.Config("", "topic", "a.*.{v}").Options, nil), "wildcards")
	rig.Fails(t, checkStream("a.b"), "a name")
	rig.Fails(t, checkURL("host:4222"), "a URL")
}
