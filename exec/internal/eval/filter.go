package eval

import "github.com/moteql/moteql/internal/batch"

// filter returns those of the rows for which a condition is TRUE, in memory of
// its own. Its arguments are those of node.eval.
type filter interface {
	keep(b *batch.Batch, rows []int32) ([]int32, error)
}

func filterOf(n node) filter {
	switch n := n.(type) {
	case *logic:
		if n.decisive == 0 {
			all := make(conjunction, len(n.args))
			for i, arg := range n.args {
				all[i] = filterOf(arg)
			}
			return all
		}
	case *call:
		if test, ok := relations[n.name]; ok {
			return newComparisonFilter(n, test)
		}
		if n.name != "not" {
			break
		}
		if inner, ok := n.args[0].(*call); ok && inner.name == "is null" {
			return &presenceFilter{value: inner.args[0]}
		}
	}
	return &truthFilter{condition: n}
}

type conjunction []filter

func (all conjunction) keep(b *batch.Batch, rows []int32) (_ []int32, err error) {
	for _, f := range all {
		if rows, err = f.keep(b, rows); err != nil || len(rows) == 0 {
			break
		}
	}
	return rows, err
}

type truthFilter struct {
	condition node
	kept      []int32
}

func (f *truthFilter) keep(b *batch.Batch, rows []int32) ([]int32, error) {
	v, err := f.condition.eval(b, rows)
	if err != nil {
		return nil, err
	}
	f.kept = batch.Sized(f.kept, len(v.Ints))
	return toRows(withoutNulls(keepBeside(f.kept, v.Ints, 0, unequal), v), rows), nil
}

// presenceFilter is IS NOT NULL, which costs nothing for a batch that has no NULL.
type presenceFilter struct {
	value     node
	all, kept []int32
}

func (f *presenceFilter) keep(b *batch.Batch, rows []int32) ([]int32, error) {
	v, err := f.value.eval(b, rows)
	if err != nil {
		return nil, err
	}
	for len(f.all) < v.Len() {
		f.all = append(f.all, int32(len(f.all)))
	}
	if rows == nil && !v.MayHaveNulls() {
		return f.all[:v.Len()], nil
	}
	f.kept = append(f.kept[:0], f.all[:v.Len()]...)
	return toRows(withoutNulls(f.kept, v), rows), nil
}

// withoutNulls removes the places at which v is NULL.
func withoutNulls(places []int32, v *batch.Vector) []int32 {
	if !v.MayHaveNulls() {
		return places
	}
	n := int64(0)
	for _, place := range places {
		places[n] = place
		n += bit(!v.IsNull(int(place)))
	}
	return places[:n]
}

// toRows turns places among rows into the rows themselves.
func toRows(places, rows []int32) []int32 {
	if rows != nil {
		for k, place := range places {
			places[k] = rows[place]
		}
	}
	return places
}

// comparisonFilter goes from the operands straight to rows, with no vector of
// booleans in between.
type comparisonFilter struct {
	left, right node
	test        relation
	bound       batch.Value // of right, if that is a constant
	kept        []int32
}

func newComparisonFilter(c *call, test relation) filter {
	f := &comparisonFilter{left: c.args[0], right: c.args[1], test: test}
	if left, right := c.types[0], c.types[1]; left != right || left.Layout() == batch.BytesLayout {
		return &truthFilter{condition: c}
	}
	if _, ok := f.left.(*constant); ok {
		f.left, f.right, f.test = f.right, f.left, test.mirrored()
	}
	if k, ok := f.right.(*constant); ok {
		f.bound = k.value
	}
	return f
}

func (f *comparisonFilter) keep(b *batch.Batch, rows []int32) ([]int32, error) {
	x, err := f.left.eval(b, rows)
	if err != nil {
		return nil, err
	}
	f.kept = batch.Sized(f.kept, x.Len())
	var places []int32
	switch floats := x.Type == batch.Double; {
	case f.bound.Valid && floats:
		places = keepBeside(f.kept, x.Floats, f.bound.Float, f.test)
	case f.bound.Valid:
		places = keepBeside(f.kept, x.Ints, f.bound.Int, f.test)
	default:
		y, err := f.right.eval(b, rows)
		if err != nil {
			return nil, err
		}
		if floats {
			places = keepPairs(f.kept, x.Floats, y.Floats, f.test)
		} else {
			places = keepPairs(f.kept, x.Ints, y.Ints, f.test)
		}
		places = withoutNulls(places, y)
	}
	return toRows(withoutNulls(places, x), rows), nil
}

// keepBeside lists the places at which xs stands in a relation to y. Each place
// is written and then counted or not, so that no branch depends on the data.
func keepBeside[T number](places []int32, xs []T, y T, test relation) []int32 {
	test, flip := test.basic()
	n := int64(0)
	switch test {
	case less:
		for i, x := range xs {
			places[n] = int32(i)
			n += bit(x < y) ^ flip
		}
	case equal:
		for i, x := range xs {
			places[n] = int32(i)
			n += bit(x == y) ^ flip
		}
	default:
		for i, x := range xs {
			places[n] = int32(i)
			n += bit(x > y) ^ flip
		}
	}
	return places[:n]
}

// keepPairs is keepBeside with a y for each x.
func keepPairs[T number](places []int32, xs, ys []T, test relation) []int32 {
	test, flip := test.basic()
	if test == greater {
		xs, ys = ys, xs
	}
	n := int64(0)
	if ys = ys[:len(xs)]; test == equal {
		for i, x := range xs {
			places[n] = int32(i)
			n += bit(x == ys[i]) ^ flip
		}
	} else {
		for i, x := range xs {
			places[n] = int32(i)
			n += bit(x < ys[i]) ^ flip
		}
	}
	return places[:n]
}
