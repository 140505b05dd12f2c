// Package sandbox runs transformers in wazero. Importing it lets the engine do so.
// A guest gets no files, network, clock or entropy, so all that it gives follows from its rows.
package sandbox

import (
	"slices"
	"sync"

	"github.com/moteql/moteql/internal/transformer"
)

func init() { transformer.Register(compiled) }

// cachedPrograms is how many are kept for later queries. Each has a runtime of its own,
// which the garbage collector frees once it has left the cache and no operator has it.
const cachedPrograms = 32

type cached struct {
	hash    string
	program func() (*program, error)
}

var cache struct {
	sync.Mutex
	entries []cached // the one used last comes last
}

func compiled(hash string, code []byte) (transformer.Program, error) {
	entry := cached{hash, sync.OnceValues(func() (*program, error) { return compile(code) })}
	cache.Lock()
	if i := slices.IndexFunc(cache.entries, func(c cached) bool { return c.hash == hash }); i >= 0 {
		entry = cache.entries[i]
		cache.entries = slices.Delete(cache.entries, i, i+1)
	} else if len(cache.entries) == cachedPrograms {
		cache.entries = slices.Delete(cache.entries, 0, 1)
	}
	cache.entries = append(cache.entries, entry)
	cache.Unlock()
	p, err := entry.program()
	if err != nil {
		return nil, err
	}
	return p, nil
}
