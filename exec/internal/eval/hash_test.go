package eval

import (
	"math"
	"testing"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// The figures are the published first output of SplitMix64 from the seed 0, and XXH64 of no bytes.
func TestStableHashNeverChanges(t *testing.T) {
	const ofZero, ofNothing = 0xe220a8397b1dcdaf >> 1, 0xef46db3751d8e999 >> 1
	for _, c := range []struct {
		of   batch.Value
		want int64
	}{
		{batch.IntOf(batch.Int, 0), ofZero},
		{batch.Value{Type: batch.Double, Valid: true}, ofZero},
		{batch.Value{Type: batch.Double, Valid: true, Float: math.Copysign(0, -1)}, ofZero},
		{batch.BytesOf(batch.Text, ""), ofNothing},
	} {
		got, err := Constant(&algebra.Expr{Op: algebra.OpCall, Type: batch.Int, Name: "stable_hash", Args: []*algebra.Expr{algebra.Const(c.of)}})
		if err != nil || got.Int != c.want {
			t.Errorf("%v: got %x and %v, want %x", c.of, got.Int, err, c.want)
		}
	}
}
