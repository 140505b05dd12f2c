package planner

import "github.com/moteql/moteql/internal/algebra"

// stateful reports whether n's operator carries anything from one row to the next.
func stateful(n *algebra.Node) bool {
	switch n.Op.(type) {
	case *algebra.Scan, *algebra.Values, *algebra.Filter, *algebra.Project, *algebra.Unnest:
		return false
	}
	return true
}

// callsRegistered reports whether n's operator calls a scalar function that was registered from Go.
func callsRegistered(n *algebra.Node) (calls bool) {
	algebra.WithExprs(n.Op, func(e *algebra.Expr) *algebra.Expr {
		calls = calls || e.Any(func(x *algebra.Expr) bool { return x.User != nil })
		return e
	})
	return calls
}
