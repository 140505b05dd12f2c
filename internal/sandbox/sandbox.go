// Package sandbox runs transformers in wazero. Importing it lets the engine do so.
// A guest gets no files, network, clock or entropy, so all that it gives follows from its rows.
package sandbox

import (
	"context"
	"slices"
	"sync"

	"github.com/moteql/moteql/internal/transformer"
)

func init() { transformer.Register(compiled) }

// Programs are kept for later queries up to so many bytes of their modules, each counting for some more.
// A program has a runtime of its own, which the garbage collector frees once neither the cache nor an operator has it.
const (
	cacheBytes   = 96 << 20
	programBytes = 64 << 10
)

type compilation struct {
	hash    string
	bytes   int
	done    chan struct{}
	program *program
	err     error
}

var cache struct {
	sync.Mutex
	entries []*compilation // the one used last comes last
	bytes   int
}

// compiled leaves a compilation to go on when ctx ends, as others may be waiting for it.
func compiled(ctx context.Context, m transformer.Module) (transformer.Program, error) {
	c := compilationOf(m)
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-c.done:
	}
	if c.err != nil {
		return nil, c.err
	}
	return c.program, nil
}

func compilationOf(m transformer.Module) *compilation {
	cache.Lock()
	defer cache.Unlock()
	if i := slices.IndexFunc(cache.entries, func(c *compilation) bool { return c.hash == m.Hash }); i >= 0 {
		c := cache.entries[i]
		cache.entries = append(slices.Delete(cache.entries, i, i+1), c)
		return c
	}
	c := &compilation{hash: m.Hash, bytes: programBytes + len(m.Code), done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.program, c.err = compile(m.Code)
	}()
	for cache.entries, cache.bytes = append(cache.entries, c), cache.bytes+c.bytes; cache.bytes > cacheBytes; {
		cache.bytes -= cache.entries[0].bytes
		cache.entries = slices.Delete(cache.entries, 0, 1)
	}
	return c
}
