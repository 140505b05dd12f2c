package judge

import (
	"slices"

	"github.com/moteql/moteql/internal/batch"
)

func isExact(e *expr) bool { return e.grade < rounded }
func isKey(e *expr) bool   { return e.key && isExact(e) }
func isTame(e *expr) bool  { return e.typ.Numeric() && e.grade == tame }

// isSummable leaves out the integers whose sum may overflow.
func isSummable(e *expr) bool { return isTame(e) || e.typ == batch.Double && e.grade == wild }

// among picks one of the expressions that fit, or else a number.
func (g *generator) among(refs []*expr, fits func(*expr) bool) *expr {
	if fitting := keep(refs, fits); len(fitting) > 0 {
		return pick(g.dice, fitting...)
	}
	return constant(g.small())
}

// several picks up to n different expressions that fit.
func (g *generator) several(refs []*expr, n int, fits func(*expr) bool) []*expr {
	fitting := keep(refs, fits)
	g.Shuffle(len(fitting), func(i, j int) { fitting[i], fitting[j] = fitting[j], fitting[i] })
	return fitting[:min(n, len(fitting))]
}

// operand returns a column that fits, or now and then a tame number computed from columns.
func (g *generator) operand(refs []*expr, fits func(*expr) bool) *expr {
	a := g.among(refs, isTame)
	switch g.IntN(12) {
	case 0:
		return arithmetic(a, pick(g.dice, "+", "-"), g.among(refs, isTame))
	case 1:
		return arithmetic(a, "*", constant(pick(g.dice, integer(2), integer(-1), double(0.5))))
	case 2:
		return choice(g.condition(refs), a, arithmetic(a, "+", constant(integer(1))))
	}
	return g.among(refs, fits)
}

// sample returns a value such as e takes.
func (g *generator) sample(e *expr) value {
	switch {
	case e.typ == batch.Text:
		return pick(g.dice, g.texts...)
	case e.typ == batch.Timestamp:
		return timestamp(g.origin + g.ticks(0, 25).nanos())
	case e.typ == batch.Int && e.grade == wild:
		return pick(g.dice, g.ints...)
	case e.typ == batch.Int:
		return g.small()
	}
	return g.quarters()
}

func (g *generator) operator() string {
	return pick(g.dice, "<", "<=", ">", ">=", ">=", "<>", "<>", "=")
}

func (g *generator) condition(refs []*expr) *expr {
	e := g.among(refs, isExact)
	switch roll := g.IntN(20); {
	case roll < 2:
		return and(g.condition(refs), g.condition(refs))
	case roll < 5:
		return or(g.condition(refs), g.condition(refs))
	case roll < 6:
		return not(g.condition(refs))
	case roll < 8:
		return pick(g.dice, isNull(e), not(isNull(e)), not(isNull(e)))
	case roll < 10:
		return comparison(g.among(refs, isTame), g.operator(), g.operand(refs, isTame))
	case e.typ == batch.Bool:
		return e
	case roll < 13 && e.key && e.typ != batch.Timestamp:
		list := []value{g.sample(e), g.orNull(15, g.sample(e))}
		return oneOf(e, commas(list, quote), func() []value { return list })
	}
	return comparison(e, g.operator(), constant(g.sample(e)))
}

func (g *generator) maybeCondition(percent int, refs []*expr) *expr {
	if !g.chance(percent) {
		return nil
	}
	return g.condition(refs)
}

var (
	ordinaryAggregates = []string{
		"count", "count", "count", "sum", "sum", "avg", "min", "max", "first", "last", "arg_min", "arg_max",
		"stddev", "variance", "stddev_pop", "var_pop", "median", "quantile", "corr", "regr_slope",
	}
	sensorAggregates = []string{"increase", "integral", "time_avg"}
)

// aggregate completes a call of the named function, and says what is known of its result.
func (g *generator) aggregate(name string, refs []*expr, looseTies bool) (*call, traits) {
	c := &call{name: name, filter: g.maybeCondition(15, refs)}
	t := traits{typ: batch.Double, grade: rounded}
	switch name {
	case "count":
		if g.chance(60) {
			c.args, c.distinct = []*expr{g.operand(refs, isExact)}, g.chance(50)
		}
		return c, traits{typ: batch.Int}
	case "min", "max", "first", "last", "arg_min", "arg_max":
		c.args = []*expr{g.operand(refs, isExact)}
		t = traits{typ: c.args[0].typ, grade: c.args[0].grade}
		if name == "min" || name == "max" {
			c.distinct = g.chance(5)
		} else if looseTies {
			t.grade = rounded
		}
		if name == "arg_min" || name == "arg_max" {
			c.args = append(c.args, g.operand(refs, isExact))
		}
	case "corr", "regr_slope":
		c.args = []*expr{g.operand(refs, isTame), g.operand(refs, isTame)}
	case "increase", "integral", "time_avg":
		c.args = []*expr{arithmetic(g.operand(refs, isTame), "+", constant(double(0)))}
		if arg := g.among(refs, isTame); arg.typ == batch.Double || name != "increase" {
			c.args[0] = arg
		}
	default:
		arg := g.operand(refs, isSummable)
		c.args = []*expr{arg}
		switch {
		case name == "quantile":
			c.args = append(c.args, constant(double(pick(g.dice, 0, 0.1, 0.25, 0.9, 1))))
		case name == "sum" && arg.grade == tame:
			t = traits{typ: arg.typ}
		case name == "avg" && arg.grade == tame:
			t.grade = wild
		}
	}
	return c, t
}

// analytic returns a function with OVER, for rows whose ties have a known order.
func (g *generator) analytic(refs []*expr) *expr {
	o := &over{partition: g.several(refs, g.IntN(3), isKey)}
	clock := g.several(refs, 1, func(e *expr) bool { return e.eventTime })
	byTime := len(clock) > 0 && g.chance(65)
	if byTime {
		o.order = []ordering{{by: clock[0]}}
	} else {
		o.order = g.orderings(refs, g.IntN(3))
	}
	c, t := &call{over: o}, traits{typ: batch.Int}
	arg := g.operand(refs, isExact)
	switch roll := g.IntN(12); {
	case roll < 2:
		c.name = pick(g.dice, "row_number", "rank", "dense_rank")
		return c.expr(t)
	case roll < 4:
		c.name, c.args = pick(g.dice, "lag", "lead"), []*expr{arg, constant(integer(int64(g.between(1, 3))))}
		return c.expr(traits{typ: arg.typ, grade: arg.grade})
	case roll < 6 && byTime:
		o.hold = g.ticks(0, 3)
		c.name, c.args = "sustained", []*expr{g.condition(refs), {sql: "INTERVAL " + o.hold.long()}}
		if g.chance(50) {
			c.args = append(c.args, and(not(c.args[0]), g.condition(refs)))
		}
		return c.expr(traits{typ: batch.Text})
	case roll < 7:
		c.name, c.args, t = pick(g.dice, "first_value", "last_value"), []*expr{arg}, traits{typ: arg.typ, grade: arg.grade}
	default:
		// Where OVER has an order of its own, first and last could mean either.
		c, t = g.aggregate(pick(g.dice, keep(ordinaryAggregates, func(name string) bool {
			return byTime || !needsTime(name)
		})...), refs, false)
		c.over = o
	}
	if g.chance(70) {
		bounds := []int{pick(g.dice, -endless, -4, -2, -1, 0, 1), pick(g.dice, 0, 0, 0, 0, -1, 2, endless)}
		o.frame, o.from, o.to = "ROWS", slices.Min(bounds), slices.Max(bounds)
		if byTime && g.chance(50) {
			o.frame, o.unit = "RANGE", g.tick.unit
			o.from, o.to = g.inTicks(o.from), g.inTicks(o.to)
		}
	}
	return c.expr(t)
}

func needsTime(name string) bool {
	return slices.Contains([]string{"first", "last", "arg_min", "arg_max"}, name)
}

func (g *generator) inTicks(offset int) int {
	if offset == endless || offset == -endless {
		return offset
	}
	return offset * g.tick.count
}

func (g *generator) orderings(refs []*expr, n int) []ordering {
	return each(g.several(refs, n, isExact), func(e *expr) ordering { return ordering{e, g.chance(40), g.chance(25)} })
}
