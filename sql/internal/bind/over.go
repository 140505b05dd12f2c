package bind

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// An overCall is a function with OVER.
type overCall struct {
	algebra.Over
	ref *algebra.Expr
}

func (o overCall) repeats() bool {
	return o.Call.Function.Kernel != nil && o.Call.Function.Kernel.MayRepeat()
}

func (b *block) over(f *algebra.Function, e *syntax.Expr) *algebra.Expr {
	switch {
	case e.Over == nil:
		b.fail(e.Span, "%s needs OVER", f.Name).WithHint("as in " + f.Example)
	case f.LooksBack():
		b.fail(e.Span, "%s cannot be used with OVER", f.Name).WithHint("use it with a window in FROM, as in [RANGE 1 HOUR SLIDE 1 MINUTE], or use lag")
	case f.Kind == algebra.OverKind && e.Filter != nil:
		b.fail(e.Filter.Span, "%s is not an aggregate, so it takes no FILTER", f.Name).WithHint("filter the rows in WHERE")
	}
	c, ok := b.newCall(f, e, noTime())
	if !ok {
		return null()
	}
	o := b.overClause(e.Over)
	o.Call = c
	if f.NeedsTimeKey() {
		if key := b.measuringKey(&o, e.Over.Span, f.Name); key.Expr.Type != batch.Timestamp || key.Descending {
			b.fail(e.Over.Span, "%s needs rows in rising order of a TIMESTAMP", f.Name).WithHint("as in " + f.Example)
		}
	}
	if f.TakesFrame() {
		b.bindFrame(&o, e.Over)
	}
	return b.addOver(o, f.Name, e.Span, (*frame).over)
}

// noTime stands for the time of rows that first and last are to take in their order.
func noTime() *algebra.Expr { return algebra.Const(batch.IntOf(batch.Timestamp, 0)) }

func (b *block) overClause(written *syntax.Over) (o algebra.Over) {
	for _, key := range written.PartitionBy {
		o.PartitionBy = append(o.PartitionBy, b.value(key))
	}
	for _, key := range written.OrderBy {
		o.OrderBy = append(o.OrderBy, algebra.SortKey{Expr: b.value(key.Expr), Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	return o
}

// addOver returns the slot of a call, which provide computes.
func (b *block) addOver(o algebra.Over, name string, at syntax.Span, provide func(*frame, algebra.Over) *algebra.Expr) *algebra.Expr {
	b.spendWidening(at)
	o.Call.Field.Name = name
	needs := slices.Concat(o.Call.Args, o.PartitionBy, algebra.SortExprs(o.OrderBy))
	for _, need := range needs {
		b.forbid(need, "a function with OVER", overSlot, unnestSlot)
	}
	s := &slot{kind: overSlot, name: name + " with OVER", needs: needs, provide: func(f *frame) *algebra.Expr { return provide(f, o) }}
	b.overs = append(b.overs, overCall{o, b.newSlot(s, o.Call.Field.Type, at)})
	return b.overs[len(b.overs)-1].ref
}

// measuringKey returns the one sort key, on which distances are measured. Without ORDER BY that is the event time.
func (b *block) measuringKey(o *algebra.Over, at syntax.Span, what string) *algebra.SortKey {
	if len(o.OrderBy) == 0 {
		o.OrderBy = []algebra.SortKey{{Expr: algebra.EventTime()}}
		b.needsTime = append(b.needsTime, at)
	} else if len(o.OrderBy) > 1 {
		b.fail(at, "%s needs exactly one key in ORDER BY", what)
	}
	return &o.OrderBy[0]
}

func (b *block) bindFrame(o *algebra.Over, over *syntax.Over) {
	written := over.Frame
	switch {
	case written == nil && len(o.OrderBy) > 0:
		o.Frame = algebra.Frame{Range: true, End: batch.IntOf(batch.Int, 0)}
	case written == nil:
	case written.Start.Kind > written.End.Kind || written.Start.Kind == syntax.UnboundedFollowing || written.End.Kind == syntax.UnboundedPreceding:
		b.fail(over.Span, "the frame ends before it starts").WithHint("as in ROWS BETWEEN 5 PRECEDING AND CURRENT ROW")
	default:
		types := []batch.Type{batch.Int}
		if written.Range && (written.Start.Offset != nil || written.End.Offset != nil) {
			types = b.offsetTypes(b.measuringKey(o, over.Span, "RANGE with an offset").Expr.Type, over.Span)
		}
		o.Frame = algebra.Frame{Range: written.Range, Start: b.frameBound(written.Start, types), End: b.frameBound(written.End, types)}
		if o.Frame.Start.Type == batch.Double || o.Frame.End.Type == batch.Double {
			o.OrderBy[0].Expr = b.coerce(o.OrderBy[0].Expr, batch.Double, over.Span)
			o.Frame.Start, o.Frame.End = asDouble(o.Frame.Start), asDouble(o.Frame.End)
		}
	}
}

// offsetTypes lists the types of a distance between two values of a type.
func (b *block) offsetTypes(t batch.Type, at syntax.Span) []batch.Type {
	switch t {
	case batch.Int:
		return []batch.Type{batch.Int, batch.Double}
	case batch.Timestamp, batch.Duration:
		return []batch.Type{batch.Duration}
	case batch.Double:
	default:
		b.fail(at, "a range is measured on a number, TIMESTAMP or DURATION, not on %s", t).WithHint("count rows with ROWS")
	}
	return []batch.Type{batch.Double}
}

func asDouble(v batch.Value) batch.Value {
	if v.Valid && v.Type == batch.Int {
		return batch.DoubleOf(float64(v.Int))
	}
	return v
}

func (b *block) frameBound(bound syntax.Bound, types []batch.Type) algebra.FrameBound {
	switch {
	case bound.Kind == syntax.CurrentRow:
		return batch.IntOf(batch.Int, 0)
	case bound.Offset == nil:
		return batch.Value{}
	}
	v := b.constant(bound.Offset, "a frame's offset", types...)
	if !v.Valid || v.Int < 0 || v.Float < 0 {
		b.fail(bound.Offset.Span, "a frame's offset must be zero or more")
	}
	if bound.Kind == syntax.Preceding {
		v.Int, v.Float = -v.Int, -v.Float
	}
	return v
}

func (f *frame) over(o algebra.Over) *algebra.Expr {
	op := f.lowerOver(o)
	f.add(op)
	return f.column(-1)
}

func (f *frame) lowerOver(o algebra.Over) *algebra.Over {
	if o.PartitionBy = slices.Concat(o.PartitionBy, f.apart); f.compared {
		// The query is evaluated anew at each instant.
		o.PartitionBy = append(o.PartitionBy, f.end)
	}
	if len(f.needsTime) > 0 && !f.node.Timed {
		f.fail(f.needsTime[0], "these rows have no event time to be ordered by").WithHint("add ORDER BY to OVER")
	}
	return algebra.WithExprs(&o, f.lower).(*algebra.Over)
}

// looksOnlyBack reports whether no later row can change the call's value on a row.
func (b *block) looksOnlyBack(o overCall) bool {
	byTime := len(o.OrderBy) == 0
	if len(o.OrderBy) == 1 && !o.OrderBy[0].Descending {
		key := o.OrderBy[0].Expr
		byTime = key.Op == algebra.OpEventTime || key.Op == algebra.OpColumn && b.slots[key.Index].rising
	}
	if o.Call.Function.TakesFrame() {
		return byTime && o.Frame.End.Valid && o.Frame.End.Int <= 0
	}
	return byTime && o.Call.LooksOnlyBack()
}
