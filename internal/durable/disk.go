package durable

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Disk is the folder that a Store keeps its files in. Tests supply one that fails.
type Disk interface {
	// Open opens a file for reading and writing, and with create makes it anew.
	Open(name string, create bool) (File, error)
	List() ([]string, error)
	Rename(from, to string) error
	Remove(name string) error
	// Sync makes the folder's list of files durable.
	Sync() error
	// Path is how messages name a file.
	Path(name string) string
}

// File is a file of a Disk.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Seeker
	io.Closer
	Truncate(size int64) error
	Sync() error
}

// Folder is a Disk in the file system. It is made with its first file.
type Folder string

// Path implements Disk, as do the methods below.
func (f Folder) Path(name string) string { return filepath.Join(string(f), name) }

func (f Folder) Open(name string, create bool) (File, error) {
	if !create {
		return os.OpenFile(f.Path(name), os.O_RDWR, 0)
	}
	if err := os.Mkdir(string(f), 0o700); err == nil {
		if err := Folder(filepath.Dir(string(f))).Sync(); err != nil {
			return nil, err
		}
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return os.OpenFile(f.Path(name), os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
}

func (f Folder) List() (names []string, err error) {
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

func (f Folder) Rename(from, to string) error { return os.Rename(f.Path(from), f.Path(to)) }

func (f Folder) Remove(name string) error { return os.Remove(f.Path(name)) }

func (f Folder) Sync() error {
	if runtime.GOOS == "windows" { // which cannot sync a folder
		return nil
	}
	dir, err := os.Open(string(f))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
