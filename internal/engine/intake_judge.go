package engine

import (
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/pace"
)

// read turns the messages into parts.
func (l *listener) read() {
	first := l.books.Messages - int64(len(l.messages)) + 1
	reject := func(message int, bad *algebra.BadRow) {
		if m := &l.messages[message]; m.Fault != shedFault {
			skipped := l.engine.noteBad(&l.of.Source, m, first+int64(message), bad)
			l.requests[message].count(bad, skipped)
			if skipped {
				l.books.BadRows++
			} else {
				l.books.BadCells++
			}
		}
	}
	for i := range l.messages {
		if l.messages[i].Fault == shedFault {
			l.books.Messages-- // it has been counted as shed
		}
		if m := &l.messages[i]; m.Position != nil {
			l.books.Position = m.Position
		}
	}
	_ = l.redefine() // a definition that cannot be bound was not stored
	l.sift(l.messages, reject, func(b *batch.Batch, rows, origins []int32) { l.judge(b, rows, origins, reject) })
}

// judge holds some rows of a batch against the clock.
func (l *listener) judge(b *batch.Batch, rows, origins []int32, reject func(int, *algebra.BadRow)) {
	var kept, late []int32
	cut := func(mark int64) {
		if l.parts = append(l.parts, part{mark: mark}); len(kept) > 0 {
			l.parts[len(l.parts)-1].rows = l.storedRows(b, kept)
		}
		l.books.Rows, kept = l.books.Rows+int64(len(kept)), kept[:0]
	}
	kept = rows[:0]
	for _, row := range rows {
		t, verdict, m := b.Time[row], pace.Timely, int(origins[row])
		if l.clock != nil {
			verdict = l.clock.See(t, l.messages[m].Arrival, l.deviceOf(b, int(row)))
		}
		switch verdict {
		case pace.Ahead:
			reject(m, &algebra.BadRow{
				Column: l.timeName(), Value: string(literal.AppendTime(nil, t, time.UTC)), WholeRow: true,
				Cause: "is more than max_future ahead of the wall clock",
			})
			continue
		case pace.Late:
			if late = append(late, row); t >= l.logged {
				l.logged = l.clock.Mark()
				cut(l.logged)
			}
		}
		if kept = append(kept, row); l.requests[m] != nil {
			l.requests[m].Rows++
		}
	}
	if cut(l.logged); len(late) > 0 {
		l.late = append(l.late, (&batch.Batch{Cols: b.Cols, N: b.N, Sel: late}).Clone())
		l.books.Late += int64(len(late))
		l.engine.hush.warn("late/"+l.name, "rows came too late for running queries; raise lateness, or see lateness_by and late_into", "stream", l.name)
	}
}

func (l *listener) deviceOf(b *batch.Batch, row int) []byte {
	if l.key = l.key[:0]; l.device >= 0 && !b.Cols[l.device].IsNull(row) {
		l.key = literal.AppendText(l.key, b.Cols[l.device], row, time.UTC)
	}
	return l.key
}
