package apply

import (
	"fmt"
	"math"
	"time"

	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/batch"
)

// The filters pass an infinite value on as it is, and start again from the next finite one.

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// ewma holds the last value given.
type ewma struct {
	memory
	gain    float64
	initial batch.Value
}

// blend rounds each product, so that the compiler cannot fuse it in one loop and not in another.
func blend(gain, x, rest, y float64) float64 { return float64(gain*x) + float64(rest*y) }

func (k *ewma) run(in *input, out *batch.Vector) []int32 {
	k.held = state.Cover(k.held, in.bound)
	xs, rows := in.values.Floats, in.rows
	if last := &k.held[0]; in.plain() && last.Set {
		// What is not finite stays so under blend, so it is enough to look at the end.
		if y := smooth(out.Floats, xs, k.gain, last.Value); finite(y) {
			last.Value = y
			return rows
		}
	}
	for _, row := range rows {
		last, y := &k.held[in.keys[row]], xs[row]
		if !last.Set && k.initial.Valid {
			*last = held{k.initial.Float, true}
		}
		if last.Set && finite(last.Value) && finite(y) {
			y = blend(k.gain, y, 1-k.gain, last.Value)
		}
		*last = held{y, true}
		set(out, row, y)
	}
	return rows
}

func smooth(out, xs []float64, gain, y float64) float64 {
	out, rest := out[:len(xs)], 1-gain
	for i, x := range xs {
		y = blend(gain, x, rest, y)
		out[i] = y
	}
	return y
}

const maxOrder = 16

// butterworth is a cascade of state-variable sections. Their trapezoidal
// integrators amount to the bilinear transform, and unlike the direct forms they
// stay exact when the cutoff is a tiny part of the sampling rate.
type butterworth struct {
	high     bool
	warped   float64 // tan(π · cutoff · interval)
	sections []section
	butterworthState
}

type section struct {
	single          bool // it is of the first order, and has only the Low integrator
	feedback, scale float64
}

type butterworthState struct {
	Running     []bool        // by key
	Integrators []integrators // by key, then by section
}

type integrators struct{ Band, Low float64 }

func newButterworth(high bool, cutoff float64, order, interval int64) (*butterworth, error) {
	cycles := cutoff * time.Duration(interval).Seconds()
	switch {
	case order < 1 || order > maxOrder:
		return nil, fmt.Errorf("a filter's order must be from 1 to %d, not %d", maxOrder, order)
	case interval <= 0:
		return nil, fmt.Errorf("a filter's interval must be positive, not %s", time.Duration(interval))
	case cycles <= 0 || cycles >= 0.5:
		return nil, fmt.Errorf("a filter's cutoff must be above 0 and below %g Hz, half the sampling rate, not %g", 0.5e9/float64(interval), cutoff)
	}
	g := math.Tan(math.Pi * cycles)
	k := &butterworth{high: high, warped: g}
	if order%2 == 1 {
		k.sections = append(k.sections, section{single: true, scale: 1 / (1 + g)})
	}
	for pair := order/2 - 1; pair >= 0; pair-- {
		feedback := g + 2*math.Sin(math.Pi*float64(2*pair+1)/float64(2*order))
		k.sections = append(k.sections, section{feedback: feedback, scale: 1 / (1 + g*feedback)})
	}
	return k, nil
}

func (k *butterworth) run(in *input, out *batch.Vector) []int32 {
	n := len(k.sections)
	k.Running, k.Integrators = state.Cover(k.Running, in.bound), state.Cover(k.Integrators, n*in.bound)
	for _, row := range in.rows {
		key, y := int(in.keys[row]), in.values.Floats[row]
		if finite(y) {
			own := k.Integrators[n*key:][:n]
			if !k.Running[key] {
				k.settle(own, y)
			}
			y = k.step(own, y)
		}
		k.Running[key] = finite(y)
		set(out, row, y)
	}
	return in.rows
}

// settle sets the state to what it would be had the input always been x.
func (k *butterworth) settle(own []integrators, x float64) {
	for i := range own {
		if own[i] = (integrators{Low: x}); k.high {
			x = 0
		}
	}
}

func (k *butterworth) step(own []integrators, x float64) float64 {
	g := k.warped
	for i, s := range k.sections {
		z := &own[i]
		high := (x - s.feedback*z.Band - z.Low) * s.scale
		band := high
		if !s.single {
			band = g*high + z.Band
			z.Band = g*high + band
		}
		x = g*band + z.Low
		if z.Low = g*band + x; k.high {
			x = high
		}
	}
	return x
}

func (k *butterworth) state(c *state.Codec) { state.Keep(c, &k.butterworthState) }

func (k *butterworth) size() int { return state.SizeOf(k.Running) + state.SizeOf(k.Integrators) }
