//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// noiseRecord returns rows for the stream of inMemory.
func noiseRecord(rows int) arrow.RecordBatch {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{
		{Name: "ts", Type: arrow.FixedWidthTypes.Timestamp_ms}, {Name: "v", Type: arrow.PrimitiveTypes.Float64},
	}, nil))
	random := rand.New(rand.NewPCG(1, 2))
	for i := range rows {
		builder.Field(0).(*array.TimestampBuilder).Append(arrow.Timestamp(i))
		builder.Field(1).(*array.Float64Builder).Append(random.NormFloat64())
	}
	return builder.NewRecordBatch()
}

// BenchmarkRunningConsumers feeds queries that each put their own threshold on one
// costly view. Sixteen should take at most 1.5 times the CPU time of one.
func BenchmarkRunningConsumers(b *testing.B) {
	const rows = 500_000
	input := noiseRecord(rows)
	for _, consumers := range []int{1, 16} {
		b.Run(fmt.Sprint(consumers), func(b *testing.B) {
			script := "CREATE VIEW smooth AS SELECT median(v) AS level, stddev(v) AS spread FROM s [ROWS 100];"
			for i := range consumers {
				script += fmt.Sprintf("CREATE VIEW q%d AS SELECT level FROM smooth WHERE level > %g; exec q%[1]d;", i, 0.1+float64(i)/100)
			}
			var spent time.Duration
			for b.Loop() {
				db := inMemory(b, 0)
				if _, err := db.Exec(b.Context(), script); err != nil {
					b.Fatal(err)
				}
				before := cpuTime(b)
				if err := db.Append(b.Context(), "s", input); err != nil {
					b.Fatal(err)
				}
				spent += cpuTime(b) - before
			}
			b.ReportMetric(float64(spent.Nanoseconds())/float64(b.N*rows), "cpu-ns/row")
		})
	}
}
