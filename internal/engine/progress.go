package engine

import (
	"sync"
	"sync/atomic"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/codec"
)

// Progress is how much input a statement has read.
type Progress struct {
	Rows, Bytes int64
	TotalBytes  int64 // 0 if unknown
}

// A meter follows a statement's readers. Any goroutine may read it.
type meter struct {
	rows    atomic.Int64
	mu      sync.Mutex
	readers []codec.Reader
	closed  Progress // of the readers that are gone
}

func (m *meter) progress() Progress {
	if m == nil {
		return Progress{}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	p := Progress{Rows: m.rows.Load(), Bytes: m.closed.Bytes, TotalBytes: m.closed.TotalBytes}
	for _, r := range m.readers {
		if r != nil {
			read, total := r.Progress()
			p.Bytes, p.TotalBytes = p.Bytes+read, p.TotalBytes+total
		}
	}
	return p
}

func (m *meter) watch(r codec.Reader) meteredReader {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.readers = append(m.readers, r)
	return meteredReader{r, m, len(m.readers) - 1}
}

type meteredReader struct {
	codec.Reader
	meter *meter
	index int
}

func (r meteredReader) Next() (*batch.Batch, error) {
	b, err := r.Reader.Next()
	if err == nil {
		r.meter.rows.Add(int64(b.N))
	}
	return b, err
}

// Close lets go of the reader, whose buffers the session would otherwise keep.
func (r meteredReader) Close() error {
	read, total := r.Progress()
	m := r.meter
	m.mu.Lock()
	m.readers[r.index], m.closed.Bytes, m.closed.TotalBytes = nil, m.closed.Bytes+read, m.closed.TotalBytes+total
	m.mu.Unlock()
	return r.Reader.Close()
}
