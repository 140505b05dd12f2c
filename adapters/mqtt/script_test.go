package mqtt

import (
	"io"
	"net"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/moteql/moteql/adapters/internal/rig"
)

const (
	accepted   = "\x20\x03\x00\x00\x00"
	subscribed = "\x90\x04\x00\x01\x00\x01"
	disconnect = "\xe0\x00"
	hangUp     = ""
)

// scripted is a broker that does what mosquitto will not. It answers the CONNECT of each connection in turn
// with a script, and then says no more.
func scripted(t testing.TB, scripts ...io.Reader) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Check(t, err)
	var serving sync.WaitGroup
	serving.Go(func() {
		for _, script := range scripts {
			c, err := l.Accept()
			if err != nil {
				return
			}
			_, _ = c.Read(make([]byte, 1024))
			if n, _ := io.Copy(c, script); n > 0 {
				for heard := make([]byte, 1024); err == nil; {
					var n int
					if n, err = c.Read(heard); strings.HasSuffix(string(heard[:n]), disconnect) {
						break
					}
				}
			}
			_ = c.Close()
		}
	})
	t.Cleanup(func() {
		_ = l.Close()
		serving.Wait()
	})
	return "tcp://" + l.Addr().String()
}

func says(text string) io.Reader { return strings.NewReader(text) }

func TestFallsBackToTheOldVersion(t *testing.T) {
	for _, first := range []string{"\x20\x02\x00\x01", "\x20\x03\x00\x84\x00", hangUp} {
		url := scripted(t, says(first), says("\x20\x02\x00\x00"+"\x90\x03\x00\x01\x01"+"\x30\x05\x00\x01ahi"))
		listen(t, rig.Config("", "url", url, "topic", "a")).Expect("hi")
	}
}

func TestMessageBeforeSubackAndWithProperties(t *testing.T) {
	url := scripted(t, says(accepted+"\x32\x0a\x00\x01a\x00\x07\x02\x01\x01hi"+subscribed))
	r := rig.Start(t, "mqtt", rig.Config("session1", "url", url, "topic", "a"))
	r.Expect("hi")
	r.Subscribed()
}

func TestBadBrokers(t *testing.T) {
	t.Parallel()
	for script, cause := range map[string]string{
		accepted + subscribed:                                   "no answer in 1.5s",
		accepted + "\x90\x04\x00\x01\x00\x87":                   "refused 'a': not authorized",
		accepted + subscribed + "\xe0\x01\x8e":                  "session taken over",
		accepted + subscribed + "\x30\x02\x00\x09":              "malformed",
		accepted + subscribed + "\x30\x04\x00\x01a\x09":         "malformed",
		accepted + subscribed + "\x30\xff\xff\xff\xff":          "malformed",
		accepted + subscribed + "\x34\x06\x00\x01a\x00\x01\x00": "higher QoS",
		accepted + "\x90\xff\xff\xff\x7f":                       "malformed",
		"\x20\x05\x00\x00\x02\x7f\x00":                          "malformed",
		"HTTP/1.1 400 Bad Request\r\n\r\n":                      "not MQTT",
	} {
		url := scripted(t, says(script))
		rig.Fails(t, rig.Start(t, "mqtt", rig.Config("", "url", url, "topic", "a", "keep_alive", "1s")).Ended(), url[len("tcp://"):], cause)
	}
}

func TestOnlyAcknowledgedRowsAreSent(t *testing.T) {
	t.Parallel()
	url := scripted(t, says(accepted+"\x40\x02\x00\x01"+"\x40\x02\x00\x03"))
	s := rig.Open(t, "mqtt", rig.Config("", "url", url, "topic", "a", "keep_alive", "1s"))
	rig.Fail(t, s, rig.Rows("1", "2", "3", "4"), 1, false, "no answer")
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestLongestPacketIsNotHeld(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	url := scripted(t, io.MultiReader(says(accepted+subscribed+"\x30\xff\xff\xff\x7f\x00\x01a"), io.LimitReader(zeros{}, 1<<28-4), says("\x30\x06\x00\x01a\x00hi")))
	r := listen(t, rig.Config("", "url", url, "topic", "a"))
	if r.Next().Fault == "" {
		t.Error("got no fault")
	}
	r.Expect("hi")
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 4<<20 {
		t.Errorf("allocated %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
}
