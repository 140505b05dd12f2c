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
)

// Options has sizes, for tests to make small. Those that are 0 have defaults.
type Options struct {
	// FlushBytes of logged rows are moved to segments. A transaction with a quarter of that writes its own.
	FlushBytes int
	// SegmentRows is the most in a segment.
	SegmentRows int
}

// Store is safe for concurrent use.
type Store struct {
	options Options
	disk    Disk // nil where all is in memory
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
	recent   []*Record
	cached   int // bytes of those
	backlog  int // their weight
	tails    map[*Tail]bool
	// leastHold is 0 while it has to be found again.
	leastHold int64
	// version counts the changes to runs, and snapshots has that of each one that is open.
	version   int64
	snapshots map[*Snapshot]int64

	wake    chan struct{}
	stop    context.CancelFunc
	stopped sync.WaitGroup
}

// A commit is records on their way to the log.
type commit struct {
	records []*Record
	encoded []byte
	done    bool
	err     error
}

// Open opens the store on a disk, or with nil one in memory. With fresh it may be a new one.
func Open(disk Disk, fresh bool, options Options) (*Store, error) {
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

func newStore(disk Disk, options Options) *Store {
	return &Store{
		options: Options{cmp.Or(options.FlushBytes, 16<<20), cmp.Or(options.SegmentRows, 512<<10)}, disk: disk,
		manifest: manifest{Tables: map[int64]*table{}, Notes: map[string][]byte{}, Holds: map[string]int64{}},
		upkeep:   make(chan struct{}, 1), changed: make(chan struct{}), wake: make(chan struct{}, 1), tails: map[*Tail]bool{}, snapshots: map[*Snapshot]int64{},
	}
}

// Unflushed reports whether the log on a disk has records that the manifest lacks.
func (s *Store) Unflushed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.disk != nil && s.Position > s.flushed
}

// Close moves the logged rows to segments, if it can. No transaction may still be open.
func (s *Store) Close() error {
	s.stop()
	s.stopped.Wait()
	if s.Unflushed() {
		_ = s.Tidy(context.Background(), false) // the log has all that it would have moved
	}
	return s.closeLog()
}

func (s *Store) closeLog() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.log == nil {
		return nil
	}
	return s.log.Close()
}

// write makes records durable and then visible. Those that wait for the log together share one sync.
func (s *Store) write(records []*Record) error {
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

func (s *Store) writeQueued() {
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

func (s *Store) apply(r *Record) {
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

// Latest returns the position of the newest record.
func (s *Store) Latest() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.Position
}

// Note returns one of the notes, or nil.
func (s *Store) Note(name string) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.Notes[name]
}

// Hold returns the position of one of the holds, or 0.
func (s *Store) Hold(name string) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.Holds[name]
}

// NoteNames lists those with a prefix, in order and without it.
func (s *Store) NoteNames(prefix string) (names []string) {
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

// Snapshot is the store as it was after the record at Position. Its files stay until it is closed.
type Snapshot struct {
	Position int64
	store    *Store
	tables   map[int64]*table
}

// Snapshot returns the store as it is now.
func (s *Store) Snapshot() *Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.snapshot()
}

func (s *Store) snapshot() *Snapshot {
	v := &Snapshot{s.Position, s, maps.Clone(s.Tables)}
	s.snapshots[v] = s.version
	return v
}

// Close must follow that of the snapshot's readers.
func (v *Snapshot) Close() {
	v.store.mu.Lock()
	defer v.store.mu.Unlock()
	delete(v.store.snapshots, v)
}

// Mark returns a table's watermark, or NoTime.
func (v *Snapshot) Mark(table int64) int64 {
	return cmp.Or(cmp.Or(v.tables[table], emptyTable(Layout{})).Mark, batch.NoTime)
}

func everyRun(int) bool { return true }

// Read starts on a table. One that has never had rows is empty.
func (v *Snapshot) Read(request Request) *Reader {
	t := cmp.Or(v.tables[request.Table], emptyTable(request.Layout))
	return v.store.newReader(t, t.Runs, everyRun, request)
}

// Extent tells of a table.
type Extent struct {
	// Rows counts those too that have been replaced or have expired, and are still stored.
	Rows, Bytes int64
	Segments    int
	// Cutoff is the oldest time that is kept, and Newest the latest that has been added.
	Cutoff, Newest int64
}

// Extent describes a table as it is now.
func (s *Store) Extent(id int64) Extent {
	s.mu.Lock()
	t := cmp.Or(s.Tables[id], &table{})
	s.mu.Unlock()
	e := Extent{Cutoff: t.cutoff(time.Now().UnixNano()), Newest: t.Newest}
	for _, r := range t.Runs {
		if e.Rows, e.Bytes = e.Rows+int64(r.rows()), e.Bytes+r.Size; r.Size > 0 {
			e.Segments++
		}
	}
	return e
}
