package storage

import (
	"errors"
	"slices"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/durable"
)

// txn implements durable.Txn.
type txn struct {
	store  *store
	record record
	tables []*pending
	// base is the store as it was at the latest Rewrite.
	base     *manifest
	excludes bool   // it holds the upkeep
	made     []*run // all that it has written
}

type pending struct {
	change
	layout  durable.Layout
	added   loader
	revised loader
}

func (s *store) Begin() durable.Txn { return &txn{store: s} }

func (t *txn) Note(name string, value []byte) {
	if t.record.Notes == nil {
		t.record.Notes = map[string][]byte{}
	}
	t.record.Notes[name] = value
}

func (t *txn) PrivateNote(name string, value []byte) {
	t.Note(name, value)
	t.record.private = append(t.record.private, name)
}

func (t *txn) Hold(name string, position int64) {
	if t.record.Holds == nil {
		t.record.Holds = map[string]int64{}
	}
	t.record.Holds[name] = position
}

func (t *txn) Drop(table int64) {
	t.record.Changes = append(t.record.Changes, &change{Table: table, Drop: true})
}

func (t *txn) pending(table int64, layout durable.Layout) *pending {
	i := slices.IndexFunc(t.tables, func(p *pending) bool { return p.Table == table })
	if i < 0 {
		p := &pending{change: change{Table: table, Newest: batch.NoTime}}
		p.added, p.revised = t.loader(p), t.loader(p)
		i, t.tables = len(t.tables), append(t.tables, p)
	}
	if p := t.tables[i]; len(layout.Schema) > len(p.layout.Schema) {
		p.layout = layout
	}
	return t.tables[i]
}

func (t *txn) loader(p *pending) loader {
	return loader{store: t.store, layout: &p.layout, newest: &p.Newest, made: &t.made}
}

func (t *txn) Add(table int64, layout durable.Layout, rows *batch.Batch) error {
	return t.pending(table, layout).added.add(rows)
}

func (t *txn) Pass(table int64, rows *batch.Batch) {
	p := t.pending(table, durable.Layout{})
	p.Passing = true
	for from := 0; from < rows.N; from += batch.DefaultRows {
		chunk := batch.New(rows.Types())
		chunk.AppendRange(&batch.Batch{Cols: rows.Cols, N: rows.N}, from, min(rows.N, from+batch.DefaultRows))
		p.rows = append(p.rows, chunk)
	}
}

func (t *txn) Advance(table int64, layout durable.Layout, mark int64) {
	t.pending(table, layout).Mark = mark
}

func (t *txn) Trim(table int64, layout durable.Layout, floor int64) {
	t.pending(table, layout).Floor = floor
}

func (t *txn) Revise(table int64, layout durable.Layout, rows *batch.Batch) error {
	return t.pending(table, layout).revised.add(rows)
}

func (t *txn) Snapshot() (durable.Snapshot, error) {
	t.store.mu.Lock()
	v := t.store.snapshot()
	t.store.mu.Unlock()
	for _, p := range t.tables {
		if err := errors.Join(p.added.wait(), p.revised.wait()); err != nil {
			v.Close()
			return nil, err
		}
		c := p.change
		c.Layout, c.Revised, c.Added = &p.layout, p.revised.all(), p.added.all()
		v.tables[p.Table] = c.applied(v.tables[p.Table])
	}
	return v, nil
}

// finish writes all that goes to segments, and completes the record.
func (t *txn) finish() error {
	s := t.store
	for _, p := range t.tables {
		if p.Passing {
			p.Pages, t.record.Changes = len(p.rows), append(t.record.Changes, &p.change)
			continue
		}
		err := errors.Join(p.revised.finish(), p.added.wait())
		if err == nil && (len(p.added.runs) > 0 || p.added.bytes > s.options.FlushBytes/4) {
			err = p.added.finish()
		}
		if err != nil {
			return err
		}
		p.Revised, p.Added, p.rows, p.Pages = p.revised.runs, p.added.runs, p.added.chunks, len(p.added.chunks)
		s.mu.Lock()
		if known := s.Tables[p.Table]; known == nil || len(known.Schema) < len(p.layout.Schema) {
			p.Layout = &p.layout
		}
		s.mu.Unlock()
		if p.Pages+len(p.Replaced)+len(p.runs()) > 0 || p.Mark != 0 || p.Floor != 0 {
			t.record.Changes = append(t.record.Changes, &p.change)
		}
	}
	if len(t.made) > 0 && s.disk != nil {
		if err := s.disk.Sync(); err != nil {
			return cannotWrite(err)
		}
	}
	return nil
}

func (s *store) Commit(begun ...durable.Txn) (err error) {
	var records []*record
	txns := make([]*txn, len(begun))
	for i := range begun {
		t := begun[i].(*txn)
		txns[i] = t
		defer t.Abort()
		if err = errors.Join(err, t.finish()); len(t.record.Changes)+len(t.record.Notes)+len(t.record.Holds) > 0 {
			records = append(records, &t.record)
		}
	}
	if err != nil || len(records) == 0 {
		return err
	}
	if err = s.write(records); err != nil && !s.mayHaveLogged() {
		return err
	}
	for _, t := range txns {
		used := map[*run]bool{}
		for _, c := range t.record.Changes {
			for _, r := range c.runs() {
				used[r] = true
			}
		}
		t.made = slices.DeleteFunc(t.made, func(r *run) bool { return used[r] })
	}
	return err
}

// mayHaveLogged reports whether a write that failed might still be found after a crash.
func (s *store) mayHaveLogged() bool {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.log != nil && s.log.torn
}

func (t *txn) Abort() {
	for _, p := range t.tables {
		_, _ = p.added.wait(), p.revised.wait() // what they wrote is discarded
	}
	t.store.discard(t.made)
	if t.made = nil; t.excludes {
		t.excludes = false
		t.store.unlockUpkeep()
	}
}

func (s *store) discard(runs []*run) {
	for _, r := range runs {
		if r.Size > 0 {
			_ = s.disk.Remove(segmentName(r.Number)) // or else the next Open does
		}
	}
}
