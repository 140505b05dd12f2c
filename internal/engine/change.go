package engine

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/durable"
	"github.com/moteql/moteql/internal/meta"
)

// The catalog and the store commit apart. A note marks a table whose definition is
// being added or removed, and the catalog then decides whether its rows stay.
const undecidedNotes = "undecided/"

// redefine commits a transaction, and changes the catalog so that it may gain or lose some tables.
func (e *Engine) redefine(txn durable.Txn, change func() error, ids ...int64) error {
	for _, id := range ids {
		if id != 0 {
			txn.Note(undecidedNotes+strconv.FormatInt(id, 10), []byte{1})
		}
	}
	if err := e.store.Commit(txn); err != nil {
		return err
	}
	err := change()
	_ = e.decideTables() // or else the next change or Open does
	return err
}

func (e *Engine) decideTables() error {
	txn := e.store.Begin()
	for _, name := range e.store.NoteNames(undecidedNotes) {
		id, _ := strconv.ParseInt(name, 10, 64)
		txn.Note(undecidedNotes+name, nil)
		if !slices.ContainsFunc(e.catalog.Streams(), func(s *meta.Stream) bool { return s.ID == id }) {
			txn.Drop(id)
			dropLedger(txn, id)
			for _, source := range e.store.NoteNames(lateNotes(id)) {
				txn.Note(lateNotes(id)+source, nil)
			}
		}
	}
	return e.store.Commit(txn)
}

func giveTable(s *meta.Stream) {
	if s != nil && s.Kind != "view" && s.Kind != "sink" && (!s.File() || s.Options.Has("speed")) {
		s.ID = newTableID()
	}
}

func (r *run) create(c meta.Bound) (rows int64, err error) {
	txn := r.engine.store.Begin()
	defer txn.Abort()
	giveTable(c.Stream)
	giveTable(c.LateInto)
	var filled int64
	if c.Plan != nil {
		s := storedOf(&algebra.Scan{Source: &c.Stream.Source, Time: -1})
		if filled, err = s.id, r.execute(r.optimize(c.Plan), func(b *batch.Batch) error {
			rows += int64(b.N)
			return txn.Add(s.id, s.layout, b)
		}); err != nil {
			return 0, err
		}
	}
	sources, err := r.put(c, txn, filled)
	if err != nil {
		return 0, err
	}
	return rows, r.awaitConnected(sources, false)
}

// put adds a definition, with the transaction that fills its table if it has one. It returns the source that this starts, if any.
func (r *run) put(c meta.Bound, txn durable.Txn, filled int64) ([]*intake, error) {
	e := r.engine
	defer e.lockDefinitions()()
	old, exists := e.catalog.Stream(c.Stream.Name)
	switch {
	case !exists:
		old = &meta.Stream{}
	case c.IfNotExists:
		return nil, nil
	case e.store.Extent(old.ID).Rows > 0:
		return nil, c.Locate(fmt.Errorf("the %s %s exists and holds rows\nhint: to lose them, first run DROP %s", old.Kind, old.Name, strings.ToUpper(old.Kind)))
	case !c.Replace:
		return nil, c.Locate(fmt.Errorf("the %s %s exists already\nhint: use CREATE OR REPLACE, or IF NOT EXISTS", old.Kind, old.Name))
	}
	if err := e.queries.checkUnused(c.Stream.Name); err != nil && (old.Kind != "sink" || c.Stream.Kind != "sink") {
		return nil, c.Locate(err)
	} else if err := e.checkColumns(c.Stream, ""); err != nil {
		return nil, c.Locate(err)
	}
	if err := e.redefine(txn, func() error {
		if c.LateInto != nil {
			if _, taken := e.catalog.Stream(c.LateInto.Name); !taken {
				if err := e.catalog.Put(c.LateInto); err != nil {
					return err
				}
			}
		}
		return e.catalog.Put(c.Stream)
	}, filled, old.ID); err != nil {
		return nil, c.Locate(err)
	}
	e.queries.forget(c.Stream.Name)
	r.redefineSink(c.Stream.Name)
	return e.retain(c.Stream.Name), nil
}

func (r *run) alter(c *meta.Command) error {
	e, s := r.engine, c.Stream
	if c.Plan != nil {
		err := r.execute(r.optimize(c.Plan), func(*batch.Batch) error { return nil })
		if bad, ok := errors.AsType[*algebra.BadRow](err); ok {
			return fmt.Errorf("cannot add the column %s to %s: in a stored row it %s\nhint: first UPDATE or DELETE such rows, or use TRY_CAST", bad.Column, s.Name, bad.Cause)
		} else if err != nil {
			return err
		}
	}
	defer e.lockDefinitions()()
	old, ok := e.catalog.Stream(s.Name)
	if !ok || old.ID != s.ID || changed(old.Options, s.Options) != nil || len(old.Columns)+len(old.Computed)+1 != len(s.Columns)+len(s.Computed) {
		return fmt.Errorf("%s was changed meanwhile; run the statement again", s.Name)
	}
	return e.catalog.Put(s)
}

// define puts views in place of any of their names: all of them, or none.
func (e *Engine) define(views []*meta.Stream) error {
	defer e.lockDefinitions()()
	replaced := make([]*meta.Stream, len(views))
	for i, view := range views {
		old, exists := e.catalog.Stream(view.Name)
		if replaced[i] = old; exists && old.Kind != "view" {
			return fmt.Errorf("the %s %s exists already\nhint: choose another name, or first run DROP %s %s", old.Kind, old.Name, strings.ToUpper(old.Kind), old.Name)
		}
		if err := e.queries.checkUnused(view.Name); err != nil {
			return err
		}
	}
	for i, view := range views {
		if err := e.catalog.Put(view); err != nil {
			for j, old := range replaced[:i] {
				if old == nil {
					err = errors.Join(err, e.catalog.Delete(views[j].Name))
				} else {
					err = errors.Join(err, e.catalog.Put(old))
				}
			}
			return err
		}
	}
	for _, view := range views {
		e.queries.forget(view.Name)
	}
	return nil
}

// lockDefinitions also keeps queries from starting, so that none comes to read what is being replaced.
func (e *Engine) lockDefinitions() (unlock func()) {
	e.defining.Lock()
	e.queries.mu.Lock()
	e.mu.Lock()
	return func() {
		e.mu.Unlock()
		(&delivery{run: e.background()}).complete()
		e.queries.mu.Unlock()
		e.defining.Unlock()
	}
}

// checkDefined fails if the table of one of some streams has gone since a statement was bound to them.
func (e *Engine) checkDefined(streams []*meta.Stream) error {
	for _, s := range streams {
		if current, ok := e.catalog.Stream(s.Name); s.ID != 0 && (!ok || current.ID != s.ID) {
			return fmt.Errorf("%s was dropped or replaced while the query was starting", s.Name)
		}
	}
	return nil
}

func (r *run) drop(s *meta.Stream) error {
	e := r.engine
	defer e.lockDefinitions()()
	if err := e.queries.checkUnused(s.Name); err != nil {
		return err
	}
	current, exists := e.catalog.Stream(s.Name)
	if !exists {
		return nil
	}
	defer e.queries.forget(s.Name)
	defer e.retain(s.Name)
	defer r.redefineSink(s.Name)
	return e.redefine(e.store.Begin(), func() error { return e.catalog.Delete(s.Name) }, current.ID)
}
