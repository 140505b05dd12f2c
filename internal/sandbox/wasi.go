package sandbox

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
	"unicode"
)

// The runtimes of most languages import WASI, so all of it is there. Nearly all of it fails.
const (
	success = 0
	badFile = 8

	// stoppedClock is 2000-01-01 in nanoseconds. Go's runtime refuses a clock that reads 0.
	stoppedClock = 946_684_800e9
)

func wasiFunction(name string) hostFunction {
	var work hostFunction
	switch name {
	case "args_get", "environ_get", "sched_yield":
		work = func(*guest, []uint64) {}
	case "args_sizes_get", "environ_sizes_get":
		work = func(g *guest, args []uint64) {
			clear(g.bytes(args[0], 4))
			clear(g.bytes(args[1], 4))
		}
	case "clock_time_get":
		work = func(g *guest, args []uint64) { binary.LittleEndian.PutUint64(g.bytes(args[2], 8), stoppedClock) }
	case "poll_oneoff": // with no event; Go's runtime sleeps before it prints a panic, and takes an error for fatal
		work = func(g *guest, args []uint64) { clear(g.bytes(args[3], 4)) }
	case "random_get":
		work = (*guest).random
	case "proc_exit":
		return func(g *guest, args []uint64) { g.abort(fmt.Errorf("it exited with status %d", uint32(args[0]))) }
	case "fd_write":
		return (*guest).write
	default:
		return func(_ *guest, args []uint64) { args[0] = badFile }
	}
	return func(g *guest, args []uint64) {
		work(g, args)
		args[0] = success
	}
}

// random gives every guest the same sequence.
func (g *guest) random(args []uint64) {
	var seed [32]byte
	binary.LittleEndian.PutUint64(seed[:], g.draws)
	g.draws++
	_, _ = rand.NewChaCha8(seed).Read(g.bytes(args[0], args[1])) // it cannot fail
}

// write discards standard output, and keeps the start of standard error in case the call fails.
func (g *guest) write(args []uint64) {
	const stdout, stderr, maxVectors = 1, 2, 1024
	file, written := uint32(args[0]), 0
	if args[0] = success; file != stdout && file != stderr {
		args[0] = badFile
		return
	}
	for vectors := g.bytes(args[1], 8*uint64(min(uint32(args[2]), maxVectors))); len(vectors) > 0; vectors = vectors[8:] {
		text := g.bytes(uint64(binary.LittleEndian.Uint32(vectors)), uint64(binary.LittleEndian.Uint32(vectors[4:])))
		if written += len(text); file == stdout {
			continue
		} else if string(text) == "panic: " || string(text) == "fatal error: " { // Go's runtime writes these alone
			g.stderr = g.stderr[:0]
		}
		g.stderr = append(g.stderr, text[:min(len(text), maxMessage+1-len(g.stderr))]...)
	}
	binary.LittleEndian.PutUint32(g.bytes(args[3], 4), uint32(written))
}

const maxMessage = 400

// printable returns the first paragraph of a guest's message, on one line and bounded.
func printable(message []byte) string {
	message, _, _ = bytes.Cut(bytes.TrimSpace(message), []byte("\n\n"))
	text := strings.ToValidUTF8(string(message[:min(len(message), maxMessage)]), "?")
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
	if len(message) > maxMessage {
		text += "…"
	}
	return text
}
