package algebra

import (
	"fmt"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/batch"
)

// Filter keeps the rows for which Cond is true.
type Filter struct{ Cond *Expr }

// Filtered returns n with a filter on top, unless there are no conditions.
func Filtered(n *Node, conditions ...*Expr) *Node {
	if cond := And(conditions...); cond != nil {
		return New(&Filter{cond}, n)
	}
	return n
}

func (f *Filter) derive(in []*Node) (batch.Schema, Traits) { return in[0].Schema, in[0].Traits }

func (f *Filter) describe(n *Node) (string, string) {
	return "Filter", f.Cond.Format(n.Schema.Names())
}

// Project computes new columns.
type Project struct{ Columns []Named }

// Projected returns n with a projection on top.
func Projected(n *Node, columns []Named) *Node { return New(&Project{columns}, n) }

func (p *Project) derive(in []*Node) (batch.Schema, Traits) {
	traits := in[0].Traits
	traits.Rising, traits.Clock = nil, nil
	for i, c := range p.Columns {
		if in[0].Rises(c.Expr) {
			traits.Rising = append(traits.Rising, i)
		}
		if c.Expr.Op == OpEventTime && !traits.Relation || c.Expr.Op == OpColumn && slices.Contains(in[0].Clock, c.Expr.Index) {
			traits.Clock = append(traits.Clock, i)
		}
	}
	return schemaOf(p.Columns), traits
}

func (p *Project) describe(n *Node) (string, string) {
	return "Project", formatNamed(p.Columns, n.Input().Schema)
}

// Distinct keeps the first row of each key. With Within, a row is a repeat only
// up to that long after the one that was kept.
type Distinct struct {
	Keys   []*Expr
	Within int64
}

// Samples reports whether it keeps the first row of each period, which its first key numbers.
func (d *Distinct) Samples() bool {
	return d.Within > 0 && len(d.Keys) > 0 && d.Keys[0].Op == OpCall && d.Keys[0].ReadsTime()
}

func (d *Distinct) derive(in []*Node) (batch.Schema, Traits) { return in[0].Schema, in[0].Traits }

func (d *Distinct) describe(n *Node) (string, string) {
	details := formatList(d.Keys, n.Schema)
	if d.Within > 0 {
		details += " within " + formatDuration(d.Within)
	}
	return "Distinct", details
}

// Unnest repeats each row for each element of a DOUBLE[] or a JSON array, which
// it adds as the last column.
type Unnest struct{ Array Named }

// ElementType returns the type of the added column.
func (u *Unnest) ElementType() batch.Type {
	if u.Array.Expr.Type == batch.Array {
		return batch.Double
	}
	return batch.JSON
}

func (u *Unnest) derive(in []*Node) (batch.Schema, Traits) {
	return widened(in[0].Schema, batch.Field{Name: u.Array.Name, Type: u.ElementType()}), in[0].Traits
}

func (u *Unnest) describe(n *Node) (string, string) {
	return "Unnest", u.Array.Expr.Format(n.Schema.Names())
}

// Previous adds two columns: the last value before this row's that was not
// NULL and had the same Keys, and that value's event time.
type Previous struct {
	Keys  []*Expr
	Value *Expr
}

func (p *Previous) derive(in []*Node) (batch.Schema, Traits) {
	return widened(in[0].Schema,
		batch.Field{Name: "previous", Type: p.Value.Type},
		batch.Field{Name: "previous_time", Type: batch.Timestamp}), in[0].Traits
}

func (p *Previous) describe(n *Node) (string, string) {
	return "Previous", p.Value.Format(n.Schema.Names()) + clause("by", formatList(p.Keys, n.Schema))
}

func widened(s batch.Schema, more ...batch.Field) batch.Schema { return slices.Concat(s, more) }

// SortKey is an item of an ordering.
type SortKey struct {
	Expr       *Expr
	Descending bool
	NullsFirst bool
}

// SortExprs returns the expression of each key.
func SortExprs(keys []SortKey) []*Expr {
	out := make([]*Expr, len(keys))
	for i, k := range keys {
		out[i] = k.Expr
	}
	return out
}

func mapKeys(keys []SortKey, f func(*Expr) *Expr) []SortKey {
	out := slices.Clone(keys)
	for i := range out {
		out[i].Expr = f(out[i].Expr)
	}
	return out
}

func formatKeys(keys []SortKey, over batch.Schema) string {
	parts := make([]string, len(keys))
	for i, k := range keys {
		parts[i] = k.Expr.Format(over.Names())
		if k.Descending {
			parts[i] += " DESC"
		}
		if k.NullsFirst {
			parts[i] += " NULLS FIRST"
		}
	}
	return strings.Join(parts, ", ")
}

// Sort orders all rows, keeping ties as they came. Its keys are columns or the
// event time. With Top, only that many of the first rows are needed.
type Sort struct {
	Keys []SortKey
	Top  int64
}

// InTimeOrder returns a stream with its rows in event-time order.
func InTimeOrder(n *Node) *Node {
	if n.Ordered || !n.Timed {
		return n
	}
	return New(&Sort{Keys: []SortKey{{Expr: EventTime()}}}, n)
}

func (s *Sort) derive(in []*Node) (batch.Schema, Traits) {
	traits := in[0].Traits
	traits.Ordered = in[0].Rises(s.Keys[0].Expr) && !s.Keys[0].Descending
	return in[0].Schema, traits
}

func (s *Sort) describe(n *Node) (string, string) {
	details := formatKeys(s.Keys, n.Schema)
	if s.Top > 0 {
		details += fmt.Sprintf(" (top %d)", s.Top)
	}
	return "Sort", details
}

// Limit passes over Offset rows and keeps the next Count, or all if Count is negative.
type Limit struct{ Offset, Count int64 }

func (l *Limit) derive(in []*Node) (batch.Schema, Traits) { return in[0].Schema, in[0].Traits }

func (l *Limit) describe(*Node) (string, string) {
	details := "all"
	if l.Count >= 0 {
		details = fmt.Sprint(l.Count)
	}
	if l.Offset > 0 {
		details += fmt.Sprintf(" offset %d", l.Offset)
	}
	return "Limit", details
}

// Union gives the rows of all its inputs: by event time if all are ordered,
// else one input after another. Its inputs are all relations, or none is.
type Union struct {
	// Tie, unless nil, is an INT column without NULLs. Of the inputs' next rows with
	// one time, that with the least comes first, and only then does the inputs' order decide.
	Tie *Expr
}

func (*Union) derive(in []*Node) (batch.Schema, Traits) {
	traits := Traits{Timed: true, Ordered: true, Relation: in[0].Relation, Clock: slices.Clone(in[0].Clock)}
	for _, n := range in {
		traits.Timed = traits.Timed && n.Timed
		traits.Ordered = traits.Ordered && n.Ordered
		traits.Closes = traits.Closes || n.Closes
		traits.Clock = slices.DeleteFunc(traits.Clock, func(c int) bool { return !slices.Contains(n.Clock, c) })
	}
	traits.Rising = traits.Clock
	return in[0].Schema, traits
}

func (u *Union) describe(n *Node) (string, string) {
	if u.Tie == nil {
		return "Union", ""
	}
	return "Union", "ties by " + u.Tie.Format(n.Schema.Names())
}
