package tail

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/cespare/xxhash/v2"

	"github.com/moteql/moteql/adapters/internal/lines"
)

const (
	readBytes     = 256 << 10
	preambleBytes = 64 << 10
	markBytes     = 1 << 10
)

var errRewritten = errors.New("the file no longer has what was read from it")

// file is an open file. Its size cannot tell whether it was truncated, since it may
// have grown again, so the first and last bytes that were read are kept to compare.
type file struct {
	raw    *os.File
	info   fs.FileInfo
	id     uint64
	isCopy bool // of the file that was being read, taken at any moment

	seen        int64
	first, last []byte
}

// position is a place in a file that may since have been renamed, or copied and truncated.
type position struct {
	Offset int64  `json:"offset"` // of the next line
	Seen   int64  `json:"seen"`   // at least Offset
	ID     uint64 `json:"id"`
	Sum    uint64 `json:"sum"` // of the first and last bytes up to Seen
	// Since is a time at which the file was modified. No file that is older can be its copy.
	Since int64 `json:"since"`
}

func (p position) valid() bool { return 0 <= p.Offset && p.Offset <= p.Seen }

func open(path string) (*file, error) {
	// Opening a pipe would wait for its writer.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	raw, err := openShared(path)
	if err != nil {
		return nil, err
	}
	f := &file{raw: raw}
	if f.info, err = raw.Stat(); err != nil {
		f.close()
		return nil, err
	}
	f.id = identify(raw, f.info)
	return f, nil
}

func (f *file) close() {
	if f != nil {
		_ = f.raw.Close() // nothing was written
	}
}

// readAt fills as much of a buffer as the file has.
func (f *file) readAt(buffer []byte, at int64) ([]byte, error) {
	n, err := f.raw.ReadAt(buffer, at)
	if err == io.EOF {
		err = nil
	}
	return buffer[:n], err
}

func (f *file) seek(to int64) (err error) {
	n := min(to, markBytes)
	f.seen = to
	if f.first, err = f.readAt(make([]byte, n), 0); err == nil {
		f.last, err = f.readAt(make([]byte, n), to-n)
	}
	return err
}

// seekLastLine goes to the end, or to the start of a line that is still being written.
func (f *file) seekLastLine() error {
	buffer := make([]byte, preambleBytes)
	for end := f.info.Size(); end > 0; end -= preambleBytes {
		from := max(0, end-preambleBytes)
		text, err := f.readAt(buffer[:end-from], from)
		if err != nil {
			return err
		}
		if n := lines.CutLines(text); n > 0 {
			return f.seek(from + int64(n))
		}
	}
	return nil
}

func (f *file) preamble() ([]byte, error) {
	text, err := f.readAt(make([]byte, min(f.seen, preambleBytes)), 0)
	return text[:lines.CutLines(text)], err
}

func (f *file) position(pending int64) position {
	sum := xxhash.Sum64(f.first)*31 + xxhash.Sum64(f.last)
	return position{Offset: f.seen - pending, Seen: f.seen, ID: f.id, Sum: sum, Since: f.info.ModTime().UnixNano()}
}

// resume goes to a position, if the file has the bytes that it was taken in.
func (f *file) resume(p position) bool {
	return f.info.Size() >= p.Seen && f.seek(p.Seen) == nil && f.position(0).Sum == p.Sum && f.seek(p.Offset) == nil
}

// read returns the next bytes, which are none at the end, or errRewritten.
func (f *file) read(buffer []byte) ([]byte, error) {
	for {
		if first, err := f.readAt(buffer[:len(f.first)], 0); err != nil {
			return nil, err
		} else if !bytes.Equal(first, f.first) {
			return nil, errRewritten
		}
		// One read has both the old bytes and the new, so no truncation can come between them.
		text, err := f.readAt(buffer, f.seen-int64(len(f.last)))
		if err != nil {
			return nil, err
		}
		data, ok := bytes.CutPrefix(text, f.last)
		if !ok || f.seen > 0 && len(text) == 0 {
			return nil, errRewritten
		}
		// A writer that does not append leaves a hole where its file was truncated.
		inHole := isZeros(f.first) && isZeros(f.last)
		f.seen += int64(len(data))
		f.first = append(f.first, data[:min(len(data), markBytes-len(f.first))]...)
		f.last = append(f.last[:0], text[max(0, len(text)-markBytes):]...)
		if !inHole || len(data) == 0 {
			return data, nil
		}
		if !isZeros(data) {
			return bytes.TrimLeft(data, "\x00"), nil
		}
	}
}

func isZeros(data []byte) bool { return len(bytes.TrimLeft(data, "\x00")) == 0 }
