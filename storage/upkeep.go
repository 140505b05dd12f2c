package storage

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/durable"
)

func (s *store) lockUpkeep(ctx context.Context) error {
	select {
	case s.upkeep <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *store) unlockUpkeep() { <-s.upkeep }

func (s *store) tidySoon() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// keepUp tidies in the background. After a failure the log still has all, and Tidy tells of a lasting one.
func (s *store) keepUp(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.wake:
		}
		if s.Tidy(ctx, true) != nil {
			select {
			case <-ctx.Done():
			case <-time.After(time.Second):
			}
		}
	}
}

func (s *store) Tidy(ctx context.Context, thorough bool) error {
	for more := true; more; {
		if err := s.lockUpkeep(ctx); err != nil {
			return err
		}
		more = false
		_, err := s.reshape(func(t *table, made *[]*run) ([]*run, error) {
			runs, err := s.compact(ctx, t, thorough, made)
			more = more || len(runs) != len(t.Runs)
			return runs, err
		})
		if s.unlockUpkeep(); err != nil {
			return err
		}
	}
	return nil
}

// freeze returns the store as it is, with its loose runs closed, and starts a log file for what follows.
func (s *store) freeze() (*manifest, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.disk != nil {
		if err := s.startLog(); err != nil {
			return nil, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, t := range s.Tables {
		if n := len(t.Runs); n > 0 && t.Runs[n-1].open {
			closed, last := *t, *t.Runs[n-1]
			last.open, closed.Runs = false, append(slices.Clone(t.Runs[:n-1]), &last)
			s.Tables[id] = &closed
		}
	}
	s.unsaved = 0
	return &manifest{s.Position, maps.Clone(s.Tables), maps.Clone(s.Notes), maps.Clone(s.Holds), slices.Clone(s.Retired)}, nil
}

// reshape writes a manifest in which all loose rows are in runs, and each table has the runs
// that rearrange, unless nil, gives it. The caller holds the upkeep.
func (s *store) reshape(rearrange func(t *table, made *[]*run) ([]*run, error)) (m *manifest, err error) {
	if m, err = s.freeze(); err != nil {
		return nil, cannotWrite(err)
	}
	var made []*run
	var failure error // of rearrange, which holds up no other table
	before := maps.Clone(m.Tables)
	for _, id := range slices.Sorted(maps.Keys(before)) {
		t, newest := *before[id], int64(0)
		t.Runs = replaced(t.Runs, func(r *run) ([]*run, bool) {
			l := loader{store: s, layout: &t.Layout, newest: &newest, made: &made, chunks: r.loose, rows: r.rows()}
			if r.loose != nil && err == nil {
				err = l.finish()
			}
			return l.runs, r.loose != nil
		})
		if err != nil {
			s.discard(made)
			return nil, err
		}
		flushed := t.Runs
		if rearrange != nil {
			runs, err := rearrange(&t, &made)
			if failure = errors.Join(failure, err); err == nil {
				t.Runs = runs
			}
		}
		m.Tables[id] = &t
		m.retire(flushed, &t, 0)
	}
	if s.disk != nil {
		if unsure, err := m.write(s.disk); err != nil {
			if !unsure {
				s.discard(made)
			}
			return nil, cannotWrite(err)
		}
	}
	s.install(m, before, made)
	return m, errors.Join(failure, s.sweep())
}

// install gives each table the manifest's runs in place of those that it had when that was frozen.
func (s *store) install(m *manifest, before map[int64]*table, made []*run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := map[*run]bool{}
	for id, old := range before {
		if t := s.Tables[id]; t != nil {
			next := *t
			next.Runs = slices.Concat(m.Tables[id].Runs, t.Runs[len(old.Runs):])
			s.Tables[id] = &next
			s.retire(old.Runs, &next)
			for _, r := range next.Runs {
				kept[r] = true
			}
		}
	}
	s.retire(slices.DeleteFunc(made, func(r *run) bool { return kept[r] }), nil)
	s.flushed = m.Position
}

func (s *store) retire(runs []*run, now *table) {
	s.version++
	s.manifest.retire(runs, now, s.version)
}

// retire notes those of some runs that a table, which may be nil, no longer has.
func (m *manifest) retire(runs []*run, now *table, version int64) {
	kept := map[*run]bool{}
	for i := 0; now != nil && i < len(now.Runs); i++ {
		kept[now.Runs[i]] = true
	}
	for _, r := range runs {
		if r.Size > 0 && !kept[r] {
			m.Retired = append(m.Retired, retired{r.Number, m.Position, version})
		}
	}
}

// sweep deletes the log files and segments that no restart, reader or follower of the log can need.
func (s *store) sweep() (err error) {
	if s.disk == nil {
		return nil
	}
	s.mu.Lock()
	floor, oldest := min(s.floor(), s.flushed+1), s.version
	for _, version := range s.snapshots {
		oldest = min(oldest, version)
	}
	var names []string
	for ; len(s.logFiles) > 1 && s.logFiles[1] <= floor; s.logFiles = s.logFiles[1:] {
		names = append(names, logName(s.logFiles[0]))
	}
	s.Retired = slices.DeleteFunc(s.Retired, func(r retired) bool {
		unused := r.Position < floor && r.version <= oldest
		if unused {
			names = append(names, segmentName(r.Number))
		}
		return unused
	})
	s.mu.Unlock()
	for _, name := range names {
		if fault := s.disk.Remove(name); !errors.Is(fault, fs.ErrNotExist) {
			err = errors.Join(err, fault)
		}
	}
	if err != nil {
		return cannotWrite(err)
	}
	return nil
}

// Segments are merged this many at a time, and at most so many.
const (
	fewestMerged = 4
	mostMerged   = 16
)

// compact returns a table's runs without those that have expired, and with some neighbours merged.
func (s *store) compact(ctx context.Context, t *table, thorough bool, made *[]*run) ([]*run, error) {
	cutoff := t.cutoff(time.Now().UnixNano())
	runs, hides := t.Runs, expiredRowsHide(&t.Layout)
	for i := len(runs) - 1; i >= 0; i-- {
		if _, last := runs[i].span(); last < cutoff && (!hides || i == 0) {
			runs = slices.Delete(slices.Clone(runs), i, i+1)
		}
	}
	from, to := s.toMerge(runs, thorough && t.Time >= 0)
	if from == to {
		return runs, nil
	}
	part, newest := *t, int64(0)
	if hides && from > 0 {
		part.Retention = 0
	}
	merged := loader{store: s, layout: &t.Layout, newest: &newest, made: made}
	err := s.newReader(&part, runs[from:to], everyRun, durable.Request{Layout: t.Layout, Columns: t.All()}).Each(func(b *batch.Batch) error {
		return errors.Join(ctx.Err(), merged.add(b))
	})
	if err == nil {
		err = merged.finish()
	}
	return slices.Concat(runs[:from], merged.runs, runs[to:]), errors.Join(err, merged.wait())
}

// toMerge finds neighbours that are small and of about one size or, with overlaps, that mostly cover the same time.
func (s *store) toMerge(runs []*run, overlaps bool) (from, to int) {
	for end := len(runs); end >= fewestMerged; end-- {
		rows, largest, bytes, spans := 0, 0, int64(0), 0.0
		first, last := batch.EndOfTime, batch.NoTime
		for start := end - 1; start >= max(0, end-mostMerged); start-- {
			r := runs[start]
			begins, ends := r.span()
			rows, largest, bytes = rows+r.rows(), max(largest, r.rows()), bytes+r.Size
			first, last, spans = min(first, begins), max(last, ends), spans+float64(uint64(ends-begins))
			small := rows <= s.options.SegmentRows && bytes <= segmentBytes/8 && 2*largest <= max(rows, s.options.SegmentRows/64)
			if end-start >= fewestMerged && (small || overlaps && spans > 3*float64(uint64(last-first))) {
				from, to = start, end
			}
		}
		if from < to {
			break
		}
	}
	return from, to
}
