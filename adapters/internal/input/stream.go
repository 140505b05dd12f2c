package input

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Encoding finds a text encoding by its WHATWG name. It returns nil for UTF-8,
// whose decoder would hide bad bytes by replacing them.
func Encoding(name string) (encoding.Encoding, error) {
	if name == "" {
		return nil, nil
	}
	found, err := htmlindex.Get(name)
	if found == unicode.UTF8 {
		return nil, nil
	}
	return found, err
}

// Decoder turns text of an encoding, or of that which a byte-order mark names, into UTF-8.
func Decoder(encodingName string) (transform.Transformer, error) {
	from, err := Encoding(encodingName)
	if from == nil {
		from = encoding.Nop
	}
	return unicode.BOMOverride(from.NewDecoder()), err
}

// SurelyUTF8 reports whether text that names no encoding can be spared the Decoder's copy, since no mark begins as it does.
func SurelyUTF8(text []byte) bool { return len(text) == 0 || text[0] < 0xEF }

// Stream is the unpacked bytes of one file.
type Stream struct {
	io.Reader
	raw io.ReadCloser
	// Plain text is neither packed nor in another encoding.
	Plain   bool
	counted counter
	unzstd  *zstd.Decoder
}

// Open starts reading a file. With peek, what is read from a live file is kept
// for the next Open.
func (files *Files) Open(ctx context.Context, f File, peek bool) (s *Stream, err error) {
	s = &Stream{}
	if f.Live {
		s.raw, err = openPipe(ctx, f, peek)
	} else {
		s.raw, err = os.Open(f.Path)
	}
	if err != nil {
		return nil, err
	}
	s.counted = counter{r: s.raw, total: &files.Read}
	s.Reader = &s.counted
	if err := s.unpack(f.Path); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot unpack %s: %w", f.Path, err), s.Close())
	}
	return s, nil
}

// OpenText is Open for a file that is to be read as UTF-8, with no byte-order mark.
func (files *Files) OpenText(ctx context.Context, f File, encodingName string, peek bool) (*Stream, error) {
	decoder, err := Decoder(encodingName)
	if err != nil {
		return nil, err
	}
	s, err := files.Open(ctx, f, peek)
	if err != nil {
		return nil, err
	}
	_, direct := s.Reader.(*counter)
	ahead := bufio.NewReader(s.Reader)
	first, err := ahead.Peek(1)
	if s.Reader = ahead; err != nil {
		s.Reader = failing{err}
	} else if encodingName != "" || !SurelyUTF8(first) {
		s.Reader = transform.NewReader(ahead, decoder)
	} else {
		s.Plain = direct
	}
	return s, nil
}

// Seekable returns the file itself, if its bytes are those of the stream.
func (s *Stream) Seekable() (*os.File, bool) {
	f, ok := s.raw.(*os.File)
	_, direct := s.Reader.(*counter)
	return f, ok && direct
}

func (s *Stream) unpack(path string) (err error) {
	switch _, compression := Extensions(path); compression {
	case ".gz":
		unpacked, err := gzip.NewReader(s.Reader)
		if err == nil {
			s.Reader = unpacked
		} else if err != io.EOF { // an empty file
			return err
		}
	case ".zst":
		s.unzstd, err = zstd.NewReader(s.Reader, zstd.WithDecoderConcurrency(1))
		s.Reader = s.unzstd
	}
	return err
}

// Finish counts the rest of a file as read.
func (s *Stream) Finish() {
	if f, ok := s.Seekable(); ok {
		if info, err := f.Stat(); err == nil {
			s.counted.total.Add(info.Size() - s.counted.own)
		}
	}
}

// EndBy makes a live stream fail with ErrIdle instead of waiting past a deadline, unless it has one. The zero time lifts it.
func (s *Stream) EndBy(deadline time.Time) {
	if r, ok := s.raw.(*pipeReader); ok && (r.deadline.IsZero() || deadline.IsZero()) {
		r.deadline = deadline
	}
}

// Close ends the reading.
func (s *Stream) Close() error {
	if s.unzstd != nil {
		s.unzstd.Close()
	}
	return s.raw.Close()
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

type counter struct {
	r     io.Reader
	own   int64
	total *atomic.Int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.own += int64(n)
	c.total.Add(int64(n))
	return n, err
}
