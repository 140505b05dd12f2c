package bind

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql/internal/syntax"
)

type slotKind uint8

const (
	inputSlot    slotKind = iota // a column of FROM, or its rows' event time
	boundSlot                    // window_start or window_end
	callSlot                     // an aggregate as an operator computes it
	measureSlot                  // an aggregate as the user wrote it
	overSlot                     // a function with OVER
	unnestSlot                   // UNNEST in the select list
	derivedSlot                  // a subquery's value, or a previous reading
	exportedSlot                 // a column that a subquery gives for its correlated conditions
)

// A slot is a value that some operator of a block provides.
type slot struct {
	kind  slotKind
	owner *block
	name  string
	// needs are the expressions that it is computed from, on the same row.
	needs []*algebra.Expr
	// provide, unless nil, adds to a frame what computes the slot, and returns its value there.
	provide func(*frame) *algebra.Expr

	why    string // as algebra.SourceColumn.Why
	rising bool   // it is its stream's event time
	// tellsTime says that it is that, or else the first TIMESTAMP of a stream that has no such column.
	tellsTime bool
}

// newSlot returns a reference to s, which becomes the block's.
func (b *block) newSlot(s *slot, t batch.Type, at syntax.Span) *algebra.Expr {
	s.owner, b.slots = b, append(b.slots, s)
	return b.placed(algebra.Column(len(b.slots)-1, t), at)
}

// placed returns e with a place for messages, if it is a reference to a slot.
func (b *binder) placed(e *algebra.Expr, at syntax.Span) *algebra.Expr {
	if e.Op == algebra.OpColumn {
		e = algebra.Column(e.Index, e.Type)
		b.places[e] = at
	}
	return e
}

// find returns the first reference in e to a slot that passes test, looking
// also at what slots are computed from, or nil.
func (b *binder) find(e *algebra.Expr, test func(*slot) bool) (found *algebra.Expr) {
	e.Any(func(x *algebra.Expr) bool {
		if x.Op != algebra.OpColumn {
			return false
		}
		if test(b.slots[x.Index]) {
			found = x
			return true
		}
		return slices.ContainsFunc(b.slots[x.Index].needs, func(need *algebra.Expr) bool {
			found = b.find(need, test)
			return found != nil
		})
	})
	return found
}

// findOwn finds a slot of the block's own that has one of the kinds.
func (b *block) findOwn(e *algebra.Expr, kinds ...slotKind) *algebra.Expr {
	return b.find(e, func(s *slot) bool { return s.owner == b && slices.Contains(kinds, s.kind) })
}

// readsBounds reports whether e depends on window_start or window_end.
func (b *block) readsBounds(e *algebra.Expr) bool { return b.findOwn(e, boundSlot) != nil }

// readsRows reports whether e can differ between the rows of one firing.
func (b *block) readsRows(e *algebra.Expr) bool {
	return b.findOwn(e, inputSlot, callSlot, overSlot, unnestSlot) != nil
}

// mixesBounds reports whether e depends both on the firing and on the row.
func (b *block) mixesBounds(e *algebra.Expr) bool { return b.readsBounds(e) && b.readsRows(e) }

// readsOuter reports whether e depends on a block that b is a subquery of.
func (b *block) readsOuter(e *algebra.Expr) bool {
	return b.find(e, func(s *slot) bool { return s.owner != b && s.kind != exportedSlot }) != nil
}

// forbid refuses the slots of some kinds in the clause that e is.
func (b *block) forbid(e *algebra.Expr, clause string, kinds ...slotKind) *algebra.Expr {
	found := b.findOwn(e, kinds...)
	if found == nil {
		return e
	}
	s := b.slots[found.Index]
	hint := "compute it in a subquery, and use its column here"
	switch {
	case s.kind == measureSlot && clause == "WHERE":
		hint = "test an aggregate in HAVING"
	case s.kind == overSlot && (clause == "WHERE" || clause == "HAVING"):
		hint = "test it in QUALIFY, or compute it in a subquery"
	case s.kind == unnestSlot:
		hint = "put it in FROM, as in FROM s, UNNEST(wave) AS sample"
	case s.kind == boundSlot:
		hint = "use it in WHERE, HAVING or the select list"
	}
	b.fail(b.places[found], "%s cannot be used in %s", s.name, clause).WithHint(hint)
	return null()
}

// perRow refuses whatever is not known of a row before grouping.
func (b *block) perRow(e *algebra.Expr, clause string) *algebra.Expr {
	return b.forbid(e, clause, measureSlot, overSlot, unnestSlot)
}

// split parts expressions into those that fail a test and those that pass it.
func split(exprs []*algebra.Expr, test func(*algebra.Expr) bool) (others, passing []*algebra.Expr) {
	for _, e := range exprs {
		if test(e) {
			passing = append(passing, e)
		} else {
			others = append(others, e)
		}
	}
	return others, passing
}
