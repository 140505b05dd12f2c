package engine

import (
	"slices"
	"strings"

	"github.com/moteql/moteql/adapters"
	"github.com/moteql/moteql/catalog"
	"github.com/moteql/moteql/exec"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// A scope is the database as one statement sees it. It is a sql.SchemaSource.
type scope struct {
	run       *run
	widenings widenings
	// rows has those of each source without a path, as they were when the statement first named it.
	rows     map[string][]*batch.Batch
	inferred map[string][]algebra.SourceColumn // of the files named in FROM
	inOrder  []string                          // those of rows that are in event-time order
	opened   []*algebra.Source
}

func (s *scope) Stream(name string) (*catalog.Stream, bool) {
	if i := slices.IndexFunc(systemTables, func(t systemTable) bool { return strings.EqualFold(t.name, name) }); i >= 0 {
		t := systemTables[i]
		s.rows[t.name] = []*batch.Batch{t.rows(s.run)}
		return t.definition(), true
	}
	e := s.run.engine
	e.mu.RLock()
	defer e.mu.RUnlock()
	stream, ok := e.catalog.Stream(name)
	if !ok {
		return nil, false
	}
	if _, seen := s.rows[stream.Name]; !seen {
		s.rows[stream.Name] = e.rows[stream].snapshot()
		if e.rows[stream].inOrder() {
			s.inOrder = append(s.inOrder, stream.Name)
		}
	}
	if stream.Inferred {
		widened := *stream
		widened.Columns, stream = s.widenings.apply(&stream.Source), &widened
	}
	return stream, true
}

func (s *scope) InOrder(name string) bool { return slices.Contains(s.inOrder, name) }

func (s *scope) Warn(message string) { s.run.warn(message) }

func (s *scope) Streams() []*catalog.Stream {
	all := s.run.engine.catalog.Streams()
	for _, t := range systemTables {
		all = append(all, t.definition())
	}
	return all
}

func (s *scope) Inspect(source *algebra.Source) (err error) {
	if !source.Inferred {
		return adapters.CheckSource(source)
	}
	path, bare := source.Options.Get("path"), len(source.Options) == 1
	if source.Columns = s.inferred[path]; source.Columns == nil || !bare {
		if source.Columns, err = adapters.Infer(s.run.ctx, source); err != nil {
			return err
		}
	}
	if bare {
		s.inferred[path] = source.Columns
	}
	source.Columns = s.widenings.apply(source)
	return nil
}

func (s *scope) Functions() []*algebra.Function {
	e := s.run.engine
	e.mu.RLock()
	defer e.mu.RUnlock()
	return e.functions
}

func (*scope) Constant(e *algebra.Expr) (batch.Value, error) { return exec.Constant(e) }
