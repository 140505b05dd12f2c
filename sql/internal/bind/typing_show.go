package bind

import (
	"fmt"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/sql/internal/cql"
	"github.com/moteql/moteql/sql/internal/syntax"
)

func attributeList(t *algebra.RowType) string {
	var list []string
	for _, a := range t.Attributes {
		list = append(list, cql.QuoteName(a.Name)+" "+a.Type.String())
	}
	return strings.Join(list, ", ")
}

func typeDefinition(t *algebra.RowType) string {
	return "CREATE TYPE " + cql.QuoteName(t.Name) + " (" + attributeList(t) + ")"
}

func transformerDefinition(t *meta.Transformer) string {
	var inputs []string
	for i, in := range t.In {
		if inputs = append(inputs, cql.QuoteName(in.Name)); t.Labels[i] != "" {
			inputs[i] = cql.QuoteName(t.Labels[i]) + " " + inputs[i]
		}
	}
	return fmt.Sprintf("CREATE TRANSFORMER %s (%s) RETURNS %s FROM %s WITH (memory = '%s', timeout = '%s')",
		t.Name, strings.Join(inputs, ", "), cql.QuoteName(t.Out.Name), quote(t.Path), exactSize(t.Memory), exactDuration(t.Timeout))
}

func exactDuration(ns int64) string {
	if ns%1e9 == 0 {
		return fmt.Sprint(ns/1e9, "s")
	}
	return string(literal.AppendDuration(nil, ns))
}

func exactSize(bytes int64) string {
	if bytes%(1<<20) == 0 {
		return fmt.Sprint(bytes>>20, "MiB")
	}
	return fmt.Sprint(bytes, "B")
}

func (b *binder) listTypes() *listing {
	l := newListing("name", "attributes")
	for _, t := range b.Types() {
		l.add(t.Name, attributeList(t))
	}
	return l
}

func (b *binder) listTransformers() *listing {
	l := newListing("name", "inputs", "output", "module")
	l.Schema = append(l.Schema, batch.Field{Name: "memory", Type: batch.Int}, batch.Field{Name: "timeout", Type: batch.Duration})
	for _, t := range b.Transformers() {
		l.Rows = append(l.Rows, []*algebra.Expr{
			text(t.Name), text(strings.Join(t.InNames(), ", ")), text(t.Out.Name), text(t.Module),
			integer(t.Memory), algebra.Const(batch.IntOf(batch.Duration, t.Timeout)),
		})
	}
	return l
}

// showTyping binds a SHOW that is about types or transformers, or returns nil.
// SHOW CREATE of a bare name prefers a stream or query, and then a transformer.
func (b *binder) showTyping(written *syntax.Show) *meta.Command {
	name, kind := written.Name.Text, written.Kind
	switch _, isStream := b.Stream(name); {
	case written.What == "types" || written.What == "transformers":
		t, _ := b.systemTable(systemPrefix + written.What)
		return &meta.Command{Verb: meta.Query, Plan: t.node}
	case kind != "":
	case written.What != "create" || isStream || b.standingView(name) != nil:
		return nil
	case b.findTransformer(name) != nil:
		kind = "transformer"
	case b.findType(name) == nil:
		return nil
	}
	l := newListing("statement")
	if kind != "transformer" {
		l.add(typeDefinition(b.typeNamed(written.Name)) + ";")
	} else if t := b.transformerNamed(written.Name); t != nil {
		l.add(transformerDefinition(t) + ";")
	}
	return &meta.Command{Verb: meta.Query, Plan: l.node(), Plain: true}
}
