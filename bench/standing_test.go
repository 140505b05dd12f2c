//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/moteql/moteql"
)

const fleet = 10_000

// fleetRecord returns some seconds of readings, one a second from each sensor. One in a thousand is above 35 degrees.
func fleetRecord(from, seconds int) arrow.RecordBatch {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{
		{Name: "ts", Type: arrow.FixedWidthTypes.Timestamp_us}, {Name: "sensor", Type: arrow.BinaryTypes.String}, {Name: "temp", Type: arrow.PrimitiveTypes.Float64},
	}, nil))
	random := rand.New(rand.NewPCG(uint64(from), 2))
	for i := from * fleet; i < (from+seconds)*fleet; i++ {
		builder.Field(0).(*array.TimestampBuilder).Append(arrow.Timestamp(1767225600e6 + i*1e6/fleet))
		builder.Field(1).(*array.StringBuilder).Append(fmt.Sprintf("s%05d", i%fleet))
		builder.Field(2).(*array.Float64Builder).Append(20 + 4.85*random.NormFloat64())
	}
	return builder.NewRecordBatch()
}

// standingKinds gives the rows of the i-th query of each kind.
var standingKinds = []struct{ name, query string }{
	{"threshold", "SELECT ts, temp FROM readings WHERE sensor = 's%05d' AND temp > 35"},
	{"window", "SELECT window_end, max(temp) FROM readings [TUMBLING 1 MINUTE] WHERE sensor = 's%05d' HAVING max(temp) > 35"},
	{"threshold of all", "SELECT ts, temp FROM readings WHERE temp > 40 + %d / 100"},
	{"window of all", "SELECT window_end, avg(temp) FROM readings [TUMBLING 1 MINUTE] HAVING avg(temp) > 21 + %d / 100"},
}

func heapInUse() int64 {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// BenchmarkStandingQueries appends the same rows, by turns, to a database with one CREATE QUERY and to one with ten thousand.
// The share of one's speed should be a fifth or more for those that each watch a sensor, and each should take at most 20 KiB.
func BenchmarkStandingQueries(b *testing.B) {
	for _, seconds := range []int{1, 10} {
		for _, kind := range standingKinds {
			b.Run(fmt.Sprintf("%s/%d rows at a time", kind.name, seconds*fleet), func(b *testing.B) { compareStanding(b, kind.query, seconds) })
		}
	}
}

func compareStanding(b *testing.B, query string, seconds int) {
	const allSeconds = 200
	var dbs [2]*moteql.DB
	var spent [2]time.Duration
	var creating time.Duration
	for i, queries := range []int{1, fleet} {
		var script strings.Builder
		script.WriteString("CREATE STREAM readings (ts TIMESTAMP, sensor TEXT, temp DOUBLE) WITH (lateness = '0s'); CREATE STREAM alarms (ts TIMESTAMP, temp DOUBLE);")
		for k := range queries {
			fmt.Fprintf(&script, "CREATE QUERY q%d AS INSERT INTO alarms "+query+";", k, k)
		}
		began := time.Now()
		dbs[i] = openInMemory(b, script.String())
		creating = time.Since(began)
	}
	for from := 0; from < allSeconds; from += seconds {
		record := fleetRecord(from, seconds)
		for i, db := range dbs {
			began := time.Now()
			if err := db.Append(b.Context(), "readings", record); err != nil {
				b.Fatal(err)
			}
			spent[i] += time.Since(began)
		}
	}
	// Both hold the same readings, so what more the second frees is its queries' own, and their results.
	var freed [2]int64
	for i := range dbs {
		if _, err := dbs[i].Exec(b.Context(), "CHECKPOINT"); err != nil {
			b.Fatal(err)
		}
		before := heapInUse()
		if err := dbs[i].Close(); err != nil {
			b.Fatal(err)
		}
		dbs[i] = nil
		freed[i] = before - heapInUse()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(allSeconds*fleet/spent[0].Seconds(), "rows/s-of-one")
	b.ReportMetric(spent[0].Seconds()/spent[1].Seconds(), "share")
	b.ReportMetric(float64(freed[1]-freed[0])/fleet/1024, "KiB/query")
	b.ReportMetric(creating.Seconds(), "s-to-create")
}

func openInMemory(b *testing.B, script string) *moteql.DB {
	db, err := moteql.Open("")
	if err == nil {
		_, err = db.Exec(b.Context(), script)
	}
	if err != nil {
		b.Fatal(err)
	}
	return db
}
