package eval

import (
	"fmt"
	"math"
	"math/bits"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

var arithmeticKernels = kernelTable{
	"+(INT, INT)":            checked(addInts),
	"+(DOUBLE, DOUBLE)":      shared(addFloats),
	"+(TIMESTAMP, DURATION)": checked(addInts),
	"+(DURATION, TIMESTAMP)": checked(addInts),
	"+(DURATION, DURATION)":  checked(addInts),

	"-(INT, INT)":             checked(subtractInts),
	"-(DOUBLE, DOUBLE)":       shared(subtractFloats),
	"-(TIMESTAMP, DURATION)":  checked(subtractInts),
	"-(TIMESTAMP, TIMESTAMP)": checked(subtractInts),
	"-(DURATION, DURATION)":   checked(subtractInts),

	"*(INT, INT)":         checked(multiplyInts),
	"*(DOUBLE, DOUBLE)":   shared(multiplyFloats),
	"*(DURATION, INT)":    checked(multiplyInts),
	"*(INT, DURATION)":    checked(multiplyInts),
	"*(DURATION, DOUBLE)": fitting(func(a vectors, i int) (int64, bool) { return scale(a[0].Ints[i], a[1].Floats[i]) }),
	"*(DOUBLE, DURATION)": fitting(func(a vectors, i int) (int64, bool) { return scale(a[1].Ints[i], a[0].Floats[i]) }),

	"/(DOUBLE, DOUBLE)":     shared(divideFloats),
	"/(DURATION, INT)":      quotient,
	"/(DURATION, DOUBLE)":   divideDuration,
	"/(DURATION, DURATION)": shared(binary(func(x, y int64) float64 { return divide(float64(x), float64(y)) })),

	"div(INT, INT)":           quotient,
	"div(DURATION, DURATION)": quotient,
	"%(INT, INT)":             shared(remainder),
	"%(DOUBLE, DOUBLE)":       shared(binary(math.Mod)),
	"%(DURATION, DURATION)":   shared(remainder),

	"neg(INT)":      fitting(func(a vectors, i int) (int64, bool) { return -a[0].Ints[i], a[0].Ints[i] != math.MinInt64 }),
	"neg(DOUBLE)":   shared(unary(func(x float64) float64 { return -x })),
	"neg(DURATION)": shared(unary(func(x int64) int64 { return -x })),

	"add_months(TIMESTAMP, INT)": func(at site) kernel {
		return fitting(func(a vectors, i int) (int64, bool) {
			return algebra.ShiftCalendar(a[0].Ints[i], algebra.Extent{Count: a[1].Ints[i], Unit: algebra.Months}, at.zone), true
		})(at)
	},
}

// inRange reports whether x is a value of t. The ends of time are no timestamps,
// and every duration has a negative.
func inRange(t batch.Type, x int64) bool {
	return t == batch.Int || x != batch.NoTime && (x != batch.EndOfTime || t != batch.Timestamp)
}

// withValues spells out the call with row i's values in place of its arguments.
func (at site) withValues(args vectors, i int) string {
	call := *at.Expr
	call.Args = make([]*algebra.Expr, len(args))
	for k, v := range args {
		call.Args[k] = algebra.Const(v.Value(i))
	}
	return call.Format(nil)
}

func (at site) overflow(args vectors, i int) error {
	limits := map[batch.Type]string{
		batch.Int:       "an INT, which has 64 bits\nhint: CAST an operand to DOUBLE",
		batch.Timestamp: "a TIMESTAMP, which lies between the years 1677 and 2262",
		batch.Duration:  "a DURATION, which is at most 292 years",
	}
	return fmt.Errorf("overflow: %s is out of range for %s", at.withValues(args, i), limits[at.Type])
}

// shown returns row i for a message.
func shown(v *batch.Vector, i int) string {
	const longest = 80
	value := v.Value(i)
	if v.Type != batch.Array && len(value.Bytes) > longest {
		value.Bytes = strings.ToValidUTF8(value.Bytes[:longest], "") + "…"
	}
	if v.Type == batch.JSON {
		return value.Bytes
	}
	return literal.SQL(value)
}

// fitting makes a kernel of a function that says whether its result fits in 64 bits.
func fitting(f func(a vectors, i int) (int64, bool)) func(site) kernel {
	return func(at site) kernel {
		return numberRows(func(a vectors, i int) (int64, error) {
			x, ok := f(a, i)
			if !ok || !inRange(at.Type, x) {
				return 0, at.overflow(a, i)
			}
			return x, nil
		})
	}
}

// checked runs a loop that only says whether anything overflowed, and looks for
// the row if so: it may be just what stands under a NULL.
func checked(loop func(out, xs, ys []int64) (fits bool)) func(site) kernel {
	return func(at site) kernel {
		return func(args vectors, _ int, out *batch.Vector) error {
			xs, ys := args[0].Ints, args[1].Ints
			fits := loop(out.Ints, xs, ys)
			if fits && at.Type == batch.Int {
				return nil
			}
			for i, x := range out.Ints {
				if (!inRange(at.Type, x) || !fits && !loop(out.Ints[i:i+1], xs[i:], ys[i:])) && !out.IsNull(i) {
					return at.overflow(args, i)
				}
			}
			return nil
		}
	}
}

func addInts(out, xs, ys []int64) bool {
	var wrapped int64
	for i := range out {
		x, y := xs[i], ys[i]
		out[i] = x + y
		wrapped |= (x ^ (x + y)) & (y ^ (x + y))
	}
	return wrapped >= 0
}

func subtractInts(out, xs, ys []int64) bool {
	var wrapped int64
	for i := range out {
		x, y := xs[i], ys[i]
		out[i] = x - y
		wrapped |= (x ^ y) & (x ^ (x - y))
	}
	return wrapped >= 0
}

func multiplyInts(out, xs, ys []int64) bool {
	var wrapped int64
	for i := range out {
		product, fits := multiply(xs[i], ys[i])
		out[i] = product
		wrapped |= bit(!fits)
	}
	return wrapped == 0
}

func multiply(x, y int64) (product int64, fits bool) {
	high, low := bits.Mul64(uint64(x), uint64(y))
	return int64(low), int64(high)-x>>63&y-y>>63&x == int64(low)>>63
}

func add(x, y int64) (sum int64, fits bool) { return x + y, (x+y > x) == (y > 0) }

// toInt converts a whole number.
func toInt(x float64) (int64, bool) { return int64(x), x >= -(1<<63) && x < 1<<63 }

// scale returns x times factor, rounded. The factor's whole part is multiplied
// exactly, since a count of nanoseconds often has more than 53 bits.
func scale(x int64, factor float64) (int64, bool) {
	whole, fraction := math.Modf(factor)
	times, ok := toInt(whole)
	product, fits := multiply(x, times)
	rest, small := toInt(math.Round(float64(x) * fraction))
	sum, added := add(product, rest)
	return sum, (ok || x == 0) && fits && small && added
}

func quotient(at site) kernel {
	return numberRows(func(a vectors, i int) (int64, error) {
		switch x, y := a[0].Ints[i], a[1].Ints[i]; {
		case y == 0:
			return 0, errNull
		case x == math.MinInt64 && y == -1:
			return 0, at.overflow(a, i)
		default:
			return x / y, nil
		}
	})
}

func remainder(args vectors, _ int, out *batch.Vector) error {
	for i, y := range args[1].Ints {
		if y == 0 {
			out.SetNull(i)
		} else {
			out.Ints[i] = args[0].Ints[i] % y
		}
	}
	return nil
}

func divideDuration(at site) kernel {
	return numberRows(func(a vectors, i int) (int64, error) {
		if a[1].Floats[i] == 0 {
			return 0, errNull
		}
		x, ok := toInt(math.Round(float64(a[0].Ints[i]) / a[1].Floats[i]))
		if !ok || !inRange(at.Type, x) {
			return 0, at.overflow(a, i)
		}
		return x, nil
	})
}

func floatOperands(args vectors, n int, out *batch.Vector) (xs, ys, results []float64) {
	return args[0].Floats[:n], args[1].Floats[:n], out.Floats[:n]
}

func addFloats(args vectors, n int, out *batch.Vector) error {
	xs, ys, results := floatOperands(args, n, out)
	for i, x := range xs {
		results[i] = x + ys[i]
	}
	return nil
}

func subtractFloats(args vectors, n int, out *batch.Vector) error {
	xs, ys, results := floatOperands(args, n, out)
	for i, x := range xs {
		results[i] = x - ys[i]
	}
	return nil
}

func multiplyFloats(args vectors, n int, out *batch.Vector) error {
	xs, ys, results := floatOperands(args, n, out)
	for i, x := range xs {
		results[i] = x * ys[i]
	}
	return nil
}

func divideFloats(args vectors, n int, out *batch.Vector) error {
	xs, ys, results := floatOperands(args, n, out)
	for i, x := range xs {
		results[i] = divide(x, ys[i])
	}
	return nil
}

func divide(x, y float64) float64 {
	if y == 0 {
		return math.NaN()
	}
	return x / y
}
