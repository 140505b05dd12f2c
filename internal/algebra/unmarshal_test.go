package algebra

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"testing"

	"github.com/moteql/moteql/internal/batch"
)

// FuzzUnmarshal checks that any bytes, with the checksum put right, give an error or a plan that can be shown and sent on.
func FuzzUnmarshal(f *testing.F) {
	v := Column(0, batch.Double)
	rows := New(&Values{Schema: batch.Schema{{Name: "v", Type: batch.Double}}, Rows: [][]*Expr{{Const(batch.DoubleOf(1))}}})
	minute := Extent{Count: 60e9}
	window := New(&Window{Kind: PeriodicWindow, Size: minute, Slide: minute}, rows)
	for _, plan := range []*Node{
		samplePlan(),
		New(&Filter{&Expr{Op: OpCall, Type: batch.Bool, Name: "<", Args: []*Expr{v, v}}}, rows),
		New(&Report{}, New(&Aggregate{Keys: []Named{{"k", v}}, Calls: []Call{{Function: FunctionNamed("sum"), Args: []*Expr{v}}}}, window)),
		New(&Limit{Count: 1}, New(&Sort{Keys: []SortKey{{Expr: v}}}, New(&Distinct{Keys: []*Expr{v}}, rows))),
		New(&Join{}, window, window),
		New(&Resample{Every: minute}, New(&Union{}, rows, rows)),
	} {
		data, err := Marshal(plan)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data[:len(data)-crc32.Size])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		plan, err := Unmarshal(binary.LittleEndian.AppendUint32(bytes.Clone(body), crc32.ChecksumIEEE(body)))
		if err != nil {
			return
		}
		data, err := Marshal(plan)
		if err != nil {
			t.Fatal(err)
		}
		again, err := Unmarshal(data)
		if err != nil || (Fingerprints{}).Of(again) != (Fingerprints{}).Of(plan) || again.String() != plan.String() {
			t.Fatalf("%s came back as %v: %v", plan, again, err)
		}
	})
}
