package order

import (
	"sort"

	"github.com/moteql/moteql/internal/batch"
)

// merger merges a Sort's runs. All that it knows can be had again from them.
type merger struct {
	*Sort
	heap []head
	rows *batch.Batch
}

// head is a run that has rows left, and the prefix of the next one.
type head struct {
	prefix uint64
	run    int32
}

func (m *merger) start() error {
	for i := range m.Runs {
		if r := &m.Runs[i]; len(r.Pages) > 0 {
			if err := m.load(&r.Pages[0], nil); err != nil {
				return err
			}
			m.heap = append(m.heap, head{m.keys.prefix(r.Pages[0].Rows, r.Row), int32(i)})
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

// before orders a row of run a's first page against the head b; ties go to the earlier run.
func (m *merger) before(prefix uint64, a int32, row int, b head) bool {
	if prefix != b.prefix {
		return prefix < b.prefix
	}
	if other := &m.Runs[b.run]; !m.keys.decisive() {
		if order := m.keys.compare(m.Runs[a].Pages[0].Rows, row, other.Pages[0].Rows, other.Row); order != 0 {
			return order < 0
		}
	}
	return a < b.run
}

func (m *merger) less(a, b head) bool {
	return a.prefix < b.prefix || a.prefix == b.prefix && m.before(a.prefix, a.run, m.Runs[a.run].Row, b)
}

// lesserChild returns the index of i's lesser child, which is past the heap if there is none.
func (m *merger) lesserChild(i int) int {
	child := 2*i + 1
	if child+1 < len(m.heap) && m.less(m.heap[child+1], m.heap[child]) {
		child++
	}
	return child
}

func (m *merger) sink(i int) {
	for child := m.lesserChild(i); child < len(m.heap) && m.less(m.heap[child], m.heap[i]); child = m.lesserChild(i) {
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
		to := m.lead(rows, r.Row, min(rows.N, r.Row+room))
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
		m.heap[0].prefix = m.keys.prefix(r.Pages[0].Rows, r.Row)
		m.sink(0)
	}
	return m.rows, nil
}

// lead returns where, up to limit, the first run's rows stop coming before all others.
func (m *merger) lead(rows *batch.Batch, from, limit int) int {
	if len(m.heap) == 1 {
		return limit
	}
	rival := m.heap[m.lesserChild(0)]
	behind := func(row int) bool { return !m.before(m.keys.prefix(rows, row), m.heap[0].run, row, rival) }
	step := 1
	for ; from+step < limit && !behind(from+step); step *= 2 {
		from += step
	}
	return from + 1 + sort.Search(min(step, limit-from)-1, func(i int) bool { return behind(from + 1 + i) })
}
