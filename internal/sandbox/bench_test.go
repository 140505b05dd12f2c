package sandbox_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/transformer"
)

func benchmarked(in, out []algebra.Attribute) *algebra.Transform {
	return &algebra.Transform{In: []algebra.RowType{rowType(in...)}, Out: rowType(out...), Memory: 64 << 20, Timeout: int64(time.Minute)}
}

var burning = benchmarked(
	[]algebra.Attribute{{Name: "pixels", Type: batch.Blob}, {Name: "rounds", Type: batch.Int}},
	[]algebra.Attribute{{Name: "frames", Type: batch.Int}, {Name: "digest", Type: batch.Int}})

func BenchmarkCompile(b *testing.B) {
	code := read(b, burn(b))
	for b.Loop() {
		code = append(slices.Clip(code), 0, 1, 0) // an empty custom section changes the hash
		_, _, err := start(b, code, burning)
		check(b, err)
	}
}

func BenchmarkCall(b *testing.B) {
	for _, c := range []struct {
		name                string
		rows, bytes, rounds int
	}{{"1 row", 1, 0, 0}, {"1024 rows", 1024, 0, 0}, {"VGA frame", 1, 640 * 480, 0}, {"a million rounds", 1, 0, 1e6}} {
		b.Run(c.name, func(b *testing.B) {
			_, guest, err := start(b, read(b, burn(b)), burning)
			check(b, err)
			in := repeated(c.rows, batch.BytesOf(batch.Blob, strings.Repeat("x", c.bytes)), batch.IntOf(batch.Int, int64(c.rounds)))
			out := batch.New(burning.Out.Schema().Types())
			for b.Loop() {
				out.Reset()
				check(b, guest.Transform(b.Context(), in, out))
			}
		})
	}
}

func BenchmarkSnapshot(b *testing.B) {
	spec := benchmarked(
		[]algebra.Attribute{{Name: "act", Type: batch.Text}, {Name: "n", Type: batch.Int}},
		[]algebra.Attribute{{Name: "seen", Type: batch.Int}, {Name: "input", Type: batch.Int}, {Name: "note", Type: batch.Text}})
	for name, kept := range map[string]int64{"no state": 0, "10 MiB of noise": 10 << 20} {
		program, guest, err := start(b, read(b, probe(b)), spec)
		check(b, err)
		check(b, guest.Transform(b.Context(), repeated(1, batch.BytesOf(batch.Text, "keep"), batch.IntOf(batch.Int, kept)), batch.New(spec.Out.Schema().Types())))
		saved, err := guest.Save()
		check(b, err)
		b.Run("save "+name, func(b *testing.B) {
			for b.Loop() {
				_, err = guest.Save()
				check(b, err)
			}
			b.ReportMetric(float64(len(saved)), "bytes")
		})
		b.Run("restore "+name, func(b *testing.B) {
			for b.Loop() {
				var restored transformer.Guest
				restored, err = program.Restore(spec, saved)
				check(b, err)
				restored.Close()
			}
		})
	}
}
