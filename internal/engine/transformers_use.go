package engine

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
)

func transformerNames(plan *algebra.Node) (names []string) {
	for _, t := range algebra.TransformsOf(plan) {
		names = append(names, t.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// useTransformers keeps those of a statement's plan from being dropped until it is done.
func (e *Engine) useTransformers(plan *algebra.Node) (done func()) {
	names := transformerNames(plan)
	if len(names) == 0 {
		return func() {}
	}
	e.transforming.Store(&names, true)
	return func() { e.transforming.Delete(&names) }
}

// checkTransformers fails if one of a plan's has gone since the plan was bound. The caller holds the lock of the queries.
func (e *Engine) checkTransformers(plan *algebra.Node) error {
	for _, t := range algebra.TransformsOf(plan) {
		if current := e.catalog.Transformers().Get(t.Name); current == nil || !reflect.DeepEqual(&current.Transform, t) {
			return fmt.Errorf("%s was dropped or replaced while the query was starting", t.Name)
		}
	}
	return nil
}

// checkTransformerUnused leaves views to the binder. The caller holds the lock of the queries.
func (e *Engine) checkTransformerUnused(name string) error {
	among := func(names []string) bool {
		return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
	}
	for _, q := range e.queries.live {
		if among(transformerNames(q.bound)) {
			return fmt.Errorf("cannot drop or replace %s: the running query %s uses it\nhint: first run kill %[2]s", name, q.name)
		}
	}
	for _, q := range e.queries.standing {
		if among(q.Transformers) {
			return fmt.Errorf("cannot drop or replace %s: the query %s uses it\nhint: first run DROP QUERY %[2]s", name, q.Name)
		}
	}
	for names := range e.transforming.Range {
		if among(*names.(*[]string)) {
			return fmt.Errorf("cannot drop or replace %s: a running statement or subscription uses it", name)
		}
	}
	return nil
}
