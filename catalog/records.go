package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dgraph-io/badger/v4"
)

// A record is JSON of any size. Badger's transactions are small, so a large one is written as
// chunks, under a generation of their own, and exists once its head names them.
type head struct {
	Value      json.RawMessage `json:",omitempty"`
	Generation int             `json:",omitempty"`
	Chunks     int             `json:",omitempty"`
}

const chunkBytes = 256 << 10

var errClosed = errors.New("the database is closed")

func (h head) chunkKey(key string, i int) []byte {
	return fmt.Appendf(nil, "chunk/%d/%d/%s", h.Generation, i, key)
}

func readHead(txn *badger.Txn, key string) (h head, err error) {
	item, err := txn.Get([]byte(key))
	if errors.Is(err, badger.ErrKeyNotFound) {
		return h, nil
	} else if err != nil {
		return h, err
	}
	return h, item.Value(func(data []byte) error { return json.Unmarshal(data, &h) })
}

// putRecord replaces a record, or with nil deletes it. The caller holds the lock.
func putRecord[T any](c *catalog, key string, value *T) error {
	if c.store == nil {
		return errClosed
	} else if c.claim == nil {
		return nil // only the cache is ever read
	}
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	var old head
	err = c.store.View(func(txn *badger.Txn) (err error) {
		old, err = readHead(txn, key)
		return err
	})
	fresh := head{Value: data}
	if len(data) > chunkBytes {
		fresh = head{Generation: old.Generation + 1}
		for chunk := range slices.Chunk(data, chunkBytes) {
			if err == nil {
				err = c.store.Update(func(txn *badger.Txn) error { return txn.Set(fresh.chunkKey(key, fresh.Chunks), chunk) })
			}
			fresh.Chunks++
		}
	}
	if err == nil {
		err = c.store.Update(func(txn *badger.Txn) (err error) {
			for i := 0; i < old.Chunks && err == nil; i++ {
				err = txn.Delete(old.chunkKey(key, i))
			}
			if value == nil {
				return errors.Join(err, txn.Delete([]byte(key)))
			}
			data, fault := json.Marshal(fresh)
			return errors.Join(err, fault, txn.Set([]byte(key), data))
		})
	}
	if err != nil {
		return fmt.Errorf("cannot write to the catalog: %w", err)
	}
	return nil
}

// eachRecord visits those whose keys have a prefix, in the order of their keys.
func eachRecord[T any](txn *badger.Txn, prefix string, visit func(key string, value *T)) error {
	entries := txn.NewIterator(badger.IteratorOptions{Prefix: []byte(prefix)})
	defer entries.Close()
	for entries.Rewind(); entries.Valid(); entries.Next() {
		key, value := string(entries.Item().Key()), new(T)
		h, err := readHead(txn, key)
		for i := 0; i < h.Chunks && err == nil; i++ {
			var chunk *badger.Item
			if chunk, err = txn.Get(h.chunkKey(key, i)); err == nil {
				err = chunk.Value(func(data []byte) error { h.Value = append(h.Value, data...); return nil })
			}
		}
		if err == nil {
			err = json.Unmarshal(h.Value, value)
		}
		if err != nil {
			return fmt.Errorf("the catalog entry %q is damaged: %w", key, err)
		}
		visit(key, value)
	}
	return nil
}

// shelf implements meta.Shelf.
type shelf[T any] struct {
	catalog *catalog
	prefix  string
	records map[string]*T
}

func newShelf[T any](c *catalog, prefix string) *shelf[T] {
	return &shelf[T]{c, prefix, map[string]*T{}}
}

func (s *shelf[T]) load(txn *badger.Txn) error {
	return eachRecord(txn, s.prefix, func(key string, value *T) { s.records[key] = value })
}

func (s *shelf[T]) Get(name string) *T {
	s.catalog.mu.RLock()
	defer s.catalog.mu.RUnlock()
	return s.records[s.prefix+strings.ToLower(name)]
}

func (s *shelf[T]) All() (all []*T) {
	s.catalog.mu.RLock()
	defer s.catalog.mu.RUnlock()
	for _, key := range slices.Sorted(maps.Keys(s.records)) {
		all = append(all, s.records[key])
	}
	return all
}

func (s *shelf[T]) Put(name string, value *T) error {
	s.catalog.mu.Lock()
	defer s.catalog.mu.Unlock()
	key := s.prefix + strings.ToLower(name)
	if value == nil && s.records[key] == nil {
		return nil
	} else if err := putRecord(s.catalog, key, value); err != nil {
		return err
	}
	if s.records[key] = value; value == nil {
		delete(s.records, key)
	}
	return nil
}
