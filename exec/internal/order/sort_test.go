package order

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// pages is a Spiller in memory, and collector a Sink that keeps the last column.
type (
	pages     []*batch.Batch
	collector struct {
		ids   []int64
		ended bool
	}
)

func (p *pages) Write(b *batch.Batch) (int, error) {
	*p = append(*p, b.Clone())
	return len(*p) - 1, nil
}

func (p *pages) Read(page int, into *batch.Batch) error {
	into.Reset()
	into.Append((*p)[page])
	return nil
}

func (c *collector) Push(b *batch.Batch) error {
	c.ids = append(c.ids, b.Cols[len(b.Cols)-1].Ints...)
	return nil
}

func (c *collector) Advance(t int64) error {
	c.ended = t == batch.EndOfTime
	return nil
}

// The values are those whose prefixes collide: the extremes with NULL, the zeros, and texts with one start.
func TestSortAgreesWithComparing(t *testing.T) {
	choices := [][]batch.Value{
		{batch.IntOf(batch.Int, math.MinInt64), batch.IntOf(batch.Int, math.MaxInt64), batch.IntOf(batch.Int, -1), batch.IntOf(batch.Int, 7), {}},
		{batch.DoubleOf(0), batch.DoubleOf(math.Copysign(0, -1)), batch.DoubleOf(math.Inf(-1)), batch.DoubleOf(-2.5), batch.DoubleOf(1e300), {}},
		{batch.BytesOf(batch.Text, ""), batch.BytesOf(batch.Text, "sensor-001"), batch.BytesOf(batch.Text, "sensor-002"), batch.BytesOf(batch.Text, "z"), {}},
		{batch.BoolOf(false), batch.BoolOf(true)},
	}
	schema := batch.Schema{{Type: batch.Int}, {Type: batch.Double}, {Type: batch.Text}, {Type: batch.Bool}, {Type: batch.Int}}
	for seed := range uint64(120) {
		r, all := rand.New(rand.NewPCG(seed, 0)), batch.New(schema.Types())
		for ; all.N < 2000; all.N++ {
			for c, values := range choices {
				all.Cols[c].AppendValue(values[r.IntN(len(values))])
			}
			all.Cols[4].Ints, all.Time = append(all.Cols[4].Ints, int64(all.N)), append(all.Time, r.Int64N(5))
		}
		var keys Keys
		for _, c := range r.Perm(5)[:1+r.IntN(5)] {
			key := algebra.SortKey{Expr: algebra.EventTime(), Descending: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0}
			if c < len(choices) {
				key.Expr = algebra.Column(c, schema[c].Type)
			}
			keys = append(keys, key)
		}
		want := slices.Clone(all.Cols[4].Ints)
		slices.SortStableFunc(want, func(i, j int64) int { return keys.compare(all, int(i), all, int(j)) })

		spilled, got, allowance := &pages{}, &collector{}, []int{40 << 10, 1 << 30}[seed%2]
		s := NewSort(&algebra.Node{Schema: schema}, &algebra.Sort{Keys: keys}, spilled, func() int { return allowance }, 2, flow.Out{Sink: got, BatchRows: []int{50, 200, 900}[seed%3]})
		var err error
		for from := 0; from < all.N && err == nil; from += 100 {
			part := batch.New(schema.Types())
			part.AppendRange(all, from, from+100)
			err = s.Push(0, part)
		}
		for err = errors.Join(err, s.Advance(0, batch.EndOfTime)); err == nil && !got.ended; {
			err = s.Pump()
		}
		if err != nil || !slices.Equal(got.ids, want) || (len(*spilled) > 0) != (seed%2 == 0) {
			t.Fatalf("seed %d: error %v, %d pages spilled, in order: %t", seed, err, len(*spilled), slices.Equal(got.ids, want))
		}
	}
}

func TestPiecesSortedTogetherKeepTheOrderOfTies(t *testing.T) {
	const rows, instants = 1 << 20, 1 << 10
	schema, got := batch.Schema{{Type: batch.Int}}, &collector{}
	s := NewSort(&algebra.Node{Schema: schema}, &algebra.Sort{Keys: Keys{{Expr: algebra.EventTime()}}}, &pages{}, func() int { return 1 << 30 }, 2, flow.Out{Sink: got, BatchRows: 4096})
	var err error
	for id := int64(0); id < rows && err == nil; {
		part := batch.New(schema.Types())
		for ; part.N < 4096; part.N, id = part.N+1, id+1 {
			part.Cols[0].Ints, part.Time = append(part.Cols[0].Ints, id), append(part.Time, id%instants)
		}
		err = s.Push(0, part)
	}
	if len(s.sorting) == 0 {
		t.Error("no piece is sorted beside the input")
	}
	for err = errors.Join(err, s.Advance(0, batch.EndOfTime)); err == nil && !got.ended; {
		err = s.Pump()
	}
	if err != nil || len(got.ids) != rows {
		t.Fatalf("%d rows, and error %v", len(got.ids), err)
	}
	for i, id := range got.ids {
		if want := int64(i%(rows/instants)*instants + i/(rows/instants)); id != want {
			t.Fatalf("row %d is %d, not %d", i, id, want)
		}
	}
}

func TestOneThreadSortsNothingBeside(t *testing.T) {
	s := NewSort(&algebra.Node{}, &algebra.Sort{}, &pages{}, func() int { return 1 << 30 }, 1, flow.Out{})
	if n := s.sortersAllowed(); n != 0 {
		t.Errorf("%d pieces may be sorted at once", n)
	}
}
