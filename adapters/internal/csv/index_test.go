package csv

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestFindStops(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		text, density := make([]byte, step*r.IntN(5)), 1+r.IntN(20)
		var wantStops, wantBreaks []int32
		for i := range text {
			if text[i] = byte(r.Uint32()); r.IntN(density) == 0 {
				text[i] = ";\n\""[r.IntN(3)]
			}
			switch text[i] {
			case '\n', '"':
				wantBreaks = append(wantBreaks, int32(100+i))
				fallthrough
			case ';':
				wantStops = append(wantStops, int32(100+i))
			}
		}
		for _, find := range []func([]int32, []int32, []byte, int32, byte) (int, int){findStops, findStopsByWord} {
			stops, breaks := make([]int32, len(text)+step), make([]int32, len(text)+step)
			if n, m := find(stops, breaks, text, 100, ';'); !slices.Equal(stops[:n], wantStops) || !slices.Equal(breaks[:m], wantBreaks) {
				t.Fatalf("%q gives %v and %v", text, stops[:n], breaks[:m])
			}
		}
	}
}
