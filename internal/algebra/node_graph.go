package algebra

import (
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/batch"
)

// Apply runs a kernel on the rows whose Value is not NULL, in their order. Each
// row that it gives is the newest one that it used, with the kernel's columns added.
type Apply struct {
	Kernel *Kernel
	Params []batch.Value // for each of the kernel's
	Keys   []*Expr
	Value  *Expr
	// KeepAll also gives, with NULLs added, the rows for which the kernel gives nothing.
	KeepAll bool
}

func (a *Apply) derive(in []*Node) (batch.Schema, Traits) {
	return widened(in[0].Schema, a.Kernel.Out...), in[0].Traits
}

func (a *Apply) describe(n *Node) (string, string) {
	details := []string{a.Value.Format(n.Schema.Names())}
	for i, p := range a.Params {
		if p.Valid {
			details = append(details, a.Kernel.Params[i].Name+" = "+Const(p).Format(nil))
		}
	}
	return a.Kernel.Name, strings.Join(details, ", ") + clause("by", formatList(a.Keys, n.Schema))
}

// Number adds a column that counts the rows from 0.
type Number struct{}

// NumberColumn is the name of that column.
const NumberColumn = "row"

func (*Number) derive(in []*Node) (batch.Schema, Traits) {
	return widened(in[0].Schema, batch.Field{Name: NumberColumn, Type: batch.Int}), in[0].Traits
}

func (*Number) describe(*Node) (string, string) { return "Number", "rows" }

// Merge holds the newest unused row of each of its ordered inputs. After an
// instant at which all have one, it gives them as one row, and forgets them.
type Merge struct{}

func (*Merge) derive(in []*Node) (schema batch.Schema, _ Traits) {
	for _, n := range in {
		schema = slices.Concat(schema, n.Schema)
	}
	return schema, Traits{Timed: true, Ordered: true}
}

func (*Merge) describe(*Node) (string, string) { return "Merge", "" }

// Resample gives a row for each key at each multiple of Every from its first
// reading to its last. Of several readings at one instant, the last counts. The
// first Keys columns of its ordered input are the keys, and the others are DOUBLE.
type Resample struct {
	Every Extent
	Zone  string
	Keys  int
	// Closed says that the rows come of windows that closed, and so stand for the instant after their time.
	Closed bool
	Method FillMethod // between two readings: FillLinear or FillPrevious
}

// With keys, a row is known only when its key's next reading comes, and so out of time order.
func (r *Resample) derive(in []*Node) (batch.Schema, Traits) {
	return in[0].Schema, Traits{Timed: true, Ordered: r.Keys == 0}
}

func (r *Resample) describe(n *Node) (string, string) {
	method := [...]string{FillPrevious: " previous", FillLinear: " linear"}[r.Method]
	return "Resample", "every " + r.Every.format() + method + clause("by", formatList(Columns(n.Schema[:r.Keys]), n.Schema))
}

// Until ends its output after the first row for which Cond is true.
type Until struct{ Cond *Expr }

func (*Until) derive(in []*Node) (batch.Schema, Traits) { return in[0].Schema, in[0].Traits }

func (u *Until) describe(n *Node) (string, string) { return "Until", u.Cond.Format(n.Schema.Names()) }
