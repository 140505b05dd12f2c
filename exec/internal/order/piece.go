package order

import (
	"slices"
	"sync"

	"github.com/moteql/moteql/internal/batch"
)

// piece is some of a Sort's input on its way into pages. Its buffers serve again for a later piece.
type piece struct {
	rows   *batch.Batch
	sorter Sorter
	size   int // what it holds, as it was counted before the sorting began
	done   sync.WaitGroup
	pages  []page
	cause  any // of a panic
}

// start sorts in a goroutine of its own.
func (p *piece) start(keys Keys, top int64, batchRows int) {
	p.done.Go(func() {
		defer func() { p.cause = recover() }()
		p.sort(keys, top, batchRows)
	})
}

// wait brings any panic back to the query's goroutine, where it fails only the query.
func (p *piece) wait() {
	if p.done.Wait(); p.cause != nil {
		panic(p.cause)
	}
}

// sort moves the rows into pages, in order, and only the first top of them if that is positive.
func (p *piece) sort(keys Keys, top int64, batchRows int) {
	rows := p.sorter.Sort(keys, p.rows)
	if top > 0 {
		rows = rows[:min(top, int64(len(rows)))]
	}
	// Merging holds a page of every run, so short runs get short pages.
	for chunk := range slices.Chunk(rows, min(batchRows, max(32, len(rows)/32))) {
		sorted := batch.New(p.rows.Types())
		for i, v := range sorted.Cols {
			v.Reserve(len(chunk), len(p.rows.Cols[i].Data)*len(chunk)/p.rows.N)
		}
		sorted.AppendRows(p.rows, chunk)
		p.pages = append(p.pages, page{Rows: sorted})
	}
	p.rows.Reset()
}
