// Package simulated is the connector that makes up a few motes' readings, for trying live queries without hardware.
package simulated

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/connector"
	"github.com/moteql/moteql/internal/option"
)

func init() {
	connector.Register(connector.Connector{Name: "simulated", Source: &connector.Source{
		Doc: "Made-up readings that drift and now and then run hot, from each sensor at each interval (by default 1s).",
		Options: []connector.Option{
			{Name: "sensors", Doc: "How many motes there are, numbered from 1; by default 3.", Check: option.Whole(1, 1_000_000)},
			{Name: "seed", Doc: "A number that makes the readings the same each time.", Check: option.Whole(0, math.MaxInt32)},
		},
		Columns: []algebra.SourceColumn{
			{Name: "ts", Type: batch.Timestamp, Envelope: algebra.Arrival},
			{Name: "mote", Type: batch.Int},
			{Name: "temp", Type: batch.Double},
			{Name: "humidity", Type: batch.Double},
			{Name: "light", Type: batch.Double},
			{Name: "voltage", Type: batch.Double},
		},
		Run: run,
	}})
}

const (
	messageRows = 1024
	// mostBehind is how late a round may be made up for. Earlier ones are lost, as a real sensor's would be.
	mostBehind = time.Second
)

func run(ctx context.Context, c connector.Config, in connector.Inlet) error {
	defer in.Flush()
	interval := c.Duration("interval", time.Second)
	random := rand.New(rand.NewPCG(uint64(c.Int("seed", rand.Int())), 0))
	motes := make([]mote, c.Int("sensors", 3))
	for i := range motes {
		motes[i] = newMote(i+1, random)
	}
	in.Ready()
	timer := time.NewTimer(0)
	defer timer.Stop()
	var text []byte
	// Rounds are due at fixed times, so a timer that fires late does not lower the rate.
	for due := time.Now(); ; timer.Reset(time.Until(due)) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-timer.C:
		}
		if missed := (time.Since(due) - mostBehind) / interval; missed > 0 {
			in.Lost(int64(missed)*int64(len(motes)), "the readings were due faster than they were taken")
			due = due.Add(missed * interval)
		}
		for some := range slices.Chunk(motes, messageRows) {
			text = text[:0]
			for i := range some {
				text = some[i].appendReading(text, random)
			}
			if err := in.Receive(connector.Message{Payload: slices.Clone(text), Format: "jsonl"}); err != nil {
				return err
			}
		}
		due = due.Add(interval)
	}
}
