package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/sql/internal/syntax"
)

func (b *binder) create(written *syntax.Create, at definitionPlaces) *meta.Command {
	if old, exists := b.Stream(written.Name.Text); exists && written.IfNotExists {
		b.warnOfOtherOptions(old, written)
		return &meta.Command{}
	}
	if b.refuseDot(written.Name, written.Kind); written.Of.Text != "" {
		written.Columns = b.columnsOf(written)
	}
	s := &meta.Stream{Kind: written.Kind, Source: algebra.Source{Name: written.Name.Text, Zone: b.zone, Options: optionsOf(written.Options)}}
	c := &meta.Command{Verb: meta.Create, Stream: s, Replace: written.OrReplace, IfNotExists: written.IfNotExists}
	switch {
	case written.Kind == "sink":
		b.defineSink(s, written, at)
	case written.As == nil:
		c.LateInto = b.defineSource(s, written, at)
	case written.Kind == "table":
		c.Plan = b.defineFilledTable(s, written.As)
	default:
		b.defineView(s, written.As)
	}
	return c
}

func (b *binder) defineView(s *meta.Stream, q *syntax.Query) {
	b.views, b.args = []string{s.Name}, nil
	b.query(q, nil, nil)
	s.Kind, s.Query = "view", b.storedText(q.Span)
}

func (b *binder) refuseDot(name syntax.Name, kind string) {
	if strings.Contains(name.Text, ".") {
		b.fail(name.Span, "the name of a %s cannot have a dot", kind).WithHint("use _ instead")
	}
}

// storedText returns a part of the statement with its paths made absolute.
func (b *binder) storedText(part syntax.Span) string {
	b.refuseNow()
	slices.SortFunc(b.files, func(x, y syntax.Name) int { return cmp.Compare(x.Span.From, y.Span.From) })
	var stored strings.Builder
	done := part.From
	for _, file := range slices.Compact(b.files) {
		if file.Span.From >= done && (strings.HasPrefix(b.text[file.Span.From:], "'") || !b.inAQL) {
			stored.WriteString(b.text[done:file.Span.From] + quote(file.Text))
			done = file.Span.To
		}
	}
	return stored.String() + b.text[done:part.To]
}

func quote(s string) string { return literal.SQL(batch.BytesOf(batch.Text, s)) }

// defineFilledTable gives a table the columns of a query, and returns the plan for its rows.
func (b *binder) defineFilledTable(s *meta.Stream, q *syntax.Query) *algebra.Node {
	rows := b.query(q, nil, nil).node
	columns := algebra.NamedColumns(rows.Schema)
	for i, f := range rows.Schema {
		f.Type = cmp.Or(f.Type, batch.Text) // a bare NULL has no type to declare
		columns[i].Expr = b.assign(columns[i].Expr, f, q.Span)
		s.Columns = append(s.Columns, algebra.SourceColumn{Name: f.Name, Type: f.Type})
	}
	return algebra.Projected(rows, columns)
}

// defineSource defines a stream or table by its columns and options. It returns
// the definition of the stream for its late rows, if there is none yet.
func (b *binder) defineSource(s *meta.Stream, written *syntax.Create, at definitionPlaces) *meta.Stream {
	columns := written.Columns
	var names []syntax.Name
	for _, c := range columns {
		if names = append(names, c.Name); c.Computed != nil {
			at.computed = append(at.computed, c.Computed)
		}
		b.addColumn(s, c)
	}
	b.refuseRepeats(names)
	hasPath := s.File()
	if s.Remote = (hasPath || s.Fed()) && b.Joined(s.Options.Get("node")); hasPath && !s.Remote && len(s.Options["path"]) == 1 {
		s.Options["path"][0] = b.absolute(at.option("path").Values[0])
	} else if s.Fed() && s.Kind == "table" {
		b.refuseTimeless(s, at.option("connector").Name.Span, "connector")
	} else if b.absolutePaths(s, at); s.Fed() && b.err == nil {
		b.completeColumns(s, at)
	}
	b.primaryKey(s, written)
	if s.Inferred = hasPath && len(columns) == 0; b.err != nil {
		return nil
	}
	if err := b.Inspect(&s.Source); err != nil {
		b.failWith(at.of(err), err)
		return nil
	}
	if len(s.Columns) == 0 {
		b.fail(at.name, "%s has no column to read or to insert", s.Name).WithHint("list its columns, or give only a path to have them inferred")
	}
	t := b.scanOf(s, at)
	if s.Kind == "stream" && !hasPath && !t.node.Timed {
		b.fail(at.name, "the stream %s needs a TIMESTAMP column for its event time", s.Name).WithHint("add one, or use CREATE TABLE")
	}
	if !s.Options.Has("late_into") || b.err != nil {
		return nil
	}
	return b.defineLateTarget(s, t.node.Schema, at.value("late_into", 0))
}

func (b *binder) addColumn(s *meta.Stream, c syntax.ColumnDef) {
	if c.Computed == nil {
		s.Columns = append(s.Columns, algebra.SourceColumn{Name: c.Name.Text, Type: c.Type, From: c.From, Position: c.Position, Envelope: c.Envelope, Level: c.Level})
		return
	}
	span := c.Computed.Span
	s.Computed = append(s.Computed, meta.Computed{Name: c.Name.Text, Type: c.Type, Text: b.text[span.From:span.To], At: len(s.Columns) + len(s.Computed)})
}

func (b *binder) defineLateTarget(s *meta.Stream, schema batch.Schema, at syntax.Span) *meta.Stream {
	name := syntax.Name{Text: s.Options.Get("late_into"), Span: at}
	if _, exists := b.Stream(name.Text); sameName(name.Text, s.Name) || !exists && strings.Contains(name.Text, ".") {
		b.fail(at, "late rows cannot go to %s", name.Text).WithHint("name another stream, which is created if it is new")
		return nil
	} else if exists {
		b.load(b.insertable(name), tableOf(algebra.New(&algebra.Values{Schema: schema})), at, true)
		return nil
	}
	target := &meta.Stream{Kind: "stream", Source: algebra.Source{Name: name.Text, Zone: s.Zone, Options: algebra.Options{}}}
	for _, f := range schema {
		target.Columns = append(target.Columns, algebra.SourceColumn{Name: f.Name, Type: f.Type})
	}
	if s.Options.Has("time") {
		target.Options["time"] = s.Options["time"]
	}
	return target
}
