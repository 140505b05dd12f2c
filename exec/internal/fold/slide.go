package fold

import "slices"

// An Instant says how many of Slide's parts have entered by its end, and how many have left.
type Instant struct{ Entered, Left int32 }

// Slide is, for each instant in turn, an Add of each slot that enters its group, a Remove of the oldest slot of each group
// that is leaving, and a Result for each group that was entered. It is for queues, and spares the calls.
func (f *Fold) Slide(groups, slots, leaving []int32, instants []Instant) {
	for len(f.groups.Results) < f.asked+len(groups) {
		f.groups.Results = append(f.groups.Results, f.slots.Take())
	}
	var before Instant
	queues, results := f.groups.Queues, f.groups.Results[f.asked:]
	merges, retired := f.program.merges, slices.Grow(f.slots.Retired, len(leaving))
	for _, now := range instants {
		for i := before.Entered; i < now.Entered; i++ {
			q, slot := &queues[groups[i]], slots[i]
			if f.note(addEdit, groups[i], slot); q.Back == 0 || int(q.Slots.Used) == len(q.Slots.Ring) {
				f.program.merges = merges
				f.enqueue(q, slot)
				merges = f.program.merges
			} else {
				merges = append(merges, merge{q.Back, q.Back, slot})
				*q.Slots.At(q.Slots.Len()) = slot
				q.Slots.Used++
			}
		}
		for _, group := range leaving[before.Left:now.Left] {
			q := &queues[group]
			slot := *q.Slots.Front()
			if f.note(removeEdit, group, slot); q.Front == 0 {
				f.program.merges, f.slots.Retired = merges, retired
				f.dequeue(q)
				merges, retired = f.program.merges, f.slots.Retired
			} else {
				q.Slots.Pop()
				q.Front--
			}
			retired = append(retired, slot)
		}
		for i := before.Entered; i < now.Entered; i++ {
			older, newer := queues[groups[i]].halves()
			merges = append(merges, merge{results[i], older, newer})
			f.note(resultEdit, groups[i], results[i])
		}
		before = now
	}
	f.program.merges, f.slots.Retired, f.asked = merges, retired, f.asked+len(groups)
}
