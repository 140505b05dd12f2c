package csv

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestMarks(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		want, density := make([]marks, r.IntN(5)), 1+r.IntN(20)
		text := make([]byte, step*len(want))
		var wantStops, wantBreaks []int32
		for i := range text {
			if text[i] = byte(r.Uint32()); r.IntN(density) == 0 {
				text[i] = ";\n\"\r"[r.IntN(4)]
			}
			switch m, bit := &want[i/step], uint64(1)<<(i%step); text[i] {
			case '"':
				m.quotes |= bit
			case '\r':
				m.returns |= bit
			case '\n':
				m.breaks, wantBreaks = m.breaks|bit, append(wantBreaks, int32(100+i))
				fallthrough
			case ';':
				m.stops, wantStops = m.stops|bit, append(wantStops, int32(100+i))
			}
		}
		for _, find := range []func([]marks, []byte, byte){findMarks, findMarksByWord} {
			found := make([]marks, len(want))
			if find(found, text, ';'); !slices.Equal(found, want) {
				t.Fatalf("%q gives %x", text, found)
			}
		}
		for _, list := range []func([]int32, []int32, []marks, int32) (int, int){listMarks, listMarksByBit} {
			stops, breaks := make([]int32, len(text)+step), make([]int32, len(text)+step)
			if n, m := list(stops, breaks, want, 100); !slices.Equal(stops[:n], wantStops) || !slices.Equal(breaks[:m], wantBreaks) {
				t.Fatalf("%q gives %v and %v", text, stops[:n], breaks[:m])
			}
		}
	}
}
