package mote

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/moteql/moteql/internal/batch"
)

// MaxPacket is the most bytes of one, before any are escaped.
const MaxPacket = 256

// A packet is a line, so that it passes through whatever carries those. These bytes stand as escape, and then themselves with a bit flipped.
const escape, flip = 0x7d, 0x20

func escaped(c byte) bool { return c == '\n' || c == '\r' || c == escape }

// Checksum is CRC-16 with the polynomial of CCITT.
func Checksum(sum uint16, data []byte) uint16 {
	for _, c := range data {
		x := uint16(c) ^ sum>>8
		x ^= x >> 4
		sum = sum<<8 ^ x<<12 ^ x<<5 ^ x
	}
	return sum
}

func (l *Layout) frame(packet []byte) (line []byte) {
	for _, c := range binary.BigEndian.AppendUint16(packet, Checksum(l.Seed, packet)) {
		if escaped(c) {
			line, c = append(line, escape), c^flip
		}
		line = append(line, c)
	}
	return append(line, '\n')
}

// unframe appends a line's packet, with its checksum, to dst.
func unframe(dst, line []byte) []byte {
	for i := 0; i < len(line); i++ {
		if c := line[i]; c != escape || i+1 == len(line) {
			dst = append(dst, c)
		} else {
			i++
			dst = append(dst, line[i]^flip)
		}
	}
	return dst
}

// HasHello reports whether one of some lines is a packet without records.
func (l *Layout) HasHello(lines []byte) bool {
	const longest = 32
	for line := range bytes.Lines(lines) {
		if line = bytes.TrimRight(line, "\r\n"); len(line) > longest {
			continue
		}
		if packet := unframe(nil, line); len(packet) > 2 && Checksum(l.Seed, packet) == 0 {
			c := &cursor{data: packet[:len(packet)-2]}
			if _, _, from := c.number(), c.number(), c.number(); from != 0 && len(c.data) == 2 {
				return true
			}
		}
	}
	return false
}

// MaxText is the most bytes of a mote's TEXT.
const MaxText = 15

// Settings returns the line that tells all motes the time and the Variables' values. One that a mote cannot hold stays as it was there.
func (l *Layout) Settings(now int64, values []batch.Value) []byte {
	const wideForAll, unchanged, null, given = 1, 0, 1, 2
	packet := binary.AppendVarint([]byte{0, wideForAll, 0, 0, 0}, now)
	for i, v := range values {
		switch {
		case v.Type != Types[l.Variables[i].Code] || len(v.Bytes) > MaxText:
			packet = append(packet, unchanged)
		case !v.Valid:
			packet = append(packet, null)
		case v.Type == batch.Double:
			packet = binary.LittleEndian.AppendUint64(append(packet, given), math.Float64bits(v.Float))
		case v.Type == batch.Text:
			packet = append(binary.AppendVarint(append(packet, given), int64(len(v.Bytes))), v.Bytes...)
		default:
			packet = binary.AppendVarint(append(packet, given), v.Int)
		}
	}
	return l.frame(packet)
}

// A cursor gives zeros once it has run out.
type cursor struct {
	data []byte
	// wide says that a DOUBLE has 8 bytes, and not 4.
	wide, damaged bool
}

func (c *cursor) take(n int64) []byte {
	if n < 0 || n > int64(len(c.data)) {
		c.data, c.damaged = nil, true
		return make([]byte, MaxPacket)
	}
	taken := c.data[:n]
	c.data = c.data[n:]
	return taken
}

func (c *cursor) number() uint64 {
	x, n := binary.Uvarint(c.data)
	if n <= 0 {
		n = -1
	}
	c.take(int64(n))
	return x
}

func (c *cursor) integer() int64 {
	x := c.number()
	return int64(x>>1) ^ -int64(x&1)
}

func (c *cursor) real() float64 {
	if c.wide {
		return math.Float64frombits(binary.LittleEndian.Uint64(c.take(8)))
	}
	return float64(math.Float32frombits(binary.LittleEndian.Uint32(c.take(4))))
}

func (c *cursor) text() []byte { return c.take(c.integer()) }

// state returns a partial state as the engine's aggregates pack theirs.
func (c *cursor) state(fields string) []byte {
	rows := c.integer()
	out := binary.AppendVarint(nil, rows)
	for i := 0; i < len(fields) && rows > 0; i++ {
		switch fields[i : i+1] {
		case "r":
			out = binary.LittleEndian.AppendUint64(out, math.Float64bits(c.real()))
		case "t":
			text := c.text()
			out = append(binary.AppendVarint(out, int64(len(text))), text...)
		case WideSum:
			sum := c.integer()
			out = binary.AppendVarint(binary.AppendVarint(out, sum), sum>>63)
		default:
			out = binary.AppendVarint(out, c.integer())
		}
	}
	c.damaged = c.damaged || rows < 0
	return out
}
