// Package durable is what the engine asks of package storage. It stands apart so that it may change between releases.
package durable

import (
	"context"

	"github.com/moteql/moteql/internal/batch"
)

// Store is safe for concurrent use.
type Store interface {
	// Unflushed reports whether the log on a disk has records that the manifest lacks.
	Unflushed() bool
	// Close moves the logged rows to segments, if it can. No transaction may still be open.
	Close() error
	// Latest returns the position of the newest record.
	Latest() int64
	// Note returns one of the notes, or nil.
	Note(name string) []byte
	// Hold returns the position of one of the holds, or 0.
	Hold(name string) int64
	// NoteNames lists those with a prefix, in order and without it.
	NoteNames(prefix string) (names []string)
	// Snapshot returns the store as it is now.
	Snapshot() Snapshot
	// Extent describes a table as it is now.
	Extent(id int64) Extent
	// Backup copies a store on a disk, as it is now, to an empty one, while others go on writing. What it copies of segments is checked.
	Backup(ctx context.Context, to Disk) error
	// Tail starts after a snapshot's position, and returns that too.
	Tail() (Tail, Snapshot)
	// TailFrom starts at a position that a hold has kept.
	TailFrom(position int64) Tail
	// Backlog returns the weight of the records that only memory has, and that a tail or hold still needs.
	// Notes do not count: a hold keeps the record that has set it, whose notes no amount of reading would free.
	Backlog() int
	// Await returns once the log has a record at a position.
	Await(ctx context.Context, position int64) error
	// Begin starts a transaction, which Commit or Abort must end.
	Begin() Txn
	// Commit ends some transactions of the store. They are durable when it returns, or on an error none is made.
	Commit(txns ...Txn) (err error)
	// Tidy moves logged rows to segments, merges small segments, and deletes expired rows and
	// the files that nothing needs. With thorough it also merges large segments that overlap in time.
	Tidy(ctx context.Context, thorough bool) error
}

// Options has sizes, for tests to make small. Those that are 0 have defaults.
type Options struct {
	// FlushBytes of logged rows are moved to segments. A transaction with a quarter of that writes its own.
	FlushBytes int
	// SegmentRows is the most in a segment.
	SegmentRows int
}

// Spill is a temporary file of batches. It holds those that a query has no memory
// for, until that query ends. It is not safe for concurrent use.
type Spill interface {
	// Write stores the rows of b that count, with their event times. Pages are
	// numbered from 0 in the order written.
	Write(b *batch.Batch) (page int, err error)
	// Read replaces the rows of into, which has the page's column types, with the page's.
	Read(page int, into *batch.Batch) error
	// Close frees the file. Calling it again does nothing.
	Close() error
}
