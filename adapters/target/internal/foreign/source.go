package foreign

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/placed"
)

func (a *assembly) source(step *placed.Step) *algebra.Node {
	operators := step.Source.Log.Operators()
	scan := operators[0].Op.(*algebra.Scan)
	schema := step.Schema()
	var origin []algebra.Named
	if step.Source.ByNode {
		// Live rows of one instant are ordered by their nodes, which are numbered by name.
		last := len(schema) - 1
		schema, origin = schema[:last], []algebra.Named{{Name: schema[last].Name, Expr: algebra.Const(batch.IntOf(batch.Int, int64(a.Node)))}}
	}
	keep := make([]int, len(schema))
	for i, f := range schema {
		keep[i] = slices.IndexFunc(scan.Columns, func(c algebra.Named) bool { return c.Name == f.Name })
	}
	rows := a.part.sample(scan, keep, origin)
	a.part.Inputs[len(a.part.Inputs)-1].Step = step
	return rows
}

// sample adds the input that a stream is at its own node: the event time and the columns
// that are read, under our names. It returns the kept columns, computed from those.
func (p *Part) sample(scan *algebra.Scan, keep []int, more []algebra.Named) *algebra.Node {
	leaf, at := &algebra.Receive{}, map[int]int{}
	if scan.Time >= 0 {
		time := scan.Columns[scan.Time]
		leaf.Schema = batch.Schema{{Name: time.Name, Type: batch.Timestamp}}
		leaf.Traits = algebra.Traits{Timed: true, Ordered: true, Rising: []int{0}, Clock: []int{0}}
		if time.Expr.Op == algebra.OpColumn {
			at[time.Expr.Index] = 0
		}
	}
	field := func(column int) int {
		if _, known := at[column]; !known {
			at[column], leaf.Schema = len(leaf.Schema), append(leaf.Schema, scan.Source.Schema()[column])
		}
		return at[column]
	}
	columns := make([]algebra.Named, len(keep))
	for i, c := range keep {
		if columns[i] = scan.Columns[c]; c == scan.Time {
			columns[i].Expr = algebra.Column(0, batch.Timestamp)
		} else {
			columns[i].Expr = columns[i].Expr.Renumber(field)
		}
	}
	if len(leaf.Schema) == 0 && len(scan.Source.Columns) > 0 {
		field(0) // the rows of a table are only counted, but it has to be declared with some column
	}
	in := &Input{
		Name: cmp.Or(scan.Source.Options.Get("external_name"), scan.Source.Name), Rows: algebra.New(leaf), Scan: scan,
		Note: fmt.Sprintf("The rows of %s, which start here.", Quote(scan.Source.Name)),
	}
	p.Inputs = append(p.Inputs, in)
	return algebra.Projected(in.Rows, append(columns, more...))
}

// Columns returns what the engine calls the input's columns.
func (in *Input) Columns() []string {
	names := in.Rows.Schema.Names()
	for i, name := range names {
		if in.Scan != nil {
			names[i] = cmp.Or(in.Scan.Source.External(name), name)
		}
	}
	return names
}
