package order

import (
	"sort"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// merger merges a Sort's runs. All that it knows can be had again from them.
type merger struct {
	*Sort
	heap []head
	rows *batch.Batch
}

// head is a run that has rows left, and the rank of the next one.
type head struct {
	rank rank
	rest int32 // how many keys the rank leaves open
	run  int32
}

func (m *merger) start() error {
	for i := range m.Runs {
		if r := &m.Runs[i]; len(r.Pages) > 0 {
			if err := m.load(&r.Pages[0], nil); err != nil {
				return err
			}
			m.heap = append(m.heap, m.headAt(int32(i), r.Row))
		}
	}
	for i := len(m.heap)/2 - 1; i >= 0; i-- {
		m.sink(i)
	}
	return nil
}

// load brings a page into memory, reusing spare if there is one.
func (m *merger) load(p *page, spare *batch.Batch) error {
	if p.Rows != nil {
		return nil
	}
	if p.Rows = spare; spare == nil {
		p.Rows = batch.New(m.rows.Types())
	}
	err := m.spiller.Read(p.Number, p.Rows)
	m.Bytes += p.Rows.Size()
	return err
}

func (m *merger) headAt(run int32, row int) head {
	rank, rest := m.keys.rank(m.Runs[run].Pages[0].Rows, row)
	return head{rank, int32(len(rest)), run}
}

// before orders a, which is at a row of its run's first page, against the head b; ties go to the earlier run.
func (m *merger) before(a *head, row int, b *head) bool {
	for i, prefix := range &a.rank {
		if prefix != b.rank[i] {
			return prefix < b.rank[i]
		}
	}
	if other := &m.Runs[b.run]; a.rest > 0 {
		if order := m.keys[len(m.keys)-int(a.rest):].compare(m.Runs[a.run].Pages[0].Rows, row, other.Pages[0].Rows, other.Row); order != 0 {
			return order < 0
		}
	}
	return a.run < b.run
}

func (m *merger) less(i, j int) bool {
	a, b := &m.heap[i], &m.heap[j]
	return a.rank[0] < b.rank[0] || a.rank[0] == b.rank[0] && m.before(a, m.Runs[a.run].Row, b)
}

// lesserChild returns the index of i's lesser child, which is past the heap if there is none.
func (m *merger) lesserChild(i int) int {
	child := 2*i + 1
	if child+1 < len(m.heap) && m.less(child+1, child) {
		child++
	}
	return child
}

func (m *merger) sink(i int) {
	for child := m.lesserChild(i); child < len(m.heap) && m.less(child, i); child = m.lesserChild(i) {
		m.heap[i], m.heap[child] = m.heap[child], m.heap[i]
		i = child
	}
}

// next returns the next rows, or none at the end.
func (m *merger) next() (*batch.Batch, error) {
	m.rows.Reset()
	for room := m.out.BatchRows; room > 0 && len(m.heap) > 0; {
		r := &m.Runs[m.heap[0].run]
		rows := r.Pages[0].Rows
		to := m.lead(r.Row, min(rows.N, r.Row+room))
		m.rows.AppendRange(rows, r.Row, to)
		room, r.Row = room-(to-r.Row), to
		if to == rows.N {
			m.Bytes -= rows.Size()
			r.Pages[0].Rows = nil
			r.Pages, r.Row = r.Pages[1:], 0
			if len(r.Pages) == 0 {
				m.heap[0] = m.heap[len(m.heap)-1]
				m.heap = m.heap[:len(m.heap)-1]
				m.sink(0)
				continue
			}
			if err := m.load(&r.Pages[0], rows); err != nil {
				return nil, err
			}
		}
		m.heap[0] = m.headAt(m.heap[0].run, r.Row)
		m.sink(0)
	}
	return m.rows, nil
}

// lead returns where, up to limit, the first run's rows stop coming before all others.
func (m *merger) lead(from, limit int) int {
	if len(m.heap) == 1 {
		return limit
	}
	rival := &m.heap[m.lesserChild(0)]
	if key := m.keys[0]; len(m.keys) == 1 && key.Expr.Op == algebra.OpEventTime && !key.Descending {
		times, last := m.Runs[m.heap[0].run].Pages[0].Rows.Time, int64(rival.rank[0]^sign)
		for from++; from < limit && (times[from] < last || times[from] == last && m.heap[0].run < rival.run); {
			from++
		}
		return from
	}
	behind := func(row int) bool {
		own := m.headAt(m.heap[0].run, row)
		return !m.before(&own, row, rival)
	}
	step := 1
	for ; from+step < limit && !behind(from+step); step *= 2 {
		from += step
	}
	return from + 1 + sort.Search(min(step, limit-from)-1, func(i int) bool { return behind(from + 1 + i) })
}
