package udp

import (
	"context"
	"maps"
	"net"
	"net/netip"
	"sync"
	"time"
)

// A downlink sends a source's settings to those whom it has heard from.
type downlink struct {
	conn    *net.UDPConn
	message func(anyway bool) []byte // nil if it has none

	mu    sync.Mutex
	peers map[netip.AddrPort]time.Time
	fresh bool
}

const (
	mostPeers = 1024
	// A peer's place may be taken once it has been silent for so long.
	forgetAfter = time.Hour
)

func (d *downlink) heard(peer netip.AddrPort) {
	if d.message == nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.peers == nil {
		d.peers = map[netip.AddrPort]time.Time{}
	}
	if _, known := d.peers[peer]; known || len(d.peers) < mostPeers {
		d.peers[peer], d.fresh = time.Now(), d.fresh || !known
	}
}

func (d *downlink) keep(ctx context.Context) {
	for ticks := time.Tick(100 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		d.mu.Lock()
		if len(d.peers) == mostPeers {
			maps.DeleteFunc(d.peers, func(_ netip.AddrPort, at time.Time) bool { return time.Since(at) > forgetAfter })
		}
		message := d.message(d.fresh)
		for peer := range d.peers {
			if message != nil {
				_, _ = d.conn.WriteToUDPAddrPort(message, peer) // it is sent again before long
			}
		}
		d.fresh = false
		d.mu.Unlock()
	}
}
