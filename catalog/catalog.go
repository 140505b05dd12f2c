// Package catalog remembers what a database holds: the definitions of its
// streams, tables and views, its network, and statistics. They are stored as JSON
// in Badger and read from a cache.
// The package also claims the database's directory and checks its format.
package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/dgraph-io/badger/v4"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/internal/network"
)

// catalog implements meta.Catalog.
type catalog struct {
	claim *claim // nil in memory

	mu      sync.RWMutex
	store   *badger.DB // nil once closed
	streams map[string]*meta.Stream

	atlas          *network.Atlas
	networkChanges int
	networkKeys    []string

	statistics  *shelf[meta.Statistics] // by stream
	deployments *shelf[meta.Deployment] // by query

	types        *shelf[algebra.RowType]
	transformers *shelf[meta.Transformer]
	modules      *shelf[meta.Module] // by hash
}

const streamPrefix = "stream/"

func streamKey(name string) string { return streamPrefix + strings.ToLower(name) }

// Open opens the database in dir, which it creates if need be, and holds it
// until Close. If dir is "", nothing is kept.
func Open(dir string) (meta.Catalog, error) {
	c := &catalog{streams: map[string]*meta.Stream{}, atlas: network.NewAtlas()}
	c.statistics, c.deployments = newShelf[meta.Statistics](c, "statistics/"), newShelf[meta.Deployment](c, "deployment/")
	c.types, c.transformers, c.modules = newShelf[algebra.RowType](c, "type/"), newShelf[meta.Transformer](c, "transformer/"), newShelf[meta.Module](c, "module/")
	var err error
	if dir == "" {
		c.store, err = openMemoryStore()
		return c, err
	}
	if c.claim, err = claimDirectory(dir); err == nil {
		err = c.load(filepath.Join(dir, "catalog"))
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open the database %s: %w", dir, err), c.Close())
	}
	return c, nil
}

func (c *catalog) load(dir string) error {
	store, err := openDiskStore(dir)
	if err != nil {
		return err
	}
	c.store = store
	return store.View(func(txn *badger.Txn) error {
		entries := txn.NewIterator(badger.IteratorOptions{Prefix: []byte(streamPrefix)})
		defer entries.Close()
		for entries.Rewind(); entries.Valid(); entries.Next() {
			entry, s := entries.Item(), new(meta.Stream)
			if err := entry.Value(func(data []byte) error { return json.Unmarshal(data, s) }); err != nil {
				return fmt.Errorf("the catalog entry %q is damaged: %w", entry.Key(), err)
			}
			c.streams[string(entry.Key())] = s
		}
		return errors.Join(c.loadNetwork(txn), c.statistics.load(txn), c.deployments.load(txn), c.types.load(txn), c.transformers.load(txn), c.modules.load(txn))
	})
}

func (c *catalog) Statistics() meta.Shelf[meta.Statistics] { return c.statistics }

func (c *catalog) Deployments() meta.Shelf[meta.Deployment] { return c.deployments }

func (c *catalog) Types() meta.Shelf[algebra.RowType] { return c.types }

func (c *catalog) Transformers() meta.Shelf[meta.Transformer] { return c.transformers }

func (c *catalog) Modules() meta.Shelf[meta.Module] { return c.modules }

func (c *catalog) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var err error
	if c.store != nil {
		err = c.store.Close()
	}
	if c.claim != nil {
		err = errors.Join(err, c.claim.release())
	}
	c.store, c.claim = nil, nil
	return err
}

func (c *catalog) Stream(name string) (*meta.Stream, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	s, ok := c.streams[streamKey(name)]
	return s, ok
}

func (c *catalog) Streams() []*meta.Stream {
	c.mu.RLock()
	defer c.mu.RUnlock()
	out := make([]*meta.Stream, 0, len(c.streams))
	for _, key := range slices.Sorted(maps.Keys(c.streams)) {
		out = append(out, c.streams[key])
	}
	return out
}

func (c *catalog) Put(s *meta.Stream) error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	if len(data) > maxEntryBytes {
		return fmt.Errorf("the definition of %s takes %d KiB, and the limit is %d KiB", s.Name, len(data)>>10, maxEntryBytes>>10)
	}
	if len(s.Name) > maxNameBytes {
		return fmt.Errorf("the name %.20s… takes %d bytes, and the limit is %d", s.Name, len(s.Name), maxNameBytes)
	}
	if err := c.forget(s.Name); err != nil {
		return err
	}
	key := streamKey(s.Name)
	return c.change(func(txn *badger.Txn) error { return txn.Set([]byte(key), data) }, func() { c.streams[key] = s })
}

func (c *catalog) Delete(name string) error {
	if err := c.forget(name); err != nil {
		return err
	}
	key := streamKey(name)
	return c.change(func(txn *badger.Txn) error { return txn.Delete([]byte(key)) }, func() { delete(c.streams, key) })
}

// forget drops what was known of a name that is about to lose its meaning.
func (c *catalog) forget(name string) error {
	return errors.Join(c.statistics.Put(name, nil), c.deployments.Put(name, nil))
}

// change updates the cache only if the store took the change.
func (c *catalog) change(store func(*badger.Txn) error, cache func()) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.store == nil {
		return errClosed
	}
	if err := c.store.Update(store); err != nil {
		return fmt.Errorf("cannot write to the catalog: %w", err)
	}
	cache()
	return nil
}
