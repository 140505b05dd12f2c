package wire

import (
	"testing"

	"github.com/moteql/moteql/internal/batch"
)

func TestMalformedRowsAreRefused(t *testing.T) {
	for _, c := range []Column{
		{Type: batch.Array + 1, Ints: []int64{1}},
		{Type: batch.Int},
		{Type: batch.Int, Floats: []float64{1}},
		{Type: batch.Null, Ints: []int64{1}},
		{Type: batch.Bool, Ints: []int64{2}},
		{Type: batch.Text, Offsets: []int32{0, 2}, Data: []byte("a")},
		{Type: batch.Text, Offsets: []int32{0, -1}},
		{Type: batch.Text, Offsets: []int32{0, 1}, Data: []byte{0xff}},
		{Type: batch.JSON, Offsets: []int32{0, 1}, Data: []byte("{")},
		{Type: batch.Array, Offsets: []int32{0, 1}, Data: []byte{0}},
	} {
		if _, err := (Rows{N: 1, Columns: []Column{c}}).Checked(); err == nil {
			t.Errorf("%+v passed", c)
		}
	}
}
