package bind

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/internal/suggest"
	"github.com/moteql/moteql/sql/internal/cql"
	"github.com/moteql/moteql/sql/internal/syntax"
)

const maxViewDepth = 100

func sameName(a, b string) bool { return strings.EqualFold(a, b) }

// named binds a name in FROM.
func (b *binder) named(name syntax.Name) table {
	for _, q := range slices.Backward(b.with) {
		if sameName(q.name, name.Text) {
			b.spendItems(q.items, name.Span)
			return q.table
		}
	}
	if t, ok := b.systemTable(name.Text); ok {
		return t
	}
	if b.refuseCycle(name) {
		return standIn()
	}
	s := b.lookUp(name)
	if s == nil {
		return standIn()
	}
	t := b.read(s, name.Span)
	t.sink = nil
	return t
}

// refuseCycle fails if the name is that of a view which is being defined or read.
func (b *binder) refuseCycle(name syntax.Name) bool {
	cyclic := slices.ContainsFunc(b.views, func(view string) bool { return sameName(view, name.Text) })
	if cyclic {
		b.fail(name.Span, "%s would read itself, which is a cycle", name.Text).WithHint("give the result a name of its own")
	}
	return cyclic
}

// lookUp finds a definition, or fails.
func (b *binder) lookUp(name syntax.Name) *meta.Stream {
	if s, ok := b.Stream(name.Text); ok {
		return s
	} else if s := b.standingView(name.Text); s != nil {
		return s
	}
	var names []string
	for _, q := range b.with {
		names = append(names, cql.QuoteName(q.name))
	}
	system := strings.HasPrefix(strings.ToLower(name.Text), systemPrefix)
	for _, s := range b.Streams() {
		if isSystem(s) && system {
			names = append(names, s.Name)
		} else if !isSystem(s) && !system {
			names = append(names, cql.QuoteName(s.Name))
		}
	}
	if system {
		names = append(names, systemTableNames()...)
	}
	hint := suggest.Hint(name.Text, names)
	if !system && (hint == "" || strings.ContainsAny(name.Text, "./")) {
		hint = "define it with CREATE STREAM, or read a file by its path in single quotes; only a database, as of --db, keeps definitions"
	}
	b.fail(name.Span, "unknown stream or table %s", name.Text).WithHint(hint)
	return nil
}

// read binds a definition. A mistake in its stored text is laid at the place that uses it.
func (b *binder) read(s *meta.Stream, at syntax.Span) table {
	inner := b.stored(s.Query, s.Zone)
	t := standIn()
	switch {
	case s.Kind == "sink":
		b.fail(at, "%s is a sink, and has no rows to read", s.Name).WithHint("SHOW SINKS tells what it has sent")
	case s.Kind != "view":
		t = inner.scan(s, definitionPlaces{})
	case len(b.views) >= maxViewDepth:
		b.fail(at, "views read one another deeper than the limit of %d", maxViewDepth)
	default:
		inner.views = append(slices.Clone(b.views), s.Name)
		t = inner.view(s)
	}
	if inner.err == nil {
		return t
	}
	message := inner.err.Message
	if !strings.HasPrefix(message, "in the definition of ") {
		message = "in the definition of " + s.Name + ": " + message
	}
	b.fail(at, "%s", message).WithHint(inner.err.Hint)
	return standIn()
}

// file binds a path in FROM.
func (b *binder) file(path syntax.Name) table {
	absolute := b.absolute(path)
	b.files = append(b.files, syntax.Name{Text: absolute, Span: path.Span})
	s := &meta.Stream{Kind: "stream", Source: algebra.Source{
		Name: path.Text, Inferred: true, Options: algebra.Options{"path": {absolute}}, Zone: b.zone,
	}}
	if b.err != nil {
		return standIn()
	} else if err := b.Inspect(&s.Source); err != nil {
		b.failWith(path.Span, err)
		return standIn()
	}
	return b.scan(s, definitionPlaces{name: path.Span})
}

func (b *binder) absolute(path syntax.Name) string {
	if path.Text == "" || b.kept && filepath.IsAbs(path.Text) {
		return path.Text
	}
	absolute, err := b.Path(path.Text)
	if err != nil {
		b.failWith(path.Span, err)
	}
	return absolute
}
