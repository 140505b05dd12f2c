package algebra

// WithExprs returns a copy of op with f applied to each expression in it. Those
// of a Scan, a Values and a Join's keys do not read the operator's input as a
// whole, and are left alone.
func WithExprs(op Operator, f func(*Expr) *Expr) Operator {
	optional := func(e *Expr) *Expr {
		if e == nil {
			return nil
		}
		return f(e)
	}
	switch op := op.(type) {
	case *Filter:
		return &Filter{f(op.Cond)}
	case *Project:
		return &Project{mapNamed(op.Columns, f)}
	case *Distinct:
		return &Distinct{MapExprs(op.Keys, f), op.Within}
	case *Unnest:
		return &Unnest{Named{op.Array.Name, f(op.Array.Expr)}}
	case *Previous:
		return &Previous{MapExprs(op.Keys, f), f(op.Value)}
	case *Until:
		return &Until{f(op.Cond)}
	case *Apply:
		out := *op
		out.Keys, out.Value = MapExprs(op.Keys, f), f(op.Value)
		return &out
	case *Union:
		return &Union{optional(op.Tie)}
	case *Sort:
		return &Sort{mapKeys(op.Keys, f), op.Top}
	case *Window:
		out := *op
		out.PartitionBy, out.On = MapExprs(op.PartitionBy, f), optional(op.On)
		return &out
	case *Aggregate:
		out := *op
		out.Keys, out.Calls = mapNamed(op.Keys, f), make([]Call, len(op.Calls))
		for i, c := range op.Calls {
			out.Calls[i] = c.mapped(f)
		}
		return &out
	case *Over:
		out := *op
		out.Call, out.PartitionBy, out.OrderBy = op.Call.mapped(f), MapExprs(op.PartitionBy, f), mapKeys(op.OrderBy, f)
		return &out
	case *Join:
		out := *op
		out.Cond, out.Test = optional(op.Cond), optional(op.Test)
		return &out
	}
	return op
}

// HasExpr reports whether one of the expressions that WithExprs visits, as a whole, passes a test.
func HasExpr(op Operator, test func(*Expr) bool) (has bool) {
	WithExprs(op, func(e *Expr) *Expr {
		has = has || test(e)
		return e
	})
	return has
}

// CallsRegistered reports whether an operator calls a scalar function that was registered from Go.
func CallsRegistered(op Operator) bool {
	return HasExpr(op, func(e *Expr) bool { return e.Any(func(x *Expr) bool { return x.User != nil }) })
}
