//go:build !linux

package udp

import "net"

func drops(*net.UDPConn) (n uint32, ok bool) { return 0, false }
