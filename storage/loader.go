package storage

import (
	"slices"
	"sync"
	"time"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/durable"
)

// A loader turns rows into runs. It writes each in the background while it fills the next.
type loader struct {
	store  *store
	layout *durable.Layout
	newest *int64
	made   *[]*run

	runs        []*run
	writing     []func() (*run, error)
	chunks      []*batch.Batch
	rows, bytes int
	err         error
}

const (
	segmentBytes = 32 << 20
	writesAtOnce = 2
)

func (l *loader) add(rows *batch.Batch) error {
	for from := 0; from < rows.N && l.err == nil; {
		chunk, to := batch.New(rows.Types()), min(rows.N, from+min(batch.DefaultRows, l.store.options.SegmentRows-l.rows))
		if chunk.AppendRange(&batch.Batch{Cols: rows.Cols, N: rows.N}, from, to); l.layout.Time >= 0 {
			*l.newest = max(*l.newest, newestCredible(chunk.Cols[l.layout.Time].Ints))
		}
		l.chunks, l.rows, l.bytes, from = addChunk(l.chunks, chunk), l.rows+chunk.N, l.bytes+chunk.Size(), to
		if l.rows >= l.store.options.SegmentRows || l.bytes >= segmentBytes {
			l.cut()
		}
	}
	return l.err
}

// newestCredible passes over times from a wrong clock, which would make older rows expire.
// It allows a day, for local times that were taken as UTC.
func newestCredible(times []int64) int64 {
	newest, limit := batch.NoTime, time.Now().Add(24*time.Hour).UnixNano()
	for _, t := range times {
		if t > newest && t <= limit {
			newest = t
		}
	}
	return newest
}

func (l *loader) cut() {
	if len(l.writing) == writesAtOnce {
		l.collect()
	}
	layout, chunks := *l.layout, l.chunks
	write := sync.OnceValues(func() (*run, error) { return l.store.newRun(&layout, chunks) })
	go func() { _, _ = write() }() // collect takes the outcome
	l.writing, l.chunks, l.rows, l.bytes = append(l.writing, write), nil, 0, 0
}

func (l *loader) collect() {
	if r, err := l.writing[0](); err == nil {
		l.runs, *l.made = append(l.runs, r), append(*l.made, r)
	} else if l.err == nil {
		l.err = err
	}
	l.writing = l.writing[1:]
}

func (l *loader) wait() error {
	for len(l.writing) > 0 {
		l.collect()
	}
	return l.err
}

func (l *loader) finish() error {
	if l.rows > 0 {
		l.cut()
	}
	return l.wait()
}

// all returns the runs, and the rows that are in none yet as a loose one.
func (l *loader) all() []*run {
	if l.rows == 0 {
		return l.runs
	}
	return append(slices.Clip(l.runs), &run{loose: slices.Clone(l.chunks)})
}
