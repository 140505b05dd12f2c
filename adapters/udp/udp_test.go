package udp

import (
	"context"
	"errors"
	"net"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/moteql/moteql/adapters/internal/inlettest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start returns a source on a free port, and a sender to it.
func start(t *testing.T) (*inlettest.Inlet, *net.UDPConn) {
	probe, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	address := probe.LocalAddr().(*net.UDPAddr)
	check(t, probe.Close())
	in := inlettest.Start(t, "udp", nil, "address="+strconv.Itoa(address.Port))
	sender, err := net.DialUDP("udp4", nil, address)
	check(t, err)
	t.Cleanup(func() { _ = sender.Close() })
	return in, sender
}

func TestAddress(t *testing.T) {
	for value, want := range map[string]string{
		"5000": "127.0.0.1:5000", ":5000": "127.0.0.1:5000", "0.0.0.0:1": "0.0.0.0:1", "[::1]:2": "[::1]:2",
		"": "", "0": "", "65536": "", "localhost": "", "::1": "", "udp://a:1": "",
	} {
		if got, err := addressOf(value); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%q: got %q, %v", value, got, err)
		}
	}
}

func TestDatagrams(t *testing.T) {
	in, sender := start(t)
	for _, payload := range []string{"21.5", "", strings.Repeat("x", 9000)} {
		_, err := sender.Write([]byte(payload))
		check(t, err)
		if m := in.Next(); string(m.Payload) != payload || m.Topic != sender.LocalAddr().String() || m.Continues {
			t.Fatalf("got %.20q from %s", m.Payload, m.Topic)
		}
	}
	if err := inlettest.Start(t, "udp", nil, "address="+sender.RemoteAddr().String()).Wait(); err == nil {
		t.Error("two sources have one port")
	}
	if in.Stop(); !errors.Is(in.Wait(), context.Canceled) {
		t.Error(in.Wait())
	}
}

func TestEveryDatagramIsTakenOrCounted(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux counts drops")
	}
	const sent = 4000
	in, sender := start(t)
	for range sent {
		_, err := sender.Write(make([]byte, 8000))
		check(t, err)
	}
	var taken int64
	for deadline := time.Now().Add(5 * time.Second); taken+in.Losses.Load() < sent && time.Now().Before(deadline); {
		select {
		case <-in.Messages:
			taken++
		case <-time.After(10 * time.Millisecond):
		}
	}
	if lost := in.Losses.Load(); lost == 0 || taken+lost != sent {
		t.Fatalf("%d taken and %d lost of %d", taken, lost, sent)
	}
}
