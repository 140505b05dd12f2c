package flow

import "github.com/moteql/moteql/internal/batch"

// Compactor applies selections, for operators that are not Selective.
type Compactor struct {
	dense   *batch.Batch
	changes batch.Changes
}

// Compact returns the selected rows of b, which are good until the next call.
func (c *Compactor) Compact(b *batch.Batch) *batch.Batch {
	if c.dense == nil {
		c.dense = batch.New(b.Types())
	}
	c.dense.Reset()
	c.dense.Append(b)
	if b.Changes != nil {
		c.changes.Select(b.Changes, b.Sel)
		c.dense.Changes = &c.changes
	}
	return c.dense
}
