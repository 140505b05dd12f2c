package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/moteql/moteql/catalog"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql"
)

func (r *run) create(c sql.Bound) (rows int64, err error) {
	e, held := r.engine, &heldRows{}
	if c.Plan != nil {
		chunks, n, err := r.collect(c.Plan)
		if err != nil {
			return 0, err
		}
		held.add(chunks)
		rows = n
	}
	defer e.lockDefinitions()()
	old, exists := e.catalog.Stream(c.Stream.Name)
	switch {
	case exists && c.IfNotExists:
		return 0, nil
	case exists && len(e.rows[old].snapshot()) > 0:
		return 0, c.Locate(fmt.Errorf("the %s %s exists and holds rows\nhint: to lose them, first run DROP %s", old.Kind, old.Name, strings.ToUpper(old.Kind)))
	case exists && !c.Replace:
		return 0, c.Locate(fmt.Errorf("the %s %s exists already\nhint: use CREATE OR REPLACE, or IF NOT EXISTS", old.Kind, old.Name))
	}
	if err := e.queries.checkUnused(c.Stream.Name); err != nil {
		return 0, c.Locate(err)
	}
	if c.LateInto != nil {
		if _, taken := e.catalog.Stream(c.LateInto.Name); !taken {
			err = e.catalog.Put(c.LateInto)
		}
	}
	if err == nil {
		err = e.catalog.Put(c.Stream)
	}
	if err != nil {
		return 0, c.Locate(err)
	}
	delete(e.rows, old)
	e.rows[c.Stream] = held
	e.queries.forget(c.Stream.Name)
	r.warnNotKept(c.Stream, rows)
	return rows, nil
}

// define puts views in place of any of their names: all of them, or none.
func (e *Engine) define(views []*catalog.Stream) error {
	defer e.lockDefinitions()()
	replaced := make([]*catalog.Stream, len(views))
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
	e.queries.mu.Lock()
	e.mu.Lock()
	return func() {
		e.mu.Unlock()
		e.queries.mu.Unlock()
	}
}

func (r *run) warnNotKept(s *catalog.Stream, rows int64) {
	if r.engine.durable && rows > 0 {
		r.warn("the rows of " + s.Name + " are held in memory, and only its definition is kept in the database; COPY saves them")
	}
}

func (e *Engine) drop(s *catalog.Stream) error {
	defer e.lockDefinitions()()
	if err := e.queries.checkUnused(s.Name); err != nil {
		return err
	}
	current, _ := e.catalog.Stream(s.Name)
	if err := e.catalog.Delete(s.Name); err != nil {
		return err
	}
	delete(e.rows, current)
	e.queries.forget(s.Name)
	return nil
}

// collect returns copies of a plan's rows, without their event times.
func (r *run) collect(plan *algebra.Node) (chunks []*batch.Batch, rows int64, err error) {
	err = r.execute(r.optimize(plan), func(b *batch.Batch) error {
		chunks, rows = append(chunks, (&batch.Batch{Cols: b.Cols, N: b.N}).Clone()), rows+int64(b.N)
		return nil
	})
	return chunks, rows, err
}

// bindAppend binds the insertion of rows whose columns have the given names.
func (r *run) bindAppend(stream string, names []string, chunks []*batch.Batch, lenient bool) (*catalog.Command, error) {
	source := &algebra.Source{Name: "the new rows."} // no stream's name has a dot
	for i, name := range names {
		source.Columns = append(source.Columns, algebra.SourceColumn{Name: name, Type: chunks[0].Cols[i].Type})
	}
	r.scope.rows[source.Name] = chunks
	return sql.BindAppend(stream, source, lenient, r.settings.zone, r.scope)
}

func (r *run) insert(c *catalog.Command) (int64, error) {
	rows, err := r.add(c)
	if err == nil {
		r.warnNotKept(c.Stream, rows)
		r.warnNotSeen(c.Stream)
	}
	return rows, err
}

func (r *run) warnNotSeen(s *catalog.Stream) {
	qs := &r.engine.queries
	qs.mu.Lock()
	defer qs.mu.Unlock()
	for _, q := range qs.live {
		if slices.Contains(q.tables, s.Name) {
			r.warn("the running query " + q.name + " sees " + s.Name + " as it was at exec; kill it and exec it again for the new rows")
		}
	}
}

// add adds all of the command's rows, or none.
func (r *run) add(c *catalog.Command) (int64, error) {
	chunks, rows, err := r.collect(c.Plan)
	if err != nil {
		return 0, err
	}
	times, err := r.check(c, chunks)
	if err != nil {
		return 0, err
	}
	return rows, r.change(c.Stream, func(h *heldRows) { h.addTimed(chunks, times) })
}

// check fails if a query could not read one of the rows to insert.
func (r *run) check(c *catalog.Command, chunks []*batch.Batch) (times timeRun, err error) {
	r.scope.rows[c.Stream.Name] = chunks
	err = r.execute(c.Check, times.follow)
	if bad, ok := errors.AsType[*algebra.BadRow](err); ok {
		err = fmt.Errorf("cannot add row %d to %s: column %s %s", bad.Line, c.Stream.Name, bad.Column, bad.Cause)
	}
	return times, err
}
