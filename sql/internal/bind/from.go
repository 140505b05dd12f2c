package bind

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// A source is an item of FROM: a table or stream, an UNNEST, or a join of two others.
type source struct {
	span syntax.Span
	node *algebra.Node
	refs []*algebra.Expr // the slot of each column

	window     *algebra.Window // over slots
	windowSpan syntax.Span

	array *algebra.Expr

	left, right *source
	outer       bool // all rows of left are kept
	on          *algebra.Expr
}

func (s *source) timed() bool {
	if s.left != nil {
		return s.left.timed() || s.right.timed()
	}
	return s.node != nil && s.node.Timed
}

func (b *block) bindFrom(from *syntax.From) *source {
	switch {
	case b.err != nil:
		return &source{node: noColumns()}
	case from.Join != nil:
		return b.bindJoin(from)
	case from.Unnest != nil:
		return b.bindUnnest(from)
	}
	b.spendItems(1, from.Span)
	var t table
	qualifier := from.Name.Text[strings.LastIndexByte(from.Name.Text, '.')+1:]
	switch {
	case from.Query != nil:
		t = b.query(from.Query, b.outer, nil)
	case from.Inputs != nil:
		t = b.transformed(from)
	case from.File.Text != "":
		t = b.file(from.File)
		qualifier, _, _ = strings.Cut(filepath.Base(from.File.Text), ".")
	default:
		t = b.named(from.Name)
	}
	if alias := from.Alias; alias.Text != "" && b.hasQualifier(alias.Text) {
		b.fail(alias.Span, "two items of FROM are called %s", alias.Text).WithHint("give each an alias of its own")
	}
	first := len(b.columns)
	s := b.addSource(b.renamed(t, from.Columns), cmp.Or(from.Alias.Text, qualifier), from.Span)
	if from.Window != nil {
		b.within(first, func() { b.bindWindow(s, from.Window) })
	}
	return s
}

// addSource offers a table's columns to the block.
func (b *block) addSource(t table, qualifier string, at syntax.Span) *source {
	s := &source{span: at, node: t.node}
	if b.spendInput(len(t.node.Schema), at); t.node.Timed {
		b.streams++
	}
	firstTime := slices.Index(t.node.Schema.Types(), batch.Timestamp)
	for i, f := range t.node.Schema {
		input := &slot{name: f.Name, why: t.why[i], rising: slices.Contains(t.node.Rising, i)}
		input.tellsTime = input.rising || t.node.Timed && len(t.node.Rising) == 0 && i == firstTime
		s.refs = append(s.refs, b.newSlot(input, f.Type, at))
		b.columns = append(b.columns, column{qualifier: qualifier, name: f.Name, expr: s.refs[i], input: b.inputs})
	}
	return s
}

// within binds with only the columns from first on in sight.
func (b *block) within(first int, bind func()) {
	b.indexColumns()
	all := b.columns
	b.columns, b.hidden = all[first:], b.hidden+first
	bind()
	b.columns, b.hidden = all, b.hidden-first
}

// renamed gives a table's first columns new names.
func (b *binder) renamed(t table, names []syntax.Name) table {
	if len(names) == 0 || b.err != nil {
		return t
	}
	columns := algebra.NamedColumns(t.node.Schema)
	if len(names) > len(columns) {
		b.fail(names[len(columns)].Span, "there are %d names for %d columns", len(names), len(columns))
		return t
	}
	b.refuseRepeats(names)
	for i, name := range names {
		columns[i].Name = name.Text
	}
	t.node = algebra.Projected(t.node, columns)
	return t
}

func (b *binder) refuseRepeats(names []syntax.Name) {
	seen := map[string]bool{}
	for _, name := range names {
		if seen[strings.ToLower(name.Text)] {
			b.fail(name.Span, "the column %s is named twice", name.Text)
		}
		seen[strings.ToLower(name.Text)] = true
	}
}

func (b *block) bindUnnest(from *syntax.From) *source {
	s := &source{span: from.Span, array: b.forbid(b.perRow(b.array(from.Unnest), "FROM"), "FROM", boundSlot)}
	name := cmp.Or(from.Alias.Text, "unnest")
	switch {
	case from.Window != nil:
		b.fail(from.Window.Span, "UNNEST takes no window").WithHint("put the window on the stream before it, or on a subquery around both")
	case len(from.Columns) > 1:
		b.fail(from.Columns[1].Span, "UNNEST gives one column")
	case len(from.Columns) == 1:
		name = from.Columns[0].Text
	}
	b.spendInput(1, from.Span)
	s.refs = []*algebra.Expr{b.newSlot(&slot{name: name}, elementType(s.array), from.Span)}
	b.columns = append(b.columns, column{qualifier: from.Alias.Text, name: name, expr: s.refs[0], input: b.inputs})
	return s
}

// openFrom builds the operators of FROM.
func (b *block) openFrom() *frame {
	f := b.open(b.from)
	if len(b.windows) == 1 && !f.node.Relation {
		f.applyWindow(b.windows[0])
	} else if b.compared {
		f.asRelation()
	}
	f.at[b.time.Index] = algebra.EventTime()
	if !f.node.Timed {
		f.at[b.time.Index] = noTime()
	}
	return f
}

func (b *block) open(s *source) *frame {
	switch {
	case s.left != nil:
		return b.openJoin(s)
	case s.array != nil:
		f := b.newFrame(noColumns())
		f.addUnnest(s)
		return f
	}
	f := b.newFrame(s.node)
	for i, ref := range s.refs {
		f.at[ref.Index] = f.column(i)
	}
	switch {
	case s.window == nil:
	case s.node.Relation:
		f.resumeWindow(s)
	case slices.ContainsFunc(s.window.PartitionBy, func(key *algebra.Expr) bool { return !f.has(key) }):
		// A session whose key comes from a joined table has to wait for the join.
	default:
		f.applyWindow(s)
	}
	return f
}

func (f *frame) addUnnest(s *source) {
	ref := s.refs[0]
	f.at[ref.Index] = f.unnest(f.slots[ref.Index].name, s.array)
}
