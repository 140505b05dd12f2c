package durable

import (
	"context"

	"github.com/moteql/moteql/internal/batch"
)

// Tail follows the log, which is kept for it until it is closed. It is for one goroutine at a time.
type Tail interface {
	// Close lets go of the log.
	Close()
	// Release says that the rows of the last record have been read, as the next call of Next would.
	Release()
	// Position returns that of the last record given.
	Position() int64
	// Next returns the next record, or nil if there is none yet.
	Next() (*Record, error)
	// Await is Next, but waits for a record.
	Await(ctx context.Context) (*Record, error)
}

// Record is what one transaction did. Its position is its number in the log, from 1.
type Record struct {
	Position int64
	Changes  []Change
	// Notes has those that it set, but for private ones. One that is nil was removed.
	Notes map[string][]byte
	// Weight is what the record adds to the Backlog: the bytes of its rows, and some for itself.
	Weight int
}

// Change is what a transaction did to one table.
type Change struct {
	Table int64
	Drop  bool
	// Passing rows are for those who follow the log, and are not added to the table.
	Passing bool
	// Mark, unless 0, is the watermark after the new rows.
	Mark int64
	// Rows counts the new rows, and Newest is their latest time.
	Rows, Newest int64
	// NewRows gives them to use, with a layout's columns, until the tail moves on. Those that were
	// logged come as they were given, and those that went straight to segments in time order.
	NewRows func(layout Layout, use func(*batch.Batch) error) error
}
