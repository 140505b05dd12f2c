// Package engine runs statements: it binds and plans each one, connects the plan
// to files and to the rows that it holds, and keeps the catalog.
package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/moteql/moteql/catalog"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql"
)

// Engine is an open database. It is safe for concurrent use.
type Engine struct {
	catalog *catalog.Catalog
	durable bool
	errors  errorLog
	queries queries

	// mu makes a change to a definition and to its rows one step.
	mu        sync.RWMutex
	rows      map[*catalog.Stream]*heldRows
	functions []*algebra.Function
}

// Open opens the database in dir, or with "" a new one in memory.
func Open(dir string) (*Engine, error) {
	c, err := catalog.Open(dir)
	if err != nil {
		return nil, err
	}
	return &Engine{catalog: c, durable: dir != "", rows: map[*catalog.Stream]*heldRows{}}, nil
}

// Close kills the running queries and closes the database. No statement may still be running.
func (e *Engine) Close() error {
	e.queries.mu.Lock()
	defer e.queries.mu.Unlock()
	return errors.Join(e.NewSession().newRun(context.Background()).finishAll(e.queries.live), e.catalog.Close())
}

// Register adds a function that is written in Go.
func (e *Engine) Register(f *algebra.Function) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	named := func(name string) bool { return strings.EqualFold(name, f.Name) }
	switch {
	case algebra.FunctionNamed(f.Name) != nil || named("unnest"):
		return fmt.Errorf("cannot register %s: it is the name of a built-in function", f.Name)
	case slices.ContainsFunc(e.functions, func(other *algebra.Function) bool { return named(other.Name) }):
		return fmt.Errorf("cannot register %s: it is registered already", f.Name)
	case !sql.IsFunctionName(f.Name):
		return fmt.Errorf("cannot register %q: a query could not call a function of that name", f.Name)
	}
	e.functions = append(slices.Clip(e.functions), f)
	return nil
}

// Columns returns the columns of a stream or table that take values.
func (e *Engine) Columns(stream string) (batch.Schema, error) {
	r := e.NewSession().newRun(context.Background())
	c, err := sql.BindAppend(stream, &algebra.Source{}, false, r.settings.zone, r.scope)
	if err != nil {
		return nil, err
	}
	return c.Stream.Schema(), nil
}

// Append adds a copy of some rows to a stream or table, as INSERT would.
func (e *Engine) Append(ctx context.Context, stream string, names []string, b *batch.Batch, warn func(string)) (err error) {
	defer guard(&err)
	r := e.NewSession().newRun(ctx)
	c, err := r.bindAppend(stream, names, []*batch.Batch{b}, false)
	if err != nil {
		return err
	}
	_, err = r.add(c)
	for _, warning := range r.warnings {
		warn(warning)
	}
	return err
}

// guard turns a panic into an error, so that a fault in one statement does not end the program.
func guard(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error: %v\nhint: this is a fault in MoteQL; please report it with the statement", cause)
	}
}
