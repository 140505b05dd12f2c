package eval

import (
	"cmp"

	"github.com/moteql/moteql/internal/batch"
)

// relation is the set of outcomes for which a comparison is true.
type relation uint8

const (
	less relation = 1 << iota
	equal
	greater
	unequal = less | greater
)

var relations = map[string]relation{
	"=": equal, "<>": unequal, "<": less, "<=": less | equal, ">": greater, ">=": greater | equal,
}

// holds takes an order of -1, 0 or 1.
func (r relation) holds(order int) int64 { return int64(r>>uint(order+1)) & 1 }

// mirrored is the relation with its operands exchanged.
func (r relation) mirrored() relation { return r&equal | r&less<<2 | r&greater>>2 }

// basic returns one outcome, and 1 if the relation is all but that outcome.
func (r relation) basic() (relation, int64) {
	if r&(r-1) == 0 {
		return r, 0
	}
	return r ^ (less | equal | greater), 1
}

func comparisonKernels() kernelTable {
	table := kernelTable{
		"in(ANY, ANY...)":  membership,
		"greatest(ANY...)": shared(extreme(1)),
		"least(ANY...)":    shared(extreme(-1)),
		"not(BOOLEAN)":     shared(unary(func(x int64) int64 { return x ^ 1 })),
		"is null(ANY)": shared(seeingNulls(func(args vectors, _ int, out *batch.Vector) error {
			for i := range out.Ints {
				out.Ints[i] = bit(args[0].IsNull(i))
			}
			return nil
		})),
	}
	for _, operands := range []string{"(ANY, ANY)", "(INT, DOUBLE)", "(DOUBLE, INT)"} {
		for name, test := range relations {
			table[name+operands] = shared(comparison(test))
		}
		table["is distinct from"+operands] = shared(distinct)
	}
	return table
}

func comparison(test relation) kernel {
	return func(args vectors, _ int, out *batch.Vector) error {
		compare(out.Ints, args[0], args[1], test)
		return nil
	}
}

func compare(out []int64, x, y *batch.Vector, test relation) {
	switch {
	case x.Type == batch.Double && y.Type == batch.Int:
		compare(out, y, x, test.mirrored())
	case x.Type == batch.Int && y.Type == batch.Double:
		for i := range out {
			out[i] = test.holds(compareExactly(x.Ints[i], y.Floats[i]))
		}
	case x.Type == batch.Double:
		compareNumbers(out, x.Floats, y.Floats, test)
	case x.Type.Layout() == batch.IntLayout:
		compareNumbers(out, x.Ints, y.Ints, test)
	case x.Type != batch.Array && (test == equal || test == unequal):
		for i := range out {
			out[i] = bit((x.View(i) == y.View(i)) == (test == equal))
		}
	default:
		for i := range out {
			out[i] = test.holds(batch.CompareBytes(x.Type, x.Bytes(i), y.Bytes(i)))
		}
	}
}

func compareNumbers[T number](out []int64, xs, ys []T, test relation) {
	for i, x := range xs {
		out[i] = test.holds(int(bit(x > ys[i]) - bit(x < ys[i])))
	}
}

// compareExactly does not round x, as converting it would beyond 2^53.
func compareExactly(x int64, y float64) int {
	switch rounded := float64(x); {
	case rounded != y:
		return cmp.Compare(rounded, y)
	case y >= 1<<63:
		return -1
	}
	return cmp.Compare(x, int64(y))
}

func distinct(args vectors, n int, out *batch.Vector) error {
	x, y := args[0], args[1]
	compare(out.Ints, x, y, unequal)
	for i := range min(n, 8*len(out.Valid)) {
		if out.IsNull(i) {
			out.Ints[i] = bit(x.IsNull(i) != y.IsNull(i))
		}
	}
	out.Valid = out.Valid[:0]
	return nil
}

// extreme picks the argument that lies furthest in a direction.
func extreme(direction int) kernel {
	return func(args vectors, n int, out *batch.Vector) error {
		out.Reset()
		for i := range n {
			best := args[0]
			for _, v := range args[1:] {
				if best.IsNull(i) || !v.IsNull(i) && batch.Compare(v, i, best, i) == direction {
					best = v
				}
			}
			if out.AppendRow(best, i); len(out.Data) > maxVectorBytes {
				return errVectorSize
			}
		}
		return nil
	}
}

// membership is IN with a list of constants.
func membership(at site) kernel {
	list := batch.NewVector(at.Args[0].Type)
	for _, item := range at.Args[1:] {
		list.AppendValue(item.Value)
	}
	switch list.Type.Layout() {
	case batch.IntLayout:
		return lookUp(list, func(v *batch.Vector, i int) int64 { return v.Ints[i] })
	case batch.FloatLayout:
		return lookUp(list, func(v *batch.Vector, i int) float64 { return v.Floats[i] })
	}
	return lookUp(list, (*batch.Vector).View)
}

func lookUp[T comparable](list *batch.Vector, key func(*batch.Vector, int) T) kernel {
	set := make(map[T]bool, list.Len())
	for i := range list.Len() {
		if !list.IsNull(i) {
			set[key(list, i)] = true
		}
	}
	return func(args vectors, _ int, out *batch.Vector) error {
		for i := range out.Ints {
			found := set[key(args[0], i)]
			if out.Ints[i] = bit(found); !found && list.MayHaveNulls() {
				out.SetNull(i)
			}
		}
		return nil
	}
}
