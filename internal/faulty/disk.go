// Package faulty has a disk in memory for tests, which fails when it is told to and forgets what was not synced.
package faulty

import (
	"bytes"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"

	"github.com/moteql/moteql/internal/durable"
)

// Disk is a durable.Disk. The zero one is empty and sound.
type Disk struct {
	mu            sync.Mutex
	files, synced map[string]*file
	calls         int
	from, to      int // the calls that fail
}

type file struct {
	disk         *Disk
	data, synced []byte
}

// Fail makes so many calls that change something fail, after skipping some.
func (d *Disk) Fail(skip, count int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.from, d.to = d.calls+skip, d.calls+skip+count
}

// Calls counts those that change something.
func (d *Disk) Calls() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.calls
}

// Crash returns what a loss of power would leave. Of what was not synced, some has reached the disk, in any order.
func (d *Disk) Crash(dice *rand.Rand) *Disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	left, names := &Disk{files: map[string]*file{}}, map[string]*file{}
	maps.Copy(names, d.files)
	maps.Copy(names, d.synced)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		f := []map[string]*file{d.synced, d.files}[dice.IntN(2)][name]
		if f == nil {
			continue
		}
		data := bytes.Clone([][]byte{f.synced, f.data, f.data}[dice.IntN(3)])
		if fresh := len(data) - len(f.synced); fresh > 0 && dice.IntN(2) == 0 {
			data = data[:len(data)-dice.IntN(fresh)]
			clear(data[len(f.synced):][:dice.IntN(len(data)-len(f.synced))])
		}
		left.files[name] = &file{left, data, bytes.Clone(data)}
	}
	left.synced = maps.Clone(left.files)
	return left
}

// change does something under the lock, unless it is this call's turn to fail.
func (d *Disk) change(name string, do func()) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.calls++; d.calls > d.from && d.calls <= d.to {
		return &fs.PathError{Op: "write", Path: name, Err: syscall.ENOSPC}
	} else if d.files == nil {
		d.files = map[string]*file{}
	}
	do()
	return nil
}

// Open implements durable.Disk, as do the methods below.
func (d *Disk) Open(name string, create bool) (durable.File, error) {
	if create {
		f := &file{disk: d}
		return f, d.change(name, func() { d.files[name] = f })
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.files[name] == nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return d.files[name], nil
}

func (d *Disk) List() ([]string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Sorted(maps.Keys(d.files)), nil
}

func (d *Disk) Rename(from, to string) error {
	return d.change(to, func() {
		d.files[to] = d.files[from]
		delete(d.files, from)
	})
}

func (d *Disk) Remove(name string) error { return d.change(name, func() { delete(d.files, name) }) }

func (d *Disk) Sync() error { return d.change(".", func() { d.synced = maps.Clone(d.files) }) }

func (*Disk) Path(name string) string { return name }

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	return bytes.NewReader(f.data).ReadAt(p, offset)
}

// WriteAt writes half, and then may fail.
func (f *file) WriteAt(p []byte, offset int64) (int, error) {
	write := func(p []byte) {
		f.data = append(f.data, make([]byte, max(0, int(offset)+len(p)-len(f.data)))...)
		copy(f.data[offset:], p)
	}
	f.disk.mu.Lock()
	write(p[:len(p)/2])
	f.disk.mu.Unlock()
	if err := f.disk.change("a file", func() { write(p) }); err != nil {
		return len(p) / 2, err
	}
	return len(p), nil
}

// Seek only tells the size.
func (f *file) Seek(_ int64, whence int) (int64, error) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if whence != io.SeekEnd {
		return 0, syscall.EINVAL
	}
	return int64(len(f.data)), nil
}

func (f *file) Truncate(size int64) error {
	return f.disk.change("a file", func() { f.data = f.data[:size] })
}

func (f *file) Sync() error {
	return f.disk.change("a file", func() { f.synced = bytes.Clone(f.data) })
}

func (*file) Close() error { return nil }
