package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/sandbox/internal/meter"
	"github.com/moteql/moteql/internal/transformer"
)

// A guest implements transformer.Guest.
type guest struct {
	program  *program
	spec     *algebra.Transform
	gives    batch.Schema
	instance api.Module
	memory   *memory
	stop     api.MutableGlobal
	draws    uint64 // calls of random_get
	cleanup  runtime.Cleanup

	buffer, transform api.Function
	message           []byte

	// Of the present call:
	timer       *time.Timer
	interrupted atomic.Bool
	rows        int // that it may yet begin
	stderr      []byte
	err         error // why it was aborted, or why no other can follow
}

var errClosed = errors.New("it has been closed")

// instantiate runs none of the module's code.
func (p *program) instantiate(t *algebra.Transform) (*guest, error) {
	g := &guest{program: p, spec: t, gives: t.Out.Schema(), memory: &memory{limit: uint64(t.Memory)}}
	if uint64(p.module.ExportedMemories()[memoryExport].Min())*wasmPage > g.memory.limit {
		return nil, g.outOfMemory()
	}
	ctx := experimental.WithMemoryAllocator(context.Background(), g.memory)
	instance, err := p.runtime.InstantiateModule(ctx, p.module, wazero.NewModuleConfig().WithName("").WithStartFunctions())
	if err != nil {
		return nil, err
	}
	p.noteInitial.Do(func() { p.initial = bytes.Clone(bytes.TrimRight(g.memory.data, "\x00")) })
	g.instance, g.stop = instance, instance.ExportedGlobal(meter.Stop).(api.MutableGlobal)
	g.buffer, g.transform = instance.ExportedFunction(bufferExport), instance.ExportedFunction(transformExport)
	// The runtime lists its instances, so one that is merely dropped would stay for as long as its program.
	g.cleanup = runtime.AddCleanup(g, closeInstance, instance)
	return g, nil
}

func closeInstance(instance api.Module) { _ = instance.Close(context.Background()) } // it has no files

func (p *program) Start(ctx context.Context, t *algebra.Transform) (transformer.Guest, error) {
	g, err := p.instantiate(t)
	if err != nil {
		return nil, err
	}
	err = g.watch(ctx, 0, func(ctx context.Context) error {
		if initialize := g.instance.ExportedFunction(initializeExport); initialize != nil {
			if _, err := initialize.Call(ctx); err != nil {
				return err
			}
		}
		_, err := g.send(ctx, g.instance.ExportedFunction(startExport), appendTypes(nil, t))
		return err
	})
	if err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

func (g *guest) Transform(ctx context.Context, in *transformer.Rows, out *batch.Batch) error {
	g.message = appendRows(g.message[:0], in)
	var results []uint64
	if err := g.watch(ctx, len(in.Order), func(ctx context.Context) (err error) {
		results, err = g.send(ctx, g.transform, g.message)
		return err
	}); err != nil {
		return err
	}
	if reply, ok := g.memory.span(results[0]>>32, results[0]); !ok {
		g.err = errors.New("its output is outside its memory")
	} else if err := readRows(reply, in.Times, g.gives, out); err != nil {
		g.err = fmt.Errorf("its output is malformed: %w", err)
	}
	return g.err
}

// send puts a message in the guest's memory, and calls the function that reads it.
func (g *guest) send(ctx context.Context, f api.Function, message []byte) ([]uint64, error) {
	if uint64(len(message)) > g.memory.limit {
		g.memory.refused = true
		return nil, g.outOfMemory()
	}
	address, err := g.buffer.Call(ctx, uint64(len(message)))
	if err != nil {
		return nil, err
	}
	room, ok := g.memory.span(address[0], uint64(len(message)))
	if !ok {
		g.err = errors.New("its buffer is outside its memory")
		return nil, g.err
	}
	copy(room, message)
	return f.Call(ctx)
}

func (g *guest) Size() int { return len(g.memory.data) + cap(g.message) }

func (g *guest) Close() {
	if g.instance == nil {
		return
	}
	g.cleanup.Stop()
	closeInstance(g.instance)
	// Each of these leads to wazero's own reference to the memory.
	g.instance, g.stop, g.buffer, g.transform = nil, nil, nil, nil
	g.message, g.err = nil, errClosed
}
