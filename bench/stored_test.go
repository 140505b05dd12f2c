//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/moteql/moteql"
)

func onDisk(b *testing.B, script string) *moteql.DB {
	db, err := moteql.Open(filepath.Join(b.TempDir(), "db"))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = db.Close() })
	if _, err := db.Exec(b.Context(), script); err != nil {
		b.Fatal(err)
	}
	return db
}

// BenchmarkLastFiveMinutes asks for one sensor's mean over its newest rows, and then over all of 10 million.
func BenchmarkLastFiveMinutes(b *testing.B) {
	const rows, sensors, atOnce = 10_000_000, 1000, 500_000
	db := onDisk(b, "CREATE STREAM s (ts TIMESTAMP, sensor TEXT, temp DOUBLE)")
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{
		{Name: "ts", Type: arrow.FixedWidthTypes.Timestamp_ms}, {Name: "sensor", Type: arrow.BinaryTypes.String},
		{Name: "temp", Type: arrow.PrimitiveTypes.Float64},
	}, nil))
	random := rand.New(rand.NewPCG(1, 2))
	for i := range rows {
		builder.Field(0).(*array.TimestampBuilder).Append(arrow.Timestamp(i))
		builder.Field(1).(*array.StringBuilder).Append(fmt.Sprintf("s%06d", i%sensors))
		builder.Field(2).(*array.Float64Builder).Append(float64(random.IntN(3000)) / 100)
		if (i+1)%atOnce == 0 {
			if err := db.Append(b.Context(), "s", builder.NewRecordBatch()); err != nil {
				b.Fatal(err)
			}
		}
	}
	const all = "SELECT count(*), avg(temp) FROM s WHERE sensor = 's000007'"
	wall := func(want int64, query string, args ...any) time.Duration {
		began := time.Now()
		result, err := db.Query(b.Context(), query, args...)
		if err != nil {
			b.Fatal(err)
		}
		var got int64
		for result.Next() {
			got = result.RecordBatch().Column(0).(*array.Int64).Value(0)
		}
		if result.Err() != nil || got != want {
			b.Fatalf("%d rows, want %d: %v", got, want, result.Err())
		}
		return time.Since(began)
	}
	var recent, whole time.Duration
	for b.Loop() {
		recent += wall(300, all+" AND ts >= ?", time.UnixMilli(rows).Add(-5*time.Minute))
		whole += wall(rows/sensors, all)
	}
	b.ReportMetric(recent.Seconds()*1e3/float64(b.N), "recent-ms")
	b.ReportMetric(whole.Seconds()*1e3/float64(b.N), "whole-ms")
	b.ReportMetric(float64(recent)/float64(whole), "ratio")
}

// BenchmarkAppendToSubscriber times single rows from the start of AppendRows until a subscriber has
// them. By turns it times a write and sync of a plain file, which is the least that a durable row costs.
func BenchmarkAppendToSubscriber(b *testing.B) {
	const rounds = 2000
	db := onDisk(b, "CREATE STREAM s (ts TIMESTAMP, v DOUBLE) WITH (lateness = '0s')")
	rows, err := db.Query(b.Context(), "SUBSCRIBE SELECT ts, v FROM s WHERE v > 0")
	if err != nil {
		b.Fatal(err)
	}
	arrived := make(chan time.Time, 1)
	go func() {
		defer close(arrived)
		for rows.Next() {
			arrived <- time.Now()
		}
	}()
	plain, err := os.Create(filepath.Join(b.TempDir(), "plain"))
	if err != nil {
		b.Fatal(err)
	}
	defer func() { _ = plain.Close() }()
	var whole, afterReturn, synced []time.Duration
	for b.Loop() {
		for range rounds {
			began := time.Now()
			if err := db.AppendRows(b.Context(), "s", []any{began, 1.5}); err != nil {
				b.Fatal(err)
			}
			returned := time.Now()
			at, ok := <-arrived
			if !ok {
				b.Fatal("the subscription ended: ", rows.Err())
			}
			whole, afterReturn = append(whole, at.Sub(began)), append(afterReturn, at.Sub(returned))

			began = time.Now()
			if _, err := plain.Write(make([]byte, 64)); err != nil {
				b.Fatal(err)
			} else if err := plain.Sync(); err != nil {
				b.Fatal(err)
			}
			synced = append(synced, time.Since(began))
		}
	}
	for name, times := range map[string][]time.Duration{"whole": whole, "after-return": afterReturn, "sync": synced} {
		slices.Sort(times)
		b.ReportMetric(float64(times[len(times)/2].Microseconds()), name+"-p50-µs")
		b.ReportMetric(float64(times[len(times)*99/100].Microseconds()), name+"-p99-µs")
	}
}
