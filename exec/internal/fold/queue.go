package fold

import (
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
)

// queue combines slots that leave in the order they came, as two stacks. Each of
// the first Front slots has been overwritten with the merge of itself and the
// rest of those; Back is the merge of all later ones. That makes three merges in
// a slot's life, however long the queue.
type queue struct {
	Slots       state.Deque[int32]
	Front, Back int32
}

func (f *Fold) enqueue(q *queue, slot int32) {
	older := q.Back
	if q.Back == 0 {
		q.Back = f.slots.Take()
	}
	f.merge(q.Back, older, slot)
	if f.combine == algebra.CombineRunning {
		f.slots.Retire(slot)
		return
	}
	before := q.Slots.Size()
	if q.Slots.Push(slot); q.Slots.Size() != before {
		f.groups.Bytes += q.Slots.Size() - before
		// Groups that move in step would else all have their ends in the same few sets of the cache.
		q.Slots.Turn(17 * slot)
	}
}

func (f *Fold) dequeue(q *queue) {
	if q.Front == 0 {
		// The oldest slot is about to go, so it needs no merge.
		for i := q.Slots.Len() - 2; i > 0; i-- {
			slot := *q.Slots.At(i)
			f.merge(slot, slot, *q.Slots.At(i + 1))
		}
		f.slots.Retire(q.Back)
		q.Front, q.Back = int32(q.Slots.Len()), 0
	}
	q.Slots.Pop()
	q.Front--
}

func (q *queue) halves() (older, newer int32) {
	if q.Front > 0 {
		older = *q.Slots.Front()
	}
	return older, q.Back
}
