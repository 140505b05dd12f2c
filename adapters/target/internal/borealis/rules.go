package borealis

import (
	"slices"

	"github.com/moteql/moteql/adapters/target/internal/foreign"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// rows draws the boxes that give n's rows, once.
func (d *diagram) rows(n *algebra.Node) stream {
	if _, ok := d.drawn[n]; !ok {
		rows := d.rule(n)
		if d.Lacking != "" {
			rows = stream{columns: make([]value, len(n.Schema))}
		}
		d.drawn[n] = rows
	}
	return d.drawn[n]
}

// fields is rows, with each column in a field.
func (d *diagram) fields(n *algebra.Node) stream {
	if rows := d.rows(n); rows.computed {
		d.drawn[n] = d.store("mapped", n, rows, false)
	}
	return d.drawn[n]
}

func (d *diagram) store(name string, n *algebra.Node, rows stream, flagged bool) stream {
	t, stored := d.carry(n, n.Schema.Names(), rows, flagged)
	stored.name = d.mapBox(name, rows.name, t)
	return stored
}

func (d *diagram) rule(n *algebra.Node) (rows stream) {
	switch op := n.Op.(type) {
	case *algebra.Filter:
		rows = d.fields(n.Input())
		rows.name = d.filterBox(rows.name, d.holds(rows, op.Cond))
	case *algebra.Project:
		rows = d.project(algebra.Exprs(op.Columns), d.fields(n.Input()))
	case *algebra.Number:
		rows = d.number(n.Input())
	case *algebra.Union:
		var arms []string
		for _, input := range n.Inputs {
			rows = d.store("arm", n, d.rows(input), true)
			arms = append(arms, rows.name)
		}
		rows.name = d.add("united", "union", arms)
	case *algebra.Report:
		rows = d.report(n, op)
	case *algebra.Values:
		d.Refuse("tables")
	default:
		d.Refuse(foreign.Describe(n))
	}
	return rows
}

// project draws no box yet, since the next one may be a map anyway.
func (d *diagram) project(columns []*algebra.Expr, rows stream) stream {
	rows.columns = d.values(columns, rows)
	for _, v := range rows.columns {
		if rows.computed = rows.computed || !v.stored; !v.stored && v.typ == batch.Text {
			d.Refuse("computed strings, whose size it must know,")
		}
	}
	return rows
}

// number adds a last column that counts n's rows from 0.
func (d *diagram) number(n *algebra.Node) stream {
	rows := d.rows(n)
	rows.columns = append(slices.Clone(rows.columns), value{typ: batch.Int, text: "long(sequence())", null: never})
	return d.store("numbered", algebra.New(&algebra.Number{}, n), rows, false)
}

// report draws all from the windows on: the box that has them, and what is done to its rows.
func (d *diagram) report(n *algebra.Node, op *algebra.Report) (rows stream) {
	columns, conditions, beneath := foreign.Flatten(n.Input())
	if op.Mode != algebra.ReportNew && op.Mode != algebra.ReportAll {
		d.Refuse("ISTREAM, DSTREAM and RSTREAM")
		return rows
	}
	switch inner := beneath.Op.(type) {
	case *algebra.Aggregate:
		rows = d.aggregate(beneath, inner)
	case *algebra.Join:
		rows = d.join(beneath, inner)
	default:
		d.Refuse("a window outside an aggregate or a join")
	}
	if d.Lacking != "" {
		return rows
	}
	rows.name = d.filterBox(rows.name, d.holds(rows, conditions...))
	width := len(beneath.Schema)
	return d.project(append(columns, algebra.Column(width, batch.Timestamp), algebra.Column(width+1, batch.Timestamp)), rows)
}
