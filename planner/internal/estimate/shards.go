package estimate

import (
	"cmp"
	"slices"

	"github.com/moteql/moteql/internal/algebra"
)

// shard applies a condition of the form stable_hash(keys) % n = i, and reports whether it is one. It keeps an n-th of
// the keys as well as of the rows, or else the state of a split operator would seem as large in each copy as in the whole.
func (e *Estimate) shard(cond *algebra.Expr) bool {
	calls := func(x *algebra.Expr, name string) bool { return x.Op == algebra.OpCall && x.Name == name }
	if !calls(cond, "=") || !calls(cond.Args[0], "%") || cond.Args[1].Op != algebra.OpConst {
		return false
	}
	hash, n := cond.Args[0].Args[0], float64(cond.Args[0].Args[1].Value.Int)
	if n < 1 || !hash.Any(func(x *algebra.Expr) bool { return calls(x, "stable_hash") }) {
		return false
	}
	read := make([]bool, len(e.Columns))
	hash.Mark(read)
	// The keys' values multiply, so one column takes the whole cut.
	if i := slices.Index(read, true); i >= 0 {
		e.Columns[i].distinct = max(1, cmp.Or(e.Columns[i].distinct, assumedKeys)/n)
	}
	e.scale(1 / n)
	return true
}
