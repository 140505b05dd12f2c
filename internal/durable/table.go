package durable

import "github.com/moteql/moteql/internal/batch"

// Layout describes a table. Its Schema may grow at the end; older rows then have NULLs there.
type Layout struct {
	Schema batch.Schema
	// Time is the column that rows are kept in order of, which has no NULLs. Without one it is -1, and rows keep the order in which they came.
	Time int
	// Key lists the columns by which a later row replaces an earlier one. They have no NULLs.
	Key []int `json:",omitempty"`
	// Retention, unless 0, is how far behind the newest time, or the clock if that is earlier, rows are kept.
	Retention int64 `json:",omitempty"`
}

// All lists every column.
func (l *Layout) All() []int {
	columns := make([]int, len(l.Schema))
	for i := range columns {
		columns[i] = i
	}
	return columns
}

// Extent tells of a table.
type Extent struct {
	// Rows counts those too that have been replaced or have expired, and are still stored.
	Rows, Bytes int64
	Segments    int
	// Cutoff is the oldest time that is kept, and Newest the latest that has been added.
	Cutoff, Newest int64
}

// Finding is what Check found of one table, or with the ID 0 of the store.
type Finding struct {
	Table int64
	Extent
	Faults []error
}

// Request says what to read of a table.
type Request struct {
	Table int64
	// Layout may have more columns than the table has been given so far.
	Layout  Layout
	Columns []int
	Bounds  []Bound
	// Threads is how many groups may be decoded ahead.
	Threads int
}

// Bound compares a column with a value that is not NULL. A read may leave out rows that fail it, and need not.
type Bound struct {
	Column   int
	Operator string // = < <= > or >=
	Value    batch.Value
}

// Snapshot is the store as it was after the record at Position. Its files stay until it is closed.
type Snapshot interface {
	// Position is that of the last record that it includes.
	Position() int64
	// Close must follow that of the snapshot's readers.
	Close()
	// Mark returns a table's watermark, or NoTime.
	Mark(table int64) int64
	// Read starts on a table. One that has never had rows is empty.
	Read(request Request) Reader
}

// Reader gives a table's rows in time order, and those of one time in the order in which they came.
type Reader interface {
	// Next returns some rows, which are good until the next call, or io.EOF.
	Next() (*batch.Batch, error)
	// Close waits for the groups that are being decoded.
	Close()
	// Each gives use all the rows, and closes the reader.
	Each(use func(*batch.Batch) error) error
}
