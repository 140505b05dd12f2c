package algebra

import (
	"slices"

	"github.com/moteql/moteql/internal/batch"
)

func aggregates() []builtin {
	const spread, pair = "DOUBLE > DOUBLE", "DOUBLE DOUBLE > DOUBLE"
	return []builtin{
		{names: "count", forms: "> INT, ANY > INT", usage: "count(*), count([DISTINCT] x)",
			doc: "The number of rows, or of values that are not NULL.", example: "count(DISTINCT mote)"},
		{names: "sum", forms: "INT > INT, DOUBLE > DOUBLE, DURATION > DURATION, BOOLEAN > INT", usage: "sum([DISTINCT] x)",
			doc: "The total; exact for integers.", example: "sum(temp)"},
		{names: "avg, mean", forms: "INT > DOUBLE, DOUBLE > DOUBLE, DURATION > DURATION, TIMESTAMP > TIMESTAMP, BOOLEAN > DOUBLE",
			usage: "avg([DISTINCT] x)", doc: "The arithmetic mean.", example: "avg(temp)"},
		{names: "min", forms: "ANY > ANY", usage: "min(x)", doc: "The least value.", example: "min(temp)"},
		{names: "max", forms: "ANY > ANY", usage: "max(x)", doc: "The greatest value.", example: "max(temp)"},
		{names: "bool_and", forms: "BOOLEAN > BOOLEAN", usage: "bool_and(p)", doc: "Whether p held on every row.", example: "bool_and(temp < 40)"},
		{names: "bool_or", forms: "BOOLEAN > BOOLEAN", usage: "bool_or(p)", doc: "Whether p held on some row.", example: "bool_or(temp > 40)"},
		{names: "first, any_value", forms: "ANY > ANY", usage: "first(x)", doc: "The earliest value by event time that is not NULL.", example: "first(temp)"},
		{names: "last", forms: "ANY > ANY", usage: "last(x)", doc: "The latest value by event time that is not NULL.", example: "last(temp)"},
		{names: "arg_min, min_by", forms: "ANY ANY > ANY", usage: "arg_min(value, by)",
			doc: "The value on the row with the least by; of equals, the earliest.", example: "arg_min(mote, temp)"},
		{names: "arg_max, max_by", forms: "ANY ANY > ANY", usage: "arg_max(value, by)",
			doc: "The value on the row with the greatest by; of equals, the earliest.", example: "arg_max(ts, temp)"},
		{names: "stddev, stddev_samp", forms: spread, usage: "stddev(x)", doc: "The sample standard deviation.", example: "stddev(temp)"},
		{names: "stddev_pop", forms: spread, usage: "stddev_pop(x)", doc: "The population standard deviation.", example: "stddev_pop(temp)"},
		{names: "variance, var_samp", forms: spread, usage: "variance(x)", doc: "The sample variance.", example: "variance(temp)"},
		{names: "var_pop", forms: spread, usage: "var_pop(x)", doc: "The population variance.", example: "var_pop(temp)"},
		{names: "median", forms: "DOUBLE > DOUBLE, DURATION > DURATION, TIMESTAMP > TIMESTAMP", usage: "median(x)",
			doc: "The middle value, or the mean of the two middle ones.", example: "median(temp)"},
		{names: "quantile, quantile_cont", forms: pair + ", DURATION DOUBLE > DURATION, TIMESTAMP DOUBLE > TIMESTAMP", usage: "quantile(x, q)",
			doc: "The interpolated quantile, for a constant q from 0 to 1.", example: "quantile(temp, 0.95)"},
		{names: "corr", forms: pair, usage: "corr(y, x)", doc: "Pearson's correlation coefficient.", example: "corr(temp, mote)"},
		{names: "regr_slope", forms: pair, usage: "regr_slope(y, x)", doc: "The slope of the least-squares line.", example: "regr_slope(temp, epoch(ts))"},
		{names: "regr_intercept", forms: pair, usage: "regr_intercept(y, x)", doc: "Where the least-squares line meets x = 0.", example: "regr_intercept(temp, mote)"},
		{names: "increase", forms: "INT > INT, DOUBLE > DOUBLE", usage: "increase(x)",
			doc: "The sum of a counter's rises since the group's previous reading; a fall is a restart from 0.", example: "increase(temp)"},
		{names: "integral", forms: spread, usage: "integral(x)",
			doc: "Value × seconds, each reading holding until the next one or the window's end.", example: "integral(temp) / 3600"},
		{names: "time_avg", forms: spread, usage: "time_avg(x)",
			doc: "The mean over time, each reading holding until the next one or the window's end.", example: "time_avg(temp)"},
	}
}

func overFunctions() []builtin {
	const offset = "ANY > ANY, ANY INT > ANY, ANY INT ANY > ANY"
	const byTime, byTemp = " OVER (PARTITION BY mote ORDER BY ts)", " OVER (ORDER BY temp DESC)"
	return []builtin{
		{names: "row_number", forms: "> INT", usage: "row_number()", doc: "The row's place in its partition, from 1.", example: "row_number()" + byTime},
		{names: "rank", forms: "> INT", usage: "rank()", doc: "The place of the first row that ties with this one.", example: "rank()" + byTemp},
		{names: "dense_rank", forms: "> INT", usage: "dense_rank()", doc: "The rank, without gaps after ties.", example: "dense_rank()" + byTemp},
		{names: "percent_rank", forms: "> DOUBLE", usage: "percent_rank()", doc: "(rank − 1) ÷ (rows − 1).", example: "percent_rank()" + byTemp},
		{names: "cume_dist", forms: "> DOUBLE", usage: "cume_dist()", doc: "The share of rows that come before this one or tie with it.", example: "cume_dist()" + byTemp},
		{names: "ntile", forms: "INT > INT", usage: "ntile(n)", doc: "Which of n nearly equal runs of rows this one is in, from 1.", example: "ntile(4)" + byTemp},
		{names: "lag", forms: offset, usage: "lag(x [, n [, default]] [IGNORE NULLS])", doc: "x on the row n before, by default 1.", example: "temp - lag(temp)" + byTime},
		{names: "lead", forms: offset, usage: "lead(x [, n [, default]] [IGNORE NULLS])", doc: "x on the row n after, by default 1.", example: "lead(ts)" + byTime},
		{names: "first_value", forms: "ANY > ANY", usage: "first_value(x [IGNORE NULLS])", doc: "x on the frame's first row.", example: "first_value(temp)" + byTime},
		{names: "last_value", forms: "ANY > ANY", usage: "last_value(x [IGNORE NULLS])", doc: "x on the frame's last row.", example: "last_value(temp IGNORE NULLS)" + byTime},
		{names: "sustained", forms: "BOOLEAN DURATION > TEXT, BOOLEAN DURATION BOOLEAN > TEXT", usage: "sustained(p, d [, clear])",
			doc:     "'raise' once p has held for d, then 'clear' on the first row where clear (by default NOT p) holds, else NULL.",
			example: "sustained(temp > 8, 15min, temp < 7)" + byTime},
	}
}

// Area is the aggregate that integral and time_avg are built on: of x and its
// time, the value × seconds from the first reading to the last.
var Area = &Function{Name: "area", Kind: AggregateKind}

func (f *Function) is(names ...string) bool {
	return f.NewStates == nil && slices.Contains(names, f.Name)
}

// ByTime reports whether the function's second argument is not the user's but
// the time that orders the first.
func (f *Function) ByTime() bool { return f.is("first", "last", "first_value", "last_value", "area") }

// LooksBack reports whether the function needs its group's reading before the window.
func (f *Function) LooksBack() bool { return f.is("increase", "integral", "time_avg") }

// NeedsOrder reports whether an aggregate's result depends on the order of rows with different times.
func (f *Function) NeedsOrder() bool { return f.NewStates != nil || f.is("arg_min", "arg_max", "area") }

// IsCount reports whether an aggregate gives 0 for no rows.
func (f *Function) IsCount() bool { return f.is("count") }

// IsSum reports whether an aggregate is an amount, which says nothing of another window's.
func (f *Function) IsSum() bool { return f.is("sum", "increase", "integral") }

// TakesIgnoreNulls reports whether the function may be written with IGNORE NULLS.
func (f *Function) TakesIgnoreNulls() bool { return f.is("lag", "lead", "first_value", "last_value") }

// TakesFrame reports whether a frame means anything to the function.
func (f *Function) TakesFrame() bool { return f.Kind == AggregateKind || f.ByTime() }

// NeedsTimeKey reports whether the function measures durations on its sort key.
func (f *Function) NeedsTimeKey() bool { return f.is("sustained") }

// NewAggregate checks a call of an aggregate or an OVER function. time orders
// the rows for first and last; where it is constant, their arrival does.
func NewAggregate(f *Function, args []*Expr, distinct bool, time *Expr, zone string) (call Call, err error) {
	call = Call{Function: f, Args: args, Field: batch.Field{Name: f.Name}}
	if f.is("arg_min", "arg_max") && len(args) == 2 {
		// The two arguments' types have nothing to do with each other.
		call.Field.Type, err = args[0].Type, refuseMonths(args...)
	} else {
		call.Args, call.Field.Type, err = Resolve(f, args, zone)
	}
	if err != nil {
		return call, err
	}
	if by := len(args) - 1; f.is("min", "max", "arg_min", "arg_max") && args[by].Type == batch.Array {
		return call, &TypeError{Arg: by, Message: f.Name + " cannot order arrays", Hint: "list_min, list_max and rms give a number for each array"}
	}
	if f.ByTime() {
		call.Args = append(call.Args, time)
	}
	if distinct && !f.is("min", "max", "bool_and", "bool_or") {
		if !f.is("count", "sum", "avg") || len(args) == 0 {
			return call, &TypeError{Arg: -1, Message: f.Name + " cannot be called with DISTINCT here",
				Hint: "DISTINCT works in count(x), sum(x) and avg(x); for others, aggregate over a SELECT DISTINCT subquery"}
		}
		call.Distinct = true
	}
	return call, checkConstantArg(f, call.Args)
}

func checkConstantArg(f *Function, args []*Expr) error {
	constant := func(i int, what string, ok func(batch.Value) bool) error {
		if i < len(args) && (args[i].Op != OpConst || !args[i].Value.Valid || !ok(args[i].Value)) {
			return &TypeError{Arg: i, Message: f.Name + " needs " + what + " here", Hint: "as in " + f.Example}
		}
		return nil
	}
	switch {
	case f.is("quantile"):
		return constant(1, "a constant from 0 to 1", func(v batch.Value) bool { return v.Float >= 0 && v.Float <= 1 })
	case f.is("ntile"):
		return constant(0, "a constant above 0", func(v batch.Value) bool { return v.Int > 0 })
	case f.is("lag", "lead"):
		return constant(1, "a constant number of rows", func(v batch.Value) bool { return v.Int > -1<<31 && v.Int < 1<<31 })
	case f.is("sustained"):
		return constant(1, "a constant duration that is not negative", func(v batch.Value) bool { return v.Int >= 0 })
	}
	return nil
}
