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
	// mingled says that the runs have lately taken turns every few rows.
	mingled bool
	fronts  *batch.Batch
}

// head is a run that has rows left, and the rank of the next one.
type head struct {
	rank rank
	rest int32 // how many keys the rank leaves open
	run  int32
}

func (m *merger) start() error {
	m.heap = m.heap[:0]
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
	const fewRows = 8
	m.rows.Reset()
	if m.mingled && len(m.heap) > 1 && m.out.BatchRows >= fewRows*len(m.heap) {
		err := m.sortFronts(m.out.BatchRows / len(m.heap))
		m.mingled = m.rows.N >= fewRows*len(m.heap)
		return m.rows, err
	}
	turns := 0
	for room := m.out.BatchRows; room > 0 && len(m.heap) > 0; turns++ {
		r := &m.Runs[m.heap[0].run]
		rows := r.Pages[0].Rows
		to := m.lead(r.Row, min(rows.N, r.Row+room))
		m.rows.AppendRange(rows, r.Row, to)
		room -= to - r.Row
		if err := m.pass(r, to); err != nil {
			return nil, err
		}
		if len(r.Pages) == 0 {
			m.heap[0] = m.heap[len(m.heap)-1]
			m.heap = m.heap[:len(m.heap)-1]
		} else {
			m.heap[0] = m.headAt(m.heap[0].run, r.Row)
		}
		m.sink(0)
	}
	m.mingled = m.rows.N < fewRows*turns
	return m.rows, nil
}

// pass moves a run on to a row of its first page, or to the next page.
func (m *merger) pass(r *run, to int) error {
	rows := r.Pages[0].Rows
	if r.Row = to; to < rows.N {
		return nil
	}
	m.Bytes -= rows.Size()
	r.Pages[0].Rows = nil
	if r.Pages, r.Row = r.Pages[1:], 0; len(r.Pages) == 0 {
		return nil
	}
	return m.load(&r.Pages[0], rows)
}

// sortFronts takes up to share rows of each run and sorts them together, which is quicker than a turn of
// the heap for each row. It stops at the least of the shares' last rows, since no row that is left can come before that.
func (m *merger) sortFronts(share int) error {
	limitOf := func(r *run) int { return min(r.Pages[0].Rows.N, r.Row+share) }
	var bound *batch.Batch
	boundRun, boundRow := 0, 0
	for i := range m.Runs {
		if r := &m.Runs[i]; len(r.Pages) > 0 && (bound == nil || m.keys.compare(r.Pages[0].Rows, limitOf(r)-1, bound, boundRow) < 0) {
			bound, boundRun, boundRow = r.Pages[0].Rows, i, limitOf(r)-1
		}
	}
	m.fronts.Reset()
	for i := range m.Runs {
		r := &m.Runs[i]
		if len(r.Pages) == 0 {
			continue
		}
		rows := r.Pages[0].Rows
		to := r.Row + sort.Search(limitOf(r)-r.Row, func(k int) bool {
			order := m.keys.compare(rows, r.Row+k, bound, boundRow)
			return order > 0 || order == 0 && i > boundRun
		})
		m.fronts.AppendRange(rows, r.Row, to)
		r.Row = to
	}
	m.rows.AppendRows(m.fronts, m.sorter.Sort(m.keys, m.fronts))
	// Pages are turned last, as the bound's page may be reused for the next.
	for i := range m.Runs {
		if r := &m.Runs[i]; len(r.Pages) > 0 {
			if err := m.pass(r, r.Row); err != nil {
				return err
			}
		}
	}
	return m.start()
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
