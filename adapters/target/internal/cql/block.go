package cql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/moteql/moteql/adapters/target/internal/foreign"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// A block is a SELECT in the making. Its expressions are made of atoms.
type block struct {
	from string
	// columns are those of the node that it stands for so far, and time is their event time, if that can be read.
	columns []*algebra.Expr
	time    *algebra.Expr

	where, keys, calls, having []*algebra.Expr
	joined, grouped, distinct  bool
	// windowed says that FROM has a window, and reportsAll that it fires for all its rows.
	windowed, reportsAll bool
	// outer lists, for each LEFT JOIN of windows, whether a row without a partner waits until it leaves.
	outer  []bool
	report string
}

// A selection is a finished block, for the template.
type selection struct {
	Report, From, Where, Having string
	Distinct                    bool
	Items, GroupBy              []string
}

// open starts a block that reads all of a stream. Columns are always qualified, so that no alias can hide one.
func (s *script) open(st stream) *block {
	s.aliases++
	alias := fmt.Sprint("s", s.aliases)
	b := &block{from: st.name + " AS " + alias}
	for i, f := range st.node.Schema {
		b.columns = append(b.columns, atom(alias+"."+st.columns[i], f.Type))
	}
	if st.clock >= 0 {
		b.time = atom(alias+"."+st.columns[st.clock], batch.Timestamp)
	}
	return b
}

// plain reports whether the block only picks and computes columns.
func (b *block) plain() bool { return b.where == nil && !b.windowed && !b.distinct && !b.joined }

// bare reports whether it only picks columns. A computed one would not become NULL where a join finds no partner.
func (b *block) bare() bool { return b.plain() && b.computesNothing() }

func (b *block) computesNothing() bool {
	return !slices.ContainsFunc(b.columns, func(e *algebra.Expr) bool { return e.Op != opAtom })
}

// inline turns expressions over the block's node into ones over its atoms.
func (s *script) inline(b *block, exprs ...*algebra.Expr) []*algebra.Expr {
	return algebra.MapExprs(foreign.Inline(exprs, b.columns), func(e *algebra.Expr) *algebra.Expr {
		return e.Replace(func(x *algebra.Expr) *algebra.Expr {
			if x.Op != algebra.OpEventTime {
				return nil
			} else if b.time == nil {
				s.Refuse("the time of a row inside a window")
			}
			return b.time
		})
	})
}

func (b *block) showsCall() bool {
	return slices.ContainsFunc(b.columns, func(e *algebra.Expr) bool {
		return e.Any(func(x *algebra.Expr) bool { return slices.Contains(b.calls, x) })
	})
}

func (b *block) selection(names []string) selection {
	out := selection{Report: b.report, From: b.from, Where: sql(algebra.And(b.where...)), Having: sql(algebra.And(b.having...)), Distinct: b.distinct}
	if b.grouped && len(b.keys) == 0 && out.Having == "" && !b.showsCall() {
		out.Having = "count(*) >= 0" // nothing else would say that the rows are one group
	}
	for i, e := range b.columns {
		item := sql(e)
		if e.Op != opAtom || !strings.HasSuffix(item, "."+names[i]) || strings.Count(item, `"`) != strings.Count(names[i], `"`) {
			item += " AS " + names[i]
		}
		out.Items = append(out.Items, item)
	}
	if out.Items == nil {
		out.Items = []string{"TRUE AS " + quote(placeholder)}
	}
	for _, key := range b.keys {
		out.GroupBy = append(out.GroupBy, sql(key))
	}
	return out
}
