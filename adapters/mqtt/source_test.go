package mqtt

import (
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
	"go.uber.org/goleak"

	"github.com/moteql/moteql/adapters/internal/rig"
	"github.com/moteql/moteql/internal/broker"
	"github.com/moteql/moteql/internal/connector"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func inBothVersions(t *testing.T, test func(t *testing.T, protocol string)) {
	for _, protocol := range []string{"5", "3.1.1"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			test(t, protocol)
		})
	}
}

// publish uses a client that shares no loop with ours.
func publish(t testing.TB, b *broker.Mosquitto, topic string, retain bool, payloads ...string) {
	t.Helper()
	client := paho.NewClient(paho.NewClientOptions().AddBroker(b.URL()).SetAutoReconnect(false))
	wait := func(token paho.Token) {
		if !token.WaitTimeout(rig.Patience) || token.Error() != nil {
			t.Fatalf("cannot publish: %v", token.Error())
		}
	}
	wait(client.Connect())
	defer client.Disconnect(1000)
	var tokens []paho.Token
	for _, payload := range payloads {
		tokens = append(tokens, client.Publish(topic, 1, retain, payload))
	}
	for _, token := range tokens {
		wait(token)
	}
}

func listen(t testing.TB, c connector.Config) *rig.Run {
	t.Helper()
	return rig.Start(t, "mqtt", c).Subscribed()
}

func TestTopicsAndRetained(t *testing.T) {
	inBothVersions(t, func(t *testing.T, protocol string) {
		b := broker.ForTest(t, broker.Options{})
		publish(t, b, "a/1/t", true, "kept")
		r := listen(t, rig.Config("", "url", b.URL(), "protocol", protocol, "topic", "a/+/t", "topic", "b/#"))
		if m := r.Expect("kept"); !m.Retained || m.Topic != "a/1/t" {
			t.Errorf("got %+v", m)
		}
		publish(t, b, "a/1/u", false, "unwanted")
		// There are more than may be in flight, so they come only if they are acknowledged.
		payloads := append(rig.Numbers(50), "")
		publish(t, b, "b/c/d", true, payloads...)
		for _, payload := range payloads {
			if m := r.Expect(payload); m.Retained || m.Topic != "b/c/d" || m.Ack != nil {
				t.Fatalf("got %+v", m)
			}
		}
		rig.Check(t, b.Stop())
		rig.Fails(t, r.Ended(), "lost the connection", b.Address)
		rig.Fails(t, rig.Start(t, "mqtt", rig.Config("", "url", b.URL(), "topic", "a")).Ended(), b.Address, "refused")
	})
}

func TestSessionKeepsWhatIsNotAcknowledged(t *testing.T) {
	inBothVersions(t, func(t *testing.T, protocol string) {
		b := broker.ForTest(t, broker.Options{Persistence: true})
		c := rig.Config("session1", "url", b.URL(), "protocol", protocol, "topic", "#")
		publish(t, b, "r", true, "kept")
		r := listen(t, c)
		r.Expect("kept").Ack()
		publish(t, b, "a", false, "1", "2", "3")
		r.OnFlush = r.Expect("1").Ack
		stale := r.Expect("2").Ack
		r.Stop()

		publish(t, b, "a", false, "4")
		r = rig.Start(t, "mqtt", c)
		r.Expect("2")
		stale()
		r.Expect("3")
		r.Expect("4")
		r.Subscribed()
		publish(t, b, "a", false, "5")
		r.Expect("5")
		rig.Check(t, b.Restart())
		rig.Fails(t, r.Ended(), b.Address)

		r = rig.Start(t, "mqtt", c)
		for _, payload := range []string{"2", "3", "4", "5"} {
			r.Expect(payload).Ack()
		}
		r.Subscribed()
		publish(t, b, "a", false, "6")
		r.Expect("6")
		r.Stop()

		rig.Check(t, forget(t.Context(), c))
		listen(t, c).Expect("kept")
	})
}

func TestManyMessagesShareASync(t *testing.T) {
	t.Parallel()
	b := broker.ForTest(t, broker.Options{Unlimited: true, Persistence: true})
	c := rig.Config("session1", "url", b.URL(), "topic", "a")
	listen(t, c).Stop()
	payloads := rig.Numbers(3 * receiveMaximum)
	publish(t, b, "a", false, payloads...)
	for range 2 {
		r := rig.Start(t, "mqtt", c)
		for _, payload := range payloads[:receiveMaximum] {
			r.Expect(payload)
		}
		r.Stop()
		rig.Check(t, b.Restart())
	}
	r := rig.Start(t, "mqtt", c)
	for _, payload := range payloads {
		r.Expect(payload).Ack()
	}
}

func TestPushBackOutlastsKeepAlive(t *testing.T) {
	t.Parallel()
	b := broker.ForTest(t, broker.Options{Unlimited: true})
	r := listen(t, rig.Config("session1", "url", b.URL(), "topic", "a", "keep_alive", "1s"))
	// This is more than the sockets hold.
	payloads := rig.Numbers(300)
	for i := range payloads {
		payloads[i] += strings.Repeat(" ", 50_000)
	}
	publish(t, b, "a", false, payloads...)
	time.Sleep(3500 * time.Millisecond)
	for _, payload := range payloads {
		r.Expect(payload).Ack()
	}
	publish(t, b, "a", false, "still here")
	r.Expect("still here")
}

func TestOversizeIsAFault(t *testing.T) {
	t.Parallel()
	b := broker.ForTest(t, broker.Options{})
	c := rig.Config("session1", "url", b.URL(), "topic", "a")
	r := listen(t, c)
	longest := strings.Repeat("x", connector.MaxMessage)
	publish(t, b, "a", false, longest, longest+"x", "next")
	r.Expect(longest).Ack()
	m := r.Expect("")
	if m.Ack(); m.Fault != "is longer than the limit of 16 MiB" || m.Topic != "a" {
		t.Errorf("got %+v", m)
	}
	r.Expect("next")
	r.Stop()
	rig.Start(t, "mqtt", c).Expect("next")
}

func TestLoginOverTLS(t *testing.T) {
	inBothVersions(t, func(t *testing.T, protocol string) {
		files, err := broker.NewCertificates(t.TempDir())
		rig.Check(t, err)
		b := broker.ForTest(t, broker.Options{TLS: files, Users: map[string]string{"ann": "sesame"}, Lines: []string{"require_certificate true"}})
		with := func(more ...string) connector.Config {
			return rig.Config("", append(more, "url", b.URL(), "protocol", protocol, "topic", "a", "tls_cert", files.Cert, "tls_key", files.Key)...)
		}
		r := listen(t, with("tls_ca", files.CA, "username", "ann", "password", "sesame"))
		rig.Send(t, rig.Open(t, "mqtt", with("tls_ca", files.CA, "url", "mqtts://ann:sesame@"+b.Address)), "1")
		r.Expect(`{"v":"1"}`)

		fails := func(cause string, c connector.Config) {
			t.Helper()
			rig.Fails(t, rig.Start(t, "mqtt", c).Ended(), b.Address, cause)
		}
		fails("not authori", with("tls_ca", files.CA, "username", "ann", "password", "wrong"))
		fails("unknown authority", with())
		fails("tls_ca", with("tls_ca", filepath.Join(t.TempDir(), "none")))
	})
}

func TestWebSocket(t *testing.T) {
	t.Parallel()
	address, err := broker.FreeAddress()
	rig.Check(t, err)
	host, port, _ := net.SplitHostPort(address)
	b := broker.ForTest(t, broker.Options{Lines: []string{"listener " + port + " " + host, "protocol websockets", "socket_domain ipv4"}})
	c := rig.Config("", "url", "ws://"+address+"/mqtt", "topic", "a")
	r := listen(t, c)
	long := strings.Repeat("x", 100_000)
	publish(t, b, "a", false, long)
	r.Expect(long)
	rig.Send(t, rig.Open(t, "mqtt", c), "1")
	r.Expect(`{"v":"1"}`)
}

func TestLowerQoSMustBeChosen(t *testing.T) {
	t.Parallel()
	b := broker.ForTest(t, broker.Options{Lines: []string{"max_qos 0"}})
	c := rig.Config("", "url", b.URL(), "topic", "a")
	rig.Fails(t, rig.Start(t, "mqtt", c).Ended(), b.Address, "qos = 0")
	_, err := open(t.Context(), c)
	rig.Fails(t, err, b.Address, "qos = 0")
}

func TestChecks(t *testing.T) {
	for text, want := range map[string]string{"tcp://h": "h:1883", "mqtts://h": "h:8883", "wss://u:p@h/x": "h:443", "ssl://[::1]:1": "[::1]:1", "h:1883": "", "http://h": "", "tcp://": ""} {
		if e, _ := parseURL(text); e.address != want {
			t.Errorf("%s has the address %q, want %q", text, e.address, want)
		}
	}
	rig.Fails(t, checkFilter("$share/group"), "$share/group/filter")
	rig.Fails(t, checkSource(rig.Config("", "topic", "a/+", "topic", "$share/g/a/b").Options), "overlap")
	rig.Fails(t, checkSource(rig.Config("", "url", "tcp://h", "tls_ca", "ca.pem").Options), "does not ask for TLS")
	rig.Fails(t, checkSink(rig.Config("", "topic", "a/+/{v}").Options, nil), "wildcards")
	rig.Fails(t, checkSink(rig.Config("", "topic", "a/{w}").Options, rig.Rows().Schema), "no such column")
	for _, value := range []string{"0s", "19h", "soon"} {
		rig.Fails(t, checkKeepAlive(value), "from '1s'")
	}
	rig.Check(t, checkSink(rig.Config("", "topic", "{v}").Options, rig.Rows().Schema))
}
