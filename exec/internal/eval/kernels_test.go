package eval

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// rewritten are the functions that never reach Compile under their own names.
var rewritten = []string{
	"and", "or", "coalesce", "nullif", "if", "typeof", "months",
	"year", "quarter", "month", "week", "day", "hour", "minute", "second", "millisecond", "microsecond", "nanosecond",
	"dayofweek", "isodow", "dayofyear", "isoyear",
}

func scalars() []*algebra.Function {
	return slices.DeleteFunc(algebra.Functions(), func(f *algebra.Function) bool { return f.Kind > algebra.OperatorKind })
}

func TestSignaturesAndKernelsMatch(t *testing.T) {
	unused := maps.Clone(kernels)
	for _, f := range scalars() {
		for _, s := range f.Signatures {
			key := s.Describe(f.Name)
			if (kernels[key] == nil) != slices.Contains(rewritten, f.Name) {
				t.Errorf("%s must either have a kernel or be rewritten", key)
			}
			delete(unused, key)
		}
	}
	for key := range unused {
		t.Errorf("the kernel %s has no signature", key)
	}
}

var edges = map[batch.Type]string{
	batch.Bool:      "true|false|NULL",
	batch.Int:       "0|1|-1|2|-3|7|64|-19|2025|9223372036854775807|-9223372036854775808|NULL",
	batch.Double:    "0|-0.0|0.5|-2.5|3|1000|1e308|5e-324|inf|-inf|9223372036854775808|NULL",
	batch.Text:      `|a|héllo| a,b |l|%|_%l_|(|$|$[|\|%Y|12|[1]|NULL`,
	batch.Timestamp: "1677-09-21T00:12:44Z|2262-04-11T23:47:16Z|1969-12-31 23:59:59.9995|2024-12-31 12:00|2025-03-30 03:00|2025-10-26T02:30:00+02:00|2025-10-26T02:30:00+01:00|NULL",
	batch.Duration:  "0s|1ns|-90min|1d|14d|106751d|NULL",
	batch.Blob:      `|a|\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x01|NULL`,
	batch.JSON:      `null|1.5|"a"| [1, [2]] |{"a":{"":1}}|true|NULL`,
	batch.Array:     "[]|[1]|[NULL]|[inf,1]|[1e300,2,3]|NULL",
}

// edgeCalls returns calls of a signature on columns of awkward values.
func edgeCalls(f *algebra.Function, s algebra.Signature, open batch.Type) (calls []*algebra.Expr, b *batch.Batch) {
	random := rand.New(rand.NewPCG(3, 4))
	types := slices.Clone(s.Args)
	if s.Variadic {
		types = append(types, types[len(types)-1])
	}
	b = &batch.Batch{N: 300}
	var args []*algebra.Expr
	for k, t := range types {
		if t == algebra.Any {
			t = open
		}
		pool, v := vectorOf(t, edges[t]), batch.NewVector(t)
		for range b.N {
			v.AppendRow(pool, random.IntN(pool.Len()))
		}
		b.Cols, args = append(b.Cols, v), append(args, algebra.Column(k, t))
	}
	call, err := algebra.NewCall(f, args, berlin)
	if err == nil {
		return []*algebra.Expr{call}, b
	}
	for _, word := range []string{
		"i", "year", "quarter", "month", "week", "day", "hour", "minute", "second", "ms", "us", "ns", "decade", "century", "millennium",
		"dow", "isodow", "doy", "isoyear", "yearweek", "timezone", "timezone_hour", "timezone_minute", "epoch",
	} {
		args[err.(*algebra.TypeError).Arg] = algebra.Const(batch.BytesOf(batch.Text, word))
		if call, err := algebra.NewCall(f, args, berlin); err == nil {
			calls = append(calls, call)
		}
	}
	return calls, b
}

func eachEdgeCall(t *testing.T, visit func(*algebra.Expr, *batch.Batch)) {
	for _, f := range scalars() {
		for _, s := range f.Signatures {
			for open := range edges {
				if f.Name == "months" || open != batch.Int && !slices.Contains(s.Args, algebra.Any) {
					continue
				}
				calls, b := edgeCalls(f, s, open)
				if len(calls) == 0 {
					t.Errorf("%s cannot be called", s.Describe(f.Name))
				}
				for _, call := range calls {
					visit(call, b)
				}
			}
		}
	}
	for from, values := range edges {
		v := vectorOf(from, values)
		for to := range edges {
			for _, try := range []bool{false, true} {
				if cast, err := algebra.NewCast(algebra.Column(0, from), to, try, berlin); err == nil {
					visit(cast, &batch.Batch{N: v.Len(), Cols: vectors{v}})
				}
			}
		}
	}
}

// A row's value must not depend on its neighbours, and MayFail must be told of every failure.
func TestEdgeValuesRowByRow(t *testing.T) {
	eachEdgeCall(t, func(e *algebra.Expr, b *batch.Batch) {
		p, good := must(Compile(e)), []int32{}
		var want []batch.Value
		for row := range int32(b.N) {
			b.Sel = []int32{row}
			if v, err := p.Eval(b); err == nil {
				good, want = append(good, row), append(want, v.Value(0))
			} else if !e.MayFail() {
				t.Fatalf("%s claims not to fail: %v", e.Format(nil), err)
			}
		}
		b.Sel = good
		v := must(p.Eval(b))
		for k := range good {
			if v.Value(k) != want[k] || v.Type == batch.Double && !v.IsNull(k) && math.IsNaN(v.Floats[k]) {
				t.Fatalf("%s is %v alone, and %v in a batch", e.Format(nil), want[k], v.Value(k))
			}
		}
	})
}

func TestSpectrumFindsATone(t *testing.T) {
	_, p := mustCompile(t, "spectrum(wave)")
	for _, n := range []int{16, 15, 1000, 202, 10007} {
		b := fixtureBatch()
		wave := batch.NewVector(batch.Array)
		for k := range n {
			wave.Data = batch.AppendElements(wave.Data, 2+3*math.Sin(2*math.Pi*5*float64(k)/float64(n)+1))
		}
		wave.EndRow()
		b.Cols[len(b.Cols)-1], b.N = wave, 1
		got := batch.Elements(nil, must(p.Eval(b)).Bytes(0))
		want := make([]float64, n/2+1)
		want[0], want[5] = 2, 3
		if !slices.EqualFunc(got, want, func(x, y float64) bool { return math.Abs(x-y) < 1e-9 }) {
			t.Errorf("%d samples give %d amplitudes, starting %v", n, len(got), got[:7])
		}
	}
}

func TestEventTimeWithoutColumns(t *testing.T) {
	p, b := must(Compile(algebra.EventTime())), &batch.Batch{N: 3, Time: []int64{5, 6, 7}}
	whole := slices.Clone(must(p.Eval(b)).Ints)
	b.Sel = []int32{2}
	if part := must(p.Eval(b)).Ints; !slices.Equal(whole, []int64{5, 6, 7}) || !slices.Equal(part, []int64{7}) || b.Time[0] != 5 {
		t.Errorf("got %v, then %v of %v", whole, part, b.Time)
	}
}

var common = []string{
	`x > 1`, `x > 1 && i < j`, `x > 1 || i < j`, `x*1.8 + 32`, `i*j + 1`, `When(x > 1, i, j)`, `coalesce(x, 0)`, `in(i, 1, 2, 7)`,
	`s == "12"`, `like(s, "%ll%")`, `upper(substr(s, 2))`, `hour(ts)`, `time_bucket("5min", ts)`, `text_at(doc, "$[0]")`,
}

func run(e *algebra.Expr, p *Program, b *batch.Batch) {
	if e.Type == batch.Bool {
		must(p.Select(b))
	} else {
		must(p.Eval(b))
	}
}

func TestCommonKernelsDoNotAllocate(t *testing.T) {
	b, _ := shuffled(rand.New(rand.NewPCG(5, 6)), 500, true)
	for _, text := range common {
		e, p := mustCompile(t, text)
		if n := testing.AllocsPerRun(3, func() { run(e, p, b) }); n > 0 {
			t.Errorf("%s allocates %v times a batch", text, n)
		}
	}
}

func BenchmarkExpressions(b *testing.B) {
	rows, _ := shuffled(rand.New(rand.NewPCG(5, 6)), batch.DefaultRows, false)
	for _, text := range common {
		b.Run(text, func(b *testing.B) {
			e, p := mustCompile(b, text)
			for b.Loop() {
				run(e, p, rows)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows.N), "ns/row")
		})
	}
}
