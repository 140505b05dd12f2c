package exec

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// A guard is a part of a filter's condition that is cheap to look up, and that every row which passes meets.
type guard struct {
	// Unless values is nil, the column has one of them.
	column int
	values *batch.Vector
	bound  bound
}

// A bound says that a column times sign is least or more. With a sign of 0 it says nothing.
type bound struct {
	column      int
	sign, least float64
}

// guardOf finds none in a condition that may fail, as that must meet the same rows as it would alone.
func guardOf(n *algebra.Node) (g guard) {
	if n == nil {
		return g
	}
	filter, ok := n.Op.(*algebra.Filter)
	if !ok || filter.Cond.MayFail() {
		return g
	}
	isConstant := func(e *algebra.Expr) bool { return e.Op == algebra.OpConst && e.Value.Valid }
	for _, c := range filter.Cond.Conjuncts() {
		if c.Op != algebra.OpCall || c.User != nil || len(c.Args) < 2 {
			continue
		}
		column, others, sign := c.Args[0], c.Args[1:], map[string]float64{">": 1, ">=": 1, "<": -1, "<=": -1}[c.Name]
		if len(others) == 1 && isConstant(column) && c.Name != "in" {
			column, others, sign = others[0], c.Args[:1], -sign
		}
		if column.Op != algebra.OpColumn || slices.ContainsFunc(others, func(e *algebra.Expr) bool { return !isConstant(e) || e.Type != column.Type }) {
			continue
		}
		switch {
		case (c.Name == "=" || c.Name == "in") && g.values == nil && column.Type != batch.Array && column.Type != batch.JSON:
			g.column, g.values = column.Index, batch.NewVector(column.Type)
			for _, e := range others {
				g.values.AppendValue(e.Value)
			}
		case sign != 0 && g.bound.sign == 0 && column.Type == batch.Double:
			g.bound = bound{column.Index, sign, sign * others[0].Value.Float}
		case sign != 0 && g.bound.sign == 0 && column.Type == batch.Int:
			g.bound = bound{column.Index, sign, sign * float64(others[0].Value.Int)}
		}
	}
	return g
}

// keep appends those of some rows that may be within the bound. dst may begin where they do.
func (x bound) keep(dst []int32, b *batch.Batch, rows []int32) []int32 {
	switch {
	case x.sign == 0:
		return append(dst, rows...)
	case b.Cols[x.column].Type == batch.Double:
		return within(x, dst, b.Cols[x.column].Floats, rows)
	}
	return within(x, dst, b.Cols[x.column].Ints, rows)
}

func within[T int64 | float64](x bound, dst []int32, values []T, rows []int32) []int32 {
	for _, row := range rows {
		if x.sign*float64(values[row]) >= x.least {
			dst = append(dst, row)
		}
	}
	return dst
}
