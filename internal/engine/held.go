package engine

import (
	"io"
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// heldRows are those of a stream or table without a path, in the order inserted.
// A chunk never changes once it is here, so readers need no lock.
type heldRows struct {
	chunks []*batch.Batch
	// The first sorted rows are known to be in event-time order, up to the time newest.
	rows, sorted, newest int64
	// watch, unless nil, is shown each new chunk.
	watch func(*batch.Batch)
	// late counts the copies of each late row that have come here, by its stream and its values.
	late map[lateRow]int
}

func (h *heldRows) snapshot() []*batch.Batch {
	if h == nil {
		return nil
	}
	return slices.Clone(h.chunks)
}

// inOrder reports whether all rows so far came in event-time order.
func (h *heldRows) inOrder() bool { return h == nil || h.sorted == h.rows }

// A timeRun follows the event times of some new rows, for as long as they do not fall.
type timeRun struct {
	rows, first, last int64
	fell              bool
}

func (t *timeRun) follow(b *batch.Batch) error {
	if t.fell = t.fell || len(b.Time) == 0 || !slices.IsSorted(b.Time[:b.N]) || t.rows > 0 && b.Time[0] < t.last; t.fell {
		return nil
	}
	if t.rows == 0 {
		t.first = b.Time[0]
	}
	t.rows, t.last = t.rows+int64(b.N), b.Time[b.N-1]
	return nil
}

// addTimed adds rows whose event times are known.
func (h *heldRows) addTimed(chunks []*batch.Batch, times timeRun) {
	if times.rows > 0 && !times.fell && h.inOrder() && (h.rows == 0 || times.first >= h.newest) {
		h.sorted, h.newest = h.sorted+times.rows, times.last
	}
	h.add(chunks)
}

// add merges small chunks as a binary counter carries, so that rows added one at
// a time end up in full batches after few copies.
func (h *heldRows) add(chunks []*batch.Batch) {
	for _, chunk := range chunks {
		if h.rows += int64(chunk.N); h.watch != nil {
			h.watch(chunk)
		}
		for n := len(h.chunks); n > 0 && h.chunks[n-1].N <= chunk.N && fitTogether(h.chunks[n-1], chunk); n-- {
			merged := h.chunks[n-1].Clone()
			merged.Append(chunk)
			chunk, h.chunks = merged, h.chunks[:n-1]
		}
		h.chunks = append(h.chunks, chunk)
	}
}

func fitTogether(a, b *batch.Batch) bool {
	return a.N+b.N <= batch.DefaultRows && a.Size()+b.Size() <= 4<<20
}

// A heldReader reads some columns of chunks in memory.
type heldReader struct {
	name      string
	chunks    []*batch.Batch
	columns   []int
	batchRows int

	offset      int   // in the first chunk
	first, next int64 // numbers of the last batch's first row and of the one after it
	view        batch.Batch
	part        *batch.Batch
}

func (r *heldReader) Next() (*batch.Batch, error) {
	for len(r.chunks) > 0 && r.offset == r.chunks[0].N {
		r.chunks, r.offset = r.chunks[1:], 0
	}
	if len(r.chunks) == 0 {
		return nil, io.EOF
	}
	chunk := r.chunks[0]
	r.view = batch.Batch{Cols: r.view.Cols[:0], N: chunk.N}
	for _, c := range r.columns {
		r.view.Cols = append(r.view.Cols, chunk.Cols[c])
	}
	out := &r.view
	if chunk.N > r.batchRows {
		if r.part == nil {
			r.part = batch.New(r.view.Types())
		}
		r.part.Reset()
		r.part.AppendRange(&r.view, r.offset, min(r.offset+r.batchRows, chunk.N))
		out = r.part
	}
	r.offset, r.first, r.next = r.offset+out.N, r.next, r.next+int64(out.N)
	return out, nil
}

func (r *heldReader) Place(row int) algebra.Place {
	return algebra.Place{File: r.name, Line: r.first + int64(row) + 1}
}

func (*heldReader) Progress() (read, total int64) { return 0, 0 }

func (*heldReader) Close() error { return nil }
