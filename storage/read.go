package storage

import (
	"cmp"
	"io"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/durable"
)

// reader implements durable.Reader.
type reader struct {
	layout  durable.Layout
	columns []int // those asked for, then any others that it needs
	shown   int
	time    int // index in columns, or -1
	cutoff  int64
	threads int

	waiting []*cursor // by first time; some of the first are being decoded
	active  []*cursor
	shadow  *shadow
	running sync.WaitGroup

	spares sync.Pool
	given  *batch.Batch // to be reused at the next call
	merged *batch.Batch
	view   batch.Batch
}

// A cursor is a place in a group.
type cursor struct {
	*group
	age     int // among the table's groups
	run     int
	index   int // in the run
	segment *segment

	ready   chan struct{}
	err     error
	batches []*batch.Batch
	row     int
}

// newReader reads the runs that wanted picks. The others may still replace their rows.
func (s *store) newReader(t *table, runs []*run, wanted func(run int) bool, request durable.Request) *reader {
	r := &reader{layout: request.Layout, columns: slices.Clone(request.Columns), shown: len(request.Columns), time: -1, threads: max(1, request.Threads)}
	r.cutoff = t.cutoff(time.Now().UnixNano())
	need := func(column int) int {
		if !slices.Contains(r.columns, column) {
			r.columns = append(r.columns, column)
		}
		return slices.Index(r.columns, column)
	}
	if t.Time >= 0 {
		r.time = need(t.Time)
	}
	var all []*cursor
	for i, source := range runs {
		groups, file := source.Groups, (*segment)(nil)
		if source.loose != nil {
			groups = grouped(&r.layout, arrange(&r.layout, source.loose))
		} else if source.Size > 0 {
			file = openSegment(s.disk, source)
		}
		for k, g := range groups {
			c := &cursor{group: g, age: len(all), run: i, index: k, segment: file}
			if all = append(all, c); wanted(i) && g.Last >= r.cutoff && !excludedBy(&r.layout, g, request.Bounds) {
				r.waiting = append(r.waiting, c)
			}
		}
	}
	slices.SortStableFunc(r.waiting, func(a, b *cursor) int { return cmp.Compare(a.First, b.First) })
	if t.Key != nil {
		r.shadow = newShadow(&r.layout, all, r.waiting, request.Bounds)
		for _, column := range t.Key {
			r.shadow.columns = append(r.shadow.columns, need(column))
		}
	}
	r.merged = r.newBatch()
	r.spares.New = func() any { return r.newBatch() }
	return r
}

func (r *reader) newBatch() *batch.Batch { return newBatch(&r.layout, r.columns) }

func newBatch(l *durable.Layout, columns []int) *batch.Batch {
	b := &batch.Batch{}
	for _, c := range columns {
		b.Cols = append(b.Cols, batch.NewVector(l.Schema[c].Type))
	}
	return b
}

func (c *cursor) load(l *durable.Layout, columns []int, spare func() *batch.Batch) (batches []*batch.Batch, err error) {
	if c.segment != nil {
		return c.segment.read(l, c.index, columns, spare)
	}
	for _, b := range c.group.batches {
		batches = append(batches, project(l, b, columns))
	}
	return batches, nil
}

// activate makes the first waiting group take part in the merge, and has the next ones decoded meanwhile.
func (r *reader) activate() error {
	for _, c := range r.waiting[:min(len(r.waiting), r.threads+1)] {
		if c.ready != nil {
			continue
		}
		c.ready = make(chan struct{})
		load := func() {
			defer close(c.ready)
			c.batches, c.err = c.load(&r.layout, r.columns, func() *batch.Batch { return r.spares.Get().(*batch.Batch) })
		}
		if c.segment == nil {
			load()
		} else {
			r.running.Go(load)
		}
	}
	c := r.waiting[0]
	if <-c.ready; c.err == nil && r.shadow != nil {
		c.err = r.shadow.hide(c)
	}
	if r.waiting = r.waiting[1:]; c.First < r.cutoff {
		c.batches = slices.DeleteFunc(c.batches, func(b *batch.Batch) bool { return b.Cols[r.time].Ints[b.N-1] < r.cutoff })
		if len(c.batches) > 0 {
			c.row, _ = slices.BinarySearch(c.batches[0].Cols[r.time].Ints, r.cutoff)
		}
	}
	if len(c.batches) > 0 {
		r.active = append(r.active, c)
	}
	return c.err
}

// A place orders rows.
type place struct {
	time int64
	age  int
}

func (p place) before(o place) bool { return p.time < o.time || p.time == o.time && p.age < o.age }

func (r *reader) placeOf(c *cursor, row int) place {
	if r.time < 0 {
		return place{0, c.age}
	}
	return place{c.batches[0].Cols[r.time].Ints[row], c.age}
}

// first returns the cursor whose row is next, or nil, and the place at which another's is.
func (r *reader) first() (*cursor, place, error) {
	for {
		var first *cursor
		at, limit := place{batch.EndOfTime, 0}, place{batch.EndOfTime, 0}
		for _, c := range r.active {
			if p := r.placeOf(c, c.row); p.before(at) {
				first, at, limit = c, p, at
			} else if p.before(limit) {
				limit = p
			}
		}
		if len(r.waiting) == 0 {
			return first, limit, nil
		}
		if next := (place{r.waiting[0].First, r.waiting[0].age}); at.before(next) {
			if next.before(limit) {
				limit = next
			}
			return first, limit, nil
		} else if err := r.activate(); err != nil {
			return nil, limit, err
		}
	}
}

func (r *reader) Next() (*batch.Batch, error) {
	if r.given != nil {
		r.recycle(r.given)
	}
	r.given = nil
	for r.merged.Reset(); r.merged.N < batch.DefaultRows; {
		c, limit, err := r.first()
		if err != nil {
			return nil, err
		} else if c == nil {
			break
		}
		b, to := c.batches[0], c.row+1
		if to < b.N && r.placeOf(c, to).before(limit) {
			to += sort.Search(b.N-to, func(i int) bool { return !r.placeOf(c, to+i).before(limit) })
		}
		whole := c.row == 0 && to == b.N
		if whole && r.merged.N > 0 && b.N > batch.DefaultRows/4 {
			break
		} else if whole && r.merged.N == 0 {
			if r.pass(c); c.segment != nil {
				r.given = b
			}
			return r.show(b), nil
		}
		if r.merged.AppendRange(b, c.row, to); to < b.N {
			c.row = to
		} else if r.pass(c); c.segment != nil {
			r.recycle(b)
		}
	}
	if r.merged.N == 0 {
		return nil, io.EOF
	}
	return r.show(r.merged), nil
}

func (r *reader) recycle(b *batch.Batch) {
	b.Reset()
	r.spares.Put(b)
}

// pass moves a cursor on to its next batch.
func (r *reader) pass(c *cursor) {
	if c.batches[0], c.batches, c.row = nil, c.batches[1:], 0; len(c.batches) == 0 {
		r.active = slices.DeleteFunc(r.active, func(other *cursor) bool { return other == c })
	}
}

func (r *reader) show(b *batch.Batch) *batch.Batch {
	r.view = batch.Batch{Cols: b.Cols[:r.shown], N: b.N}
	return &r.view
}

func (r *reader) Close() { r.running.Wait() }

func (r *reader) Each(use func(*batch.Batch) error) error {
	defer r.Close()
	for {
		b, err := r.Next()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		} else if err := use(b); err != nil {
			return err
		}
	}
}
