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
	byTurns(b, rows, 1, 16, func(consumers int) time.Duration {
		script := "CREATE VIEW smooth AS SELECT median(v) AS level, stddev(v) AS spread FROM s [ROWS 100];"
		for i := range consumers {
			script += fmt.Sprintf("CREATE VIEW q%d AS SELECT level FROM smooth WHERE level > %g; exec q%[1]d;", i, 0.1+float64(i)/100)
		}
		db := inMemory(b, 0)
		cpuOfQuery(b, db, script)
		return cpuSpent(b, func() error { return db.Append(b.Context(), "s", input) })
	})
}
