package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dgraph-io/badger/v4"
)

// Exists returns an error unless dir is a database that this program can read.
func Exists(dir string) error {
	fresh, err := checkFormat(dir)
	if fresh || errors.Is(err, fs.ErrNotExist) {
		err = errors.New("there is no database there")
	}
	if err != nil {
		return fmt.Errorf("cannot open the database %s: %w", dir, err)
	}
	return nil
}

func (c *catalog) Backup(dir string, fill func() error) (err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	} else if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 {
		return errors.Join(err, fmt.Errorf("%s is not empty\nhint: a backup goes to a new or empty directory", dir))
	}
	defer func() {
		entries, _ := os.ReadDir(dir) // all of which this call has made
		for i := 0; i < len(entries) && err != nil; i++ {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entries[i].Name())))
		}
	}()
	if err := fill(); err != nil {
		return err
	}
	to, err := openDiskStore(filepath.Join(dir, "catalog"))
	if err != nil {
		return err
	} else if err := errors.Join(c.copyTo(to), to.Close()); err != nil {
		return err
	}
	return writeFormat(dir)
}

func (c *catalog) copyTo(to *badger.DB) error {
	c.mu.RLock()
	defer c.mu.RUnlock()
	copies := to.NewWriteBatch()
	defer copies.Cancel()
	if err := c.store.View(func(txn *badger.Txn) error {
		entries := txn.NewIterator(badger.IteratorOptions{})
		defer entries.Close()
		for entries.Rewind(); entries.Valid(); entries.Next() {
			value, err := entries.Item().ValueCopy(nil)
			if err = errors.Join(err, copies.Set(entries.Item().KeyCopy(nil), value)); err != nil {
				return err
			}
		}
		return nil
	}); err != nil {
		return err
	}
	return copies.Flush()
}
