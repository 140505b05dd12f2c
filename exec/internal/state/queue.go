package state

import "github.com/moteql/moteql/internal/batch"

// Queue holds rows that wait their turn: those of Rows from Head on.
type Queue struct {
	Rows *batch.Batch
	Head int

	spare *batch.Batch
}

// NewQueue returns an empty queue.
func NewQueue(types []batch.Type) Queue { return Queue{Rows: batch.New(types)} }

// Len returns the number of rows waiting.
func (q *Queue) Len() int { return q.Rows.N - q.Head }

// Push copies rows in at the back. It may move those that wait, and so change Head.
func (q *Queue) Push(b *batch.Batch) {
	switch {
	case q.Len() == 0:
		q.Rows.Reset()
		q.Head = 0
	case q.Head > q.Len():
		if q.spare == nil {
			q.spare = batch.New(q.Rows.Types())
		}
		q.spare.Reset()
		q.spare.AppendRange(q.Rows, q.Head, q.Rows.N)
		q.Rows, q.spare, q.Head = q.spare, q.Rows, 0
	}
	q.Rows.Append(b)
}

// Size returns the bytes that the waiting rows take.
func (q *Queue) Size() int { return q.Rows.Size() / max(1, q.Rows.N) * q.Len() }
