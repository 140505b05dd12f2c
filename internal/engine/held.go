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
	// late counts the copies of each late row that have come here, by its stream and its values.
	late map[lateRow]int
}

func (h *heldRows) snapshot() []*batch.Batch {
	if h == nil {
		return nil
	}
	return slices.Clone(h.chunks)
}

// add merges small chunks as a binary counter carries, so that rows added one at
// a time end up in full batches after few copies.
func (h *heldRows) add(chunks []*batch.Batch) {
	for _, chunk := range chunks {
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
