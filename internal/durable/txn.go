package durable

import (
	"context"

	"github.com/moteql/moteql/internal/batch"
)

// Txn gathers changes, which Commit makes all at once. It is for one goroutine at a time.
type Txn interface {
	// Note sets one of the store's notes, or with nil removes it.
	Note(name string, value []byte)
	// PrivateNote is Note for a value that tails need not get, so that one which lags does not keep its old versions in memory.
	PrivateNote(name string, value []byte)
	// Hold keeps the log from a position on, under a name. 0 lets go.
	Hold(name string, position int64)
	// Drop removes a table.
	Drop(table int64)
	// Add copies new rows, which have the layout's columns and no selection.
	Add(table int64, layout Layout, rows *batch.Batch) error
	// Pass is Add for rows that only those who follow the log get. A transaction cannot do both to one table.
	Pass(table int64, rows *batch.Batch)
	// Advance logs a watermark, which follows the transaction's rows.
	Advance(table int64, layout Layout, mark int64)
	// Trim removes the rows before a time, which is more than 0, from a table without retention.
	Trim(table int64, layout Layout, floor int64)
	// Revise is Add for rows that correct the past. Those who follow the log do not get them.
	Revise(table int64, layout Layout, rows *batch.Batch) error
	// Snapshot returns the store as it is now, with the transaction's changes. It must be closed before the transaction ends.
	Snapshot() (Snapshot, error)
	// Abort discards the transaction. After Commit it does nothing.
	Abort()
	// Exclude waits until nothing else is replacing runs, and keeps it so until the transaction ends.
	Exclude(ctx context.Context) (err error)
	// Rewrite edits a table, a run at a time. Runs with no row within the bounds are left alone.
	// Rows that others add meanwhile come after it. An edit must leave keys as they are.
	Rewrite(ctx context.Context, table int64, layout Layout, bounds []Bound, edit Edit) error
}

// Edit is given some rows of a table with all its columns, and passes keep what is to stand in their place. It reports whether that differs.
type Edit func(rows Reader, keep func(*batch.Batch) error) (changed bool, err error)
