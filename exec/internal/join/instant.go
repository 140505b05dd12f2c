package join

import (
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// evaluate brings both sides to the instant t, and puts out what that changes.
func (j *windows) evaluate(t int64) {
	j.Log.Next = batch.Firing{Time: t, Start: batch.NoTime, End: t}
	for i := range j.Sides {
		var f batch.Firing
		due := j.Sides[i].Inbox.Due() == t
		if f, j.entered[i], j.gone[i] = j.Sides[i].Inbox.FireAt(t, j.entered[i][:0], j.gone[i][:0]); due && j.periodic {
			j.Log.Next = f
		}
	}
	j.Log.Deletes, j.Fleeting = append(j.Log.Deletes, j.Fleeting...), j.Fleeting[:0]
	j.lonely = j.lonely[:0]
	for i := range j.Sides {
		for _, slot := range j.gone[i] {
			j.remove(i, slot)
		}
	}
	if j.periodic {
		j.joinAll()
	} else {
		j.joinNew()
	}
	// A table enters before time begins, and there is nothing to look at then.
	if t != batch.NoTime {
		j.fire()
	}
}

func (j *windows) remove(input int, slot int32) {
	s := &j.Sides[input]
	r := &s.Rows[slot]
	if r.Gone = true; r.Linked && r.Key != 0 {
		s.ByKey.Remove(r.Key, slot)
	}
	if r.Linked {
		s.All.Remove(0, slot)
	}
	for pane := s.Pairs.Drain(slot); pane != 0; pane = s.Pairs.Next(pane) {
		if p := j.Pairs[pane]; input == left {
			j.Sides[right].Pairs.Remove(p.Right, pane)
		} else {
			j.Sides[left].Pairs.Remove(p.Left, pane)
			j.lonely = append(j.lonely, p.Left)
		}
		j.Log.Delete(pane)
	}
	if r.Alone != 0 {
		j.Log.Delete(r.Alone)
	}
	if input == left && j.spec.Kind == algebra.LeftJoin && j.spec.Deferred && !j.periodic {
		j.reportUnmatched(slot)
	}
	j.Stored[r.Key]--
	s.Inbox.Rows.Slots.Retire(slot)
}

// link puts the rows that have just entered on one side into its window, and
// pairs each with those of the other side if probe is set.
func (j *windows) link(input int, probe bool) {
	s := &j.Sides[input]
	for _, slot := range j.entered[input] {
		r := &s.Rows[slot]
		if r.Gone {
			continue
		}
		if r.Linked = true; r.Key != 0 {
			s.ByKey.Append(r.Key, slot)
		}
		s.All.Append(0, slot)
		if probe {
			j.probe(input, slot)
		}
	}
}

func (j *windows) probe(input int, slot int32) {
	others := &j.Sides[1-input].ByKey
	for other := others.First(j.Sides[input].Rows[slot].Key); other != 0 && j.err == nil; other = others.Next(other) {
		if input == left {
			j.candidates.add(slot, other)
		} else {
			j.candidates.add(other, slot)
		}
		if len(j.candidates.left) >= j.out.BatchRows {
			j.accept()
		}
	}
}

// accept puts out the candidates that meet the condition.
func (j *windows) accept() {
	defer j.candidates.reset()
	if j.cond != nil && len(j.candidates.left) > 0 && j.err == nil {
		var passed *batch.Vector
		passed, j.err = j.cond.eval(len(j.candidates.left),
			func(out *batch.Vector, i int) { j.Sides[left].Inbox.Rows.Columns[i].Gather(out, j.candidates.left) },
			func(out *batch.Vector, i int) { j.Sides[right].Inbox.Rows.Columns[i].Gather(out, j.candidates.right) })
		if j.err != nil {
			return
		}
		j.candidates.keep(passed)
		// Sending even nothing lets a long run of failing pairs be cancelled.
		if len(j.candidates.left) == 0 && passed.Len() >= j.out.BatchRows {
			j.err = j.out.Advance(batch.NoTime)
		}
	}
	for i, l := range j.candidates.left {
		r, pane, own := j.candidates.right[i], j.Log.Shown, &j.Sides[left].Rows[l]
		if own.Matched = true; own.Alone != 0 {
			j.Log.Delete(own.Alone)
			own.Alone = 0
		}
		if j.tracked {
			pane = j.Log.Numbers.Take()
			j.Pairs = state.Cover(j.Pairs, int(pane)+1)
			j.Pairs[pane] = pair{l, r}
			j.Sides[left].Pairs.Append(l, pane)
			j.Sides[right].Pairs.Append(r, pane)
		}
		j.emit(l, r, pane)
	}
}

// joinNew gives the pairs that are together for the first time.
func (j *windows) joinNew() {
	j.link(right, true)
	j.link(left, true)
	j.accept()
	if j.spec.Kind != algebra.LeftJoin {
		return
	}
	s := &j.Sides[left]
	j.lonely = append(j.lonely, j.entered[left]...)
	for _, slot := range j.lonely {
		switch r := &s.Rows[slot]; {
		case r.Gone:
		case j.spec.Deferred && j.leftTraits.Instant:
			j.reportUnmatched(slot)
		case !j.spec.Deferred && r.Alone == 0 && s.Pairs.First(slot) == 0:
			r.Alone = j.Log.Numbers.Take()
			j.emit(slot, 0, r.Alone)
		}
	}
}

// reportUnmatched gives a left row that never had a partner, once, for this instant.
func (j *windows) reportUnmatched(slot int32) {
	r, pane := &j.Sides[left].Rows[slot], int32(0)
	if r.Matched {
		return
	}
	if r.Matched = true; j.tracked {
		pane = j.Log.Numbers.Take()
		j.Fleeting = append(j.Fleeting, pane)
	}
	j.emit(slot, 0, pane)
}

// reportLingering gives the unmatched rows that are still there when the input ends.
func (j *windows) reportLingering() {
	t := j.Arrived
	if t == batch.NoTime {
		t = 0 // a table joined with an empty stream has no time to go by
	}
	j.Log.Next = batch.Firing{Time: t, Start: batch.NoTime, End: t}
	all := &j.Sides[left].All
	for slot := all.First(0); slot != 0; slot = all.Next(slot) {
		j.reportUnmatched(slot)
	}
	j.fire()
}

// joinAll gives all pairs of the two windows, in place of the last firing's.
func (j *windows) joinAll() {
	j.link(right, false)
	j.link(left, false)
	if j.Log.Next.Time == batch.NoTime {
		return
	}
	j.Log.Replace()
	s := &j.Sides[left]
	// An empty window reports nothing, not even the rows of a table to its left.
	if j.spec.Deferred && !j.leftTraits.Periodic && j.Sides[right].All.First(0) == 0 {
		return
	}
	for slot := s.All.First(0); slot != 0; slot = s.All.Next(slot) {
		s.Rows[slot].Matched = false
		j.probe(left, slot)
	}
	j.accept()
	for slot := s.All.First(0); slot != 0 && j.spec.Kind == algebra.LeftJoin; slot = s.All.Next(slot) {
		if !s.Rows[slot].Matched {
			j.emit(slot, 0, j.Log.Shown)
		}
	}
}
