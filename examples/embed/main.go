// Embed shows MoteQL inside a Go program. It appends readings, registers a
// function, and reads a windowed query through database/sql.
package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/moteql/moteql"
)

func main() {
	db, err := moteql.Open("")
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	if err = fill(ctx, db); err == nil {
		err = report(ctx, db)
	}
	if err = errors.Join(err, db.Close()); err != nil {
		log.Fatal(err)
	}
}

// fill makes three minutes of readings from two fridges, one of them warming up.
func fill(ctx context.Context, db *moteql.DB) error {
	if _, err := db.Exec(ctx, "CREATE STREAM fridges (ts TIMESTAMP, fridge TEXT, celsius DOUBLE)"); err != nil {
		return err
	}
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	var rows [][]any
	for i := range 18 {
		ts := noon.Add(time.Duration(i) * 10 * time.Second)
		rows = append(rows, []any{ts, "dairy", 4.0}, []any{ts, "vaccines", 4 + float64(i)/2})
	}
	return db.AppendRows(ctx, "fridges", rows...)
}

func report(ctx context.Context, db *moteql.DB) (err error) {
	err = moteql.RegisterScalar(db, "fahrenheit", func(c float64) (float64, error) { return c*1.8 + 32, nil })
	if err != nil {
		return err
	}
	pool := sql.OpenDB(db.Connector())
	defer func() { err = errors.Join(err, pool.Close()) }()

	rows, err := pool.QueryContext(ctx, `
		SELECT window_end, fridge, fahrenheit(avg(celsius))
		FROM fridges [TUMBLING 1 MINUTE]
		GROUP BY fridge HAVING avg(celsius) > ?`, 8)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		var end time.Time
		var fridge string
		var mean float64
		if err := rows.Scan(&end, &fridge, &mean); err != nil {
			return err
		}
		fmt.Printf("%s %s is too warm: %.0f °F\n", end.Format("15:04"), fridge, mean)
	}
	return rows.Err()
}
