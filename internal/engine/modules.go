package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/internal/transformer"
)

// Module returns the code that has a SHA-256, in hex, if it is a transformer's or has been added. It must not be changed.
func (e *Engine) Module(hash string) ([]byte, bool) {
	if code, ok := e.modules.defined.Code(hash); ok {
		return code, true
	}
	return e.modules.added.Code(hash)
}

// AddModule checks and compiles a module, and lets the plans of this process run it until the
// engine is closed. It is not stored. The code must not be changed afterwards.
func (e *Engine) AddModule(code []byte) error {
	m, err := transformer.NewModule(code)
	if err != nil {
		return err
	} else if _, err := transformer.Compile(context.Background(), m); err != nil {
		return err
	}
	e.modules.added.Add(m)
	return nil
}

// modules are those of the catalog's transformers, and those of AddModule.
type modules struct{ defined, added transformer.Library }

func (m *modules) close() {
	m.defined.Close()
	m.added.Close()
}

// compileModules does ahead what would take seconds under the lock of the queries. A fault shows when the plan starts.
func (r *run) compileModules(plan *algebra.Node) {
	for _, hash := range algebra.ModulesOf(plan) {
		if m, err := transformer.Find(hash); err == nil {
			_, _ = transformer.Compile(r.ctx, m)
		}
	}
}

func (e *Engine) loadModules() {
	_ = e.dropIdleModules() // which a crash may have left; a full disk must not keep the database from being read
	for _, m := range e.catalog.Modules().All() {
		e.modules.defined.Add(transformer.Module(*m))
	}
}

func (e *Engine) dropIdleModules() (err error) {
	all := e.catalog.Transformers().All()
	for _, m := range e.catalog.Modules().All() {
		if !slices.ContainsFunc(all, func(t *meta.Transformer) bool { return t.Module == m.Hash }) {
			e.modules.defined.Remove(m.Hash)
			err = errors.Join(err, e.catalog.Modules().Put(m.Hash, nil))
		}
	}
	return err
}
