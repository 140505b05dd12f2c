package bind

import (
	"slices"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/connector"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/internal/option"
	"github.com/moteql/moteql/internal/suggest"
	"github.com/moteql/moteql/sql/internal/cql"
	"github.com/moteql/moteql/sql/internal/syntax"
)

const (
	defaultGuestMemory = 64 << 20
	leastGuestMemory   = 64 << 10
	mostGuestMemory    = 1 << 30
	defaultTimeout     = int64(5 * time.Second)
)

func (b *binder) findType(name string) *algebra.RowType {
	all := b.Types()
	if i := slices.IndexFunc(all, func(t *algebra.RowType) bool { return sameName(t.Name, name) }); i >= 0 {
		return all[i]
	}
	return nil
}

func (b *binder) findTransformer(name string) *meta.Transformer {
	all := b.Transformers()
	if i := slices.IndexFunc(all, func(t *meta.Transformer) bool { return sameName(t.Name, name) }); i >= 0 {
		return all[i]
	}
	return nil
}

func (b *binder) typeNamed(name syntax.Name) *algebra.RowType {
	if t := b.findType(name.Text); t != nil {
		return t
	}
	var names []string
	for _, t := range b.Types() {
		names = append(names, t.Name)
	}
	b.failUnknown("type", name, names, "CREATE TYPE name (attribute TYPE, …) defines one")
	return &algebra.RowType{}
}

func (b *binder) transformerNames() (names []string) {
	for _, t := range b.Transformers() {
		names = append(names, t.Name)
	}
	return names
}

func (b *binder) transformerNamed(name syntax.Name) *meta.Transformer {
	t := b.findTransformer(name.Text)
	if t == nil {
		b.failUnknown("transformer", name, b.transformerNames(), "CREATE TRANSFORMER defines one; a file is read as FROM 'file'")
	}
	return t
}

func (b *binder) failUnknown(kind string, name syntax.Name, known []string, otherwise string) {
	if len(known) > 0 {
		otherwise = suggest.Hint(name.Text, known)
	}
	b.fail(name.Span, "unknown %s %s", kind, name.Text).WithHint(otherwise)
}

func (b *binder) typing(written *syntax.Typing) *meta.Command {
	isType := written.Kind == "type"
	exists := isType && b.findType(written.Name.Text) != nil || !isType && b.findTransformer(written.Name.Text) != nil
	if written.Lenient && exists != written.Drop {
		return &meta.Command{}
	}
	c := &meta.Command{Verb: meta.DefineTransformer, Name: written.Name.Text, Replace: written.OrReplace || written.Drop, IfNotExists: written.Lenient && !written.Drop}
	switch {
	case isType && written.Drop:
		c.Verb, c.Name = meta.DefineType, b.typeNamed(written.Name).Name
	case isType:
		c.Verb, c.Type = meta.DefineType, b.defineType(written)
	case written.Drop:
		b.transformerNamed(written.Name)
	default:
		c.Transformer = b.defineTransformer(written)
	}
	if !isType && exists && c.Replace {
		b.refuseViewsOf(written.Name)
	}
	return c
}

func (b *binder) defineType(written *syntax.Typing) *algebra.RowType {
	t := &algebra.RowType{Name: written.Name.Text}
	var names []syntax.Name
	for _, a := range written.Attributes {
		if sameName(a.Name.Text, algebra.TimeAttribute) && a.Type != batch.Timestamp {
			b.fail(a.Name.Span, "the attribute %s stands for the event time, so it must be a TIMESTAMP", a.Name.Text)
		}
		names, t.Attributes = append(names, a.Name), append(t.Attributes, algebra.Attribute{Name: a.Name.Text, Type: a.Type})
	}
	if b.refuseRepeats(names); len(t.Schema()) == 0 {
		b.fail(written.Name.Span, "the type %s needs an attribute besides the event time", t.Name)
	}
	return t
}

func (b *binder) defineTransformer(written *syntax.Typing) *meta.Transformer {
	t := &meta.Transformer{Transform: algebra.Transform{Name: written.Name.Text, Memory: defaultGuestMemory, Timeout: defaultTimeout}}
	if IsOperator(t.Name) || sameName(t.Name, exportedName) || b.libraryOperator(t.Name) != nil {
		b.fail(written.Name.Span, "there is an operator %s already", t.Name).WithHint("choose another name")
	} else if !cql.IsTransformerName(t.Name) {
		b.fail(written.Name.Span, "a query could not use a transformer called %s", t.Name).WithHint("use letters, digits and _, and no keyword")
	}
	for _, in := range written.Inputs {
		t.Labels, t.In = append(t.Labels, in.Label.Text), append(t.In, *b.typeNamed(in.Type))
	}
	if t.Out, t.Path = *b.typeNamed(written.Returns), b.absolute(written.Path); t.Path == "-" {
		b.fail(written.Path.Span, "a module cannot be read from standard input")
	}
	for _, o := range written.Options {
		value := o.Values[0].Text
		var err error
		switch o.Name.Text {
		case "memory":
			t.Memory, _ = literal.ParseSize(value) // 0 is out of range
			err = option.Must(leastGuestMemory <= t.Memory && t.Memory <= mostGuestMemory, "a size from '64KiB' to '1GiB'")
		case "timeout":
			t.Timeout, _ = literal.ParseDuration(value)
			err = option.Must(0 < t.Timeout && t.Timeout <= int64(time.Hour), "a duration such as '250ms', of at most '1h'")
		default:
			b.fail(o.Name.Span, "a transformer has no option %s", o.Name.Text).WithHint("its options are memory and timeout")
		}
		if err != nil {
			b.fail(o.Values[0].Span, "the option %s %v", o.Name.Text, err)
		} else if len(o.Values) > 1 {
			b.fail(o.Values[1].Span, "the option %s takes one value", o.Name.Text)
		}
	}
	return t
}

// refuseViewsOf fails if a view, an AQL statement or a pipeline uses a transformer.
func (b *binder) refuseViewsOf(name syntax.Name) {
	for _, s := range b.Streams() {
		if s.Kind != "view" {
			continue
		}
		trial := newBinder(b.SchemaSource, "", b.zone, nil)
		if trial.read(s, syntax.Span{}); slices.ContainsFunc(trial.spent.transformers, func(u use) bool { return sameName(u.transformer, name.Text) && u.view == s.Name }) {
			b.fail(name.Span, "cannot drop or replace %s: %s uses it", name.Text, s.Name).WithHint("first run DROP VIEW " + cql.QuoteName(s.Name))
		}
	}
}

// columnsOf declares those of CREATE STREAM name OF type. A stream has an event time even if its type leaves that out:
// a live one then gets the time of arrival, as any does that declares none.
func (b *binder) columnsOf(written *syntax.Create) (columns []syntax.ColumnDef) {
	t := b.typeNamed(written.Of)
	add := func(name string, typ batch.Type) {
		columns = append(columns, syntax.ColumnDef{Name: syntax.Name{Text: name, Span: written.Of.Span}, Type: typ})
	}
	live, _ := connector.Named(optionsOf(written.Options).Get("connector"))
	timed := slices.ContainsFunc(t.Attributes, func(a algebra.Attribute) bool { return sameName(a.Name, algebra.TimeAttribute) })
	if written.Kind == "stream" && (timed || live.Source == nil) {
		add(algebra.TimeAttribute, batch.Timestamp)
	}
	for _, a := range t.Attributes {
		if written.Kind != "stream" || !sameName(a.Name, algebra.TimeAttribute) {
			add(a.Name, a.Type)
		}
	}
	return columns
}
