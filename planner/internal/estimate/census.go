package estimate

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/internal/network"
)

const (
	sampleRows   = 20_000
	quantiles    = 200
	commonValues = 16
	// longestValue is how many bytes of a value tell it from others.
	longestValue = 64
	mostNodes    = 1_000_000
)

// Census takes a stream's statistics in one pass and bounded memory. Rows and nodes are counted, and columns are judged by a sample.
type Census struct {
	found       meta.Statistics
	schema      batch.Schema
	node        int
	dice        *rand.Rand
	sample      [][]cell // by column
	first, last int64
}

type cell struct {
	batch.Value
	bytes int
}

// NewCensus starts on rows in time order. node, unless negative, is a further TEXT column that names each row's node.
func NewCensus(stream string, schema batch.Schema, node int) *Census {
	found := meta.Statistics{Stream: stream, Nodes: map[string]int64{}}
	return &Census{found: found, schema: schema, node: node, dice: rand.New(rand.NewPCG(1, 1)), sample: make([][]cell, len(schema))}
}

// Add takes a batch without a selection.
func (c *Census) Add(b *batch.Batch) error {
	s := &c.found
	for row := range b.N {
		if len(b.Time) > 0 && (s.Instants == 0 || b.Time[row] != c.last) {
			if c.last, s.Instants = b.Time[row], s.Instants+1; s.Instants == 1 {
				c.first = c.last
			}
			s.TimeBytes += (float64(network.TimeBytes(c.last)) - s.TimeBytes) / float64(s.Instants)
		}
		if c.node >= 0 && !b.Cols[c.node].IsNull(row) {
			s.Nodes[string(b.Cols[c.node].Bytes(row))]++
		}
		slot := s.Rows
		if s.Rows++; slot >= sampleRows {
			slot = c.dice.Int64N(s.Rows)
		}
		for i := 0; slot < sampleRows && i < len(c.schema); i++ {
			if int(slot) == len(c.sample[i]) {
				c.sample[i] = append(c.sample[i], cell{})
			}
			c.sample[i][slot] = cellOf(b.Cols[i], row)
		}
	}
	if len(s.Nodes) > mostNodes {
		return fmt.Errorf("the node_column of %s names more than %d nodes", s.Stream, mostNodes)
	}
	return nil
}

func cellOf(v *batch.Vector, row int) cell {
	switch {
	case v.IsNull(row):
		return cell{}
	case v.Type.Layout() == batch.BytesLayout:
		return cell{batch.BytesOf(v.Type, string(v.Bytes(row)[:min(len(v.Bytes(row)), longestValue)])), network.ValueBytes(v, row)}
	}
	return cell{v.Value(row), network.ValueBytes(v, row)}
}

// Statistics returns what has been found.
func (c *Census) Statistics() *meta.Statistics {
	s := c.found
	s.Seconds = float64(uint64(c.last-c.first)) / 1e9
	for i, f := range c.schema {
		s.Columns = append(s.Columns, describe(f, c.sample[i], float64(s.Rows)))
	}
	return &s
}

func describe(f batch.Field, sample []cell, rows float64) meta.ColumnStatistics {
	s, counts, n := meta.ColumnStatistics{Name: f.Name}, map[batch.Value]float64{}, float64(max(1, len(sample)))
	var numbers []float64
	for _, c := range sample {
		if s.Bytes += float64(c.bytes); !c.Valid {
			s.Nulls++
			continue
		}
		counts[c.Value]++
		if x := c.Float + float64(c.Int); f.Type.Layout() != batch.BytesLayout && !math.IsInf(x, 0) {
			numbers = append(numbers, x)
		}
	}
	s.Bytes, s.Nulls = s.Bytes/n, s.Nulls/n
	slices.Sort(numbers)
	for i := 0; i <= quantiles && len(numbers) > 0; i++ {
		s.Quantiles = append(s.Quantiles, numbers[i*(len(numbers)-1)/quantiles])
	}
	once := 0.0
	for _, count := range counts {
		if count == 1 {
			once++
		}
	}
	// The more values the sample has just once, the more it has missed.
	s.Distinct = math.Round(n * float64(len(counts)) / (n - once + once*n/max(rows, n)))
	if f.Type.Layout() == batch.BytesLayout && f.Type != batch.Text {
		return s
	}
	common := slices.SortedFunc(maps.Keys(counts), func(a, b batch.Value) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a.Int, b.Int), cmp.Compare(a.Float, b.Float), cmp.Compare(a.Bytes, b.Bytes))
	})
	s.Common = map[string]float64{}
	for _, value := range common[:min(len(common), commonValues)] {
		s.Common[literal.SQL(value)] = counts[value] / n
	}
	return s
}
