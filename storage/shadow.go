package storage

import (
	"cmp"
	"maps"
	"slices"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/durable"
)

// A shadow hides the rows that those of later runs have replaced. Where the key has the time
// in it, only groups that overlap in time can do that, and only their keys are held.
type shadow struct {
	layout  *durable.Layout
	columns []int // of the key, in the reader's batches
	byTime  bool
	unread  []*cursor // the groups that may replace rows, by first time
	newest  map[string]sighting
	swept   int // how many were left by the last sweep
	hidden  int
	key     []byte
}

type sighting struct {
	run  int
	time int64
}

func newShadow(l *durable.Layout, all, read []*cursor, bounds []durable.Bound) *shadow {
	s := &shadow{layout: l, byTime: slices.Contains(l.Key, l.Time), newest: map[string]sighting{}}
	bounds = onKey(l, bounds)
	for _, c := range all {
		if !excludedBy(l, c.group, bounds) && slices.ContainsFunc(read, func(old *cursor) bool { return s.mayReplace(c, old) }) {
			s.unread = append(s.unread, c)
		}
	}
	slices.SortStableFunc(s.unread, func(a, b *cursor) int { return cmp.Compare(a.First, b.First) })
	return s
}

func (s *shadow) mayReplace(c, old *cursor) bool {
	return c.run > old.run && (!s.byTime || c.First <= old.Last && old.First <= c.Last) &&
		!slices.ContainsFunc(s.layout.Key, func(column int) bool { return c.apartFrom(old.group, column) })
}

// hide takes the replaced rows out of a group's batches. Groups come by their first time.
func (s *shadow) hide(c *cursor) error {
	if s.byTime && len(s.newest) > 2*s.swept {
		maps.DeleteFunc(s.newest, func(_ string, seen sighting) bool { return seen.time < c.First })
		s.swept = len(s.newest)
	}
	for len(s.unread) > 0 && (!s.byTime || s.unread[0].First <= c.Last) {
		if err := s.note(s.unread[0]); err != nil {
			return err
		}
		s.unread = s.unread[1:]
	}
	for i := 0; i < len(c.batches) && len(s.newest) > 0; i++ {
		b := *c.batches[i]
		b.Sel = make([]int32, 0, b.N)
		for row := range b.N {
			if s.key = appendKey(s.key[:0], &b, s.columns, row); s.newest[string(s.key)].run <= c.run {
				b.Sel = append(b.Sel, int32(row))
			}
		}
		if s.hidden += b.N - len(b.Sel); len(b.Sel) < b.N {
			c.batches[i] = b.Clone()
		}
	}
	c.batches = slices.DeleteFunc(c.batches, func(b *batch.Batch) bool { return b.N == 0 })
	return nil
}

func (s *shadow) note(c *cursor) error {
	key, all := s.layout.Key, s.layout.All()[:len(s.layout.Key)]
	batches, err := c.load(s.layout, key, func() *batch.Batch { return newBatch(s.layout, key) })
	for _, b := range batches {
		for row := range b.N {
			if s.key = appendKey(s.key[:0], b, all, row); s.newest[string(s.key)].run < c.run {
				s.newest[string(s.key)] = sighting{c.run, c.Last}
			}
		}
	}
	return err
}
