package storage

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/moteql/moteql/internal/batch"
)

// Tail follows the log, which is kept for it until it is closed. It is for one goroutine at a time.
type Tail struct {
	store *Store
	// held is the position of the last record that it gave, whose segments may still be being read.
	held, next int64
	file       *logReader
	read       []*Record
}

// Tail starts after a snapshot's position, and returns that too.
func (s *Store) Tail() (*Tail, *Snapshot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tail(s.Position + 1), s.snapshot()
}

// TailFrom starts at a position that a hold has kept.
func (s *Store) TailFrom(position int64) *Tail {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tail(position)
}

func (s *Store) tail(position int64) *Tail {
	t := &Tail{store: s, held: position, next: position}
	s.tails[t] = true
	return t
}

// Close lets go of the log.
func (t *Tail) Close() {
	t.store.mu.Lock()
	defer t.store.mu.Unlock()
	delete(t.store.tails, t)
}

// Release says that the rows of the last record have been read, as the next call of Next would.
func (t *Tail) Release() {
	t.store.mu.Lock()
	defer t.store.mu.Unlock()
	t.held = t.next
}

// Position returns that of the last record given.
func (t *Tail) Position() int64 { return t.next - 1 }

// floor returns the first position that anyone may still read.
func (s *Store) floor() int64 {
	if s.leastHold == 0 {
		s.leastHold = math.MaxInt64
		for _, position := range s.Holds {
			s.leastHold = min(s.leastHold, position)
		}
	}
	floor := min(s.Position+1, s.leastHold)
	for t := range s.tails {
		floor = min(floor, t.held)
	}
	return floor
}

// remember keeps a record in memory for the tails. On a disk those that lag far read the log instead.
func (s *Store) remember(r *Record) {
	r = r.followed()
	s.recent, s.cached, s.backlog = append(s.recent, r), s.cached+r.size(), s.backlog+r.Weight()
	s.forgetRead()
}

// Backlog returns the weight of the records that only memory has, and that a tail or hold still needs.
// Notes do not count: a hold keeps the record that has set it, whose notes no amount of reading would free.
func (s *Store) Backlog() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.forgetRead(); s.disk != nil {
		return 0
	}
	return s.backlog
}

func (s *Store) forgetRead() {
	floor := s.Position
	if s.disk == nil {
		floor = s.floor()
	}
	for t := range s.tails {
		floor = min(floor, t.next)
	}
	for len(s.recent) > 0 && (s.recent[0].Position < floor || s.disk != nil && s.cached > s.options.FlushBytes) {
		s.cached, s.backlog = s.cached-s.recent[0].size(), s.backlog-s.recent[0].Weight()
		s.recent[0], s.recent = nil, s.recent[1:]
	}
}

// Next returns the next record, or nil if there is none yet.
func (t *Tail) Next() (*Record, error) {
	s := t.store
	s.mu.Lock()
	t.held = t.next
	if t.next > s.Position {
		s.mu.Unlock()
		return nil, nil
	} else if len(s.recent) > 0 && t.next >= s.recent[0].Position {
		defer s.mu.Unlock()
		t.next, t.file, t.read = t.next+1, nil, nil
		return s.recent[t.held-s.recent[0].Position], nil
	}
	first, ok := fileOf(s.logFiles, t.next)
	last := s.Position
	s.mu.Unlock()
	if !ok {
		return nil, fmt.Errorf("the log has lost its record %d\nhint: moteql check lists all that is damaged", t.next)
	} else if t.file == nil || t.file.first != first {
		t.file, t.read = &logReader{disk: s.disk, first: first, next: first}, nil
	}
	for len(t.read) == 0 {
		records, err := t.file.readOn(1 << 20)
		if len(records) == 0 && (err == nil || errors.Is(err, errTorn)) {
			err = &Damage{s.disk.Path(logName(first)), fmt.Sprintf("it ends before the record %d", t.next)}
		}
		if err != nil {
			return nil, err
		} else if t.file.next > last+1 {
			t.file = nil // it has met a write that may yet be taken back
		}
		t.read = slices.DeleteFunc(records, func(r *Record) bool { return r.Position < t.next || r.Position > last })
	}
	r := t.read[0]
	s.mu.Lock()
	defer s.mu.Unlock()
	t.read, t.next = t.read[1:], t.next+1
	return r, nil
}

// Await returns once the log has a record at a position.
func (s *Store) Await(ctx context.Context, position int64) error {
	for {
		s.mu.Lock()
		changed, there := s.changed, s.Position >= position
		if s.mu.Unlock(); there {
			return ctx.Err()
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Await is Next, but waits for a record.
func (t *Tail) Await(ctx context.Context) (*Record, error) {
	t.Release()
	if err := t.store.Await(ctx, t.next); err != nil {
		return nil, err
	}
	return t.Next()
}

// NewRows gives use the rows that a change of the last record added, with a layout's columns.
// Those that were logged come as they were given, and those that went straight to segments in time order.
func (t *Tail) NewRows(c *Change, layout Layout, use func(*batch.Batch) error) error {
	if layout.Retention = 0; len(c.Added) > 0 {
		return t.store.newReader(emptyTable(layout), c.Added, everyRun, Request{Layout: layout, Columns: layout.All()}).Each(use)
	}
	for _, b := range c.rows {
		if err := use(layout.project(b, layout.All())); err != nil {
			return err
		}
	}
	return nil
}
