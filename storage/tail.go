package storage

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/durable"
)

// tail implements durable.Tail.
type tail struct {
	store *store
	// held is the position of the last record that it gave, whose segments may still be being read.
	held, next int64
	file       *logReader
	read       []*record
}

func (s *store) Tail() (durable.Tail, durable.Snapshot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tail(s.Position + 1), s.snapshot()
}

func (s *store) TailFrom(position int64) durable.Tail {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tail(position)
}

func (s *store) tail(position int64) *tail {
	t := &tail{store: s, held: position, next: position}
	s.tails[t] = true
	return t
}

func (t *tail) Close() {
	t.store.mu.Lock()
	defer t.store.mu.Unlock()
	delete(t.store.tails, t)
}

func (t *tail) Release() {
	t.store.mu.Lock()
	defer t.store.mu.Unlock()
	t.held = t.next
}

func (t *tail) Position() int64 { return t.next - 1 }

// floor returns the first position that anyone may still read.
func (s *store) floor() int64 {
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
func (s *store) remember(r *record) {
	r = r.followed()
	s.recent, s.cached, s.backlog = append(s.recent, r), s.cached+r.size(), s.backlog+r.weight()
	s.forgetRead()
}

func (s *store) Backlog() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.forgetRead(); s.disk != nil {
		return 0
	}
	return s.backlog
}

func (s *store) forgetRead() {
	floor := s.Position
	if s.disk == nil {
		floor = s.floor()
	}
	for t := range s.tails {
		floor = min(floor, t.next)
	}
	for len(s.recent) > 0 && (s.recent[0].Position < floor || s.disk != nil && s.cached > s.options.FlushBytes) {
		s.cached, s.backlog = s.cached-s.recent[0].size(), s.backlog-s.recent[0].weight()
		s.recent[0], s.recent = nil, s.recent[1:]
	}
}

func (t *tail) Next() (*durable.Record, error) {
	r, err := t.nextRecord()
	if r == nil {
		return nil, err
	}
	return t.told(r), nil
}

func (t *tail) nextRecord() (*record, error) {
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
			err = &damage{s.disk.Path(logName(first)), fmt.Sprintf("it ends before the record %d", t.next)}
		}
		if err != nil {
			return nil, err
		} else if t.file.next > last+1 {
			t.file = nil // it has met a write that may yet be taken back
		}
		t.read = slices.DeleteFunc(records, func(r *record) bool { return r.Position < t.next || r.Position > last })
	}
	r := t.read[0]
	s.mu.Lock()
	defer s.mu.Unlock()
	t.read, t.next = t.read[1:], t.next+1
	return r, nil
}

func (s *store) Await(ctx context.Context, position int64) error {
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

func (t *tail) Await(ctx context.Context) (*durable.Record, error) {
	t.Release()
	if err := t.store.Await(ctx, t.next); err != nil {
		return nil, err
	}
	return t.Next()
}

// told returns what a tail's reader learns of a record.
func (t *tail) told(r *record) *durable.Record {
	told := &durable.Record{Position: r.Position, Changes: make([]durable.Change, len(r.Changes)), Notes: r.Notes, Weight: r.weight()}
	for i, c := range r.Changes {
		told.Changes[i] = durable.Change{
			Table: c.Table, Drop: c.Drop, Passing: c.Passing, Mark: c.Mark, Rows: c.newRows(), Newest: c.Newest,
			NewRows: func(layout durable.Layout, use func(*batch.Batch) error) error {
				return t.store.eachNew(c, layout, use)
			},
		}
	}
	return told
}

func (s *store) eachNew(c *change, layout durable.Layout, use func(*batch.Batch) error) error {
	if layout.Retention = 0; len(c.Added) > 0 {
		return s.newReader(emptyTable(layout), c.Added, everyRun, durable.Request{Layout: layout, Columns: layout.All()}).Each(use)
	}
	for _, b := range c.rows {
		if err := use(project(&layout, b, layout.All())); err != nil {
			return err
		}
	}
	return nil
}
