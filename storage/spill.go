package storage

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"

	"github.com/moteql/moteql/internal/batch"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Spill is a temporary file of batches. It holds those that a query has no memory
// for, until that query ends. It is not safe for concurrent use.
type Spill struct {
	dir     string
	file    *os.File
	linked  bool // the system would not unlink the open file
	closed  bool
	pages   []extent
	end     int64
	scratch []byte
}

type extent struct {
	offset   int64
	size     int
	checksum uint32
}

// NewSpill returns a spill whose file is made in dir at the first Write. If dir
// is "", that is the system's temporary folder.
func NewSpill(dir string) *Spill {
	if dir == "" {
		dir = os.TempDir()
	}
	return &Spill{dir: dir}
}

// Write stores the rows of b that count, with their event times. Pages are
// numbered from 0 in the order written.
func (s *Spill) Write(b *batch.Batch) (page int, err error) {
	if b.Sel != nil {
		b = b.Clone()
	}
	s.scratch = appendPage(s.scratch[:0], b)
	if err = s.create(); err == nil {
		_, err = s.file.WriteAt(s.scratch, s.end)
	}
	if err != nil {
		return 0, s.explain(err)
	}
	s.pages = append(s.pages, extent{s.end, len(s.scratch), crc32.Checksum(s.scratch, castagnoli)})
	s.end += int64(len(s.scratch))
	return len(s.pages) - 1, nil
}

func (s *Spill) create() error {
	if s.closed {
		return os.ErrClosed
	}
	if s.file != nil {
		return nil
	}
	file, err := os.CreateTemp(s.dir, "moteql-spill-*")
	if err != nil {
		return err
	}
	s.file, s.linked = file, os.Remove(file.Name()) != nil
	return nil
}

func (s *Spill) explain(err error) error {
	if isFull(err) {
		return fmt.Errorf("the disk is full after %d MiB of rows were spilled to %s: %w\nhint: free some space there, or raise memory_limit",
			s.end>>20, s.dir, errors.Unwrap(err))
	}
	return fmt.Errorf("cannot spill rows to %s: %w", s.dir, err)
}

// Read replaces the rows of into, which has the page's column types, with the page's.
func (s *Spill) Read(page int, into *batch.Batch) error {
	if page < 0 || page >= len(s.pages) {
		return fmt.Errorf("the spill file has no page %d", page)
	}
	at := s.pages[page]
	s.scratch = batch.Sized(s.scratch, at.size)
	if _, err := s.file.ReadAt(s.scratch, at.offset); err != nil {
		return fmt.Errorf("cannot read back the rows spilled to %s: %w", s.dir, err)
	}
	if crc32.Checksum(s.scratch, castagnoli) != at.checksum {
		return fmt.Errorf("the rows spilled to %s came back damaged: page %d fails its checksum", s.dir, page)
	}
	return readPage(s.scratch, into)
}

// Close frees the file. Calling it again does nothing.
func (s *Spill) Close() error {
	file, linked := s.file, s.linked
	*s = Spill{dir: s.dir, closed: true}
	if file == nil {
		return nil
	}
	err := file.Close()
	if linked {
		err = errors.Join(err, os.Remove(file.Name()))
	}
	return err
}
