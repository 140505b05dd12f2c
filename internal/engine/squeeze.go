package engine

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
)

// A small checkpoint is mostly the names of types, and there may be thousands, all held in memory. Large ones are left as they are.
const mostSqueezed = 16 << 10

var squeezers = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func squeezed(note []byte) []byte {
	if len(note) > mostSqueezed {
		return note
	}
	var out bytes.Buffer
	w := squeezers.Get().(*gzip.Writer)
	defer squeezers.Put(w)
	w.Reset(&out)
	if _, err := w.Write(note); errors.Join(err, w.Close()) != nil {
		return note
	}
	return bytes.Clone(out.Bytes())
}

// unsqueezed tells the two forms apart by gzip's first bytes, with which no gob stream begins.
func unsqueezed(note []byte) ([]byte, error) {
	if !bytes.HasPrefix(note, []byte{0x1f, 0x8b}) {
		return note, nil
	}
	r, err := gzip.NewReader(bytes.NewReader(note))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}
