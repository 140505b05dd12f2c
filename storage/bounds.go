package storage

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/durable"
)

// A valueRange has a column's least and greatest value, in its layout. All are nil where they are not known.
type valueRange struct {
	Ints   *[2]int64   `json:",omitempty"`
	Floats *[2]float64 `json:",omitempty"`
	Texts  *[2]string  `json:",omitempty"`
}

const longestBound = 64

func widen[T cmp.Ordered](ends *[2]T, v *batch.Vector, value func(row int) T) *[2]T {
	for row := range v.Len() {
		if v.IsNull(row) {
			continue
		} else if x := value(row); ends == nil {
			ends = &[2]T{x, x}
		} else if x < ends[0] {
			ends[0] = x
		} else if x > ends[1] {
			ends[1] = x
		}
	}
	return ends
}

func rangeOf(batches []*batch.Batch, column int) (r valueRange) {
	for _, b := range batches {
		switch v := b.Cols[column]; {
		case v.Type.Layout() == batch.IntLayout:
			r.Ints = widen(r.Ints, v, func(row int) int64 { return v.Ints[row] })
		case v.Type == batch.Double:
			r.Floats = widen(r.Floats, v, func(row int) float64 { return v.Floats[row] })
		case v.Type == batch.Text:
			r.Texts = widen(r.Texts, v, v.View)
		}
	}
	if r.Floats != nil && (math.IsInf(r.Floats[0], 0) || math.IsInf(r.Floats[1], 0)) || r.Texts != nil && max(len(r.Texts[0]), len(r.Texts[1])) > longestBound {
		return valueRange{}
	} else if r.Texts != nil {
		r.Texts = &[2]string{strings.Clone(r.Texts[0]), strings.Clone(r.Texts[1])} // the views would keep their batches alive
	}
	return r
}

func mayPass[T cmp.Ordered](ends *[2]T, operator string, x T) bool {
	if ends == nil {
		return true
	}
	switch operator {
	case "<":
		return ends[0] < x
	case "<=":
		return ends[0] <= x
	case ">":
		return ends[1] > x
	case ">=":
		return ends[1] >= x
	}
	return ends[0] <= x && x <= ends[1]
}

// excludes reports whether no row of a group passes the bound.
func excludes(l *durable.Layout, g *group, b durable.Bound) bool {
	var r valueRange
	switch {
	case b.Value.Type != l.Schema[b.Column].Type:
		return false
	case b.Column == l.Time:
		r.Ints = &[2]int64{g.First, g.Last}
	case b.Column < len(g.Ranges):
		r = g.Ranges[b.Column]
	}
	return !mayPass(r.Ints, b.Operator, b.Value.Int) || !mayPass(r.Floats, b.Operator, b.Value.Float) || !mayPass(r.Texts, b.Operator, b.Value.Bytes)
}

// apartFrom reports whether two groups are known to share no value of a column.
func (g *group) apartFrom(other *group, column int) bool {
	if column >= min(len(g.Ranges), len(other.Ranges)) {
		return false
	}
	a, b := g.Ranges[column], other.Ranges[column]
	return apart(a.Ints, b.Ints) || apart(a.Floats, b.Floats) || apart(a.Texts, b.Texts)
}

func apart[T cmp.Ordered](a, b *[2]T) bool {
	return a != nil && b != nil && (a[1] < b[0] || b[1] < a[0])
}

// onKey keeps the bounds that hold alike for a row and for any that it replaces.
func onKey(l *durable.Layout, bounds []durable.Bound) []durable.Bound {
	return slices.DeleteFunc(slices.Clone(bounds), func(b durable.Bound) bool { return l.Key != nil && !slices.Contains(l.Key, b.Column) })
}

func excludedBy(l *durable.Layout, g *group, bounds []durable.Bound) bool {
	return slices.ContainsFunc(bounds, func(b durable.Bound) bool { return excludes(l, g, b) })
}
