package bind

import (
	"cmp"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/meta"
)

// checkAliases sees that external_columns names columns of the stream, each once, and keeps them apart.
func (b *binder) checkAliases(s *meta.Stream, schema batch.Schema, at definitionPlaces) {
	named := map[int]bool{}
	for i, item := range s.Options["external_columns"] {
		name, _, _ := algebra.CutAlias(item)
		c := b.columnNamed(schema, name, at.value("external_columns", i))
		if named[c] {
			b.fail(at.value("external_columns", i), "external_columns gives %s two names", name)
		}
		named[c] = true
	}
	for i, item := range s.Options["external_columns"] {
		name, external, _ := algebra.CutAlias(item)
		for _, f := range schema {
			if !strings.EqualFold(f.Name, name) && strings.EqualFold(cmp.Or(s.External(f.Name), f.Name), external) {
				b.fail(at.value("external_columns", i), "%s and %s would both be called %s", name, f.Name, external)
			}
		}
	}
}
