// Package storage keeps rows on disk.
//
// A Store has tables. A transaction goes to a checksummed log, and its rows later to
// Parquet segments in time order, which a manifest lists. A transaction with many rows
// writes segments itself, and logs only their names. Readers see a snapshot.
package storage

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/durable"
)

// store implements durable.Store.
type store struct {
	options durable.Options
	disk    durable.Disk // nil where all is in memory
	numbers atomic.Int64

	// upkeep is held by whatever replaces runs. It is taken before writing, and that before mu.
	upkeep chan struct{}
	// writing is held while the log is written to.
	writing sync.Mutex
	log     *logFile

	mu sync.Mutex
	manifest
	queued   []*commit
	changed  chan struct{} // closed at the next commit
	logFiles []int64
	flushed  int64 // the position of the manifest on disk
	unsaved  int   // bytes logged since
	recent   []*record
	cached   int // bytes of those
	backlog  int // their weight
	tails    map[*tail]bool
	// leastHold is 0 while it has to be found again.
	leastHold int64
	// version counts the changes to runs, and snapshots has that of each one that is open.
	version   int64
	snapshots map[*snapshot]int64

	wake    chan struct{}
	stop    context.CancelFunc
	stopped sync.WaitGroup
}

// A commit is records on their way to the log.
type commit struct {
	records []*record
	encoded []byte
	done    bool
	err     error
}

// Open opens the store on a disk, or with nil one in memory. With fresh it may be a new one.
func Open(disk durable.Disk, fresh bool, options durable.Options) (durable.Store, error) {
	s := newStore(disk, options)
	if disk != nil {
		if err := s.recover(fresh); err != nil {
			return nil, errors.Join(err, s.closeLog())
		}
	}
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	s.stopped.Go(func() { s.keepUp(ctx) })
	return s, nil
}

func newStore(disk durable.Disk, options durable.Options) *store {
	return &store{
		options: durable.Options{FlushBytes: cmp.Or(options.FlushBytes, 16<<20), SegmentRows: cmp.Or(options.SegmentRows, 512<<10)}, disk: disk,
		manifest: manifest{Tables: map[int64]*table{}, Notes: map[string][]byte{}, Holds: map[string]int64{}},
		upkeep:   make(chan struct{}, 1), changed: make(chan struct{}), wake: make(chan struct{}, 1), tails: map[*tail]bool{}, snapshots: map[*snapshot]int64{},
	}
}

func (s *store) Unflushed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.disk != nil && s.Position > s.flushed
}

func (s *store) Close() error {
	s.stop()
	s.stopped.Wait()
	if s.Unflushed() {
		_ = s.Tidy(context.Background(), false) // the log has all that it would have moved
	}
	return s.closeLog()
}

func (s *store) closeLog() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.log == nil {
		return nil
	}
	return s.log.Close()
}

// write makes records durable and then visible. Those that wait for the log together share one sync.
func (s *store) write(records []*record) error {
	c := &commit{records: records, encoded: make([]byte, frameHead, 1024)}
	for i := 0; i < len(records) && s.disk != nil; i++ {
		if c.encoded, c.err = records[i].encode(c.encoded); c.err != nil {
			return c.err
		}
	}
	if len(c.encoded) > mostFrameBytes {
		return errors.New("cannot write to the database: a transaction's notes take more than 1 GiB")
	}
	s.mu.Lock()
	s.queued = append(s.queued, c)
	s.mu.Unlock()
	s.writing.Lock()
	defer s.writing.Unlock()
	for !c.done {
		s.writeQueued()
	}
	return c.err
}

const mostFrameBytes = 1 << 30

func (s *store) writeQueued() {
	s.mu.Lock()
	frame, n := s.queued[0].encoded, 1
	for ; n < len(s.queued) && len(frame) < mostFrameBytes; n++ {
		frame = append(frame, s.queued[n].encoded[frameHead:]...)
	}
	group := s.queued[:n]
	s.queued = slices.Clone(s.queued[n:])
	s.mu.Unlock()
	var err error
	if s.disk != nil {
		if err = s.log.append(frame); err != nil {
			err = cannotWrite(err)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range group {
		for i := 0; i < len(c.records) && err == nil; i++ {
			c.records[i].Position = s.Position + 1
			s.apply(c.records[i])
			s.remember(c.records[i])
		}
		c.done, c.err = true, err
	}
	close(s.changed)
	if s.changed = make(chan struct{}); s.unsaved > s.options.FlushBytes {
		s.tidySoon()
	}
}

func (s *store) apply(r *record) {
	s.Position, s.unsaved = r.Position, s.unsaved+r.size()
	for _, c := range r.Changes {
		if c.Passing {
			continue
		}
		old := s.Tables[c.Table]
		s.unsaved += len(c.runs()) * s.options.FlushBytes / 4 // so that compaction is seen to
		if s.Tables[c.Table] = c.applied(old); c.Drop {
			delete(s.Tables, c.Table)
		}
		if old != nil && (c.Drop || len(c.Replaced) > 0) {
			s.retire(old.Runs, s.Tables[c.Table])
		}
	}
	for name, note := range r.Notes {
		if s.Notes[name] = note; note == nil {
			delete(s.Notes, name)
		}
	}
	for name, position := range r.Holds {
		if s.Holds[name], s.leastHold = position, 0; position == 0 {
			delete(s.Holds, name)
		}
	}
}

func (s *store) Latest() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.Position
}

func (s *store) Note(name string) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.Notes[name]
}

func (s *store) Hold(name string) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.Holds[name]
}

func (s *store) NoteNames(prefix string) (names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name := range s.Notes {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			names = append(names, rest)
		}
	}
	slices.Sort(names)
	return names
}

// snapshot implements durable.Snapshot.
type snapshot struct {
	position int64
	store    *store
	tables   map[int64]*table
}

func (s *store) Snapshot() durable.Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.snapshot()
}

func (s *store) snapshot() *snapshot {
	v := &snapshot{s.Position, s, maps.Clone(s.Tables)}
	s.snapshots[v] = s.version
	return v
}

func (v *snapshot) Position() int64 { return v.position }

func (v *snapshot) Close() {
	v.store.mu.Lock()
	defer v.store.mu.Unlock()
	delete(v.store.snapshots, v)
}

func (v *snapshot) Mark(table int64) int64 {
	return cmp.Or(cmp.Or(v.tables[table], emptyTable(durable.Layout{})).Mark, batch.NoTime)
}

func everyRun(int) bool { return true }

func (v *snapshot) Read(request durable.Request) durable.Reader {
	t := cmp.Or(v.tables[request.Table], emptyTable(request.Layout))
	return v.store.newReader(t, t.Runs, everyRun, request)
}

func (s *store) Extent(id int64) durable.Extent {
	s.mu.Lock()
	t := cmp.Or(s.Tables[id], &table{})
	s.mu.Unlock()
	e := durable.Extent{Cutoff: t.cutoff(time.Now().UnixNano()), Newest: t.Newest}
	for _, r := range t.Runs {
		if e.Rows, e.Bytes = e.Rows+int64(r.rows()), e.Bytes+r.Size; r.Size > 0 {
			e.Segments++
		}
	}
	return e
}
