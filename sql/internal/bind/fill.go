package bind

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// A filling is a FILL clause.
type filling struct {
	span   syntax.Span
	method algebra.FillMethod
	value  batch.Value
	maxGap int64
}

func (b *block) bindFill(written *syntax.Fill) {
	if len(b.windows) == 0 || b.windows[0].window.Kind != algebra.PeriodicWindow {
		b.fail(written.Span, "FILL needs a SLIDE or TUMBLING time window").WithHint("as in FROM s [TUMBLING 1 MINUTE]")
	}
	methods := map[string]algebra.FillMethod{"previous": algebra.FillPrevious, "linear": algebra.FillLinear}
	b.filling = &filling{span: written.Span, method: methods[written.Method]}
	if written.Value != nil {
		b.filling.value = b.constant(written.Value, "FILL's value", batch.Double, batch.Int)
	}
	if written.MaxGap == nil {
		return
	}
	if b.filling.maxGap = b.constant(written.MaxGap, "FILL's longest gap", batch.Duration).Int; b.filling.maxGap <= 0 {
		b.fail(written.MaxGap.Span, "FILL's longest gap must be more than zero")
	} else if b.filling.method == algebra.FillValue {
		b.fail(written.MaxGap.Span, "only PREVIOUS and LINEAR take a longest gap")
	}
}

// widens reports whether an aggregate of a type must be a DOUBLE to hold what it is filled with.
func (fl *filling) widens(f *algebra.Function, t batch.Type) bool {
	if fl == nil || t != batch.Int || f.IsCount() {
		return false
	}
	return fl.method == algebra.FillLinear && !f.IsSum() || fl.value.Valid && fl.value.Type == batch.Double
}

func (fl *filling) column(m measure) algebra.FillColumn {
	switch t := m.ref.Type; {
	case m.function.IsCount():
		return algebra.FillColumn{Value: batch.IntOf(batch.Int, 0)}
	case fl.method == algebra.FillValue && t == batch.Double:
		return algebra.FillColumn{Value: asDouble(fl.value)}
	case fl.method == algebra.FillValue && t == batch.Int:
		return algebra.FillColumn{Value: fl.value}
	case fl.method == algebra.FillValue || m.function.IsSum() || fl.method == algebra.FillLinear && t != batch.Double:
		return algebra.FillColumn{}
	}
	return algebra.FillColumn{Method: fl.method}
}

// fill adds each group's empty windows to a reported aggregate.
func (f *frame) fill() {
	op := &algebra.Fill{Window: f.windows[0].window, Keys: len(f.keys), MaxGap: f.filling.maxGap}
	op.From, op.To = f.statedRange()
	var refs []*algebra.Expr
	for _, m := range f.measures {
		refs, op.Columns = append(refs, m.ref), append(op.Columns, f.filling.column(m))
	}
	refs = append(refs, f.start, f.end)
	keys := algebra.NamedColumns(f.node.Schema[:op.Keys])
	columns := slices.Concat(keys, f.named(refs))
	f.node = algebra.Projected(f.node, columns)
	f.add(op)
	clear(f.at)
	for i, ref := range refs {
		f.at[ref.Index] = f.column(op.Keys + i)
	}
	if !f.node.Ordered {
		f.node = byTimeAndKeys(f.node, op.Keys)
	}
}

// byTimeAndKeys sorts rows by time, and then by their first columns.
func byTimeAndKeys(n *algebra.Node, keys int) *algebra.Node {
	order := []algebra.SortKey{{Expr: algebra.EventTime()}}
	for _, key := range algebra.Columns(n.Schema[:keys]) {
		order = append(order, algebra.SortKey{Expr: key})
	}
	return algebra.New(&algebra.Sort{Keys: order}, n)
}

// statedRange returns the first and last instant that WHERE allows, or batch.NoTime.
func (b *block) statedRange() (from, to int64) {
	from, to = batch.NoTime, batch.EndOfTime
	for _, c := range b.where.Conjuncts() {
		cmp, ok := c.MapArgs(b.folded).AsComparison()
		if !ok || cmp.Operand.Op != algebra.OpColumn || cmp.Value.Type != batch.Timestamp {
			continue
		}
		s := b.slots[cmp.Operand.Index]
		least, most := cmp.Range()
		if s.kind == boundSlot {
			// This fills too many windows, and the condition itself then drops those.
			least = algebra.AddTime(least, -1)
		} else if !s.tellsTime {
			continue
		}
		from, to = max(from, least), min(to, most)
	}
	if to == batch.EndOfTime || to < from {
		to = batch.NoTime
	}
	return from, to
}
