package apply_test

import (
	"math"
	"testing"

	"github.com/moteql/moteql/exec/internal/replay"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

var null batch.Value

func integer(x int) batch.Value { return batch.IntOf(batch.Int, int64(x)) }

// applied takes the last column of in as the value, and any before it as keys.
func applied(in *algebra.Node, keepAll bool, k *algebra.Kernel, params ...batch.Value) *algebra.Node {
	columns := algebra.Columns(in.Schema)
	last := len(columns) - 1
	return algebra.New(&algebra.Apply{Kernel: k, Params: params, Keys: columns[:last], Value: columns[last], KeepAll: keepAll}, in)
}

func TestKernels(t *testing.T) {
	type params = []batch.Value
	half, second := batch.DoubleOf(0.5), batch.IntOf(batch.Duration, 1e9)
	filter := params{batch.DoubleOf(0.1), integer(5), second}
	for name, c := range map[string]struct {
		kernel         *algebra.Kernel
		params         params
		keyed, keepAll bool
		rows, want     string
	}{
		"EWMA": {
			kernel: algebra.EWMA, params: params{half, null},
			rows: "1 -; 2 8; 3 4; 4 2; 5 0; 6 6; 7 -; 8 0", want: "2 8 8; 3 4 6; 4 2 4; 5 0 2; 6 6 4; 8 0 2",
		},
		"EWMA from a given value": {
			kernel: algebra.EWMA, params: params{batch.DoubleOf(0.25), batch.DoubleOf(16)}, keyed: true, keepAll: true,
			rows: "1 a 0; 1 - 4; 2 a -; 3 a 0; 4 - 1", want: "1 a 0 12; 1 - 4 13; 2 a - -; 3 a 0 9; 4 - 1 10",
		},
		"EWMA after infinity": {
			kernel: algebra.EWMA, params: params{half, batch.DoubleOf(0)},
			rows: "1 2; 2 1; 3 1; 4 inf; 5 -inf; 6 4; 7 2", want: "1 2 1; 2 1 1; 3 1 1; 4 +Inf +Inf; 5 -Inf -Inf; 6 4 4; 7 2 3",
		},
		"LowPass starts steady": {
			kernel: algebra.LowPass, params: filter, keyed: true,
			rows: "1 a 7; 1 b 3; 2 a 7; 3 a inf; 4 b -; 5 a 2; 6 b 3; 7 a 2", want: "1 a 7 7; 1 b 3 3; 2 a 7 7; 3 a +Inf +Inf; 5 a 2 2; 6 b 3 3; 7 a 2 2",
		},
		"HighPass starts steady": {
			kernel: algebra.HighPass, params: filter,
			rows: "1 7; 2 7; 3 -inf; 4 2; 5 2", want: "1 7 0; 2 7 0; 3 -Inf -Inf; 4 2 0; 5 2 0",
		},
		"Ratio": {
			kernel: algebra.Ratio,
			rows:   "1 6; 2 -; 3 3; 4 1; 5 0; 6 inf; 7 inf; 8 0; 9 5; 10 1", want: "3 3 2; 5 0 -; 7 +Inf -; 9 5 0",
		},
		"Ratio with no NULLs": {
			kernel: algebra.Ratio,
			rows:   "1 6; 2 3; 3 1; 4 4; 5 1; 6 0; 7 9; 8 3; 9 1", want: "2 3 2; 4 4 0.25; 6 0 -; 8 3 3",
		},
		"Ratio by key": {
			kernel: algebra.Ratio, keyed: true, keepAll: true,
			rows: "1 a 6; 2 b 1; 3 a 3; 4 b 4; 5 a 1", want: "1 a 6 -; 2 b 1 -; 3 a 3 2; 4 b 4 0.25; 5 a 1 -",
		},
		"Delta": {
			kernel: algebra.Delta, keyed: true,
			rows: "1 a 1; 2 b 5; 3 a -; 4 a 4; 5 b 3; 6 a inf; 7 a inf", want: "4 a 4 3; 5 b 3 -2; 6 a +Inf +Inf; 7 a +Inf -",
		},
		"Deadband": {
			kernel: algebra.Deadband, params: params{batch.DoubleOf(2)},
			rows: "1 0; 2 1; 3 2; 4 3; 5 -; 6 1; 7 0", want: "1 0 0; 4 3 3; 7 0 0",
		},
		"FFT by key": {
			kernel: algebra.FFT, params: params{integer(2), null, second}, keyed: true,
			rows: "1 a 3; 2 b 1; 3 a -; 4 a 3; 5 b inf; 6 a 1", want: "4 a 3 0 3; 4 a 3 0.5 3; 5 b +Inf 0 +Inf; 5 b +Inf 0.5 +Inf",
		},
		"FFT with a long slide and no interval": {
			kernel: algebra.FFT, params: params{integer(2), integer(3), null}, keepAll: true,
			rows: "0 1; 125 1; 130 -; 140 9; 150 2; 150 2; 160 -",
			want: "0 1 - -; 125 1 0 1; 125 1 4e+06 1; 130 - - -; 140 9 - -; 150 2 - -; 150 2 - 2; 150 2 - 2; 160 - - -",
		},
		"FFT of overlapping windows": {
			kernel: algebra.FFT, params: params{integer(2), integer(1), second},
			rows: "1 inf; 2 1; 3 2", want: "2 1 0 -; 2 1 0.5 -; 3 2 0 2; 3 2 0.5 2",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, types := replay.Streams{}, []batch.Type{batch.Text, batch.Double}
			if !c.keyed {
				types = types[1:]
			}
			s.Want(t, applied(s.Parse(t, c.rows, types...), c.keepAll, c.kernel, c.params...), c.want)
		})
	}
}

func TestBadParameters(t *testing.T) {
	s, second := replay.Streams{}, batch.IntOf(batch.Duration, 1e9)
	in := s.Parse(t, "1 1", batch.Double)
	s.WantError(t, applied(in, false, algebra.LowPass, batch.DoubleOf(0.5), integer(2), second), "below 0.5 Hz")
	s.WantError(t, applied(in, false, algebra.LowPass, batch.DoubleOf(0.1), integer(17), second), "from 1 to 16")
	s.WantError(t, applied(in, false, algebra.HighPass, batch.DoubleOf(0.1), integer(2), null), "interval must be positive")
	s.WantError(t, applied(in, false, algebra.FFT, integer(1), null, null), "at least 2 rows")
	s.Want(t, applied(in, false, algebra.FFT, integer(math.MaxInt64), null, null), "")
}

const rate = 100 // samples a second

var interval = batch.IntOf(batch.Duration, 1e9/rate)

// signal returns a stream of n samples of f, a function of seconds.
func signal(s replay.Streams, n int, f func(float64) float64) *algebra.Node {
	rows := batch.New([]batch.Type{batch.Timestamp, batch.Double})
	for ; rows.N < n; rows.N++ {
		rows.Cols[0].Ints = append(rows.Cols[0].Ints, int64(rows.N)*interval.Int)
		rows.Cols[1].AppendFloat(f(float64(rows.N) / rate))
	}
	return s.Add(rows)
}

func result(t *testing.T, s replay.Streams, plan *algebra.Node) *batch.Batch {
	t.Helper()
	rows, err := s.Rows(t, plan, batch.DefaultRows, false)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestButterworthGain(t *testing.T) {
	const cutoff = 10
	for _, hertz := range []float64{2, 9, cutoff, 12, 40} {
		s := replay.Streams{}
		in := signal(s, 20*rate, func(x float64) float64 { return math.Sin(2 * math.Pi * hertz * x) })
		warped := math.Tan(math.Pi*hertz/rate) / math.Tan(math.Pi*cutoff/rate)
		for order := 1; order <= 16; order++ {
			for kernel, sign := range map[*algebra.Kernel]int{algebra.LowPass: 1, algebra.HighPass: -1} {
				power := 0.0
				for _, y := range result(t, s, applied(in, false, kernel, batch.DoubleOf(cutoff), integer(order), interval)).Cols[1].Floats[19*rate:] {
					power += y * y / rate
				}
				got, want := math.Sqrt(2*power), 1/math.Sqrt(1+math.Pow(warped, float64(2*sign*order)))
				if !(math.Abs(got-want) < 1e-9) {
					t.Errorf("%s of order %d at %g Hz: got a gain of %g, want %g", kernel.Name, order, hertz, got, want)
				}
			}
		}
	}
}

func TestStateSurvivesAnyBatching(t *testing.T) {
	s := replay.Streams{}
	in := signal(s, 50, func(x float64) float64 { return math.Sqrt(math.Sin(900*x*x) + 0.9) })
	for _, plan := range []*algebra.Node{
		applied(in, true, algebra.EWMA, batch.DoubleOf(0.3), null),
		applied(in, true, algebra.LowPass, batch.DoubleOf(7), integer(3), interval),
		applied(in, false, algebra.HighPass, batch.DoubleOf(7), integer(4), interval),
		applied(in, true, algebra.FFT, integer(7), integer(2), null),
	} {
		s.Want(t, plan, replay.Format(result(t, s, plan)))
	}
}

// Under a Hann taper, a sine shows half its amplitude in the bins on either side of its own.
func TestFFTAmplitudes(t *testing.T) {
	for _, n := range []int{64, 75, 211} {
		s, step := replay.Streams{}, rate/float64(n)
		in := signal(s, n, func(x float64) float64 { return 5 + 3*math.Sin(2*math.Pi*10*step*x+1) })
		rows := result(t, s, applied(in, false, algebra.FFT, integer(n), null, null))
		if rows.N != n/2+1 {
			t.Fatalf("got %d bins of a window of %d", rows.N, n)
		}
		want := map[int]float64{0: 5, 1: 5, 9: 1.5, 10: 3, 11: 1.5}
		for bin := range rows.N {
			hertz, amplitude := rows.Cols[1].Floats[bin], rows.Cols[2].Floats[bin]
			if !(math.Abs(hertz-float64(bin)*step)+math.Abs(amplitude-want[bin]) < 1e-9) {
				t.Errorf("bin %d of %d: got %g at %g Hz, want %g", bin, n, amplitude, hertz, want[bin])
			}
		}
	}
}
