package file

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/klauspost/compress/gzip"
)

// current is the file at the sink's path.
type current struct {
	*os.File
	layout
	identity os.FileInfo
	size     int64
	written  time.Time
	header   []byte // once it is known
	ragged   bool   // its last line has no end, and cannot be cut off
}

// regular refuses a pipe or device, which cannot be synced, and whose opening may never return.
func regular(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	return nil
}

func openCurrent(ctx context.Context, path string, l layout) (*current, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	c := &current{File: file, layout: l}
	if c.identity, err = file.Stat(); err == nil {
		c.size, c.written = c.identity.Size(), c.identity.ModTime()
		err = errors.Join(c.mend(ctx), syncFolder(path))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return c, nil
}

// syncFolder makes the names in a file's folder durable. Windows has no call for that.
func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// undisturbed is false once something else has moved, deleted, emptied or added to the file.
func (c *current) undisturbed() bool {
	info, err := os.Stat(c.Name())
	return err == nil && os.SameFile(info, c.identity) && info.Size() == c.size
}

// continues reports whether rows that have this header may follow those in the file.
func (c *current) continues(header []byte) bool {
	if c.header == nil {
		var r io.Reader = io.NewSectionReader(c, 0, c.size)
		var err error
		if c.packed {
			if r, err = gzip.NewReader(r); err != nil {
				return false
			}
		}
		c.header = make([]byte, len(header))
		if _, err = io.ReadFull(r, c.header); err != nil {
			return false
		}
	}
	return !c.ragged && bytes.Equal(c.header, header)
}

func (c *current) append(data []byte, now time.Time) error {
	_, err := c.Write(data)
	if err == nil {
		err = c.Sync()
	}
	if err != nil {
		// The rows will come again. If this fails too, the next to open the file mends it.
		_ = c.cut(c.size)
		return err
	}
	c.size, c.written = c.size+int64(len(data)), now
	return nil
}

// cut goes by the name on Windows, where a handle for appending may not truncate, and an open file cannot be moved.
func (c *current) cut(size int64) error {
	if runtime.GOOS == "windows" {
		return os.Truncate(c.Name(), size)
	}
	return c.Truncate(size)
}
