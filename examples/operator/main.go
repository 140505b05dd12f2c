// Operator registers a stateful operator, and uses it from a pipeline, from AQL and from SQL.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/moteql/moteql"
)

type drift struct {
	Target float64
	Slack  *float64 // a pointer, so optional
}

// cusum adds up how far readings lie above a target, which shows a drift too slow for a threshold.
var cusum = moteql.Operator[drift, float64, float64, float64]{
	Takes: 1,
	Gives: 1,
	Doc:   "The cumulative sum of the excess over a target.",
	Step: func(p drift, sum *float64, in, out []float64) ([]float64, error) {
		excess := in[0] - p.Target
		if p.Slack != nil {
			excess -= *p.Slack
		}
		*sum = max(0, *sum+excess)
		return append(out, *sum), nil
	},
}

const definitions = `
	query Piped = Sense[stream="fridges"] -> Cusum[target=4, slack=0.5, by="fridge"] -> Threshold[value=2];

	fridges : Cusum(target="4", slack="0.5", by="fridge"), Filter("celsius > 2") : Graphed;

	CREATE VIEW Selected AS
	SELECT ts, fridge, cusum(celsius, 4, 0.5) OVER (PARTITION BY fridge ORDER BY ts) AS celsius FROM fridges;`

func main() {
	db, err := moteql.Open("")
	if err != nil {
		log.Fatal(err)
	}
	if err = errors.Join(run(context.Background(), db), db.Close()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, db *moteql.DB) error {
	if err := moteql.RegisterOperator(db, "Cusum", cusum); err != nil {
		return err
	}
	if err := fill(ctx, db); err != nil {
		return err
	}
	if _, err := db.Exec(ctx, definitions); err != nil {
		return err
	}
	for _, stream := range []string{"Piped", "Graphed", "Selected"} {
		if err := report(ctx, db, stream); err != nil {
			return err
		}
	}
	return nil
}

// fill makes readings from two fridges, one of them a degree too warm.
func fill(ctx context.Context, db *moteql.DB) error {
	if _, err := db.Exec(ctx, "CREATE STREAM fridges (ts TIMESTAMP, fridge TEXT, celsius DOUBLE)"); err != nil {
		return err
	}
	var rows [][]any
	for minute := range 6 {
		ts := time.Date(2026, 1, 1, 12, minute, 0, 0, time.UTC)
		rows = append(rows, []any{ts, "dairy", 4.0}, []any{ts, "vaccines", 5.0})
	}
	return db.AppendRows(ctx, "fridges", rows...)
}

func report(ctx context.Context, db *moteql.DB, stream string) error {
	rows, err := db.Query(ctx, "SELECT fridge, celsius FROM "+stream+" WHERE celsius > 2")
	if err != nil {
		return err
	}
	for rows.Next() {
		record := rows.RecordBatch()
		for i := range int(record.NumRows()) {
			fmt.Println(stream, record.Column(0).ValueStr(i), record.Column(1).ValueStr(i))
		}
	}
	return errors.Join(rows.Err(), rows.Close())
}
