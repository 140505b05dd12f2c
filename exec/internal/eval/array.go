package eval

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/moteql/moteql/internal/batch"
)

const elementBytes = 8

var arrayKernels = kernelTable{
	"list_value()":             shared(makeArray),
	"list_value(DOUBLE...)":    shared(makeArray),
	"subscript(DOUBLE[], INT)": shared(numberRows(subscript)),
	"length(DOUBLE[])": shared(numberRows(func(a vectors, i int) (int64, error) {
		return int64(len(a[0].Bytes(i)) / elementBytes), nil
	})),
	"list_sum(DOUBLE[])": summarizing(floats.Sum),
	"list_avg(DOUBLE[])": summarizing(func(xs []float64) float64 { return floats.Sum(xs) / float64(len(xs)) }),
	"list_min(DOUBLE[])": summarizing(floats.Min),
	"list_max(DOUBLE[])": summarizing(floats.Max),
	"rms(DOUBLE[])":      summarizing(rms),
	"spectrum(DOUBLE[])": spectrum,
}

var makeArray = seeingNulls(bytesRows(func(dst []byte, a vectors, i int) ([]byte, error) {
	for _, v := range a {
		x := v.Floats[i]
		if v.IsNull(i) {
			x = math.NaN()
		}
		dst = batch.AppendElements(dst, x)
	}
	return dst, nil
}))

func subscript(a vectors, i int) (float64, error) {
	array, at := a[0].Bytes(i), a[1].Ints[i]
	n := int64(len(array) / elementBytes)
	if at < 0 {
		at += n + 1
	}
	if at < 1 || at > n {
		return 0, errNull
	}
	var element [1]float64
	return batch.Elements(element[:0], array[(at-1)*elementBytes:at*elementBytes])[0], nil
}

// summarizing applies f to an array's elements other than NULL, if it has any.
func summarizing(f func([]float64) float64) func(site) kernel {
	return func(site) kernel {
		var xs []float64
		return numberRows(func(a vectors, i int) (float64, error) {
			if xs = slices.DeleteFunc(batch.Elements(xs[:0], a[0].Bytes(i)), math.IsNaN); len(xs) == 0 {
				return 0, errNull
			}
			return f(xs), nil
		})
	}
}

func rms(xs []float64) float64 {
	n := float64(len(xs))
	if squares := floats.Dot(xs, xs); squares > 1e-290 && !math.IsInf(squares, 0) {
		return math.Sqrt(squares / n)
	}
	return floats.Norm(xs, 2) / math.Sqrt(n) // rescales, so that no square leaves the range
}
