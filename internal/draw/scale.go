package draw

import (
	"math"
	"strconv"
)

// A tick stands at a fraction of its axis. Its second line, if any, is a date.
type tick struct {
	at           float64
	label, under string
}

// An extent is a range of finite values.
type extent struct{ low, high float64 }

func noExtent() extent { return extent{math.Inf(1), math.Inf(-1)} }

func (e extent) empty() bool { return e.low > e.high }

func (e extent) with(o extent) extent { return extent{min(e.low, o.low), max(e.high, o.high)} }

// half is half the length, which unlike the length cannot overflow.
func (e extent) half() float64 { return e.high/2 - e.low/2 }

func (e extent) fraction(y float64) float64 { return (y/2 - e.low/2) / e.half() }

// padded adds a share of the length at both ends, and gives a length to an
// extent that has too little for its ends to be told apart.
func (e extent) padded(share float64) extent {
	if e.empty() {
		return extent{0, 1}
	}
	size := max(math.Abs(e.low), math.Abs(e.high))
	pad := e.half() * (2 * share)
	switch {
	case size < 1e-290:
		pad = 1
	case e.half() < size*1e-13:
		pad = size / 10
	}
	return extent{max(e.low-pad, -math.MaxFloat64), min(e.high+pad, math.MaxFloat64)}
}

// ticks marks about as many round values as wanted, and never fewer than two.
func (e extent) ticks(wanted int) []tick {
	rough := e.half() / float64(max(wanted, 2)) * 2
	var ticks []tick
	for exponent := int(math.Floor(math.Log10(rough))) + 1; len(ticks) < 2; exponent-- {
		for _, digit := range []float64{5, 2, 1} {
			if step := digit * math.Pow10(exponent); len(ticks) < 2 && step/1.6 <= rough {
				ticks = e.multiples(step, exponent)
			}
		}
	}
	return ticks
}

func (e extent) multiples(step float64, exponent int) []tick {
	size := max(math.Abs(e.low), math.Abs(e.high))
	var ticks []tick
	for k := int64(math.Ceil(e.low/step - 1e-9)); float64(k) <= e.high/step+1e-9; k++ {
		y := float64(k) * step
		label := strconv.FormatFloat(y, 'f', max(-exponent, 0), 64)
		if size >= 1e9 || size < 1e-4 {
			label = strconv.FormatFloat(y, 'g', 15, 64)
		}
		ticks = append(ticks, tick{at: min(max(e.fraction(y), 0), 1), label: label})
	}
	return ticks
}
