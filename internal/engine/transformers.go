package engine

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/internal/transformer"
)

func (s *scope) Types() []*algebra.RowType { return s.run.engine.catalog.Types().All() }

func (s *scope) Transformers() []*meta.Transformer { return s.run.engine.catalog.Transformers().All() }

func errExists(kind, name string) error {
	return fmt.Errorf("the %s %s exists already\nhint: use CREATE OR REPLACE, or IF NOT EXISTS", kind, name)
}

func typesOf(t *meta.Transformer) []algebra.RowType { return append(slices.Clone(t.In), t.Out) }

func (e *Engine) defineType(c meta.Bound) error {
	defer e.lockDefinitions()()
	if old := e.catalog.Types().Get(c.Name); old != nil && c.IfNotExists {
		return nil
	} else if old != nil && !c.Replace {
		return c.Locate(errExists("type", old.Name))
	}
	for _, t := range e.catalog.Transformers().All() {
		if slices.ContainsFunc(typesOf(t), func(used algebra.RowType) bool { return strings.EqualFold(used.Name, c.Name) }) {
			return c.Locate(fmt.Errorf("cannot drop or replace %s: the transformer %s uses it\nhint: first run DROP TRANSFORMER %[2]s", c.Name, t.Name))
		}
	}
	return e.catalog.Types().Put(c.Name, c.Type)
}

func (r *run) defineTransformer(c meta.Bound) (err error) {
	e, t := r.engine, c.Transformer
	var module transformer.Module
	if t != nil {
		if module, err = r.tryModule(t); err != nil {
			return cmp.Or(r.ctx.Err(), c.Locate(fmt.Errorf("cannot use %s: %w", t.Path, err)))
		}
	}
	defer e.lockDefinitions()()
	if old := e.catalog.Transformers().Get(c.Name); old != nil && c.IfNotExists {
		return nil
	} else if old != nil && !c.Replace {
		return c.Locate(errExists("transformer", old.Name))
	} else if err := e.checkTransformerUnused(c.Name); err != nil {
		return c.Locate(err)
	}
	defer func() { _ = e.dropIdleModules() }() // or else the next change or Open does
	if t != nil {
		if err := e.keepModule(t, module); err != nil {
			return c.Locate(err)
		}
	}
	return e.catalog.Transformers().Put(c.Name, t)
}

// tryModule reads a new transformer's module, sets its hash, and starts it once, so that the guest can check its types.
func (r *run) tryModule(t *meta.Transformer) (transformer.Module, error) {
	module, err := readModule(t.Path)
	if err != nil {
		return module, err
	}
	t.Module = module.Hash
	program, err := transformer.Compile(r.ctx, module)
	if err != nil {
		return module, err
	}
	guest, err := program.Start(r.ctx, &t.Transform)
	if err == nil {
		guest.Close()
	}
	return module, err
}

func readModule(path string) (transformer.Module, error) {
	// Opening a pipe could wait for ever.
	if info, err := os.Stat(path); os.IsNotExist(err) || err == nil && !info.Mode().IsRegular() {
		return transformer.Module{}, errNoModule
	}
	file, err := os.Open(path)
	if err != nil {
		return transformer.Module{}, err
	}
	defer func() { _ = file.Close() }() // it was only read
	code, err := io.ReadAll(io.LimitReader(file, transformer.MaxModuleBytes+1))
	if err != nil {
		return transformer.Module{}, err
	}
	return transformer.NewModule(code)
}

var errNoModule = errors.New("there is no such file")

// keepModule stores a module ahead of its transformer, unless one of that one's types has gone meanwhile.
func (e *Engine) keepModule(t *meta.Transformer, module transformer.Module) error {
	for _, used := range typesOf(t) {
		if !reflect.DeepEqual(e.catalog.Types().Get(used.Name), &used) {
			return fmt.Errorf("the type %s was changed meanwhile; run the statement again", used.Name)
		}
	}
	if e.catalog.Modules().Get(module.Hash) != nil {
		return nil
	} else if err := e.catalog.Modules().Put(module.Hash, (*meta.Module)(&module)); err != nil {
		return err
	}
	e.modules.defined.Add(module)
	return nil
}
