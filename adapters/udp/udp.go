// Package udp is the connector that takes each datagram sent to a port as a message.
package udp

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/moteql/moteql/internal/connector"
	"github.com/moteql/moteql/internal/option"
)

func init() {
	connector.Register(connector.Connector{Name: "udp", Source: &connector.Source{
		Doc: "The datagrams sent to a port. The topic is the sender's address.",
		Options: []connector.Option{{
			Name: "address", Doc: "Where to listen. A port alone is on loopback; '0.0.0.0:5000' is open to the network.", Required: true,
			Check: func(value string) error { _, err := addressOf(value); return err },
		}},
		Run: run,
	}})
}

const (
	// The system may grant less: Linux grants up to net.core.rmem_max.
	bufferBytes   = 8 << 20
	datagramBytes = 64 << 10
	countEvery    = 500 * time.Millisecond
)

func addressOf(value string) (string, error) {
	if !strings.Contains(value, ":") {
		value = ":" + value
	}
	host, port, err := net.SplitHostPort(value)
	n, portErr := strconv.ParseUint(port, 10, 16)
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port),
		option.Must(err == nil && portErr == nil && n > 0, "a port from 1 to 65535, or an address and a port such as '0.0.0.0:5000'")
}

func listen(ctx context.Context, value string) (*net.UDPConn, error) {
	address, err := addressOf(value)
	if err != nil {
		return nil, err
	}
	network := "udp"
	if parsed, err := netip.ParseAddrPort(address); err == nil && parsed.Addr().Is4() {
		network = "udp4" // or 0.0.0.0 would open IPv6 too
	}
	packets, err := new(net.ListenConfig).ListenPacket(ctx, network, address)
	if err != nil {
		return nil, err
	}
	conn := packets.(*net.UDPConn)
	// Other systems than Linux refuse a size that they would not grant.
	for size := bufferBytes; size > datagramBytes && conn.SetReadBuffer(size) != nil; {
		size /= 2
	}
	return conn, nil
}

func run(ctx context.Context, c connector.Config, in connector.Inlet) error {
	conn, err := listen(ctx, c.Get("address"))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	defer in.Flush()
	var counting sync.WaitGroup
	defer counting.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	counting.Go(func() {
		countDrops(ctx, conn, in)
		_ = conn.Close() // which ends the read
	})
	back := &downlink{conn: conn, message: c.Downlink}
	if c.Downlink != nil {
		counting.Go(func() { back.keep(ctx) })
	}
	in.Ready()

	var last netip.AddrPort
	var topic string
	for buffer := make([]byte, datagramBytes); ; {
		n, sender, err := conn.ReadFromUDPAddrPort(buffer)
		if err != nil {
			return cmp.Or(ctx.Err(), err)
		}
		if back.heard(sender); sender != last {
			last, topic = sender, netip.AddrPortFrom(sender.Addr().Unmap(), sender.Port()).String()
		}
		if err := in.Receive(connector.Message{Payload: slices.Clone(buffer[:n]), Topic: topic, Levels: ':'}); err != nil {
			return err
		}
	}
}

// countDrops asks until ctx ends. A count that came with each datagram would miss the drops at the end of a burst.
func countDrops(ctx context.Context, conn *net.UDPConn, in connector.Inlet) {
	ticker := time.NewTicker(countEvery)
	defer ticker.Stop()
	for reported := uint32(0); ctx.Err() == nil; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
		if n, ok := drops(conn); ok && n != reported {
			in.Lost(int64(n-reported), "the socket's receive buffer was full")
			reported = n
		}
	}
}
