package judge

import (
	"math"
	"slices"

	"github.com/moteql/moteql/internal/batch"
)

// A call is an aggregate, or any function with OVER.
type call struct {
	name     string
	args     []*expr
	distinct bool
	filter   *expr
	over     *over
}

func (c *call) expr(t traits) *expr {
	args := commas(c.args, (*expr).String)
	if c.distinct {
		args = "DISTINCT " + args
	}
	if c.name == "count" && args == "" {
		args = "*"
	}
	sql := c.name + "(" + args + ")"
	if c.filter != nil {
		sql += " FILTER (WHERE " + c.filter.sql + ")"
	}
	if c.over != nil {
		sql += " OVER (" + c.over.String() + ")"
	}
	return &expr{traits: t, sql: sql, calls: []*call{c}, eval: func(s scope) value { return s.results[c] }}
}

func (c *call) looksBack() bool {
	return c.name == "increase" || c.name == "integral" || c.name == "time_avg"
}

// readings returns the arguments of each row that the aggregate takes in.
func (c *call) readings(rows []tuple) []tuple {
	var out []tuple
	for _, row := range keep(rows, c.filter.passes) {
		args := keyOf(c.args)(row)
		if !slices.ContainsFunc(args, func(v value) bool { return !v.Valid }) {
			out = append(out, tuple{time: row.time, values: args})
		}
	}
	if c.distinct {
		return firstOfEach(out, func(r tuple) []value { return r.values })
	}
	return out
}

// aggregate computes the call over rows in time order. With looseTies, the order
// of rows with the same time is not known.
func (c *call) aggregate(rows []tuple, looseTies bool) value {
	in := c.readings(rows)
	if c.name == "count" {
		return integer(int64(len(in)))
	}
	if len(in) == 0 {
		return null
	}
	values := each(in, func(r tuple) value { return r.values[0] })
	xs := each(values, number)
	switch c.name {
	case "sum":
		if c.args[0].typ == batch.Int {
			return integer(total(each(values, func(v value) int64 { return v.Int })))
		}
		return double(total(xs))
	case "avg":
		return double(mean(xs))
	case "min":
		return slices.MinFunc(values, compare)
	case "max":
		return slices.MaxFunc(values, compare)
	case "first":
		return earliest(in, looseTies)
	case "last":
		slices.Reverse(in)
		return earliest(in, looseTies)
	case "arg_min", "arg_max":
		ties := groupBy(in, func(r tuple) []value { return r.values[1:] })
		if c.name == "arg_max" {
			slices.Reverse(ties)
		}
		if looseTies && slices.ContainsFunc(ties[0], func(r tuple) bool { return compare(r.values[0], ties[0][0].values[0]) != 0 }) {
			return unspecified // a join's pairs do not come in the order of their times
		}
		return earliest(ties[0], looseTies)
	case "median":
		return quantile(xs, 0.5)
	case "quantile":
		return quantile(xs, number(in[0].values[1]))
	case "corr", "regr_slope":
		others := each(in, func(r tuple) float64 { return number(r.values[1]) })
		divisor := comoment(others, others)
		if c.name == "corr" {
			divisor = math.Sqrt(divisor * comoment(xs, xs))
		}
		return double(comoment(xs, others) / divisor)
	}
	return spread(c.name, xs)
}

func earliest(in []tuple, looseTies bool) value {
	for _, r := range in {
		if looseTies && r.time == in[0].time && compare(r.values[0], in[0].values[0]) != 0 {
			return unspecified
		}
	}
	return in[0].values[0]
}

func total[T int64 | float64](xs []T) T {
	var sum T
	for _, x := range xs {
		sum += x
	}
	return sum
}

func mean(xs []float64) float64 { return total(xs) / float64(len(xs)) }

func comoment(xs, ys []float64) float64 {
	mx, my, sum := mean(xs), mean(ys), 0.0
	for i := range xs {
		sum += (xs[i] - mx) * (ys[i] - my)
	}
	return sum
}

func infinite(x float64) bool { return math.IsInf(x, 0) }

// spread computes stddev, stddev_pop, variance or var_pop.
func spread(name string, xs []float64) value {
	if slices.ContainsFunc(xs, infinite) {
		return unspecified
	}
	n := float64(len(xs))
	if name == "stddev" || name == "variance" {
		n--
	}
	variance := comoment(xs, xs) / n
	if name == "stddev" || name == "stddev_pop" {
		return double(math.Sqrt(variance))
	}
	return double(variance)
}

func quantile(xs []float64, q float64) value {
	slices.Sort(xs)
	place := q * float64(len(xs)-1)
	below, above := xs[int(math.Floor(place))], xs[int(math.Ceil(place))]
	if infinite(below) || infinite(above) {
		return unspecified
	}
	return double(below + (above-below)*(place-math.Floor(place)))
}

// sense computes a sensor function over the window [start, end) from all of a
// group's rows, of any time. In plain SQL, start and end are NULL.
func (c *call) sense(history []tuple, start, end value) value {
	all := c.readings(history)
	if len(all) == 0 {
		return null
	}
	from, to := all[0].time, all[len(all)-1].time
	if start.Valid {
		from, to = start.Int, end.Int
		all = keep(all, func(r tuple) bool { return r.time < to })
	}
	if len(all) == 0 || all[len(all)-1].time < from {
		return null
	}
	var rise, area, seconds float64
	for i, r := range all {
		x, until := number(r.values[0]), to
		if i+1 < len(all) {
			until = all[i+1].time
		}
		held := float64(max(until-max(r.time, from), 0)) / 1e9
		area, seconds = area+x*held, seconds+held
		if i > 0 && r.time >= from {
			rise += x
			if previous := number(all[i-1].values[0]); x >= previous {
				rise -= previous
			}
		}
	}
	switch {
	case c.name == "increase":
		return double(rise)
	case c.name == "integral":
		return double(area)
	case seconds == 0:
		return double(number(all[len(all)-1].values[0]))
	}
	return double(area / seconds)
}
