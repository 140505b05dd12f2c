package apply

import (
	"errors"
	"math"
	"time"

	"gonum.org/v1/gonum/dsp/window"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// fft tapers each key's last rows and hands them to the scalar function spectrum.
type fft struct {
	window, slide int
	interval      batch.Value
	spectrum      *flow.Exprs
	fftState

	taper      []float64
	tapered    *batch.Batch
	amplitudes []float64
}

type fftState struct {
	Keys  []recent
	Bytes int // under Keys
}

type recent struct {
	Samples state.Deque[sample]
	Wait    int // the full windows to pass over before the next transform
}

type sample struct {
	Time  int64
	Value float64
}

func newFFT(size, slide, interval batch.Value) (*fft, error) {
	if !slide.Valid {
		slide = size
	}
	if size.Int < 2 || slide.Int < 1 || interval.Valid && interval.Int <= 0 {
		return nil, errors.New("FFT needs a window of at least 2 rows, and a positive slide and interval")
	}
	call, err := algebra.NewCall(algebra.FunctionNamed("spectrum"), []*algebra.Expr{algebra.Column(0, batch.Array)}, "UTC")
	if err != nil {
		return nil, err
	}
	return &fft{
		window: int(size.Int), slide: int(slide.Int), interval: interval,
		spectrum: flow.Compile(call), tapered: batch.New([]batch.Type{batch.Array}),
	}, nil
}

func (k *fft) run(in *input, out []*batch.Vector, from []int32) ([]int32, error) {
	k.Keys = state.Cover(k.Keys, in.bound)
	for _, row := range in.rows {
		key, s := &k.Keys[in.keys[row]], sample{Value: in.values.Floats[row]}
		if len(in.times) > 0 {
			s.Time = in.times[row]
		}
		k.Bytes -= key.Samples.Size()
		key.Samples.Push(s)
		if k.Bytes += key.Samples.Size(); key.Samples.Len() < k.window {
			continue
		}
		if key.Wait == 0 {
			if err := k.transform(&key.Samples, out[0], out[1]); err != nil {
				return nil, err
			}
			key.Wait, from = k.slide, flow.Repeat(from, row, k.window/2+1)
		}
		key.Wait--
		key.Samples.Pop()
	}
	return from, nil
}

func (k *fft) transform(samples *state.Deque[sample], frequencies, amplitudes *batch.Vector) error {
	if k.taper == nil {
		k.taper = hann(k.window)
	}
	k.tapered.Reset()
	array := k.tapered.Cols[0]
	for i, weight := range k.taper {
		array.Data = batch.AppendElements(array.Data, weight*samples.At(i).Value)
	}
	array.EndRow()
	k.tapered.N = 1
	result, err := k.spectrum.Eval(k.tapered)
	if err != nil {
		return err
	}
	if result[0].IsNull(0) {
		k.amplitudes = flow.Repeat(k.amplitudes[:0], math.NaN(), k.window/2+1)
	} else {
		k.amplitudes = batch.Elements(k.amplitudes[:0], result[0].Bytes(0))
	}
	seconds := k.nanoseconds(samples) * float64(k.window) / float64(time.Second)
	for bin, amplitude := range k.amplitudes {
		frequencies.AppendFloat(divide(float64(bin), seconds))
		amplitudes.AppendFloat(amplitude)
	}
	return nil
}

// nanoseconds returns the interval between samples, or 0 if it is unknown.
func (k *fft) nanoseconds(samples *state.Deque[sample]) float64 {
	if k.interval.Valid {
		return float64(k.interval.Int)
	}
	first, last := samples.Front().Time, samples.Back().Time
	return float64(uint64(max(first, last)-first)) / float64(k.window-1)
}

// hann returns a taper with a mean of 1. It is the periodic one, the symmetric
// one of n+1 points without its last, under which a sine at a bin's centre keeps its amplitude.
func hann(n int) []float64 { return window.Hann(flow.Repeat(nil, 2.0, n+1))[:n] }

func (k *fft) state(c *state.Codec) { state.Keep(c, &k.fftState) }

func (k *fft) size() int { return state.SizeOf(k.Keys) + k.Bytes }
