// Package dataflow is what the engine and package exec ask of one another. It stands apart so that it may change between releases.
package dataflow

import (
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// Env is what a plan needs from its surroundings. Run may call Open, Rejected
// and Late from several goroutines at once.
type Env struct {
	BatchRows   int
	MemoryLimit int64
	// Threads, if more than 1, lets costly branches and the pieces of a sort run in parallel, and says how many to start before their rows are asked for.
	Threads int
	Spiller Spiller
	Open    Opener
	// Interrupt, if set, is called when the run is over. It must make readers that wait for input return.
	Interrupt func()
	// Rejected is told of each row that a scan skips and each cell that it reads as NULL.
	Rejected func(scan *algebra.Node, bad *algebra.BadRow)
	// Late is given the rows that a Reorder node turns away.
	Late func(reorder *algebra.Node, rows *batch.Batch) error
	// Measure, if set, is told of each node when the run ends.
	Measure func(*algebra.Node, Stats)
	// RestoreAtEachStep replaces every operator with one restored from its saved
	// state, after each batch of input. It is slow, and for tests.
	RestoreAtEachStep bool
}

// Stats is what one node did.
type Stats struct {
	Rows      int64 // put out
	Time      time.Duration
	PeakBytes int
	Spilled   bool
	Times     Times // of a scan's rows
}

// Times is the stretch of event time that some rows cover. The zero Times is that of none.
type Times struct {
	first, last int64
	any         bool
}

// Take widens it to hold two times.
func (t *Times) Take(a, b int64) {
	if !t.any {
		*t = Times{a, a, true}
	}
	t.first, t.last = min(t.first, a, b), max(t.last, a, b)
}

// Seconds returns its length.
func (t Times) Seconds() float64 { return float64(uint64(t.last-t.first)) / 1e9 }

// Reader gives some columns of a source, in input order.
type Reader interface {
	// Next returns rows that are good until the next call, or io.EOF.
	Next() (*batch.Batch, error)
	// Place says where a row of the last batch stands.
	Place(row int) algebra.Place
	Close() error
}

// Opener opens a scan's source for the given columns. The reader tells rejected of
// each row that it skips and each cell that it reads as NULL.
type Opener func(scan *algebra.Scan, columns []int, rejected func(*algebra.BadRow)) (Reader, error)

// Spiller keeps batches outside memory.
type Spiller interface {
	Write(b *batch.Batch) (page int, err error)
	Read(page int, into *batch.Batch) error
}
