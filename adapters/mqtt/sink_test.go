package mqtt

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/moteql/moteql/adapters/internal/rig"
	"github.com/moteql/moteql/internal/broker"
)

func TestSinkKeepsOrder(t *testing.T) {
	inBothVersions(t, func(t *testing.T, protocol string) {
		b := broker.ForTest(t, broker.Options{Unlimited: true})
		for _, qos := range []string{"0", "1"} {
			c := rig.Config("", "url", b.URL(), "protocol", protocol, "topic", "a"+qos, "qos", qos, "format", "csv")
			r, s := listen(t, c), rig.Open(t, "mqtt", c)
			s.(*sender).lastID = 65000
			values := rig.Numbers(2000)
			rig.Send(t, s, values...)
			for _, value := range values {
				r.Expect(value + "\n")
			}
			rig.Check(t, b.Restart())
			rig.Fail(t, s, rig.Rows("1"), 0, false, b.Address)
		}
	})
}

func TestValuesStayInTheirLevel(t *testing.T) {
	t.Parallel()
	b := broker.ForTest(t, broker.Options{})
	s := rig.Open(t, "mqtt", rig.Config("", "url", b.URL(), "topic", "{v}/t", "retain", "true"))
	rig.Send(t, s, "$a/+#%\x00\n\uffffé b")
	m := listen(t, rig.Config("", "url", b.URL(), "topic", "+/t")).Next()
	if m.Topic != "%24a%2F%2B%23%25%00%0A%EF%BF%BFé b/t" || !m.Retained {
		t.Errorf("got %+v", m)
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	acl := filepath.Join(t.TempDir(), "acl")
	rig.Check(t, os.WriteFile(acl, []byte("topic deny closed\ntopic readwrite #\n"), 0o600))
	b := broker.ForTest(t, broker.Options{Lines: []string{"max_packet_size 1000", "message_size_limit 100", "acl_file " + acl}})
	s := rig.Open(t, "mqtt", rig.Config("", "url", b.URL(), "topic", "{v}"))
	rig.Fail(t, s, rig.Rows("a", "", "b"), 1, true, "topic", "1 to 65535 bytes")
	rig.Fail(t, s, rig.Rows("a", "b", strings.Repeat("x", 600)), 2, true, "1000 bytes", b.Address)
	rig.Fail(t, s, rig.Rows("a", strings.Repeat("x", 200), "b"), 1, true, "too large", b.Address)
	rig.Send(t, s, "a", "b")
	rig.Fail(t, s, rig.Rows("a", "closed", "b"), 1, false, "not authorized", `"closed"`, b.Address)
}
