package sandbox

import (
	"bytes"
	"errors"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/tetratelabs/wazero/api"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/transformer"
)

// A snapshot is taken between calls, when the guest's native stack is empty. Go's runtime has its own stacks
// in linear memory, and its stack pointer and current goroutine in globals, which metering has exported.
//
// It is a Zstandard frame of: the count of random draws, each mutable global, the size of the memory, and then
// the address and bytes of each block that differs from that of an instance which has not run.
const snapshotBlock = 4 << 10

// Only bad options make these fail.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(2<<30))
		return d
	})
)

func (g *guest) Save() ([]byte, error) {
	if g.err != nil {
		return nil, g.err
	}
	saved := le.AppendUint64(nil, g.draws)
	for _, name := range g.program.globals {
		saved = le.AppendUint64(saved, g.instance.ExportedGlobal(name).Get())
	}
	var changed []int
	for at := 0; at < len(g.memory.data); at += snapshotBlock {
		if !g.program.wasInitially(at, g.memory.data[at:at+snapshotBlock]) {
			changed = append(changed, at)
		}
	}
	saved = append(make([]byte, 0, len(saved)+4+len(changed)*(4+snapshotBlock)), saved...)
	saved = le.AppendUint32(saved, uint32(len(g.memory.data)))
	for _, at := range changed {
		saved = append(le.AppendUint32(saved, uint32(at)), g.memory.data[at:at+snapshotBlock]...)
	}
	return encoder().EncodeAll(saved, nil), nil
}

var zeros [snapshotBlock]byte

func (p *program) wasInitially(at int, block []byte) bool {
	initial := p.initial[min(at, len(p.initial)):min(at+len(block), len(p.initial))]
	return bytes.HasPrefix(block, initial) && bytes.Equal(block[len(initial):], zeros[len(initial):])
}

var errDamaged = errors.New("its saved state is damaged")

func (p *program) Restore(t *algebra.Transform, saved []byte) (transformer.Guest, error) {
	saved, err := decoder().DecodeAll(saved, nil)
	if err != nil {
		return nil, errDamaged
	}
	g, err := p.instantiate(t)
	if err != nil {
		return nil, err
	} else if !g.load(&cursor{rest: saved}) {
		g.Close()
		return nil, errDamaged
	}
	return g, nil
}

func (g *guest) load(c *cursor) bool {
	g.draws = c.uint64()
	for _, name := range g.program.globals {
		g.instance.ExportedGlobal(name).(api.MutableGlobal).Set(c.uint64())
	}
	if _, ok := g.instance.Memory().Grow(c.uint32()/wasmPage - uint32(len(g.memory.data)/wasmPage)); !ok {
		return false
	}
	for len(c.rest) > 0 {
		block, ok := g.memory.span(uint64(c.uint32()), snapshotBlock)
		if !ok {
			return false
		}
		copy(block, c.take(snapshotBlock))
	}
	return !c.short
}
