package spread

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/network"
)

// smallTable is the most rows of a table that is installed with a query.
const smallTable = 1000

// inlineTables writes out each small table of the base that a join reads, so
// that the join can go wherever the rows fit in memory.
//
//	Join (table) ← (motes, Scan rooms)   →   Join (table) ← (motes, Values)
//
// A table that starts at another node has to be sent from there.
func (p *placer) inlineTables(plan *algebra.Node) (_ *algebra.Node, err error) {
	plan = p.transform(plan, func(_, n *algebra.Node) *algebra.Node {
		join, ok := n.Op.(*algebra.Join)
		if err != nil || !ok || join.Method != algebra.TableJoin || !p.readsAny(n.Inputs[0], remote) || p.readsAny(n.Inputs[1], unfitToInline) {
			return n
		}
		var values *algebra.Values
		if values, err = p.valuesOf(n.Inputs[1]); values == nil {
			return n
		}
		return algebra.New(join, n.Inputs[0], algebra.New(values))
	})
	return plan, err
}

func remote(s *source, _ *algebra.Node) bool { return s.fleet != nil || s.node != network.Base }

func unfitToInline(s *source, scan *algebra.Node) bool {
	return remote(s, scan) || scan.Timed || scan.Op.(*algebra.Scan).Source.Options.Get("path") == "-"
}

func (p *placer) readsAny(plan *algebra.Node, test func(*source, *algebra.Node) bool) bool {
	return slices.ContainsFunc(plan.Operators(), func(n *algebra.Node) bool { return p.sources[n] != nil && test(p.sources[n], n) })
}

// valuesOf returns nil for a table that is not small.
func (p *placer) valuesOf(table *algebra.Node) (*algebra.Values, error) {
	batches, err := p.Read(table, smallTable+1)
	values := &algebra.Values{Schema: table.Schema}
	for _, b := range batches {
		for row := range b.N {
			cells := make([]*algebra.Expr, len(b.Cols))
			for i, column := range b.Cols {
				cells[i] = algebra.Const(column.Value(row))
			}
			values.Rows = append(values.Rows, cells)
		}
	}
	if err != nil || len(values.Rows) > smallTable {
		return nil, err
	}
	return values, nil
}
