package simulate

import (
	"cmp"
	"container/heap"

	"github.com/moteql/moteql/internal/batch"
)

// A message has rows, which may be nil and never change, and the watermark after them.
type message struct {
	rows *batch.Batch
	mark int64
}

// A lane is one sender's messages to one inlet. They are numbered, as a new route may overtake an old one.
type lane struct {
	inlet        *inlet
	from         *runner
	issued, next int64
	early        map[int64]message
	mark         int64
	place        int // in the inlet's heap
}

type delivery struct {
	message
	lane   *lane
	number int64
}

func (l *lane) issue(m message) delivery {
	l.issued++
	return delivery{m, l, l.issued - 1}
}

// An inlet is an input of a runner. Where several send to it, it holds their rows until no earlier one can come.
type inlet struct {
	to    *runner
	input int
	mark  int64
	table []*batch.Batch // its rows, if they have no time and may be needed again

	merges  bool
	lanes   queue[*lane]
	waiting queue[heldRow]
	arrived int64
}

type heldRow struct {
	rows         *batch.Batch
	row, node    int
	time, number int64
}

func (in *inlet) open(from *runner) *lane {
	l := &lane{inlet: in, from: from, mark: batch.NoTime}
	if in.merges = from.Each && (!in.to.Each || in.to.Merges || in.to.Hosts); !in.merges {
		return l
	}
	in.lanes.less, in.lanes.moved = func(a, b *lane) bool { return a.mark < b.mark }, func(l *lane, to int) { l.place = to }
	in.waiting.less = func(a, b heldRow) bool {
		order := cmp.Compare(a.time, b.time)
		for i := 0; order == 0 && i < len(from.Order); i++ {
			order = batch.Compare(a.rows.Cols[from.Order[i]], a.row, b.rows.Cols[from.Order[i]], b.row)
		}
		return cmp.Or(order, cmp.Compare(a.node, b.node), cmp.Compare(a.number, b.number)) < 0
	}
	heap.Push(&in.lanes, l)
	return l
}

func (s *simulation) arrive(d delivery) {
	l := d.lane
	if d.number != l.next {
		if l.early == nil {
			l.early = map[int64]message{}
		}
		l.early[d.number] = d.message
		return
	}
	for m, ok := d.message, true; ok; m, ok = l.early[l.next] {
		delete(l.early, l.next)
		if l.next++; l.mark == batch.EndOfTime {
			s.lost.rows += rowsOf(m.rows)
		} else if l.mark = max(l.mark, m.mark); l.inlet.merges {
			s.merge(l, m.rows)
		} else {
			s.give(l.inlet, m.rows, m.mark)
		}
	}
}

func (s *simulation) merge(l *lane, rows *batch.Batch) {
	in := l.inlet
	for row := range int(rowsOf(rows)) {
		held := heldRow{rows: rows, row: row, node: l.from.node, time: batch.EndOfTime - 1, number: in.arrived}
		if in.arrived++; len(rows.Time) > 0 {
			held.time = rows.Time[row]
		}
		if held.time < in.mark { // its sender has had to take another way
			s.lost.rows++
		} else {
			heap.Push(&in.waiting, held)
		}
	}
	heap.Fix(&in.lanes, l.place)
	mark := in.lanes.items[0].mark
	if mark <= in.mark {
		return
	}
	var due *batch.Batch
	for in.waiting.Len() > 0 && in.waiting.items[0].time < mark {
		held := heap.Pop(&in.waiting).(heldRow)
		if due == nil {
			due = batch.New(held.rows.Types())
		}
		if due.AppendRange(held.rows, held.row, held.row+1); due.N == s.BatchRows {
			s.give(in, due, in.mark)
			due = nil
		}
	}
	s.give(in, due, mark)
}
