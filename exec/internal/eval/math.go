package eval

import (
	"fmt"
	"math"
	"math/bits"
)

func ofDouble(f func(float64) float64) func(site) kernel { return shared(unary(f)) }

var sameInt = shared(unary(func(x int64) int64 { return x }))

var mathKernels = kernelTable{
	"abs(INT)":      absInt,
	"abs(DURATION)": absInt,
	"abs(DOUBLE)":   ofDouble(math.Abs),
	"sign(DOUBLE)":  shared(unary(func(x float64) int64 { return bit(x > 0) - bit(x < 0) })),

	"round(INT)":         sameInt,
	"round(DOUBLE)":      ofDouble(math.Round),
	"round(INT, INT)":    fitting(func(a vectors, i int) (int64, bool) { return roundInt(a[0].Ints[i], a[1].Ints[i]) }),
	"round(DOUBLE, INT)": shared(binary(roundFloat)),
	"floor(INT)":         sameInt,
	"floor(DOUBLE)":      ofDouble(math.Floor),
	"ceil(INT)":          sameInt,
	"ceil(DOUBLE)":       ofDouble(math.Ceil),
	"trunc(INT)":         sameInt,
	"trunc(DOUBLE)":      ofDouble(math.Trunc),

	"sqrt(DOUBLE)":        ofDouble(math.Sqrt),
	"cbrt(DOUBLE)":        ofDouble(math.Cbrt),
	"exp(DOUBLE)":         ofDouble(math.Exp),
	"ln(DOUBLE)":          ofDouble(ln),
	"log2(DOUBLE)":        ofDouble(math.Log2),
	"log10(DOUBLE)":       ofDouble(log10),
	"log(DOUBLE)":         ofDouble(log10),
	"log(DOUBLE, DOUBLE)": shared(binary(func(base, x float64) float64 { return divide(log10(x), log10(base)) })),
	"pow(DOUBLE, DOUBLE)": shared(binary(math.Pow)),

	"pi()":                  shared(numberRows(func(vectors, int) (float64, error) { return math.Pi, nil })),
	"degrees(DOUBLE)":       ofDouble(func(x float64) float64 { return x * (180 / math.Pi) }),
	"radians(DOUBLE)":       ofDouble(radians),
	"sin(DOUBLE)":           ofDouble(math.Sin),
	"cos(DOUBLE)":           ofDouble(math.Cos),
	"tan(DOUBLE)":           ofDouble(math.Tan),
	"cot(DOUBLE)":           ofDouble(func(x float64) float64 { return divide(1, math.Tan(x)) }),
	"asin(DOUBLE)":          ofDouble(math.Asin),
	"acos(DOUBLE)":          ofDouble(math.Acos),
	"atan(DOUBLE)":          ofDouble(math.Atan),
	"sinh(DOUBLE)":          ofDouble(math.Sinh),
	"cosh(DOUBLE)":          ofDouble(math.Cosh),
	"tanh(DOUBLE)":          ofDouble(math.Tanh),
	"atan2(DOUBLE, DOUBLE)": shared(binary(math.Atan2)),

	"isfinite(DOUBLE)": shared(unary(func(x float64) int64 { return bit(!math.IsInf(x, 0)) })),
	"isinf(DOUBLE)":    shared(unary(func(x float64) int64 { return bit(math.IsInf(x, 0)) })),

	"distance_m(DOUBLE, DOUBLE, DOUBLE, DOUBLE)": shared(numberRows(func(a vectors, i int) (float64, error) {
		return distance(a[0].Floats[i], a[1].Floats[i], a[2].Floats[i], a[3].Floats[i]), nil
	})),
}

var absInt = fitting(func(a vectors, i int) (int64, bool) {
	x := a[0].Ints[i]
	return max(x, -x), x != math.MinInt64
})

func radians(degrees float64) float64 { return degrees * (math.Pi / 180) }

// ln scales up subnormal numbers, which math.Log gets wrong on amd64.
func ln(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p54) - 54*math.Ln2
	}
	return math.Log(x)
}

// log10 is exact for powers of ten, which math.Log10 is not: floor(log10(1000)) must be 3.
func log10(x float64) float64 {
	y := ln(x) * math.Log10E
	if whole := math.Round(y); math.Abs(y-whole) < 1e-9 && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

func roundFloat(x float64, digits int64) float64 {
	digits = min(max(digits, -400), 400)
	if digits < 0 {
		unit := math.Pow10(int(-digits))
		if math.IsInf(unit, 0) {
			return 0
		}
		return math.Round(x/unit) * unit
	}
	unit := math.Pow10(int(digits))
	if scaled := x * unit; math.Abs(scaled) < 1<<53 {
		return math.Round(scaled) / unit
	}
	return x
}

func roundInt(x, digits int64) (int64, bool) {
	switch {
	case digits >= 0:
		return x, true
	case digits < -18:
		return 0, digits < -19 || -5e18 < x && x < 5e18
	}
	unit := int64(math.Pow10(int(-digits)))
	return multiply(x/unit+x%unit/(unit/2), unit)
}

// distance is the haversine formula, which stays accurate for points close together.
func distance(lat1, lon1, lat2, lon2 float64) float64 {
	const earthRadius = 6371008.8
	if math.Abs(lat1) > 90 || math.Abs(lat2) > 90 {
		return math.NaN()
	}
	north, east := math.Sin(radians(lat2-lat1)/2), math.Sin(radians(lon2-lon1)/2)
	h := north*north + math.Cos(radians(lat1))*math.Cos(radians(lat2))*east*east
	return 2 * earthRadius * math.Asin(math.Sqrt(min(h, 1)))
}

var bitKernels = kernelTable{
	"bitand(INT, INT)":     shared(binary(func(x, y int64) int64 { return x & y })),
	"bitor(INT, INT)":      shared(binary(func(x, y int64) int64 { return x | y })),
	"xor(INT, INT)":        shared(binary(func(x, y int64) int64 { return x ^ y })),
	"bitnot(INT)":          shared(unary(func(x int64) int64 { return ^x })),
	"bit_count(INT)":       shared(unary(func(x int64) int64 { return int64(bits.OnesCount64(uint64(x))) })),
	"shift_left(INT, INT)": shiftLeft,
	"shift_right(INT, INT)": shared(binary(func(x, n int64) int64 {
		return x >> uint64(n) * bit(uint64(n) < 64)
	})),
	"bit_test(INT, INT)": shared(numberRows(func(a vectors, i int) (int64, error) {
		return bitField(a[0].Ints[i], a[1].Ints[i], 1)
	})),
	"bit_field(INT, INT, INT)": shared(numberRows(func(a vectors, i int) (int64, error) {
		return bitField(a[0].Ints[i], a[1].Ints[i], a[2].Ints[i])
	})),
}

func shiftLeft(at site) kernel {
	return numberRows(func(a vectors, i int) (int64, error) {
		switch x, n := a[0].Ints[i], a[1].Ints[i]; {
		case n < 0:
			return 0, fmt.Errorf("cannot shift left by the negative number %d", n)
		case x<<n>>n != x:
			return 0, at.overflow(a, i)
		default:
			return x << n, nil
		}
	})
}

func bitField(x, first, count int64) (int64, error) {
	if first < 0 || count < 1 || count > 64-first {
		return 0, errNull
	}
	return int64(uint64(x) >> first & (1<<count - 1)), nil
}
