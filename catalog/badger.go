package catalog

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
)

const (
	// In memory Badger has no value log, so an entry must fit in one write
	// batch, which is 15% of the memtable.
	maxEntryBytes = 512 << 10
	maxNameBytes  = 4096
)

// storeOptions replaces Badger's defaults, which suit a server and do not sync.
func storeOptions(dir string) badger.Options {
	return badger.DefaultOptions(dir).
		WithMemTableSize(4 << 20).
		WithValueLogFileSize(4 << 20).
		WithValueThreshold(64 << 10).
		WithCompression(options.None).
		WithBlockCacheSize(0).
		WithNumCompactors(2).
		WithSyncWrites(true).
		WithDetectConflicts(false).
		WithMetricsEnabled(false).
		WithLogger(nil)
}

func openMemoryStore() (*badger.DB, error) {
	return badger.Open(storeOptions("").WithInMemory(true).WithValueThreshold(maxEntryBytes))
}

// openDiskStore needs the directory to be claimed.
func openDiskStore(dir string) (*badger.DB, error) {
	if err := removeEmptyLogs(dir); err != nil {
		return nil, err
	}
	// Badger's compactors first look for work up to a second after they start.
	// A short run would otherwise leave one more table on level 0 each time.
	return badger.Open(storeOptions(dir).WithCompactL0OnClose(true))
}

// removeEmptyLogs deletes the files that a crash leaves between Badger's
// creating a log and sizing it. They hold nothing, and Badger refuses to open them.
func removeEmptyLogs(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for _, entry := range entries {
		if ext := filepath.Ext(entry.Name()); ext != ".mem" && ext != ".vlog" {
			continue
		}
		info, err := entry.Info()
		if err == nil && info.Size() == 0 {
			err = os.Remove(filepath.Join(dir, entry.Name()))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
