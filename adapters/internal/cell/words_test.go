package cell

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestShortNumbersAgreeWithStrconv(t *testing.T) {
	const alphabet = "00112233445566778899..--+e /:\xb0"
	r, taken := rand.New(rand.NewPCG(1, 2)), 0
	text := make([]byte, 12+slack)
	for range 300000 {
		for i := range text {
			text[i] = alphabet[r.IntN(len(alphabet))]
		}
		cells := []Cell{{From: 1, To: 1 + r.Int32N(11)}}
		number := string(text[1:cells[0].To])
		var x [1]float64
		if want, err := strconv.ParseFloat(number, 64); shortFloats(x[:], text, cells, '.') == 1 {
			if taken++; err != nil || math.Float64bits(x[0]) != math.Float64bits(want) {
				t.Fatalf("%q gives %v", number, x[0])
			}
		}
		var n [1]int64
		if want, err := strconv.ParseInt(number, 10, 64); shortInts(n[:], text, cells) == 1 && (err != nil || n[0] != want) {
			t.Fatalf("%q gives %v", number, n[0])
		}
	}
	if taken < 10000 {
		t.Errorf("the fast path took only %d numbers", taken)
	}
}
