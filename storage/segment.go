package storage

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/durable"
	"github.com/moteql/moteql/internal/parquet"
)

// A segment is a plain Parquet file. The manifest has a checksum for each block of it.
const blockBytes = 64 << 10

func segmentName(number int64) string { return fmt.Sprintf("%012d.parquet", number) }

// newRun makes a run of some rows, in a segment if the store has a disk. The folder is not yet synced.
func (s *store) newRun(l *durable.Layout, chunks []*batch.Batch) (*run, error) {
	r := &run{Number: s.numbers.Add(1), Groups: grouped(l, arrange(l, chunks)), Width: len(l.Schema)}
	if s.disk == nil {
		return r, nil
	}
	var file bytes.Buffer
	w, err := parquet.NewWriter(&file, l.Schema, l.Time)
	if err != nil {
		return nil, err
	}
	for _, g := range r.Groups {
		for column := range l.Schema {
			g.Ranges = append(g.Ranges, rangeOf(g.batches, column))
		}
		for _, b := range g.batches {
			err = errors.Join(err, w.Write(b))
		}
		w.EndGroup()
		g.batches = nil
	}
	if err := errors.Join(err, w.Close()); err != nil {
		return nil, err
	}
	for block := range slices.Chunk(file.Bytes(), blockBytes) {
		r.Size, r.Sums = r.Size+int64(len(block)), append(r.Sums, crc32.Checksum(block, castagnoli))
	}
	if err := writeFile(s.disk, segmentName(r.Number), func(w io.Writer) error {
		_, err := file.WriteTo(w)
		return err
	}); err != nil {
		return nil, cannotWrite(err)
	}
	return r, nil
}

// verified reads a segment by whole blocks, and checks each.
type verified struct {
	durable.File
	run *run
}

var blockBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (v verified) ReadAt(p []byte, offset int64) (int, error) {
	from := offset / blockBytes * blockBytes
	to := min(v.run.Size, (offset+int64(len(p))+blockBytes-1)/blockBytes*blockBytes)
	buffer := blockBuffers.Get().(*[]byte)
	defer blockBuffers.Put(buffer)
	*buffer = batch.Sized(*buffer, int(max(0, to-from)))
	if _, err := v.File.ReadAt(*buffer, from); errors.Is(err, io.EOF) {
		return 0, errors.New("it has been cut short")
	} else if err != nil {
		return 0, err
	}
	at := from
	for block := range slices.Chunk(*buffer, blockBytes) {
		if crc32.Checksum(block, castagnoli) != v.run.Sums[at/blockBytes] {
			return 0, fmt.Errorf("the block at byte %d fails its checksum", at)
		}
		at += blockBytes
	}
	return bytes.NewReader(*buffer).ReadAt(p, offset-from)
}

// A segment is opened for each piece that is read of it, so a reader holds no file. Its index is read once.
type segment struct {
	disk durable.Disk
	run  *run
	file func() (*parquet.File, error)
}

func openSegment(disk durable.Disk, r *run) *segment {
	s := &segment{disk: disk, run: r}
	s.file = sync.OnceValues(func() (*parquet.File, error) { return parquet.Open(io.NewSectionReader(s, 0, r.Size), false) })
	return s
}

func (s *segment) ReadAt(p []byte, offset int64) (int, error) {
	f, err := s.disk.Open(segmentName(s.run.Number), false)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, errors.New("it is missing")
	} else if err != nil {
		return 0, err
	}
	defer func() { _ = f.Close() }() // it was only read
	return verified{f, s.run}.ReadAt(p, offset)
}

func (s *segment) blame(err error) error {
	if _, system := errors.AsType[*fs.PathError](err); err == nil || system {
		return err
	}
	return &damage{s.disk.Path(segmentName(s.run.Number)), err.Error()}
}

// read decodes some columns of a group, into batches that spare gives.
func (s *segment) read(l *durable.Layout, index int, columns []int, spare func() *batch.Batch) (batches []*batch.Batch, err error) {
	file, err := s.file()
	if err != nil {
		return nil, s.blame(err)
	}
	for left := s.run.Groups[index].Rows; left > 0; left -= batch.DefaultRows {
		b := spare()
		b.N, batches = min(left, batch.DefaultRows), append(batches, b)
	}
	for i, c := range columns {
		if c >= s.run.Width {
			for _, b := range batches {
				b.Cols[i] = nulls(l.Schema[c].Type, b.N)
			}
			continue
		}
		column, err := file.Column(index, file.Leaves[c])
		for k := 0; k < len(batches) && err == nil; k++ {
			err = column.Read(batches[k].Cols[i], batches[k].N)
		}
		if err = errors.Join(err, column.Close()); err != nil {
			return nil, s.blame(err)
		}
	}
	return batches, nil
}
