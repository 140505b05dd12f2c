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
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/network"
)

// Computed is a column that is defined by an expression.
type Computed struct {
	Name string
	Type batch.Type
	Text string
	At   int // its place among all declared columns
}

// Stream defines a stream, table, view or sink. It must not change once it is in a catalog.
type Stream struct {
	algebra.Source
	Kind     string     // "stream", "table", "view" or "sink"
	Computed []Computed `json:",omitempty"`
	Query    string     `json:",omitempty"` // of a view
	// Language is "aql" or "pipeline" where Query is a whole statement in one of those.
	Language string `json:",omitempty"`
	// Standing is the statement of the running query that a view stands for. No catalog has such a view.
	Standing string `json:"-"`
}

// Catalog is safe for concurrent use.
type Catalog struct {
	claim *claim // nil in memory

	mu      sync.RWMutex
	store   *badger.DB // nil once closed
	streams map[string]*Stream

	atlas          *network.Atlas
	networkChanges int
	networkKeys    []string

	Statistics  *Shelf[Statistics] // by stream
	Deployments *Shelf[Deployment] // by query

	Types        *Shelf[algebra.RowType]
	Transformers *Shelf[Transformer]
	Modules      *Shelf[Module] // by hash
}

const streamPrefix = "stream/"

func streamKey(name string) string { return streamPrefix + strings.ToLower(name) }

// Open opens the database in dir, which it creates if need be, and holds it
// until Close. If dir is "", nothing is kept.
func Open(dir string) (*Catalog, error) {
	c := &Catalog{streams: map[string]*Stream{}, atlas: network.NewAtlas()}
	c.Statistics, c.Deployments = newShelf[Statistics](c, "statistics/"), newShelf[Deployment](c, "deployment/")
	c.Types, c.Transformers, c.Modules = newShelf[algebra.RowType](c, "type/"), newShelf[Transformer](c, "transformer/"), newShelf[Module](c, "module/")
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

func (c *Catalog) load(dir string) error {
	store, err := openDiskStore(dir)
	if err != nil {
		return err
	}
	c.store = store
	return store.View(func(txn *badger.Txn) error {
		entries := txn.NewIterator(badger.IteratorOptions{Prefix: []byte(streamPrefix)})
		defer entries.Close()
		for entries.Rewind(); entries.Valid(); entries.Next() {
			entry, s := entries.Item(), new(Stream)
			if err := entry.Value(func(data []byte) error { return json.Unmarshal(data, s) }); err != nil {
				return fmt.Errorf("the catalog entry %q is damaged: %w", entry.Key(), err)
			}
			c.streams[string(entry.Key())] = s
		}
		return errors.Join(c.loadNetwork(txn), c.Statistics.load(txn), c.Deployments.load(txn), c.Types.load(txn), c.Transformers.load(txn), c.Modules.load(txn))
	})
}

// Close gives up the directory. Calling it again does nothing.
func (c *Catalog) Close() error {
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

// Stream finds a definition by name, in any letter case.
func (c *Catalog) Stream(name string) (*Stream, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	s, ok := c.streams[streamKey(name)]
	return s, ok
}

// Streams lists the definitions by name.
func (c *Catalog) Streams() []*Stream {
	c.mu.RLock()
	defer c.mu.RUnlock()
	out := make([]*Stream, 0, len(c.streams))
	for _, key := range slices.Sorted(maps.Keys(c.streams)) {
		out = append(out, c.streams[key])
	}
	return out
}

// Put adds or replaces a definition, which is on disk when Put returns.
func (c *Catalog) Put(s *Stream) error {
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

// Delete removes a definition, if there is one.
func (c *Catalog) Delete(name string) error {
	if err := c.forget(name); err != nil {
		return err
	}
	key := streamKey(name)
	return c.change(func(txn *badger.Txn) error { return txn.Delete([]byte(key)) }, func() { delete(c.streams, key) })
}

// forget drops what was known of a name that is about to lose its meaning.
func (c *Catalog) forget(name string) error {
	return errors.Join(c.Statistics.Put(name, nil), c.Deployments.Put(name, nil))
}

// change updates the cache only if the store took the change.
func (c *Catalog) change(store func(*badger.Txn) error, cache func()) error {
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
