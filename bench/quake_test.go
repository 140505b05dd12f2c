//go:build unix

package main

import (
	"math"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
)

// BenchmarkEarthquake runs the detector on samples in memory, and beside it a loop that finds the same rows.
func BenchmarkEarthquake(b *testing.B) {
	const samples = 5_000_000
	db := inMemory(b, samples)
	const detector = `query Quake = Sense[stream=s] -> Map[expr="abs($1)"]
		-> ([type="duplicate"] EWMA[gain=0.05] | EWMA[gain=0.001, initial=10]) -> Ratio -> Threshold[value=1.5]`
	if _, err := db.Exec(b.Context(), detector); err != nil {
		b.Fatal(err)
	}
	values := func(b *testing.B, query string) (out []float64) {
		rows, err := db.Query(b.Context(), query)
		if err != nil {
			b.Fatal(err)
		}
		for rows.Next() {
			out = append(out, rows.RecordBatch().Column(1).(*array.Float64).Float64Values()...)
		}
		if err := rows.Err(); err != nil {
			b.Fatal(err)
		}
		return out
	}
	input, want := values(b, "SELECT ts, v FROM s"), len(values(b, "SELECT * FROM Quake"))
	measure := func(detect func(*testing.B) []float64) func(*testing.B) {
		return func(b *testing.B) {
			for b.Loop() {
				if got := len(detect(b)); got != want || got == 0 {
					b.Fatalf("found %d rows, and the pipeline finds %d", got, want)
				}
			}
			b.ReportMetric(float64(b.N*samples)/b.Elapsed().Seconds()/1e6, "Msamples/s")
		}
	}
	b.Run("pipeline", measure(func(b *testing.B) []float64 { return values(b, "SELECT * FROM Quake") }))
	b.Run("loop", measure(func(*testing.B) (out []float64) {
		fast, slow := math.Abs(input[0]), 10.0
		for _, x := range input {
			x = math.Abs(x)
			fast, slow = 0.05*x+0.95*fast, 0.001*x+0.999*slow
			if ratio := fast / slow; ratio > 1.5 {
				out = append(out, ratio)
			}
		}
		return out
	}))
}
