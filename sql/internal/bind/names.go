package bind

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/suggest"
	"github.com/moteql/moteql/sql/internal/cql"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// A column is one that FROM offers.
type column struct {
	qualifier, name string
	expr            *algebra.Expr
	input           int  // which item of FROM, from 1
	unlisted        bool // it is another name for a column, which * leaves out
	merged          bool // USING has made it one with another, which its bare name means
}

// An item is a column of the select list.
type item struct {
	algebra.Named
	span    syntax.Span
	aliased bool
	input   int // of a column of FROM
}

func matching(columns []column, qualifier, name string) (found []*column) {
	for i := range columns {
		if c := &columns[i]; strings.EqualFold(c.name, name) && c.goesBy(qualifier) {
			found = append(found, c)
		}
	}
	return found
}

func (c *column) goesBy(qualifier string) bool {
	return qualifier == "" && !c.merged || qualifier != "" && strings.EqualFold(c.qualifier, qualifier)
}

func (b *block) indexColumns() {
	b.columnNames.cover(b.hidden+len(b.columns), func(i int) string { return b.columns[i-b.hidden].name })
}

// inSight is matching for the block's columns.
func (b *block) inSight(qualifier, name string) (found []*column) {
	b.indexColumns()
	for _, i := range b.columnNames.find(name) {
		if i >= b.hidden && b.columns[i-b.hidden].goesBy(qualifier) {
			found = append(found, &b.columns[i-b.hidden])
		}
	}
	return found
}

// reference resolves a name in the block, or else in those around it.
func (b *block) reference(e *syntax.Expr) *algebra.Expr {
	for scope := b; scope != nil; scope = scope.outer {
		if found := scope.resolve(e); found != nil {
			return b.placed(found, e.Span)
		}
	}
	b.unknownColumn(e)
	return null()
}

func (b *block) resolve(e *syntax.Expr) *algebra.Expr {
	qualifier, name := e.Qualifier.Text, e.Name.Text
	found := b.inSight(qualifier, name)
	if len(found) == 0 && qualifier != "" {
		found = b.inSight("", qualifier+"."+name)
	}
	// An input may have a window_end of its own. That is meant wherever its rows are in sight.
	inputWins := len(found) > 0 && (b.clause == overRows || qualifier != "" || len(b.windows) == 0 || !b.aggregates)
	if bound := b.boundNamed(name); bound != nil && !inputWins && (qualifier == "" || b.hasQualifier(qualifier)) {
		return bound
	}
	// After grouping, a column that is in no key can only be meant as the alias of its name.
	ungrouped := len(found) > 0 && b.clause == overGroups && b.grouped() && b.keyList.Index(found[0].expr) < 0 &&
		!slices.ContainsFunc(b.keys, func(key *algebra.Expr) bool { return key.Any(found[0].expr.Equal) })
	if alias := b.aliasNamed(name); alias != nil && qualifier == "" && (len(found) == 0 || ungrouped) {
		return b.repeat(alias.Expr, e.Span)
	}
	switch {
	case len(found) == 0:
		return nil
	case len(found) > 1:
		b.ambiguous(e.Span, found)
	}
	return b.repeatComputed(found[0].expr, e.Span)
}

func (b *block) repeatComputed(e *algebra.Expr, at syntax.Span) *algebra.Expr {
	if len(e.Args) == 0 {
		return e
	}
	return b.repeat(e, at)
}

func (b *block) boundNamed(name string) *algebra.Expr {
	switch {
	case !b.windowed():
		return nil
	case strings.EqualFold(name, algebra.WindowStart):
		return b.start
	case strings.EqualFold(name, algebra.WindowEnd):
		return b.end
	}
	return nil
}

func (b *block) aliasNamed(name string) *item {
	b.itemNames.cover(len(b.items), func(i int) string {
		if !b.items[i].aliased {
			return ""
		}
		return b.items[i].Name
	})
	if i := b.itemNames.first(name); i >= 0 && b.items[i].aliased {
		return &b.items[i]
	}
	return nil
}

func (b *block) hasQualifier(name string) bool {
	return slices.ContainsFunc(b.columns, func(c column) bool { return strings.EqualFold(c.qualifier, name) })
}

func (b *block) ambiguous(at syntax.Span, found []*column) {
	hint := "give the items of FROM aliases, and write alias." + cql.QuoteName(found[0].name)
	if b.inAQL {
		hint = "say which input it is of, as in $1." + found[0].spelling()
	} else if first, second := found[0], found[1]; first.qualifier != "" && second.qualifier != "" && first.qualifier != second.qualifier {
		hint = "write " + first.String() + " or " + second.String()
	}
	b.fail(at, "the column name %s is ambiguous", found[0].name).WithHint(hint)
}

func (c *column) spelling() string {
	if c.unlisted {
		return c.name
	}
	return cql.QuoteName(c.name)
}

func (c *column) String() string { return cql.QuoteName(c.qualifier) + "." + c.spelling() }

func (b *block) unknownColumn(e *syntax.Expr) {
	qualifier, name := e.Qualifier.Text, e.Name.Text
	var names []string
	known := qualifier == ""
	for scope := b; scope != nil; scope = scope.outer {
		known = known || scope.hasQualifier(qualifier)
		for _, c := range scope.columns {
			if c.goesBy(qualifier) {
				names = appendNew(names, c.spelling())
			}
		}
	}
	if !known {
		b.unknownQualifier(e.Qualifier)
		return
	}
	for _, it := range b.items {
		if it.aliased && qualifier == "" {
			names = appendNew(names, cql.QuoteName(it.Name))
		}
	}
	if b.windowed() {
		names = append(names, algebra.WindowStart, algebra.WindowEnd)
	}
	hint := suggest.Hint(name, names)
	switch {
	case !b.windowed() && (strings.EqualFold(name, algebra.WindowStart) || strings.EqualFold(name, algebra.WindowEnd)):
		hint = "it needs a window in FROM, as in [TUMBLING 1 HOUR]; to use a subquery's, select it there"
	case strings.HasPrefix(name, "$"):
		hint = "the fields here are " + strings.Join(slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, "$") }), ", ")
	case strings.HasPrefix(b.text[e.Span.From:], `"`) && qualifier == "" && suggest.Nearest(name, names) == "":
		hint = "double quotes make a name; a string has single quotes"
	}
	if strings.HasPrefix(strings.ToLower(name), "current_") {
		hint = cmp.Or(absent[strings.ToLower(name)], hint)
	}
	b.fail(e.Name.Span, "unknown column %s", name).WithHint(hint)
}

func (b *block) unknownQualifier(name syntax.Name) {
	var qualifiers []string
	for _, c := range b.columns {
		if c.qualifier != "" {
			qualifiers = appendNew(qualifiers, c.qualifier)
		}
	}
	hint := suggest.Hint(name.Text, qualifiers)
	if found := matching(b.columns, "", name.Text); len(found) > 0 && !found[0].unlisted {
		hint = "to look inside a JSON column, write " + cql.QuoteName(name.Text) + " ->> 'key'"
	}
	b.fail(name.Span, "no input is called %s", name.Text).WithHint(hint)
}

// appendNew passes over a repeat among the last few names, which is enough for a hint.
func appendNew(names []string, name string) []string {
	if slices.Contains(names[max(0, len(names)-64):], name) {
		return names
	}
	return append(names, name)
}

// selectStar adds the items that * or name.* stands for.
func (b *block) selectStar(e *syntax.Expr) {
	switch qualifier := e.Qualifier; {
	case qualifier.Text != "" && !b.hasQualifier(qualifier.Text):
		b.unknownQualifier(qualifier)
	case len(b.columns) == 0:
		b.fail(e.Span, "* needs a FROM")
	}
	for _, c := range b.columns {
		if e.Qualifier.Text == "" && !c.merged && !c.unlisted || e.Qualifier.Text != "" && strings.EqualFold(c.qualifier, e.Qualifier.Text) {
			b.items = append(b.items, item{Named: algebra.Named{Name: c.name, Expr: b.placed(c.expr, e.Span)}, span: e.Span, input: c.input})
		}
	}
}

func (b *block) selectItems(list []syntax.Item) {
	columns := sync.OnceValue(func() *algebra.ExprList {
		exprs := make([]*algebra.Expr, len(b.columns))
		for i, c := range b.columns {
			exprs[i] = c.expr
		}
		return algebra.ListOf(exprs)
	})
	for _, it := range list {
		if it.Expr.Kind == syntax.Star {
			b.selectStar(it.Expr)
		} else {
			b.selectItem(it, columns)
		}
		if b.checkWidth(it.Expr.Span); len(b.items) > syntax.MaxColumns {
			return
		}
	}
}

func (b *block) selectItem(it syntax.Item, columns func() *algebra.ExprList) {
	out := item{span: it.Expr.Span, aliased: it.Alias.Text != ""}
	out.Expr, out.Name = b.value(it.Expr), b.spelling(it.Expr.Span)
	if it.Expr.Kind == syntax.ColumnRef {
		out.Name = it.Expr.Name.Text
		if i := columns().Index(out.Expr); i >= 0 && b.aliasNamed(out.Name) == nil {
			out.Name, out.input = b.columns[i].name, b.columns[i].input
		}
	}
	out.Name = cmp.Or(it.Alias.Text, out.Name)
	b.items = append(b.items, out)
}

// outputNames gives a repeated name its input's number as a suffix, until it is unique.
func (b *block) outputNames() []string {
	names, taken := make([]string, len(b.items)), map[string]bool{}
	next := map[string]int{} // the first number that a name has not tried
	for i, it := range b.items {
		names[i] = it.Name
		for n := max(2, next[it.Name]); taken[strings.ToLower(names[i])]; n++ {
			if it.input > 1 {
				names[i] += "_" + strconv.Itoa(it.input)
			} else {
				names[i], next[it.Name] = it.Name+"_"+strconv.Itoa(n), n+1
			}
		}
		taken[strings.ToLower(names[i])] = true
	}
	return names
}
