package storage

import (
	"errors"
	"slices"

	"github.com/moteql/moteql/internal/batch"
)

// Txn gathers changes, which Commit makes all at once. It is for one goroutine at a time.
type Txn struct {
	store  *Store
	record Record
	tables []*pending
	// base is the store as it was at the latest Rewrite.
	base     *manifest
	excludes bool   // it holds the upkeep
	made     []*run // all that it has written
}

type pending struct {
	Change
	layout  Layout
	added   loader
	revised loader
}

// Begin starts a transaction, which Commit or Abort must end.
func (s *Store) Begin() *Txn { return &Txn{store: s} }

// Note sets one of the store's notes, or with nil removes it.
func (t *Txn) Note(name string, value []byte) {
	if t.record.Notes == nil {
		t.record.Notes = map[string][]byte{}
	}
	t.record.Notes[name] = value
}

// PrivateNote is Note for a value that tails need not get, so that one which lags does not keep its old versions in memory.
func (t *Txn) PrivateNote(name string, value []byte) {
	t.Note(name, value)
	t.record.private = append(t.record.private, name)
}

// Hold keeps the log from a position on, under a name. 0 lets go.
func (t *Txn) Hold(name string, position int64) {
	if t.record.Holds == nil {
		t.record.Holds = map[string]int64{}
	}
	t.record.Holds[name] = position
}

// Drop removes a table.
func (t *Txn) Drop(table int64) {
	t.record.Changes = append(t.record.Changes, &Change{Table: table, Drop: true})
}

func (t *Txn) pending(table int64, layout Layout) *pending {
	i := slices.IndexFunc(t.tables, func(p *pending) bool { return p.Table == table })
	if i < 0 {
		p := &pending{Change: Change{Table: table, Newest: batch.NoTime}}
		p.added, p.revised = t.loader(p), t.loader(p)
		i, t.tables = len(t.tables), append(t.tables, p)
	}
	if p := t.tables[i]; len(layout.Schema) > len(p.layout.Schema) {
		p.layout = layout
	}
	return t.tables[i]
}

func (t *Txn) loader(p *pending) loader {
	return loader{store: t.store, layout: &p.layout, newest: &p.Newest, made: &t.made}
}

// Add copies new rows, which have the layout's columns and no selection.
func (t *Txn) Add(table int64, layout Layout, rows *batch.Batch) error {
	return t.pending(table, layout).added.add(rows)
}

// Pass is Add for rows that only those who follow the log get. A transaction cannot do both to one table.
func (t *Txn) Pass(table int64, rows *batch.Batch) {
	p := t.pending(table, Layout{})
	p.Passing = true
	for from := 0; from < rows.N; from += batch.DefaultRows {
		chunk := batch.New(rows.Types())
		chunk.AppendRange(&batch.Batch{Cols: rows.Cols, N: rows.N}, from, min(rows.N, from+batch.DefaultRows))
		p.rows = append(p.rows, chunk)
	}
}

// Advance logs a watermark, which follows the transaction's rows.
func (t *Txn) Advance(table int64, layout Layout, mark int64) { t.pending(table, layout).Mark = mark }

// Trim removes the rows before a time, which is more than 0, from a table without retention.
func (t *Txn) Trim(table int64, layout Layout, floor int64) { t.pending(table, layout).Floor = floor }

// Revise is Add for rows that correct the past. Those who follow the log do not get them.
func (t *Txn) Revise(table int64, layout Layout, rows *batch.Batch) error {
	return t.pending(table, layout).revised.add(rows)
}

// Snapshot returns the store as it is now, with the transaction's changes. It must be closed before the transaction ends.
func (t *Txn) Snapshot() (*Snapshot, error) {
	v := t.store.Snapshot()
	for _, p := range t.tables {
		if err := errors.Join(p.added.wait(), p.revised.wait()); err != nil {
			v.Close()
			return nil, err
		}
		c := p.Change
		c.Layout, c.Revised, c.Added = &p.layout, p.revised.all(), p.added.all()
		v.tables[p.Table] = c.applied(v.tables[p.Table])
	}
	return v, nil
}

// finish writes all that goes to segments, and completes the record.
func (t *Txn) finish() error {
	s := t.store
	for _, p := range t.tables {
		if p.Passing {
			p.Pages, t.record.Changes = len(p.rows), append(t.record.Changes, &p.Change)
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
			t.record.Changes = append(t.record.Changes, &p.Change)
		}
	}
	if len(t.made) > 0 && s.disk != nil {
		if err := s.disk.Sync(); err != nil {
			return cannotWrite(err)
		}
	}
	return nil
}

// Commit ends some transactions of the store. They are durable when it returns, or on an error none is made.
func (s *Store) Commit(txns ...*Txn) (err error) {
	var records []*Record
	for _, t := range txns {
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
func (s *Store) mayHaveLogged() bool {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.log != nil && s.log.torn
}

// Abort discards the transaction. After Commit it does nothing.
func (t *Txn) Abort() {
	for _, p := range t.tables {
		_, _ = p.added.wait(), p.revised.wait() // what they wrote is discarded
	}
	t.store.discard(t.made)
	if t.made = nil; t.excludes {
		t.excludes = false
		t.store.unlockUpkeep()
	}
}

func (s *Store) discard(runs []*run) {
	for _, r := range runs {
		if r.Size > 0 {
			_ = s.disk.Remove(segmentName(r.Number)) // or else the next Open does
		}
	}
}
