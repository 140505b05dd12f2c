// Package host is the connector that measures the machine it runs on.
package host

import (
	"context"
	"encoding/json"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/connector"
)

func init() {
	connector.Register(connector.Connector{Name: "host", Source: &connector.Source{
		Doc: "This machine's use of CPU, memory, disk and network, at each interval (by default 1s).",
		// Pipelines name fields by number, so the order is fixed: cpu is the fifth after ts.
		Columns: []algebra.SourceColumn{
			{Name: "ts", Type: batch.Timestamp, Envelope: algebra.Arrival},
			{Name: "host", Type: batch.Text},
			{Name: "cores", Type: batch.Int},
			{Name: "load", Type: batch.Double},
			{Name: "memory", Type: batch.Double},
			{Name: "cpu", Type: batch.Double},
			{Name: "memory_used", Type: batch.Int},
			{Name: "memory_total", Type: batch.Int},
			{Name: "disk", Type: batch.Double},
			{Name: "disk_read", Type: batch.Double},
			{Name: "disk_write", Type: batch.Double},
			{Name: "net_in", Type: batch.Double},
			{Name: "net_out", Type: batch.Double},
		},
		Run: run,
	}})
}

// firstAfter is long enough to measure rates over, and spares a long interval's wait for the first row.
const firstAfter = 250 * time.Millisecond

func run(ctx context.Context, c connector.Config, in connector.Inlet) error {
	defer in.Flush()
	interval := c.Duration("interval", time.Second)
	before := readCounters(ctx)
	ticker := time.NewTicker(min(interval, firstAfter))
	defer ticker.Stop()
	in.Ready()
	for first := true; ; first = false {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
		if first {
			ticker.Reset(interval)
		}
		now := readCounters(ctx)
		r := measure(ctx, before, now)
		payload, err := json.Marshal(r)
		if err != nil {
			return err
		}
		if err := in.Receive(connector.Message{Payload: payload, Topic: r.Host, Format: "jsonl"}); err != nil {
			return err
		}
		before = now
	}
}
